import subprocess

import pytest
from click.testing import CliRunner

from optab.cli import main
from tests.oracles import tool

HELLO = """
        .global _start
_start: mov x0, #1
        ldr x1, =text
        mov x2, length
        mov x8, #64
        svc #0
        adrp x1, status
        ldr x0, [x1, :lo12:status]
        add x0, x0, #3
        str x0, [x1, :lo12:status]
        b leave
leave:  mov x8, #93
        svc #0
        .section .rodata
text:   .ascii "hello\\n"
length = . - text
        .bss
        .balign 8
status: .zero 8
"""


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def optab(*arguments, stdin=None, status=0):
    result = CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.mark.parametrize(
    ("source", "output", "status"),
    [
        (HELLO, b"hello\n", 3),
        ("mov x0, #7", b"", 0),
        ("mov x0, #7; ret", b"", 0),
        ("brk #0\nmain: add w0, w0, #4; ret", b"", 5),
    ],
)
def test_qemu_runs_an_executable(source, output, status):
    optab("asm", "-", "-o", "program", stdin=source)
    done = subprocess.run([tool("qemu-aarch64"), "./program"], capture_output=True)
    assert (done.stdout, done.returncode) == (output, status)


def test_listing():
    assert optab("asm", "-", stdin="top:\n  rem x3, x2, x1\n  .hword 1").splitlines() == [
        "00400000                          top:",
        "00400000  9ac10c5b 9b018b63    8    rem x3, x2, x1",
        "00400008  0100                 2    .hword 1",
    ]


@pytest.mark.parametrize("kind", ["exe", "bin", "hex"])
def test_dis_prints_what_asm_takes_back(kind):
    optab("asm", "-", "-f", kind, "-o", "out", stdin=HELLO)
    text = optab("dis", "out")
    assert ("b leave" if kind == "exe" else "b .+4") in text
    assert optab("asm", "-", "-f", "hex", stdin=text) == optab("asm", "-", "-f", "hex", stdin=HELLO)


def test_files_link_through_their_global_symbols(tmp_path):
    (tmp_path / "a.s").write_text("bl f")
    (tmp_path / "b.s").write_text(".global f\nf: ret")
    (tmp_path / "c.s").write_text("f: ret")
    assert optab("asm", "a.s", "b.s", "-f", "hex") == "94000001\nd65f03c0\n"
    assert "c.s defines it, but does not export it" in optab("asm", "a.s", "c.s", status=2)
    assert "already defined" in optab("asm", "b.s", "b.s", status=2)


def test_a_define_is_a_symbol():
    assert optab("asm", "-", "-D", "N=2+3", "-D", "ONE", "-f", "hex", stdin=".word N, ONE") == "00000005\n00000001\n"


def test_a_failure_loses_nothing(tmp_path):
    (tmp_path / "a.s").write_text("nop")
    (tmp_path / "link").symlink_to("a.s")
    assert "is an input too" in optab("asm", "a.s", "-o", "link", status=2)
    optab("asm", "-", "-o", "a.s", stdin="frob", status=2)
    optab("asm", "-", "-o", "new", stdin="frob", status=2)
    assert (tmp_path / "a.s").read_text() == "nop"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.s", "link"]


def test_bad_files_are_named(tmp_path):
    optab("asm", "-", "-o", "program", stdin=HELLO)
    (tmp_path / "cut").write_bytes((tmp_path / "program").read_bytes()[:200])
    (tmp_path / "wide.s").write_text("nop", encoding="utf-16")
    assert "cut: error: the ELF file is truncated" in optab("dis", "cut", status=2)
    assert "UTF-16" in optab("asm", "wide.s", status=2)
    assert "absent.s: error: cannot read" in optab("asm", "absent.s", status=2)
    assert "<stdin>:2:1: error" in optab("dis", "-", "-f", "hex", stdin="d503201f\nxyz", status=2)
