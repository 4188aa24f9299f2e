"""No command's output replaces an input, and a write that fails leaves the old file whole."""

import ctypes
import os
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from optab.cli import main
from tests.locales import in_an_ascii_locale

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, modes and limits")

TENSOR = '{"shape": [], "data": 1, "type": "float32"}'
FILES = {
    "p.s": '.include "inner.s"\n.data\n.incbin "blob"\n',
    "inner.s": ".globl kernel\nkernel: ret\n",
    "blob": "bytes",
    "c.S": '#include "c.h"\nret\n',
    "c.h": "#define A 1\n",
    "base.toml": 'extends = "cortex-a53"\n',
    "my.toml": 'extends = "base.toml"\n',
    "vectors/relu.json": f'{{"tests": [{{"name": "x", "inputs": {{"x": {TENSOR}}}, "expected": {TENSOR}}}]}}',
    "old": "the old output",
}
SOURCES, CORES = ["p.s", "inner.s", "blob"], ["my.toml", "base.toml"]
# Each way to write, up to the output's name, and the files that it reads.
WRITERS = {
    "asm p.s -o": SOURCES,
    "asm p.s -f obj -o": SOURCES,
    "asm c.S -f hex -o": ["c.S", "c.h"],
    "run p.s --core my.toml --json": SOURCES + CORES,
    "profile p.s --core my.toml --json": SOURCES + CORES,
    "profile p.s --core my.toml --html": SOURCES + CORES,
    "profile --lower a a=f32 --kernel p.s --json": SOURCES,
    "lower a*y a=2xf32 --const y=y.npy --core my.toml -o": ["y.npy", *CORES],
    "check vectors --kernel p.s --core my.toml --json": ["vectors/relu.json", *SOURCES, *CORES],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("vectors").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)
    np.save("y.npy", np.float32([1, 3]))


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def invoke(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


def in_a_process(command, **options):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | options.pop("env", {})
    arguments = [sys.executable, "-m", "optab", *command.split()]
    return subprocess.run(arguments, stderr=subprocess.PIPE, env=environment, check=False, **options)


@pytest.mark.parametrize("writer", WRITERS)
def test_no_input_is_replaced(writer):
    before = contents()
    for name in WRITERS[writer]:
        result = invoke(f"{writer} {name}")
        assert (result.exit_code, "it is an input too" in result.stderr) == (2, True), name
    assert contents() == before


@pytest.mark.parametrize("name", ["soft", "hard", "vectors/../blob", "absent/../blob", "blob/"])
def test_nor_under_another_name(name):
    os.symlink("blob", "soft")
    os.link("blob", "hard")
    before = contents()
    assert invoke(f"asm p.s -o {name}").exit_code == 2
    assert contents() == before


def test_nor_through_standard_input():
    with open("inner.s", "rb") as source:
        assert b"it is an input too" in in_a_process("asm - -o inner.s", stdin=source).stderr


def test_two_outputs_need_a_file_each():
    os.symlink("old", "soft")
    assert invoke("profile p.s --json old --html soft").exit_code == 2
    assert Path("old").read_text() == FILES["old"]


@pytest.mark.parametrize("writer", WRITERS)
def test_an_interrupt_leaves_the_old_file_and_no_draft(writer, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    before = contents()
    monkeypatch.setattr(os, "fsync", interrupt)
    assert invoke(f"{writer} old").exit_code == 130
    assert contents() == before


def test_so_does_a_full_disk():
    import resource

    before = contents()
    result = in_a_process("asm p.s -o old", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)))
    assert (result.returncode, result.stderr) == (2, b"old: error: cannot write it: File too large\n")
    assert contents() == before


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_standard_output_is_an_error():
    with open("/dev/full", "wb") as full:
        result = in_a_process("asm p.s", stdout=full)
    assert (result.returncode, result.stderr) == (2, b"error: [Errno 28] No space left on device\n")


def obey_file_modes():
    """Even as root: PR_CAPBSET_DROP of CAP_DAC_OVERRIDE, which holds from the next exec."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)


@pytest.mark.parametrize("protected", [".", "old"])
def test_what_is_read_only_is_refused(protected):
    os.chmod(protected, 0o555)
    assert b"Permission denied" in in_a_process("asm p.s -o old", preexec_fn=obey_file_modes).stderr
    assert Path("old").read_text() == FILES["old"]


def test_a_private_file_stays_private():
    os.chmod("old", 0o600)
    assert invoke("asm p.s -o old").exit_code == 0
    assert stat.S_IMODE(os.stat("old").st_mode) == 0o700


@pytest.mark.parametrize("command", ["lower", "check --core none --lower"])
def test_an_expression_is_utf8_in_an_ascii_locale(command):
    def as_python_gives(text):
        return text.encode().decode("ascii", "surrogateescape")

    assert invoke(as_python_gives(f"{command} é*2 é=f32")).exit_code == 0
    assert "MINUS SIGN" in invoke(as_python_gives(f"{command} a\u22122 a=f32")).stderr


def test_accents_are_read_and_written_in_an_ascii_locale():
    Path(os.fsdecode("bäse.toml".encode())).write_bytes(b'extends = "cortex-a53" # caf\xe9')
    Path("my.toml").write_bytes('extends = "bäse.toml"'.encode())
    Path("vectors/relu.json").write_bytes(FILES["vectors/relu.json"].replace('"x",', '"né 中",').encode())
    result = in_an_ascii_locale("check", "vectors", "--core", "my.toml", "--json", "é.json", output="latin-1")
    assert result.returncode == 0
    assert b"n\xe9 \\u4e2d" in result.stdout
    assert b'"passed": 1' in Path("é.json").read_bytes()
