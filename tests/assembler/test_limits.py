"""Each route to a limit ends in a refusal that names it, and what is just inside works."""

import os

import pytest

import optab
from tests.assembler.test_errors import message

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
    "fill": (".fill 1 << 45, 8, 1", "1 GiB"),
    "org": (".org 1 << 45", "1 GiB"),
    "align": (".align 60", "1 GiB"),
    "comm": (".comm a, 1 << 45", "1 GiB"),
    "minus signs": (f".word {'-' * 9000}1", "limit of 100"),
    "operands": ("add " + "x0," * 10**6, "this many operands"),
    "quotes": ('.ascii "' + '\\"' * 10**5, "no closing quote"),
    "errors": ("b 1b\n" * 10**5, "stopped after 1,000 errors"),
    "go errors": (TEXT + "ADD ,\n" * 10**5, "stopped after 1,000 errors"),
    "go opcodes": (TEXT + "X\n" * 10**5, "stopped after 1,000 errors"),
    "go lines": (TEXT + "B\n" * 2_000_001, "2 million"),
    "go macros": (f"#define A0 NOOP;\n{DOUBLING}{TEXT}A60", "64 MiB"),
}


@pytest.mark.parametrize("name", PAST)
def test_input_past_a_limit(name):
    source, cause = PAST[name]
    assert cause in message(source)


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
