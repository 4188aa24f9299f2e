"""Every form of Go's table, with operands drawn through its own classes, against Go's assembler."""

import os
import random
import re
from dataclasses import replace
from functools import cache

import pytest

from assembler.go import assemble_object
from common.errors import EncodingError, Error
from isa.arguments import (
    CONDITIONS,
    EXTENDS,
    SHIFTS,
    SP,
    ZR,
    Float,
    Imm,
    Lane,
    Mem,
    Name,
    Reg,
    Rel,
    Shifted,
    Vec,
    VecList,
)
from isa.go import codec
from isa.go.arguments import ARRANGEMENTS, TMP, Address, Pair, render
from isa.go.classes import ZREG
from isa.go.constants import is_movcon
from isa.system_registers import NUMBERS
from tests.go_oracle import go_listing, go_words

FORMS = [form for forms in codec.forms_by_opcode().values() for form in forms]
SAMPLES = int(os.environ.get("OPTAB_GO_SAMPLES", "4"))


def constants(rng):
    for _ in range(400):
        halves = [rng.choice([0, 0, 0xFFFF, 0x5555, rng.getrandbits(16), rng.getrandbits(16)]) for _ in range(4)]
        wide = sum(half << 16 * i for i, half in enumerate(halves))
        mask = ((1 << rng.randint(1, 40)) - 1) << rng.randrange(24)
        yield from (wide - (wide >> 63 << 64), wide & 0xFFFFFFFF, mask, ~mask, rng.randrange(16), rng.randrange(64))
        yield rng.choice([1, -1]) * (rng.getrandbits(rng.choice([8, 12, 16, 24])) << rng.choice([0, 0, 12, 16]))


def vectors():
    for number in range(32):
        yield Reg("v", number)
        yield from (Lane(number, element, number % lanes) for element, lanes in zip("bhsd", (16, 8, 4, 2), strict=True))
        for arrangement in ARRANGEMENTS.values():
            yield from (Vec(number, arrangement), VecList(number, 1 + number % 4, arrangement))


@cache
def universe():
    """Arguments of every kind, rich in the edges of classes."""
    rng = random.Random(0)
    integers = [Reg("x", number) for number in (*range(ZR), *[ZR, SP] * 3)]
    edges = [0, 1, 255, 256, 257, -1, -256, -257, 4095, 4096, -4095, 32760, 32768, 0xFFF000, 0xFFFFFF, 0x1000FF0]
    offsets = edges + [rng.getrandbits(rng.choice([4, 8, 12, 20])) * rng.choice([1, 4, 16, -1]) for _ in range(300)]
    offsets += [0, 1, 2, 4, 8, 16, -8, 504, 512, -512, 1008, -1024, -4096, 1 << 24, 2**31 - 1, -(2**31), 0x1234567] * 4
    floats = [Reg("d", number) for number in range(32)]
    shifted = [Shifted(rng.choice(integers), rng.choice(SHIFTS), rng.choice([0, 1, 2, 3, 31, 63])) for _ in range(200)]
    extended = [Shifted(rng.choice(integers), how, amount) for how in EXTENDS for amount in (None, 1, 2, 3, 4)]
    indexes = integers + [index for index in shifted + extended if index.amount != 0]
    return [
        *integers,
        *floats,
        *(Pair(*rng.choices(bank, k=2)) for bank in (integers, floats) for _ in range(50)),
        *(Pair(*integers[even : even + 2]) for even in range(0, 32, 2)),
        *vectors(),
        *map(Name, [*NUMBERS, "pldl1keep", "plil3strm", "pstl2keep", "zva", "cvac", "cvau", "civac", "c", "j", "jc"]),
        *map(Name, ["cvap", "cvadp"]),
        *map(Imm, [*edges, *constants(rng)]),
        *map(Float, [0.0, 1.0, -2.0, 0.125, 31.0, -1.9375, 0.1, 2.0, -0.0, 1e300]),
        *map(Name, CONDITIONS),
        Rel(0),
        *shifted,
        *extended,
        *(Mem(rng.choice(integers), Imm(offset), mode) for offset in offsets for mode in ("offset", "pre", "post")),
        *(Mem(rng.choice(integers), index, mode) for index in indexes for mode in ("offset", "post")),
        *(Address(rng.choice(integers), Imm(offset)) for offset in offsets),
    ]


@cache
def members(operand_class, shape):
    return [argument for argument in universe() if operand_class.accepts(argument, shape)]


def source(form, arguments):
    return render(form.opcode, arguments)


def is_pooled(form, arguments):
    literal = codec.literal(form, arguments)
    return literal is not None and not literal.shared


def go_cannot_pool(form, arguments):
    """Go has no pool for these pairs' offsets, and none for a load into R27. Our code for both is sound."""
    return form.opcode in ("LDPSW", "FLDPS", "FLDPD", "FSTPS", "FSTPD") or TMP in arguments


