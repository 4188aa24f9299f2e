import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import optab


def message(source):
    with pytest.raises(optab.Error) as caught:
        optab.assemble(source)
    return str(caught.value)


@pytest.mark.parametrize(
    ("source", "place", "cause"),
    [
        ("mov x0, #1/0", "1:11", "division by zero"),
        ("nop\n  b nowhere", "2:5", "undefined symbol 'nowhere'"),
        ("a: nop\na: nop", "2:1", "already defined at <source>:1"),
        ("b 1f", "1:3", "no label '1:' comes after"),
        ("b 1b", "1:3", "no label '1:' comes before"),
        ("add x0, x1, x32", "1:13", "'x32' is not a register"),
        ("nop; .byte 256", "1:12", "does not fit in 8 bits"),
        (".word 09", "1:7", "not a valid integer"),
        ('.ascii "abc', "1:8", "no closing quote"),
        ("nop /* open\nnop", "1:5", "no closing '*/'"),
        (".wrod 1", "1:1", "did you mean '.word'"),
        (".balign 3", "1:9", "not a power of two"),
        (".bss\n.word 1", "2:1", "only zeros"),
        ("a = b\nb = a", "1:1", "defined by itself"),
        ("a: .space b - a + 1\nb:", "1:1", "never settles"),
        ("tbz x0, #0, far\n.space 32764\nfar:", "1:13", "out of range"),
        ("ldr x0, [x0, :lo12:a]\n.data\n.byte 0\na:", "1:20", "not aligned to 8"),
        ("a: mov x0, a", "1:12", "cannot hold an address"),
        ("adr x0, =5", "1:10", "only a load"),
        ("ldr x0, [x1", "1:12", "expected ']'"),
        ("add x0, x1, x2,", "1:16", "expected an operand"),
        ("ld1 {v0.4s, v2.4s}, [x0]", "1:13", "consecutive"),
        (".float 1e50", "1:8", "too large"),
        (".space 1 << 31", "1:1", "limit of 1 GiB"),
        (".word " + "(" * 200 + "1" + ")" * 200, "1:108", "limit of 100"),
    ],
)
def test_an_error_gives_its_place_and_cause(source, place, cause):
    text = message(source)
    assert text.startswith(f"<source>:{place}: error: ")
    assert cause in text


def test_all_errors_come_at_once_in_order():
    lines = message("again:\n\tb agian\nfrob x0\nadd x0, x1, #5000001\n").split("\n")
    assert lines[:4] == [
        "<source>:2:4: error: undefined symbol 'agian'",
        "\tb agian",
        "\t  ^",
        "hint: did you mean 'again'?",
    ]
    assert [line.split(": ")[0] for line in lines if ": error: " in line][1:] == ["<source>:3:1", "<source>:4:13"]


def test_terminal_commands_in_a_line_are_not_echoed():
    assert "\x1b" not in message("frob \x1b[2J")


WORDS = "ldr add b mov .word .set .space .align .section .org .comm .float .fill x0 w1 sp v0.4s a 1 1f . lsl :lo12:"
TOKENS = [*WORDS.split(), *"[]{},,,#=!:;+-*/()'\"\n\n\\", "1.5", "/*"]


@settings(max_examples=500, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(TOKENS), max_size=10).map(" ".join))
def test_any_text_assembles_or_gets_a_located_error(source):
    try:
        optab.assemble(source)
    except optab.Error as error:
        assert str(error).startswith("<source>:")
