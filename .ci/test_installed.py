"""What only an installed optab can show. check_install.py runs these in a folder with a user's own modules."""

import os
import pickle
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from shutil import which

import numpy as np
import pytest

import optab

USERS_MODULES = ("common", "isa", "assembler", "simulator", "codegen")
SOURCES = {
    "hello.s": """
        .globl main
main:   stp x29, x30, [sp, #-16]!
        adr x0, format
        mov x1, #42
        bl printf
        mov w0, #0
        ldp x29, x30, [sp], #16
        ret
format: .asciz "answer %d\\n"
""",
    "long.s": "ldr x0, =1000000\n1: subs x0, x0, #1\nb.ne 1b\n",
    "loop.s": "mov x0, #50\n1: sdiv x1, x0, x0\nsubs x0, x0, #1\nb.ne 1b\n",
    "call.s": "f: sdiv x0, x0, x1\nret\n",
    "go.s": '#include "textflag.h"\n#include "funcdata.h"\nTEXT ·f(SB), NOSPLIT, $0-0\nSDIV R2, R1, R0\nRET\n',
}
# Each command, and something that it must print.
COMMANDS = (
    ("--version", "version"),
    ("demo", "29 of 29 passed"),
    ("asm loop.s", "9ac00c01"),
    ("asm go.s -f hex", "9ac20c20"),
    ("asm loop.s -o loop", ""),
    ("dis loop", "x1, x0, x0"),
    ("dis loop --syntax go", "SDIV"),
    ("run hello.s", "answer 42"),
    ("run long.s --json -", '"instructions": 2000001'),
    ("profile loop.s --pipeline --html loop.html", "sdiv"),
    ("bench call.s --call f(n,2) --vary n=4,8 --jobs 2 --html call.html", "cycles"),
    ("lower a@b a=3x4xf32 b=4x5xf32", "fmla"),
    ("check --lower a*b a=?xbf16 b=?xbf16 --core neoverse-n1", "1 of 1 passed"),
    ("isa sdiv", "sdiv"),
    ("cores", "neoverse-n1"),
)
USERS_SCRIPT = """
import hypothesis, optab, optab.testing

division = hypothesis.find(optab.testing.instructions("sdiv"), bool)
assert optab.assemble(division.text).text == division.word.to_bytes(4, "little")
machine = optab.Machine(optab.assemble("f: sdiv x0, x0, x1; ret"))
print(machine.call("f", 84, 2, returns=int).value)
"""
# Only -m puts the current folder, with the user's modules, on the path.
LAUNCHERS = {"script": [which("optab")], "module": [sys.executable, "-m", "optab"]}


def output(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture(autouse=True, scope="module")
def sources():
    for name, text in SOURCES.items():
        Path(name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize("name", USERS_MODULES)
def test_the_name_is_the_users(name):
    with pytest.raises(RuntimeError, match="the user's"):
        import_module(name)


def test_optab_is_the_installed_one():
    assert Path(optab.__file__).is_relative_to(sys.prefix)


@pytest.mark.parametrize("launcher", LAUNCHERS)
@pytest.mark.parametrize(("arguments", "prints"), COMMANDS)
def test_command(launcher, arguments, prints):
    assert prints in output(*LAUNCHERS[launcher], *arguments.split())


def test_the_page_has_its_templates():
    assert "sdiv" in output(*LAUNCHERS["module"], "profile", "loop.s", "--html", "-").partition("<html")[2]


def test_a_script_beside_the_users_modules():
    Path("script.py").write_text(USERS_SCRIPT, encoding="utf-8")
    assert output(sys.executable, "script.py") == "42\n"


def test_a_second_run_reads_what_the_first_cached(tmp_path):
    output(*LAUNCHERS["module"], "asm", "long.s", "-o", "long")
    command = *LAUNCHERS["module"], "run", "long", "--core", "none", "--regs"
    environment = os.environ | {"OPTAB_CACHE": str(tmp_path)}
    first = output(*command, env=environment)
    entries = {path: path.stat().st_ino for path in tmp_path.iterdir()}
    assert output(*command, env=environment) == first
    assert entries and entries == {path: path.stat().st_ino for path in tmp_path.iterdir()}


def test_a_pickled_result_opens_in_another_process():
    result = optab.lower("a * a", {"a": "4xf32"}).run(a=np.ones(4, np.float32))
    Path("result.pickle").write_bytes(pickle.dumps(result))
    script = "import pickle; print(pickle.load(open('result.pickle', 'rb')).cycles)"
    assert output(sys.executable, "-c", script) == f"{result.cycles}\n"


def test_every_module_imports():
    package = Path(optab.__file__).parent
    paths = [path.relative_to(package.parent) for path in package.rglob("*.py") if path.name != "__main__.py"]
    names = [".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in paths]
    assert {f"optab.{name}" for name in USERS_MODULES} < set(names)
    for name in names:
        import_module(name)