def draw(form, rng):
    """Most vector instructions want two or three operands arranged alike, which chance alone seldom gives."""
    arguments = [rng.choice(members(operand_class, form.shape)) for operand_class in form.classes]
    shared = rng.choice([a.arrangement for a in arguments if isinstance(a, Vec)] or [None])
    return [replace(a, arrangement=shared) if isinstance(a, Vec) and rng.random() < 0.7 else a for a in arguments]


def beyond_go(form, arguments):
    """Two uses of RSP as a destination on which Go is no judge."""
    if arguments[-1:] != [Reg("x", SP)] or not isinstance(arguments[0], Imm):
        return False
    if form.opcode in ("MOVD", "MOVW"):  # Go picks a movz or movn if it can, and those write to ZR instead.
        return is_movcon(arguments[0].value, form.shape.bits)
    # Go sums what a function adds to RSP, and gives up on a total that no frame could have.
    return form.opcode in ("ADD", "SUB") and abs(arguments[0].value) > 255


def examples(form, rng):
    """Instructions for which the table picks this form and finds words."""
    found = 0
    for _ in range(3000):
        arguments = draw(form, rng)
        if codec.select(form.opcode, arguments) is not form or beyond_go(form, arguments):
            continue
        try:
            yield form, arguments, codec.encode(form, arguments)
        except EncodingError:
            continue
        if (found := found + 1) == SAMPLES:
            return


@pytest.fixture(scope="module")
def cases():
    rng = random.Random(1)
    return [case for form in FORMS for case in examples(form, rng)]


def test_every_form_can_be_reached_and_has_its_size(cases):
    reached = {id(form) for form, _, _ in cases}
    assert [(f.opcode, *(c.name for c in f.classes)) for f in FORMS if id(f) not in reached] == []
    assert [source(form, arguments) for form, arguments, words in cases if 4 * len(words) != form.size] == []


def test_go_gives_the_same_words(cases):
    cases = [case for case in cases if not is_pooled(*case[:2])]
    lines = [source(form, arguments) for form, arguments, _ in cases]
    theirs = go_words(lines)
    assert [line for line, case, words in zip(lines, cases, theirs, strict=True) if case[2] != words] == []


@pytest.mark.parametrize("kind", [Mem, Address])  # Apart, since Go lets the two share an entry and we do not.
def test_go_gives_the_same_pools(cases, kind):
    cases = [case for case in cases if any(isinstance(argument, kind) for argument in case[1])]
    lines = [source(*case[:2]) for case in cases if is_pooled(*case[:2]) and not go_cannot_pool(*case[:2])]
    text = "\n".join(["TEXT ·f(SB), 516, $0", *lines, "RET", ""])
    result = assemble_object(text, "pools.s")
    result.diagnostics.check()
    assert len(lines) >= SAMPLES // 2
    assert result.sections[".text"].data.rstrip(b"\0") == go_listing(text)[1].rstrip(b"\0")


def test_every_word_that_a_row_makes_alone_has_a_text(cases):
    single = [(source(form, arguments), words[0]) for form, arguments, words in cases if len(words) == 1]
    assert [line for line, word in single if codec.text(word) is None and not line.startswith("ADR")] == []


def test_the_parser_reads_what_is_spelled(cases):
    cases = [case for case in cases if codec.literal(*case[:2]) is None]
    result = assemble_object("\n".join(source(form, arguments) for form, arguments, _ in cases), "all.s")
    result.diagnostics.check()
    assert result.sections[".text"].data == b"".join(w.to_bytes(4, "little") for *_, words in cases for w in words)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("TLBI VAE1IS, R1", "privileged code, which is out of scope"),
        ("VLD1 (R1), [V1.B16, V3.B16]", "must be consecutive"),
        ("VMOV V1.X, R1", "not an arrangement"),
        ("FMOVS $1e39, F1", "cannot take"),
        ("FMOVD $1e999, F1", "cannot take"),
        ("LDP (R1), (R2, R2)", "R2 is loaded twice"),
    ],
)
def test_a_refusal_names_its_cause(line, cause):
    with pytest.raises(Error, match=cause):
        assemble_object(line, "bad.s").diagnostics.check()


def test_no_expansion_reads_a_source_that_it_overwrites(cases):
    spoiled = [
        (form, [*arguments[:position], TMP, *arguments[position + 1 :]])
        for form, arguments, _ in cases
        if re.search(r"\b[RX]27\b", form.base)
        for name, position in form.positions.items()
        if name != "d" and ZREG.accepts(arguments[position], form.shape)
    ]
    assert len(spoiled) > 100
    for form, arguments in spoiled:
        with pytest.raises(EncodingError, match="R27 cannot be a source"):
            codec.encode(form, arguments)
