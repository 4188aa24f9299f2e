"""Every form of Go's table, with operands drawn through its own classes, against Go's assembler."""

import os
import random
import re
from functools import cache

import pytest

from assembler.go import assemble_object
from isa.arguments import CONDITIONS, EXTENDS, SHIFTS, SP, ZR, Float, Imm, Mem, Name, Reg, Rel, Shifted
from isa.errors import EncodingError
from isa.go import codec
from isa.go.arguments import TMP, Address, spell
from isa.go.classes import ZREG
from isa.go.constants import is_movcon
from tests.go_oracle import go_words

FORMS = [form for forms in codec.forms_by_opcode().values() for form in forms]
SAMPLES = int(os.environ.get("OPTAB_GO_SAMPLES", "4"))


def constants(rng):
    for _ in range(400):
        halves = [rng.choice([0, 0, 0xFFFF, 0x5555, rng.getrandbits(16), rng.getrandbits(16)]) for _ in range(4)]
        wide = sum(half << 16 * i for i, half in enumerate(halves))
        mask = ((1 << rng.randint(1, 40)) - 1) << rng.randrange(24)
        yield from (wide - (wide >> 63 << 64), wide & 0xFFFFFFFF, mask, ~mask, rng.randrange(16), rng.randrange(64))
        yield rng.choice([1, -1]) * (rng.getrandbits(rng.choice([8, 12, 16, 24])) << rng.choice([0, 0, 12, 16]))


@cache
def universe():
    """Arguments of every kind, rich in the edges of classes."""
    rng = random.Random(0)
    integers = [Reg("x", number) for number in (*range(ZR), *[ZR, SP] * 3)]
    edges = [0, 1, 255, 256, 257, -1, -256, -257, 4095, 4096, -4095, 32760, 32768, 0xFFF000, 0xFFFFFF, 0x1000FF0]
    offsets = edges + [rng.getrandbits(rng.choice([4, 8, 12, 20])) * rng.choice([1, 4, 16, -1]) for _ in range(300)]
    shifted = [Shifted(rng.choice(integers), rng.choice(SHIFTS), rng.choice([0, 1, 2, 3, 31, 63])) for _ in range(200)]
    extended = [Shifted(rng.choice(integers), how, amount) for how in EXTENDS for amount in (None, 1, 2, 3, 4)]
    indexes = integers + [index for index in shifted + extended if index.amount != 0]
    return [
        *integers,
        *(Reg("d", number) for number in range(32)),
        *map(Imm, [*edges, *constants(rng)]),
        *map(Float, [0.0, 1.0, -2.0, 0.125, 31.0, -1.9375, 0.1]),
        *map(Name, CONDITIONS),
        Rel(0),
        *shifted,
        *extended,
        *(Mem(rng.choice(integers), Imm(offset), mode) for offset in offsets for mode in ("offset", "pre", "post")),
        *(Mem(rng.choice(integers), index) for index in indexes),
        *(Address(rng.choice(integers), Imm(offset)) for offset in offsets),
    ]


@cache
def members(operand_class, shape):
    return [argument for argument in universe() if operand_class.accepts(argument, shape)]


def source(form, arguments):
    modes = [{"pre": ".W", "post": ".P"}.get(a.mode, "") for a in arguments if isinstance(a, Mem)]
    return f"{form.opcode}{''.join(modes)} {', '.join(map(spell, arguments))}"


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
        arguments = [rng.choice(members(operand_class, form.shape)) for operand_class in form.classes]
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
    lines = [source(form, arguments) for form, arguments, _ in cases]
    theirs = go_words(lines)
    assert [line for line, case, words in zip(lines, cases, theirs, strict=True) if case[2] != words] == []


def test_the_parser_reads_what_is_spelled(cases):
    result = assemble_object("\n".join(source(form, arguments) for form, arguments, _ in cases), "all.s")
    result.diagnostics.check()
    assert result.sections[".text"].data == b"".join(w.to_bytes(4, "little") for *_, words in cases for w in words)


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
