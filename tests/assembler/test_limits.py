"""Each route to a limit ends in a refusal that names it, and what is just inside works."""

import os
import subprocess
import sys

import pytest

import optab
from assembler.gnu.unit import Unit
from tests.assembler.test_errors import message
from tests.oracles import gnu_text

TEXT = "TEXT f(SB), $0\n"
DOUBLING = "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(60))
PAST = {
    "long line repeated": (f".rept 1000000\n.byte {'1,' * 900}1\n.endr", "64 MiB"),
    "long macro repeated": (f".macro m\n.if 0\na {'a' * 10**6}\n.endif\n.endm\n.rept 100\nm\n.endr", "64 MiB"),
    "nested blocks": (".rept 1\n" * 200 + ".endr\n" * 200, "limit of 100"),
    "empty repeats": (".rept 99999\n" * 3 + ".endr\n" * 3, "2 million"),
    "separators": (";" * 2_000_001, "2 million"),
    "empty cpp macros": (f"#define A0\n{DOUBLING}A60", "2 MiB"),
    "cpp line": (f"#define A\n.byte {'1,' * (2 << 20)}1", "2 MiB"),
    "long statement": (".quad " + "1+" * (2 << 20) + "1", "2 MiB"),
    "go line": (TEXT + "NOOP;" * (1 << 20), "2 MiB"),
    "quote marks": ("//" + "'" * 4_000_001, "4,000,000 quotes"),
    "fill": (".fill 1 << 45, 8, 1", "1 GiB"),
    "org": (".org 1 << 45", "1 GiB"),
    "align": (".align 60", "1 GiB"),
    "comm": (".comm a, 1 << 45", "1 GiB"),
    "minus signs": (f".word {'-' * 9000}1", "limit of 100"),
    "operands": ("add " + "x0," * 10**5, "this many operands"),
    "quotes": ('.ascii "' + '\\"' * 10**5, "no closing quote"),
    "errors": ("b 1b\n" * 10**5, "stopped after 1,000 errors"),
    "go errors": (TEXT + "ADD ,\n" * 10**5, "stopped after 1,000 errors"),
    "go opcodes": (TEXT + "X\n" * 10**5, "stopped after 1,000 errors"),
    "labels": ("a:b:c:\n" * 700_000, "2 million statements or labels"),
    "repeated labels": (".rept 1000000\n1:1:1:\n.endr", "2 million"),
    "go labels": (TEXT + "a:b:c:\n" * 700_000, "2 million statements or labels"),
    "go separators": (TEXT + "NOOP;NOOP;NOOP\n" * 700_000, "2 million"),
    "go lines": (TEXT + "B\n" * 2_000_001, "2 million"),
    "go macros": (f"#define A0 NOOP;\n{DOUBLING}{TEXT}A60", "2 MiB"),
}


@pytest.mark.parametrize("name", PAST)
def test_input_past_a_limit(name):
    source, cause = PAST[name]
    assert cause in message(source)


def doubling(link, levels):
    return "".join(link.format(this=n + 1, last=n) for n in range(levels))


RECURSION = ".macro m n\n.if \\n\nm \\n-1\nm \\n-1\n.endif\n.endm\n"
LEAF = ".macro m0\n.byte 1\n.endm\n"
CALLS = LEAF + doubling(".macro m{this}\n.if 1\nm{last}\nm{last}\n.endif\n.endm\n", 30)
RUNAWAYS = {
    "recursion": RECURSION + "m 40",
    "recursion in a repeat": RECURSION + ".rept 50\nm 40\n.endr",
    "many small recursions": RECURSION + ".rept 20000\nm 5\n.endr",
    "calls under conditions": CALLS + "m30",
    "many calls": CALLS + "m6\n" * 9000,
    "calls through a parameter": LEAF + doubling(".macro m{this} a=m{last}\n\\a\n\\a\n.endm\n", 40) + "m40",
    "counts in symbols": "n = 200\n" + ".rept n\n" * 3 + ".byte 1\n" + ".endr\n" * 3,
    "one repeat after another": "n = 1500000\n" + ".rept n\n.byte 1\n.endr\n" * 2,
    "lists": ".irp a, -1, -2\n" * 30 + ".byte \\a\n" + ".endr\n" * 30,
    "includes": '.include "30.s"',
    "cpp includes": '#include "30.h"',
    "cpp calls": f"#define A0 nop;\n{DOUBLING}" + "A8\n" * 9000,
    "go includes": TEXT + '#include "30.h"',
    "go calls": f"#define A0 NOOP;\n{DOUBLING}{TEXT}" + "A8\n" * 9000,
}


