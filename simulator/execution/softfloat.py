"""The floating-point primitives in exact integer arithmetic, as the Arm manual's pseudocode defines them.

Values are bit patterns. Nothing here uses the host's floating point, so every FPCR mode is exact on every host.
"""

from math import isqrt

from isa.semantics.floating import FRACTION_BITS

ALTERNATIVE_HALF, DEFAULT_NAN, FLUSH, FLUSH_HALF = 1 << 26, 1 << 25, 1 << 24, 1 << 19
_FPCR_ROUNDINGS = ("even", "up", "down", "zero")


def _rounding(name: str, fpcr: int) -> str:
    return _FPCR_ROUNDINGS[fpcr >> 22 & 3] if name == "current" else name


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


class Format:
    """One precision. The methods named for a primitive take FPCR, its inputs, and its detail if it has one."""

    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.fraction = fraction = FRACTION_BITS[bits]
        self.sign = 1 << bits - 1
        self.magnitude = self.sign - 1
        self.infinity = self.sign - (1 << fraction)
        self.quiet = 1 << fraction - 1
        self.default_nan = self.infinity | self.quiet
        self.bias = (1 << bits - fraction - 2) - 1
        self.flush_bit = FLUSH_HALF if bits == 16 else FLUSH

    def _flushed(self, fpcr: int, x: int) -> int:
        return x & self.sign if fpcr & self.flush_bit and not x & self.infinity else x

    def _is_nan(self, x: int) -> bool:
        return x & self.magnitude > self.infinity

    def _is_infinite(self, x: int) -> bool:
        return x & self.magnitude == self.infinity

    def _is_quiet(self, x: int) -> bool:
        return x & self.default_nan == self.default_nan

    def _nan(self, fpcr: int, *operands: int) -> int:
        """The NaN that the operands pass on: signalling ones first, then in order. Zero if they hold none."""
        nans = [x for x in operands if x & self.magnitude > self.infinity]
        if not nans:
            return 0
        return self.default_nan if fpcr & DEFAULT_NAN else min(nans, key=self._is_quiet) | self.quiet

    def _exact(self, x: int) -> tuple[int, int]:
        """A finite x as number * 2^exponent."""
        biased = (x & self.magnitude) >> self.fraction or 1
        number = (x & self.magnitude) - (biased - 1 << self.fraction)
        return -number if x & self.sign else number, biased - self.bias - self.fraction

    def _rounded(self, fpcr: int, number: int, exponent: int, zero: int, rounding: str = "current") -> int:
        """The bits of number * 2^exponent, or `zero` if that is exactly nothing."""
        if number == 0:
            return zero
        rounding = _rounding(rounding, fpcr)
        sign = self.sign if number < 0 else 0
        biased = exponent + number.bit_length() - 1 + self.bias
        if biased < 1:
            if fpcr & self.flush_bit:
                return sign
            biased = 1
        significand = abs(_round_to_integer(number, exponent - biased + self.bias + self.fraction, rounding))
        result = (biased - 1 << self.fraction) + significand
        return sign | (result if result < self.infinity else self._too_large(result, sign, rounding))

    def _too_large(self, magnitude: int, sign: int, rounding: str) -> int:
        return self.infinity - (rounding not in ("even", "away", "down" if sign else "up"))

    def _is_finite(self, x: int) -> bool:
        return x & self.infinity != self.infinity

    def _not_finite(self, fpcr: int, sign: int, payload: int | None) -> int:
        """What a conversion makes of a NaN with this payload, or of infinity."""
        return sign | self.infinity if payload is None else self._nan(fpcr, sign | self.default_nan | payload)

    def _sum(self, fpcr: int, x: tuple[int, int], y: tuple[int, int], signs: tuple[int, int]) -> int:
        exponent = min(x[1], y[1])
        zero = signs[0] | signs[1] if _rounding("current", fpcr) == "down" else signs[0] & signs[1]
        return self._rounded(fpcr, (x[0] << x[1] - exponent) + (y[0] << y[1] - exponent), exponent, zero & self.sign)

    def fadd(self, fpcr: int, a: int, b: int) -> int:
        a, b = self._flushed(fpcr, a), self._flushed(fpcr, b)
        if nan := self._nan(fpcr, a, b):
            return nan
        if self._is_infinite(a):
            return self.default_nan if b == a ^ self.sign else a
        return b if self._is_infinite(b) else self._sum(fpcr, self._exact(a), self._exact(b), (a, b))

    def fsub(self, fpcr: int, a: int, b: int) -> int:
        return self.fadd(fpcr, a, b if self._is_nan(b) else b ^ self.sign)

    def _product(self, a: int, b: int) -> tuple[int, int]:
        (x, x_exponent), (y, y_exponent) = self._exact(a), self._exact(b)
        return x * y, x_exponent + y_exponent

    def _is_zero_times_infinity(self, a: int, b: int) -> bool:
        return {a & self.magnitude, b & self.magnitude} == {0, self.infinity}

    def fmul(self, fpcr: int, a: int, b: int) -> int:
        a, b = self._flushed(fpcr, a), self._flushed(fpcr, b)
        sign = (a ^ b) & self.sign
        if nan := self._nan(fpcr, a, b):
            return nan
        if self._is_infinite(a) or self._is_infinite(b):
            return self.default_nan if self._is_zero_times_infinity(a, b) else sign | self.infinity
        return self._rounded(fpcr, *self._product(a, b), sign)

    def fma(self, fpcr: int, addend: int, a: int, b: int) -> int:
        addend, a, b = self._flushed(fpcr, addend), self._flushed(fpcr, a), self._flushed(fpcr, b)
        if self._is_quiet(addend) and self._is_zero_times_infinity(a, b):
            return self.default_nan
        if nan := self._nan(fpcr, addend, a, b):
            return nan
        if self._is_infinite(a) or self._is_infinite(b):
            return self.fadd(fpcr, addend, self.fmul(fpcr, a, b))
        if self._is_infinite(addend):
            return addend
        return self._sum(fpcr, self._exact(addend), self._product(a, b), (addend, a ^ b))

    def fdiv(self, fpcr: int, a: int, b: int) -> int:
        a, b = self._flushed(fpcr, a), self._flushed(fpcr, b)
        sign = (a ^ b) & self.sign
        if nan := self._nan(fpcr, a, b):
            return nan
        if self._is_infinite(a) or not b & self.magnitude:
            return self.default_nan if not (a ^ b) & self.magnitude else sign | self.infinity
        if self._is_infinite(b):
            return sign
        (x, x_exponent), (y, y_exponent) = self._exact(a), self._exact(b)
        extra = 2 * self.fraction + 4
        quotient, rest = divmod(x << extra, y)
        # With enough bits, a last one that stands for any remainder rounds as the true quotient does.
        return self._rounded(fpcr, 2 * quotient + (rest != 0), x_exponent - y_exponent - extra - 1, sign)

    def fsqrt(self, fpcr: int, a: int) -> int:
        a = self._flushed(fpcr, a)
        if nan := self._nan(fpcr, a):
            return nan
        if a == self.infinity or a >= self.sign:
            return self.default_nan if a > self.sign else a
        number, exponent = self._exact(a)
        extra = 2 * self.fraction + 4 + exponent % 2
        root = isqrt(number << extra)
        return self._rounded(fpcr, 2 * root + (root * root != number << extra), (exponent - extra) // 2 - 1, 0)

    def _order(self, x: int) -> int:
        """Sorts as the numbers do, with -0 under +0."""
        return ~(x & self.magnitude) if x & self.sign else x

    def fmax(self, fpcr: int, a: int, b: int) -> int:
        return self._nan(fpcr, a, b) or max(self._flushed(fpcr, a), self._flushed(fpcr, b), key=self._order)

    def fmin(self, fpcr: int, a: int, b: int) -> int:
        return self._nan(fpcr, a, b) or min(self._flushed(fpcr, a), self._flushed(fpcr, b), key=self._order)

    def _without_quiet(self, a: int, b: int) -> tuple[int, int]:
        return (a, b) if self._is_quiet(a) == self._is_quiet(b) else (b, b) if self._is_quiet(a) else (a, a)

    def fmaxnm(self, fpcr: int, a: int, b: int) -> int:
        return self.fmax(fpcr, *self._without_quiet(a, b))

    def fminnm(self, fpcr: int, a: int, b: int) -> int:
        return self.fmin(fpcr, *self._without_quiet(a, b))

    def _rank(self, fpcr: int, x: int) -> int:
        magnitude = self._flushed(fpcr, x) & self.magnitude
        return -magnitude if x & self.sign else magnitude

    def _are_unordered(self, a: int, b: int) -> bool:
        return self._is_nan(a) or self._is_nan(b)

    def feq(self, fpcr: int, a: int, b: int) -> bool:
        return self._rank(fpcr, a) == self._rank(fpcr, b) and not self._are_unordered(a, b)

    def flt(self, fpcr: int, a: int, b: int) -> bool:
        return self._rank(fpcr, a) < self._rank(fpcr, b) and not self._are_unordered(a, b)

    def fle(self, fpcr: int, a: int, b: int) -> bool:
        return self._rank(fpcr, a) <= self._rank(fpcr, b) and not self._are_unordered(a, b)

    def fcmpflags(self, fpcr: int, a: int, b: int) -> int:
        if self._are_unordered(a, b):
            return 0b0011
        left, right = self._rank(fpcr, a), self._rank(fpcr, b)
        return 0b1000 if left < right else 0b0110 if left == right else 0b0010

    def fround(self, fpcr: int, a: int, rounding: str) -> int:
        a = self._flushed(fpcr, a)
        if not self._is_finite(a):
            return self._nan(fpcr, a) or a
        return self._rounded(fpcr, _round_to_integer(*self._exact(a), _rounding(rounding, fpcr)), 0, a & self.sign)

    def fconvert(self, fpcr: int, a: int, rounding: str, bits: int) -> int:
        formats = _ALTERNATIVE_FORMATS if fpcr & ALTERNATIVE_HALF else FORMATS
        source, to = formats[self.bits], formats[bits]
        fpcr &= ~FLUSH_HALF  # Conversions keep half-precision subnormals in every mode.
        a = self._flushed(fpcr, a)
        sign = to.sign if a & self.sign else 0
        if source._is_finite(a):
            return to._rounded(fpcr, *self._exact(a), sign, rounding)
        payload = (a & self.magnitude ^ self.infinity) << to.fraction >> self.fraction
        return to._not_finite(fpcr, sign, payload if self._is_nan(a) else None)

    def ftoint(self, fpcr: int, a: int, detail: tuple[str, bool, int], bits: int) -> int:
        rounding, signed, fraction = detail
        if self._is_nan(a):
            return 0
        number, exponent = self._exact(self._flushed(fpcr, a))
        whole = _round_to_integer(number, bits if self._is_infinite(a) else exponent + fraction, rounding)
        return max(min(whole, (1 << bits - signed) - 1), -signed << bits - 1) % (1 << bits)

    def ffromint(self, fpcr: int, a: int, detail: tuple[bool, int], bits: int) -> int:
        """Here the format is the result's, and `bits` the integer's."""
        signed, fraction = detail
        return self._rounded(fpcr, a - (signed * (a >> bits - 1) << bits), -fraction, 0)


class AlternativeHalf(Format):
    """Half precision as conversions see it under FPCR.AHP: the top exponent holds numbers, not infinities and NaNs."""

    def _too_large(self, magnitude: int, sign: int, rounding: str) -> int:
        return min(magnitude, self.magnitude)

    def _is_finite(self, x: int) -> bool:
        return True

    def _not_finite(self, fpcr: int, sign: int, payload: int | None) -> int:
        return sign | self.magnitude if payload is None else sign


FORMATS = {bits: Format(bits) for bits in FRACTION_BITS}
_ALTERNATIVE_FORMATS = FORMATS | {16: AlternativeHalf(16)}
