"""Floating-point inputs that random states rarely reach: each entry of the estimates' tables, and near ties."""

from itertools import product
from random import Random

import pytest

import optab
from isa import registers
from isa.semantics.floating import FRACTION_BITS, float_bits
from simulator.execution.arena import slot
from tests.oracles import gnu_text
from tests.simulator.engines import CODE, SPACING, Optab, Unicorn, describe
from tests.simulator.qemu_steps import Qemu
from tests.simulator.states import IXC, draw_state
from tests.simulator.tiers import REGIONS, STENCILS
from tests.strategies import scaled, thorough

ARRANGEMENTS = {16: "8h", 32: "4s", 64: "2d"}
LETTERS = {16: "h", 32: "s", 64: "d"}
V0, V1, V2, X1, P0 = registers.V0, registers.V0 + 1, registers.V0 + 2, 1, registers.P0
FLUSH_AND_ROUND_DOWN, ALTERNATIVE_HALF = 1 << 24 | 1 << 19 | 2 << 22, 1 << 26


def check(text, inputs, fpcr=0, oracle=Unicorn):
    """All the tiers agree with the oracle on each of `inputs`, a dict of register values, with and without FPSR.IXC.

    Each instruction of the text is run on all of them.
    """
    words = list(memoryview(gnu_text(text + "\n")).cast("I"))
    engines = [Optab(words), *(Optab(words).compile(tier, fpcr) for tier in (STENCILS, REGIONS))]
    background, cases = draw_state(words[0], CODE, Random(0), modes=False), []
    for pc, values, fpsr in product(engines[0].starts, inputs, (0, IXC)):
        slots = background.slots[:]
        for register, value in (values | {registers.FPCR: fpcr, registers.FPSR: fpsr}).items():
            high, slots[slot(register)] = divmod(value, 1 << 64)
            if registers.has_lanes(register):
                slots[slot(register) + 1] = high
        cases.append((pc, background._replace(slots=slots)))
    for (pc, state), theirs in zip(cases, oracle(words, 128).run_all(cases), strict=True):
        for engine in engines:
            ours = engine.run(pc, state)
            assert ours == theirs, describe(words[(pc - CODE) // SPACING], pc, state, ours, theirs, oracle.__name__)
    assert fpcr or not any(engine.processor.interpreted for engine in engines[1:])


def packed(numbers, bits):
    return sum(number % (1 << bits) << bits * lane for lane, number in enumerate(numbers))


def vectors(numbers, bits):
    lanes = 128 // bits
    return ({V1: packed(numbers[start : start + lanes], bits)} for start in range(0, len(numbers), lanes))


def near_ties(kept, dropped):
    """Integers on and either side of a tie, when their `dropped` low bits are rounded away."""
    return [((1 << kept) + odd) << dropped | (1 << dropped - 1) + nudge for odd in (0, 1) for nudge in (-1, 0, 1)]


@pytest.mark.parametrize("fpcr", [0, FLUSH_AND_ROUND_DOWN])
@pytest.mark.parametrize("bits", ARRANGEMENTS)
@pytest.mark.parametrize("opcode", ["frecpe", "frsqrte"])
def test_estimates_over_the_whole_table_and_at_both_ends_of_the_range(opcode, bits, fpcr):
    point = FRACTION_BITS[bits]
    highest = (1 << bits - 1 - point) - 2
    exponents = (0, 1, 2, highest - 2, highest - 1, highest)
    numbers = [exponent << point | step << point - 8 for exponent in exponents for step in range(256)]
    numbers += [(1 << place) - less for place in range(point) for less in (0, 1)]
    check(f"{opcode} v0.{ARRANGEMENTS[bits]}, v1.{ARRANGEMENTS[bits]}", vectors(numbers, bits), fpcr)


@pytest.mark.parametrize("opcode", ["urecpe", "ursqrte"])
def test_integer_estimates_over_the_whole_table(opcode):
    check(f"{opcode} v0.4s, v1.4s", vectors([step << 23 for step in range(512)], 32))


@pytest.mark.parametrize("fpcr", [0, FLUSH_AND_ROUND_DOWN])
@pytest.mark.parametrize(("bits", "letter"), LETTERS.items())
@pytest.mark.parametrize("opcode", ["frecps", "frsqrts", "fmulx"])
def test_products_of_the_extremes(opcode, bits, letter, fpcr):
    unit, infinity = 1 << FRACTION_BITS[bits], float_bits(float("inf"), bits)
    sizes = (0, 1, 3, unit - 1, unit + 1, 2 * unit + 1, float_bits(1.5, bits), infinity - 1, infinity, infinity + 1)
    pairs = product(sizes, sizes, (0, 1 << bits - 1))
    check(f"{opcode} {letter}0, {letter}1, {letter}2", ({V1: n | sign, V2: m} for n, m, sign in pairs), fpcr)


@pytest.mark.parametrize(("text", "kept"), [("fcvt h0, d1", 10), ("fcvtxn s0, d1", 23)])
def test_a_double_is_narrowed_with_one_rounding(text, kept):
    numbers = [tie * scale for tie in near_ties(kept, 52 - kept) for scale in (2.0**-52, -(2.0**-52), 2.0**-67)]
    check(text, ({V1: float_bits(number, 64)} for number in numbers))


@pytest.mark.parametrize("opcode", ["scvtf", "ucvtf"])
def test_a_long_integer_becomes_a_half_with_one_rounding(opcode):
    numbers = [
        sign * tie % (1 << 64) for dropped in range(40, 54) for tie in near_ties(10, dropped) for sign in (1, -1)
    ]
    check(f"{opcode} h0, x1, #52", ({X1: number} for number in numbers))


def test_a_half_precision_conversion_clears_the_rest_of_its_register():
    """The value is QEMU 10.2's. Unicorn's has to be corrected, so it cannot judge this."""
    program = optab.assemble("f: fmov h1, #-2.0; fcvtzs h0, h1, #1; ret")
    assert optab.Machine(program, None).call("f").registers["v0"] == 0xFFFC


def test_the_alternative_half_format_uses_the_top_exponent_for_numbers():
    numbers = (65504, 65520, 65536, 131008, 131040, -1e9, float("-inf"), float("nan"))
    check("fcvt h0, s1", ({V1: float_bits(number, 32)} for number in numbers), ALTERNATIVE_HALF)
    check("fcvt d0, h1", ({V1: half} for half in (0x7C00, 0x7C01, 0xFE00, 0x7FFF)), ALTERNATIVE_HALF)


@pytest.mark.parametrize(("bits", "letter"), LETTERS.items())
def test_the_whole_table_of_fexpa(bits, letter):
    check(f"fexpa z0.{letter}, z1.{letter}", vectors(range(64), bits), oracle=Qemu)


@thorough
@pytest.mark.parametrize(("bits", "letter"), LETTERS.items())
def test_every_coefficient_of_ftmad(bits, letter):
    text = "\n".join(f"ftmad z0.{letter}, z0.{letter}, z1.{letter}, #{term}" for term in range(8))
    check(text, [{V0: 0, V1: float_bits(-1.0, bits)}], oracle=Qemu)


@thorough
@pytest.mark.parametrize("fpcr", [0, FLUSH_AND_ROUND_DOWN])
@pytest.mark.parametrize(("bits", "letter"), LETTERS.items())
def test_scaling_from_each_end_of_the_range_past_the_other(bits, letter, fpcr):
    point, infinity = FRACTION_BITS[bits], float_bits(float("inf"), bits)
    highest = (infinity >> point) - 1
    sizes = (1, 3, 1 << point, (2 << point) - 1, infinity - (1 << point), infinity - 1)
    steps = [base + nudge for base in (0, point, highest, highest + point) for nudge in range(-2, 3)] + [1 << bits - 2]
    inputs = ({V0: n, V1: m * sign % (1 << bits), P0: 1} for n, m, sign in product(sizes, steps, (1, -1)))
    check(f"fscale z0.{letter}, p0/m, z0.{letter}, z1.{letter}", inputs, fpcr, Qemu)


@thorough
@pytest.mark.parametrize("fpcr", [0, FLUSH_AND_ROUND_DOWN])
def test_an_inactive_lane_changes_neither_the_zero_nor_the_nan_of_an_ordered_sum(fpcr):
    infinity = float_bits(float("inf"), 32)
    kinds = (0, 1 << 31, 1, infinity + 1, infinity + (1 << 22))
    predicates = [packed(truths, 32) for truths in ((0, 0, 0, 0), (0, 1, 0, 0), (0, 1, 0, 1), (1, 1, 1, 1))]
    inputs = (
        {V0: start, V1: packed([0, first and first + 2, 0, last and last + 4], 32), P0: predicate}
        for start, first, last, predicate in product(kinds, kinds, kinds, predicates)
    )
    check("fadda s0, p0, s0, z1.s", inputs, fpcr, Qemu)


@thorough
def test_an_ordered_sum_of_the_longest_vector():
    program = optab.assemble(".arch armv9-a; f: ptrue p0.h; fmov z1.h, #1; fmov h0, #2; fadda h0, p0, h0, z1.h; ret")
    assert optab.Machine(program, None, vector_bits=2048).call("f").registers["v0"] == float_bits(130, 16)


@thorough
def test_rounding_to_integers_at_the_ends_of_their_range():
    ends = [2.0**power + nudge for power in (31, 32, 52, 63, 64, 83, 84) for nudge in (-1, -0.5, 0, 0.5, 1)]
    numbers = [float_bits(sign * end, 64) + step for end in (0.0, *ends) for sign in (1, -1) for step in (0, 1)]
    text = "fjcvtzs w0, d1; frint32z d0, d1; frint32x d0, d1; frint64z d0, d1; frint64x d0, d1"
    check(text, ({V1: number} for number in numbers), oracle=Qemu)


@thorough
@pytest.mark.parametrize("fpcr", [0, FLUSH_AND_ROUND_DOWN])
def test_a_single_becomes_a_bfloat_near_each_kind_of_tie(fpcr):
    tops = (0, 1, 0x7F, 0x80, 0x3F80, 0x3F81, 0x7F7E, 0x7F7F, 0x7F80, 0x7FBF, 0x7FFF, 0xFF7F, 0xFFFF)
    inputs = ({V1: top << 16 | rest} for top in tops for rest in (0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF))
    check("bfcvt h0, s1", inputs, fpcr, Qemu)


@thorough
@pytest.mark.parametrize("fpcr", [0, FLUSH_AND_ROUND_DOWN])
def test_which_nan_wins_in_a_long_product(fpcr):
    addends, halves = (1, 0x3F80_0000, 0x7F80_0001, 0xFFC0_0002), (0, 1, 0x3C00, 0x7C00, 0x7C03, 0xFE04)
    inputs = ({V0: a, V1: n, V2: m} for a, n, m in product(addends, halves, halves))
    check("fmlsl v0.2s, v1.2h, v2.2h", inputs, fpcr, Qemu)


@pytest.mark.parametrize("exponent", [-64, -57, -56, 0, 63])
def test_a_bfloat_dot_product_that_cancels_underflows_or_overflows(exponent):
    """Compiled code takes a shorter way from 2^-56 up, until something overflows."""
    random = Random(exponent)

    def draw(bits, exponent):
        point = bits - 9
        fraction = random.choice((0, 1, 2, (1 << point) - 1, random.getrandbits(point)))
        return random.getrandbits(1) << bits - 1 | min(max(127 + exponent, 0), 254) << point | fraction

    def factors():
        return packed([draw(16, exponent + random.choice((0, 0, 0, 1))) for _ in range(2)], 16)

    def addend():
        return draw(32, 2 * exponent + random.choice((-30, -24, -14, -1, 0, 1, 8, 9, 24, 30)))

    inputs = [{V0: addend(), V1: factors(), V2: factors()} for _ in range(scaled(200))]
    check("bfdot v0.2s, v1.4h, v2.4h", inputs, oracle=Qemu)
