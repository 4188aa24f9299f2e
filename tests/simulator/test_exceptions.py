"""FPSR's exception flags where they are hardest to get right: at the ends of the range, in hot loops, and in glibc."""

from fractions import Fraction
from random import Random

import pytest

import optab
from isa import registers
from isa.semantics.floating import FRACTION_BITS
from simulator.execution.softfloat import DEFAULT_NAN, FLUSH, FLUSH_HALF
from simulator.process.process import Process
from tests.simulator.test_floating import check
from tests.strategies import scaled

LETTERS = {16: "h", 32: "s", 64: "d"}
V1, V2, V3 = (registers.V0 + number for number in (1, 2, 3))


class Numbers:
    """Positive numbers of one precision, as bits and as fractions."""

    def __init__(self, bits):
        self.random, self.point, self.sign = Random(bits), FRACTION_BITS[bits], 1 << bits - 1
        self.largest = self.sign - (1 << self.point) - 1
        self.unit = Fraction(2) ** (2 - (1 << bits - self.point - 2) - self.point)

    def value(self, bits):
        exponent = max(bits >> self.point, 1) - 1
        return (bits - (exponent << self.point) << exponent) * self.unit

    def near(self, value):
        units = int(abs(value) / self.unit)
        exponent = max(units.bit_length() - self.point - 1, 0)
        bits = (exponent << self.point) + (units >> exponent) + self.random.choice((0, 0, 1, 1, -1))
        return min(max(bits, 1), self.largest)

    def any(self):
        """Often with few bits set, so that a result can be exact."""
        random, top = self.random, self.largest >> self.point
        exponent = random.choice((0, 1, top, top // 2, top // 2 + 1, random.randrange(top), random.randrange(top)))
        cut = random.choice((0, random.randrange(self.point), self.point - 2, self.point))
        return (
            exponent << self.point
            | random.choice((random.getrandbits(self.point), (1 << self.point) - 1)) >> cut << cut
            or 1
        )

    def edge(self):
        """A result at which the exceptions change, or any other."""
        least, largest = self.value(1 << self.point), self.value(self.largest)
        return self.random.choice((least, least, least, self.unit, largest, self.value(self.any())))

    def signed(self, *operands):
        return {V1 + i: bits | self.random.choice((0, self.sign)) for i, bits in enumerate(operands)}


# From the result that is wanted and the first operand, to the second.
SOLVED = {
    "fadd": lambda result, n: result - n,
    "fmul": lambda result, n: result / n,
    "fdiv": lambda result, n: n / result,
}
MODES = pytest.mark.parametrize("fpcr", [0, FLUSH | FLUSH_HALF, DEFAULT_NAN])


@MODES
@pytest.mark.parametrize("bits", LETTERS)
@pytest.mark.parametrize("opcode", SOLVED)
def test_results_at_the_ends_of_the_range(opcode, bits, fpcr):
    numbers = Numbers(bits)
    firsts = [numbers.any() for _ in range(scaled(200))]
    inputs = [numbers.signed(n, numbers.near(SOLVED[opcode](numbers.edge(), numbers.value(n)))) for n in firsts]
    check(f"{opcode} R0, R1, R2".replace("R", LETTERS[bits]), inputs, fpcr)


@MODES
@pytest.mark.parametrize("bits", LETTERS)
def test_fused_sums_that_cancel_or_barely_move(bits, fpcr):
    numbers, inputs = Numbers(bits), []
    for _ in range(scaled(200)):
        n, m, addend = numbers.any(), numbers.any(), numbers.near(numbers.edge())
        rest = numbers.edge() + numbers.random.choice((1, -1)) * numbers.value(addend)
        inputs.append(numbers.signed(n, m, addend))
        inputs.append(numbers.signed(n, numbers.near(rest / numbers.value(n)), addend))
        inputs.append(numbers.signed(n, m, numbers.near(numbers.value(n) * numbers.value(m))))
    check("fmadd R0, R1, R2, R3".replace("R", LETTERS[bits]), inputs, fpcr)


@pytest.mark.parametrize("bits", LETTERS)
def test_roots_of_squares_and_their_neighbours(bits):
    numbers = Numbers(bits)
    squares = [numbers.near(numbers.value(numbers.any()) ** 2) for _ in range(scaled(200))]
    check("fsqrt R0, R1".replace("R", LETTERS[bits]), [{V1: bits} for bits in [*squares, *range(70)]])


@MODES
@pytest.mark.parametrize(
    ("opcode", "to", "bits"), [("fcvt", 16, 32), ("fcvt", 16, 64), ("fcvt", 32, 64), ("fcvtxn", 32, 64)]
)
def test_narrowing_at_the_ends_of_the_range(opcode, to, bits, fpcr):
    narrow, wide = Numbers(to), Numbers(bits)
    steps = [1 + Fraction(quarters, 8 << narrow.point) for quarters in range(-5, 6)]
    inputs = [wide.signed(wide.near(narrow.edge() * step)) for step in steps * scaled(16)]
    check(f"{opcode} {LETTERS[to]}0, {LETTERS[bits]}1", inputs, fpcr)


@pytest.mark.parametrize(
    "text", ["fcvtzs wzr, s1", "fcvtzu w0, s1", "fcvtas w0, s1", "fcvtmu x0, s1", "fcvtzs x0, s1, #1"]
)
def test_conversions_at_the_ends_of_the_integers(text):
    numbers = Numbers(32)
    ends = [Fraction(2) ** power for power in (-1, 0, 31, 32, 62, 63, 64)]
    check(text, [numbers.signed(numbers.near(end)) for end in ends * 20])


@pytest.mark.parametrize(
    ("body", "flags"),
    [
        ("fadd d2, d2, d1; fmul d3, d2, d1; fmadd d3, d2, d1, d3; fcvtzs x3, d3; scvtf d3, x3", 0),
        ("fmul v3.2d, v0.2d, v1.2d; fdiv d3, d1, d0; fcmpe d3, d1", 0x02),
        ("fmul d3, d4, d1; fcvt s3, d0", 0),
        ("msr fpsr, xzr; fsqrt d3, d1; mrs x3, fpsr; sub x2, x2, x3; add x2, x2, #0x10", 0x10),
        ("msr fpsr, xzr; fmul d3, d4, d4; fdiv d3, d3, d0; sqadd b3, b5, b5", 0x800_0019),
    ],
)
def test_a_loop_that_stays_exact_or_clears_its_flags_stays_compiled(body, flags):
    start = "fmov d1, #3.0; mov x4, #1; fmov d4, x4; movi v5.8b, #100; ldr x2, =200000"
    process = Process(optab.assemble(f"{start}; 1: {body}; subs x2, x2, #1; b.ne 1b; mrs x0, fpsr").image, None)
    process.start()
    process.run(10**7)
    assert process.cpu[0] == flags
    assert process.cpu.interpreted < process.cpu.instructions // 20
