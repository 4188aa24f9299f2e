"""The floating-point primitives in exact integer arithmetic, as the Arm manual's pseudocode defines them.

Values are bit patterns. Nothing here uses the host's floating point, so every FPCR mode is exact on every host.
`state` is the register slots: an operation takes its modes from FPCR there, and raises its exceptions in FPSR.
"""

from math import isqrt

from isa.semantics.floating import FRACTION_BITS
from simulator.execution.arena import FPCR, FPSR

ALTERNATIVE_HALF, DEFAULT_NAN, FLUSH, FLUSH_HALF = 1 << 26, 1 << 25, 1 << 24, 1 << 19
INVALID, DIVISION_BY_ZERO, OVERFLOW, UNDERFLOW, INEXACT, INPUT_DENORMAL = (1 << bit for bit in (0, 1, 2, 3, 4, 7))
_FPCR_ROUNDINGS = ("even", "up", "down", "zero")
_LESS, _EQUAL, _GREATER, _UNORDERED = 0b1000, 0b0110, 0b0010, 0b0011  # As NZCV.


def _rounding(name: str, state: memoryview) -> str:
    return _FPCR_ROUNDINGS[state[FPCR] >> 22 & 3] if name == "current" else name


def _round_to_integer(number: int, exponent: int, rounding: str) -> int:
    """number * 2^exponent, rounded."""
    if exponent >= 0:
        return number << exponent
    half = 1 << -exponent - 1
    floor, rest = divmod(number, 2 * half)
    if rest == 0 or rounding == "down":
        return floor
    if rounding == "even":
        return floor + (rest > half or (rest == half and floor & 1))
    if rounding == "away":
        return floor + (rest > half or (rest == half and number > 0))
    return floor | 1 if rounding == "odd" else floor + (rounding == "up" or number < 0)


def _has_fraction(number: int, exponent: int) -> bool:
    return exponent < 0 and number & (1 << -exponent) - 1 != 0


def _raising(state: memoryview, exceptions: int, result: int) -> int:
    state[FPSR] |= exceptions
    return result


