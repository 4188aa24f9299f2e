"""Comments, includes and wide values, where a plain reading of the source differs from GNU's or Go's."""

from random import Random

import pytest

import optab
from optab.program import load_files
from tests.assembler.test_errors import message
from tests.oracles import gnu_text

COMMENTS = [
    ".byte 1 /* a\n b */ + 2",
    "ret /* a\n\n*/ /* b\n*/ x1",
    "/* a\n*/ .byte 1 /*\n*/, 2 /*\n*/\n.byte 3 /*\n*/; .byte 4",
    '.ascii "/*"\n.byte 1 // /*\n.byte 2 /* **/ + 1',
    ".macro m a, b\n.byte \\a /*\n*/, \\b\n.endm\nm 1, /*\n*/ 2",
]


@pytest.mark.parametrize("source", COMMENTS)
def test_a_statement_goes_on_after_a_comment(source):
    assert optab.assemble(source).text == gnu_text(source + "\n")


def test_lines_keep_their_numbers_round_a_comment():
    errors = message("nop /*\n*/ nop\n/*\n*/ bad\nworse").split("\n")
    assert [line.split(":")[1] for line in errors if "error" in line] == ["1", "4", "5"]


@pytest.mark.parametrize(
    ("main", "include", "value", "order"),
    [
        ("{}", '.include "{}"', ".word {}", [".", "given", "inner"]),
        ("TEXT f(SB), $0\n{}", '#include "{}"', "WORD ${}", [".", "main", "given", "inner"]),
    ],
    ids=["gnu", "go"],
)
def test_the_order_of_the_search_for_an_include(tmp_path, monkeypatch, main, include, value, order):
    monkeypatch.chdir(tmp_path)
    for folder in ("main", "given", "inner"):
        (tmp_path / folder).mkdir()
    for number, folder in enumerate(order):
        (tmp_path / folder / "x.h").write_text(value.format(number) + "\n")
    (tmp_path / "inner/outer.h").write_text(include.format("x.h") + "\n")
    (tmp_path / "main/a.s").write_text(main.format(include.format("inner/outer.h")) + "\n")
    for number, folder in enumerate(order):
        assert load_files(["main/a.s"], include_dirs=["given"]).text[0] == number
        (tmp_path / folder / "x.h").unlink()


def test_trips_are_counted_as_by_clang_and_quotes_are_kept_as_by_gnu_as():
    source = r""".macro m; .byte \+; .endm; .macro n; .rept 2; .byte \+; .endr; .endm; m; m; n; n; m
        .irp a, 5, 6; .byte \+; .endr; .rept 2; .byte \+; .rept 2; .byte 16 + \+; .endr; .ascii "\+"; .endr"""
    assert optab.assemble(source).text == bytes([0, 1, 0, 0, 1, 1, 2, 0, 1, 0, 16, 16, 43, 1, 17, 17, 43])


def expression(random, depth):
    match random.randrange(5) if depth else 0:
        case 0:
            return random.choice(["0", "1", "2", "63", "x", "0x7fffffffffffffff", "0x8000000000000001", hex(2**64 - 1)])
        case 1:
            return f"{random.choice('--+~!')}({expression(random, depth - 1)})"
    sign = random.choice(["+", "-", "+", "-", "*", "<<", ">>", "&", "|", "^", "==", "<", "&&"])
    return expression(random, depth - 1) + sign + expression(random, depth - 1)


@pytest.mark.parametrize("directive", [".octa", ".sleb128", ".uleb128"])
def test_wide_values(directive):
    random, taken = Random(0), {}
    sure = ["1-2", "1<<63", "-1", "~0", "-1-1", "x", "-0xffffffffffffffff", "-0x8000000000000001"]
    for text in [*sure, *(expression(random, random.randrange(4)) for _ in range(400))]:
        try:
            taken[text] = optab.assemble(f"x = -3\n{directive} {text}").text
        except optab.Error:
            assert text not in sure
    found = gnu_text("x = -3\n" + "".join(f'{directive} {text}\n.ascii "<next>"\n' for text in taken))
    assert taken == dict(zip(taken, found.split(b"<next>"), strict=False)) and len(taken) > 150


@pytest.mark.parametrize("source", [".octa -1+2", ".sleb128 -2*-2"])
def test_a_value_that_gnu_as_gives_the_wrong_sign_is_refused(source):
    assert "not negative" in message(source)


def test_a_wide_distance_to_a_later_label():
    assert optab.assemble("a: .sleb128 a - b\n.octa -(b - a)\nb:").text == b"\x6f\xef" + b"\xff" * 15


@pytest.mark.parametrize("modifier", ["got_lo12", "gotpage_lo15"])
def test_a_slot_of_the_offset_table_is_loaded_whole(modifier):
    assert "64-bit load" in message(f"a: ldr w0, [x0, :{modifier}:a]")