@pytest.fixture
def few_steps(monkeypatch):
    for name in ("gnu.expansion.FORECAST_STEPS", "gnu.reader.STEP_LIMIT", "text.budget.STEP_LIMIT"):
        monkeypatch.setattr(f"assembler.{name}", 100_000)


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_is_stopped_by_its_steps(name, few_steps, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for suffix, directive in ((".s", ".include"), (".h", "#include")):
        for n in range(31):
            (tmp_path / f"{n}{suffix}").write_text(f'{directive} "{n - 1}{suffix}"\n' * 2 if n else "")
    assert "100,000 steps" in message(RUNAWAYS[name])


@pytest.mark.parametrize(
    ("source", "size"),
    [
        ("n = 100\n.rept n\n.rept n\n.byte 1\n.endr\n.endr", 10_000),
        (CALLS + "m11", 2048),
        (CALLS + ".irp f, m3, m12, m9\n\\f\n.endr", 8 + 4096 + 512),
        (RECURSION.replace(".endif", ".byte 1\n.endif") + "m 12", 4095),
        (RECURSION + ".rept 150\nm 2\n.byte 1\n.endr", 150),
        (".macro m op, n\n.rept \\n\n\\op 1\n.endr\n.endm\nm .byte, 1\nm .byte, 30000", 30_001),
        ("#define B(x) .byte x\n" + "B(1)\n" * 9000, 9000),
        (f"#define N NOOP; NOOP\n{TEXT}" + "N\n" * 8000, 64_000),
    ],
    ids=range(8),
)
def test_a_source_that_will_end_may_take_more_steps(few_steps, source, size):
    assert len(optab.assemble(source).text) == size


def junk():
    return "".join(f"junk a{n}\n" for n in range(1_999_000))


COSTLY = {
    "recursion": (lambda: RECURSION + "m 40", "limit"),
    "repeated padding": (lambda: ".rept 9999\n.space 1 << 20, 1\n.endr", "limit"),
    "blank lines": (lambda: "\n" * 60_000_000, "limit"),
    "one line": (lambda: "a" * (60 << 20), "limit"),
    "go variables": (lambda: TEXT + "".join(f"GLOBL {name}(SB), 8, $1000000000\n" for name in "ab"), "limit"),
    "junk": (junk, "1,000 errors"),
    "cpp junk": (lambda: "#define A\n" + junk(), "1,000 errors"),
    "go junk": (lambda: TEXT + junk(), "1,000 errors"),
    "open comment": (lambda: "/*" + "text\n" * 3_900_000, "no closing"),
    "late common": (lambda: ".space 1000 << 20, 1\n.comm a, 100 << 20", "limit"),
    "late local common": (lambda: ".space 1000 << 20, 1\n.lcomm a, 100 << 20", "limit"),
    "late symbol": (lambda: ".space 1000 << 20, 1\nb absent", "undefined"),
    "late go symbol": (lambda: TEXT + "B absent(SB)\nGLOBL a(SB), 8, $1000000000", "undefined"),
}
# A child's peak memory starts from its parent's, so the parent is a small process too.
MEASURE = """import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen([sys.executable, "-m", "optab", "asm", sys.argv[1]]).pid, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss)"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems count peak memory differently")
@pytest.mark.parametrize("name", COSTLY)
def test_a_refusal_takes_under_5_seconds_and_500_mib(name, tmp_path):
    source, cause = COSTLY[name]
    (tmp_path / "a").write_text(source())
    done = subprocess.run([sys.executable, "-c", MEASURE, tmp_path / "a"], capture_output=True, text=True)
    (tmp_path / "a").unlink()
    status, seconds, kibibytes = map(float, done.stdout.split())
    assert status == 2 and cause in done.stderr
    assert seconds < 5 and kibibytes < 500 << 10


def test_a_large_source_that_never_settles_gets_few_passes(few_steps, monkeypatch):
    units = []
    monkeypatch.setattr("assembler.gnu.reader.Unit", lambda *arguments: units.append(Unit(*arguments)) or units[-1])
    assert "never settles" in message("a: .space 4 - (b - a)\nb:\n.rept 9000\nnop\n.endr")
    assert len(units) == 3


def test_many_long_pieces_of_padding(monkeypatch):
    monkeypatch.setattr("assembler.gnu.unit.LONG_PIECE_LIMIT", 1000)
    assert "limit of 1,000" in message(".rept 1001\n.space 256\n.endr")
    assert len(optab.assemble(".rept 1000\n.space 256\n.space 255\n.endr").text) == 511_000


def test_a_large_image_is_made_whole():
    text = optab.assemble("a: b c\n.space 65 << 20, 7\nc: b a\n.word c - a").text
    assert text == b"\1\0\4\x15" + b"\7" * (65 << 20) + b"\xff\xff\xfb\x16" + b"\4\0\x10\4"


def test_deferred_pieces_keep_their_places(tmp_path):
    (tmp_path / "file").write_bytes(bytes(range(256)) * 3)
    source = f"""a: .space 9 << 20, 1; .subsection 2; .word c - a; .fill 99, 4, 2; c: b a; .subsection 1; b c
        .subsection 0; .incbin "{tmp_path / "file"}", 4, 600; .word c - a; .balign 1024; b c"""
    assert optab.assemble(source).text == gnu_text(source + "\n")


def test_a_long_name_is_not_echoed_whole():
    assert len(message("a" * 10**6)) < 1000


def test_input_just_inside_the_limits():
    nested = ".macro m n\n.if \\n\nm \\n-1\n.endif\n.endm\nm 99\n" + ".rept 1\n" * 100 + ".byte 1\n" + ".endr\n" * 100
    assert optab.assemble(f"{nested}.byte {'(' * 100}2{')' * 100}\n.rept 1 << 60\n.endr").text == b"\1\2"


def test_a_huge_shift_in_a_condition_takes_no_memory():
    assert optab.assemble("#if 1 << (1 << 40)\n#error\n#elif 1 << 4 == 16\n.byte 1\n#endif").text == b"\1"


def test_a_long_table():
    values = [*range(5000), -1, *range(20)]
    expected = b"".join(value.to_bytes(2, "little", signed=True) for value in values)
    assert optab.assemble(".hword " + ", ".join(map(hex, values))).text == expected
    assert message(".byte " + "1," * 20 + "256, 1").startswith("<source>:1:47: error: 0x100 does not fit")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
@pytest.mark.parametrize("form", ['.include "{}"', '.incbin "{}"', '#include "{}"', TEXT + '#include "{}"'])
def test_an_endless_file_is_not_opened(tmp_path, form):
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular file" in message(form.format(tmp_path / "pipe"))


def test_incbin_reads_only_what_it_needs(tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.write(b"abcd")
        file.truncate(2 << 30)
    assert optab.assemble(f'.incbin "{tmp_path / "huge"}", 1, 2').text == b"bc"
    assert "1 GiB" in message(f'.incbin "{tmp_path / "huge"}"')