class Format:
    """One precision. The methods named for a primitive take the state, its inputs, and its detail if it has one."""

    def __init__(self, bits: int, flush_bit: int, fraction: int = 0) -> None:
        self.bits = bits
        self.fraction = fraction = fraction or FRACTION_BITS[bits]
        self.sign = 1 << bits - 1
        self.magnitude = self.sign - 1
        self.infinity = self.sign - (1 << fraction)
        self.quiet = 1 << fraction - 1
        self.default_nan = self.infinity | self.quiet
        self.bias = (1 << bits - fraction - 2) - 1
        self.flush_bit = flush_bit

    def _flushed(self, state: memoryview, x: int) -> int:
        if x & self.infinity or not x & self.magnitude or not state[FPCR] & self.flush_bit:
            return x
        return _raising(state, INPUT_DENORMAL if self.bits > 16 else 0, x & self.sign)

    def _is_nan(self, x: int) -> bool:
        return x & self.magnitude > self.infinity

    def _is_infinite(self, x: int) -> bool:
        return x & self.magnitude == self.infinity

    def _is_quiet(self, x: int) -> bool:
        return x & self.default_nan == self.default_nan

    def _nan(self, state: memoryview, *operands: int) -> int:
        """The NaN that the operands pass on: signalling ones first, then in order. Zero if they hold none."""
        nans = [x for x in operands if x & self.magnitude > self.infinity]
        if not nans:
            return 0
        first = min(nans, key=self._is_quiet)
        if not self._is_quiet(first):
            state[FPSR] |= INVALID
        return self.default_nan if state[FPCR] & DEFAULT_NAN else first | self.quiet

    def _invalid(self, state: memoryview) -> int:
        return _raising(state, INVALID, self.default_nan)

    def _exact(self, x: int) -> tuple[int, int]:
        """A finite x as number * 2^exponent."""
        biased = (x & self.magnitude) >> self.fraction or 1
        number = (x & self.magnitude) - (biased - 1 << self.fraction)
        return -number if x & self.sign else number, biased - self.bias - self.fraction

    def _rounded(self, state: memoryview, number: int, exponent: int, zero: int, rounding: str = "current") -> int:
        """The bits of number * 2^exponent, or `zero` if that is exactly nothing."""
        if number == 0:
            return zero
        rounding = _rounding(rounding, state)
        sign = self.sign if number < 0 else 0
        biased = exponent + number.bit_length() - 1 + self.bias
        lost = INEXACT
        if biased < 1:  # Arm calls a result tiny before it is rounded.
            if state[FPCR] & self.flush_bit:
                return _raising(state, UNDERFLOW, sign)
            biased, lost = 1, UNDERFLOW | INEXACT
        exponent += self.bias + self.fraction - biased
        result = (biased - 1 << self.fraction) + abs(_round_to_integer(number, exponent, rounding))
        if result > self.magnitude or not self._is_finite(result):
            return sign | self._too_large(state, sign, rounding)
        if _has_fraction(number, exponent):
            state[FPSR] |= lost
        return sign | result

    def _too_large(self, state: memoryview, sign: int, rounding: str) -> int:
        stays_finite = rounding not in ("even", "away", "down" if sign else "up")
        return _raising(state, OVERFLOW | INEXACT, self.infinity - stays_finite)

    def _is_finite(self, x: int) -> bool:
        return x & self.infinity != self.infinity

    def _not_finite(self, state: memoryview, sign: int, payload: int | None) -> int:
        """What a conversion makes of a NaN with this payload, or of infinity."""
        return sign | self.infinity if payload is None else self._nan(state, sign | self.default_nan | payload)

    def _sum(self, state: memoryview, x: tuple[int, int], y: tuple[int, int], signs: tuple[int, int]) -> int:
        exponent = min(x[1], y[1])
        zero = signs[0] | signs[1] if _rounding("current", state) == "down" else signs[0] & signs[1]
        return self._rounded(state, (x[0] << x[1] - exponent) + (y[0] << y[1] - exponent), exponent, zero & self.sign)

    def fadd(self, state: memoryview, a: int, b: int) -> int:
        a, b = self._flushed(state, a), self._flushed(state, b)
        if nan := self._nan(state, a, b):
            return nan
        if self._is_infinite(a):
            return self._invalid(state) if b == a ^ self.sign else a
        return b if self._is_infinite(b) else self._sum(state, self._exact(a), self._exact(b), (a, b))

    def fsub(self, state: memoryview, a: int, b: int) -> int:
        return self.fadd(state, a, b if self._is_nan(b) else b ^ self.sign)

    def _product(self, a: int, b: int) -> tuple[int, int]:
        (x, x_exponent), (y, y_exponent) = self._exact(a), self._exact(b)
        return x * y, x_exponent + y_exponent

    def _is_zero_times_infinity(self, a: int, b: int) -> bool:
        return {a & self.magnitude, b & self.magnitude} == {0, self.infinity}

    def fmul(self, state: memoryview, a: int, b: int) -> int:
        a, b = self._flushed(state, a), self._flushed(state, b)
        sign = (a ^ b) & self.sign
        if nan := self._nan(state, a, b):
            return nan
        if self._is_infinite(a) or self._is_infinite(b):
            return self._invalid(state) if self._is_zero_times_infinity(a, b) else sign | self.infinity
        return self._rounded(state, *self._product(a, b), sign)

    def fma(self, state: memoryview, addend: int, a: int, b: int) -> int:
        addend, a, b = self._flushed(state, addend), self._flushed(state, a), self._flushed(state, b)
        if self._is_quiet(addend) and self._is_zero_times_infinity(a, b):
            return self._invalid(state)
        if nan := self._nan(state, addend, a, b):
            return nan
        if self._is_infinite(a) or self._is_infinite(b):
            return self.fadd(state, addend, self.fmul(state, a, b))
        if self._is_infinite(addend):
            return addend
        return self._sum(state, self._exact(addend), self._product(a, b), (addend, a ^ b))

    def fmal(self, state: memoryview, addend: int, a: int, b: int) -> int:
        return self.fma(state, addend, self._from_half(state, a), self._from_half(state, b))

    def _from_half(self, state: memoryview, x: int) -> int:
        """Unlike a conversion, it flushes, and a signalling NaN stays one."""
        half, sign = FORMATS[16], x >> 15 << self.bits - 1
        if half._is_finite(x):
            return self._rounded(state, *half._exact(half._flushed(state, x)), sign)
        return sign | self.infinity | (x & half.magnitude) << self.fraction - half.fraction

    def fdiv(self, state: memoryview, a: int, b: int) -> int:
        a, b = self._flushed(state, a), self._flushed(state, b)
        sign = (a ^ b) & self.sign
        if nan := self._nan(state, a, b):
            return nan
        if self._is_infinite(a) or not b & self.magnitude:
            if not (a ^ b) & self.magnitude:
                return self._invalid(state)
            return _raising(state, 0 if self._is_infinite(a) else DIVISION_BY_ZERO, sign | self.infinity)
        if self._is_infinite(b):
            return sign
        (x, x_exponent), (y, y_exponent) = self._exact(a), self._exact(b)
        extra = 2 * self.fraction + 4
        quotient, rest = divmod(x << extra, y)
        # With enough bits, a last one that stands for any remainder rounds as the true quotient does.
        return self._rounded(state, 2 * quotient + (rest != 0), x_exponent - y_exponent - extra - 1, sign)

    def fsqrt(self, state: memoryview, a: int) -> int:
        a = self._flushed(state, a)
        if nan := self._nan(state, a):
            return nan
        if a == self.infinity or a >= self.sign:
            return self._invalid(state) if a > self.sign else a
        number, exponent = self._exact(a)
        extra = 2 * self.fraction + 4 + exponent % 2
        root = isqrt(number << extra)
        return self._rounded(state, 2 * root + (root * root != number << extra), (exponent - extra) // 2 - 1, 0)

    def _order(self, x: int) -> int:
        """Sorts as the numbers do, with -0 under +0."""
        return ~(x & self.magnitude) if x & self.sign else x

    def fmax(self, state: memoryview, a: int, b: int) -> int:
        a, b = self._flushed(state, a), self._flushed(state, b)
        return self._nan(state, a, b) or max(a, b, key=self._order)

    def fmin(self, state: memoryview, a: int, b: int) -> int:
        a, b = self._flushed(state, a), self._flushed(state, b)
        return self._nan(state, a, b) or min(a, b, key=self._order)

    def _without_quiet(self, a: int, b: int) -> tuple[int, int]:
        return (a, b) if self._is_quiet(a) == self._is_quiet(b) else (b, b) if self._is_quiet(a) else (a, a)

    def fmaxnm(self, state: memoryview, a: int, b: int) -> int:
        return self.fmax(state, *self._without_quiet(a, b))

    def fminnm(self, state: memoryview, a: int, b: int) -> int:
        return self.fmin(state, *self._without_quiet(a, b))

    def relation(self, a: int, b: int) -> int:
        """NZCV after a comparison, with no regard to FPCR or FPSR."""
        if self._is_nan(a) or self._is_nan(b):
            return _UNORDERED
        if a == b or not (a | b) & self.magnitude:
            return _EQUAL
        return _LESS if self._order(a) < self._order(b) else _GREATER

    def _compare(self, state: memoryview, a: int, b: int, signals: bool) -> int:
        relation = self.relation(self._flushed(state, a), self._flushed(state, b))
        if relation == _UNORDERED and (signals or any(self._is_nan(x) and not self._is_quiet(x) for x in (a, b))):
            state[FPSR] |= INVALID
        return relation

    def feq(self, state: memoryview, a: int, b: int) -> bool:
        return self._compare(state, a, b, signals=False) == _EQUAL

    def flt(self, state: memoryview, a: int, b: int) -> bool:
        return self._compare(state, a, b, signals=True) == _LESS

    def fle(self, state: memoryview, a: int, b: int) -> bool:
        return self._compare(state, a, b, signals=True) in (_LESS, _EQUAL)

    def fcmpflags(self, state: memoryview, a: int, b: int, raises: int, signals: bool) -> int:
        return self._compare(state, a, b, signals) if raises else self.relation(a, b)

    def fround(self, state: memoryview, a: int, detail: tuple[str, bool]) -> int:
        rounding, raises_inexact = detail
        a = self._flushed(state, a)
        if not self._is_finite(a):
            return self._nan(state, a) or a
        number, exponent = self._exact(a)
        if raises_inexact and _has_fraction(number, exponent):
            state[FPSR] |= INEXACT
        return self._rounded(state, _round_to_integer(number, exponent, _rounding(rounding, state)), 0, a & self.sign)

    def fconvert(self, state: memoryview, a: int, detail: tuple[str, str], bits: int) -> int:
        rounding, half = detail
        if half == "current":
            half = "alternative" if state[FPCR] & ALTERNATIVE_HALF else "ieee"
        formats = _FORMATS_BY_HALF[half]
        source, to = formats[self.bits], formats[bits]
        a = source._flushed(state, a)
        sign = to.sign if a & self.sign else 0
        if source._is_finite(a):
            return to._rounded(state, *self._exact(a), sign, rounding)
        if self._is_nan(a) and not self._is_quiet(a):
            state[FPSR] |= INVALID
        payload = (a & self.magnitude ^ self.infinity) << to.fraction >> self.fraction
        return to._not_finite(state, sign, payload if self._is_nan(a) else None)

    def ftoint(self, state: memoryview, a: int, detail: tuple[str, bool, int], bits: int) -> int:
        rounding, signed, fraction = detail
        if self._is_nan(a):
            return _raising(state, INVALID, 0)
        number, exponent = self._exact(self._flushed(state, a))
        exponent = bits if self._is_infinite(a) else exponent + fraction
        whole = _round_to_integer(number, exponent, _rounding(rounding, state))
        held = max(min(whole, (1 << bits - signed) - 1), -signed << bits - 1)
        state[FPSR] |= INVALID if held != whole else INEXACT * _has_fraction(number, exponent)
        return held % (1 << bits)

    def ffromint(self, state: memoryview, a: int, detail: tuple[bool, int], bits: int) -> int:
        """Here the format is the result's, and `bits` the integer's."""
        signed, fraction = detail
        return self._rounded(state, a - (signed * (a >> bits - 1) << bits), -fraction, 0)


class AlternativeHalf(Format):
    """Half precision as conversions see it under FPCR.AHP: the top exponent holds numbers, not infinities and NaNs."""

    def _too_large(self, state: memoryview, sign: int, rounding: str) -> int:
        return _raising(state, INVALID, self.magnitude)

    def _is_finite(self, x: int) -> bool:
        return True

    def _not_finite(self, state: memoryview, sign: int, payload: int | None) -> int:
        return _raising(state, INVALID, sign | self.magnitude if payload is None else sign)


class _OddSingle(Format):
    """Single precision as BFloat16's dot product computes in it: rounded to odd, but with infinity past the range."""

    def _rounded(self, state: memoryview, number: int, exponent: int, zero: int, rounding: str = "current") -> int:
        return super()._rounded(state, number, exponent, zero, "odd")

    def _too_large(self, state: memoryview, sign: int, rounding: str) -> int:
        return self.infinity


FORMATS = {16: Format(16, FLUSH_HALF), 32: Format(32, FLUSH), 64: Format(64, FLUSH)}
# Conversions between precisions keep half-precision subnormals in every mode.
CONVERTED_FORMATS = FORMATS | {16: Format(16, flush_bit=0)}
BFLOAT = Format(16, FLUSH, fraction=7)
_FORMATS_BY_HALF = {
    "ieee": CONVERTED_FORMATS,
    "alternative": FORMATS | {16: AlternativeHalf(16, flush_bit=0)},
    "bfloat": FORMATS | {16: BFLOAT},
}

_ODD_SINGLE = _OddSingle(32, FLUSH)
_BFLOAT_STATE = memoryview(bytearray(8 * (max(FPCR, FPSR) + 1))).cast("Q")  # Nothing reads its exceptions.
_BFLOAT_STATE[FPCR] = FLUSH | DEFAULT_NAN


def bfdot(addend: int, a: int, b: int) -> int:
    """a and b are pairs of BFloat16 numbers, each of which is the top half of a single."""
    single, state = _ODD_SINGLE, _BFLOAT_STATE
    low, high = (single.fmul(state, a << shift & 0xFFFF_0000, b << shift & 0xFFFF_0000) for shift in (16, 0))
    return single.fadd(state, addend, single.fadd(state, low, high))
