"""C's floating types to and from text, exactly. Python has no type for AArch64's `long double`, so none is used."""

import math
from collections.abc import Callable
from decimal import MAX_PREC, ROUND_DOWN, ROUND_HALF_EVEN, ROUND_UP, Context, Decimal, localcontext
from fractions import Fraction
from typing import NamedTuple

_TO_INTEGER: dict[str, Callable[[Fraction], int]] = {
    ROUND_HALF_EVEN: round,
    ROUND_UP: math.ceil,
    ROUND_DOWN: math.floor,
}
_MOST_DIGITS = 12_000  # More than any tie between two numbers has. Of the rest, it matters only whether all are zero.
_FARTHEST = 20_000  # An exponent past which any type has overflowed or underflowed.


class FloatType(NamedTuple):
    size: int
    fraction_bits: int

    @property
    def sign(self) -> int:
        return 1 << 8 * self.size - 1

    @property
    def infinity(self) -> int:
        return self.sign - (1 << self.fraction_bits)

    @property
    def least_exponent(self) -> int:
        """That of the smallest normal number."""
        return 1 - (self.infinity >> self.fraction_bits + 1)


FLOAT, DOUBLE, LONG_DOUBLE = FloatType(4, 23), FloatType(8, 52), FloatType(16, 112)


def passed_as(modifier: bytes | None) -> FloatType:
    return LONG_DOUBLE if modifier in (b"L", b"ll", b"q") else DOUBLE


def rounding_of(fpcr: int, negative: bool) -> str:
    """How FPCR rounds the magnitude of a number of this sign."""
    mode = fpcr >> 22 & 3
    return ROUND_HALF_EVEN if mode == 0 else ROUND_UP if mode == 1 + negative else ROUND_DOWN


def to_text(
    magnitude: int, kind: FloatType, style: str, precision: int | None, keeps_point: bool, rounding: str
) -> str:
    """The bits of a number that is not negative, in the style a (with no 0x), e, f or g."""
    if magnitude >= kind.infinity:
        return "inf" if magnitude == kind.infinity else "nan"
    steps = max((magnitude >> kind.fraction_bits) - 1, 0)
    significand, exponent = magnitude - (steps << kind.fraction_bits), kind.least_exponent + steps
    if style == "a":
        digits, suffix = _hexadecimal(significand, kind, precision, rounding), f"p{exponent if magnitude else 0:+}"
    else:
        with localcontext(Context(prec=MAX_PREC, rounding=rounding)):
            power = exponent - kind.fraction_bits
            value = Decimal(significand << power) if power >= 0 else Decimal(significand * 5**-power).scaleb(power)
            digits, suffix = _decimal(value, style, 6 if precision is None else precision)
    whole, _, fraction = digits.partition(".")
    if (style == "g" and not keeps_point) or (style == "a" and precision is None):
        fraction = fraction.rstrip("0")
    return whole + "." * bool(fraction or keeps_point) + fraction + suffix


def _hexadecimal(significand: int, kind: FloatType, precision: int | None, rounding: str) -> str:
    exact = kind.fraction_bits // 4
    places = exact if precision is None else min(precision, exact)
    digits = f"{_TO_INTEGER[rounding](Fraction(significand, 16 ** (exact - places))):0{places + 1}x}"
    return f"{digits[0]}.{digits[1:].ljust(precision or 0, '0')}"


def _decimal(value: Decimal, style: str, precision: int) -> tuple[str, str]:
    """The digits, and the text of any exponent."""
    if style == "f":
        return f"{value:.{precision}f}", ""
    places = max(precision - 1, 0) if style == "g" else precision
    digits, exponent = f"{value:.{places}e}".split("e") if value else ("0." + "0" * places, "0")
    if style == "g" and -4 <= int(exponent) <= places:
        return _decimal(value, "f", places - int(exponent))
    return digits, f"e{int(exponent):+03}"


def from_digits(whole: str, fraction: str, exponent: int, hexadecimal: bool, kind: FloatType, rounding: str) -> int:
    """The bits of the rounded number. The exponent is of 2 after hexadecimal digits, and otherwise of 10."""
    digits = (whole + fraction).lstrip("0") or "0"
    kept = digits[:_MOST_DIGITS] + ("1" if digits[_MOST_DIGITS:].strip("0") else "")
    exponent += (len(digits) - len(kept) - len(fraction)) * (4 if hexadecimal else 1)
    farthest = _FARTHEST + 4 * len(kept)
    exponent = max(-farthest, min(exponent, farthest))
    value = int(kept, 16) * Fraction(2) ** exponent if hexadecimal else int(Decimal(kept)) * Fraction(10) ** exponent
    if not value:
        return 0
    power = value.numerator.bit_length() - value.denominator.bit_length()
    power = max(power - (value < Fraction(2) ** power), kind.least_exponent)
    significand = _TO_INTEGER[rounding](value / Fraction(2) ** (power - kind.fraction_bits))
    largest = kind.infinity - (rounding == ROUND_DOWN)
    return min((power - kind.least_exponent << kind.fraction_bits) + significand, largest)
