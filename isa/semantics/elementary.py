"""The steps from which SVE's libraries build exponentials, logarithms, sines and cosines."""

from functools import cache
from math import isqrt

from isa.semantics.floating import (
    FRACTION_BITS,
    bias_of,
    fabs,
    feq,
    float_like,
    fmla,
    fmul,
    fneg,
    infinity_like,
    normalised,
    sign_of,
    to_integer,
)
from isa.semantics.lanewise import maximum, minimum
from isa.values import Value, constant_lanes, where

# The manual's coefficients for ftmad, as bits. They are fitted, and so near the Taylor series' but not the same.
# fmt: off
_SINE = {
    16: (0x3C00, 0xB155, 0x2030, 0, 0, 0, 0, 0),
    32: (0x3F800000, 0xBE2AAAAB, 0x3C088886, 0xB95008B9, 0x36369D6D, 0, 0, 0),
    64: (0x3FF0000000000000, 0xBFC5555555555543, 0x3F8111111110F30C, 0xBF2A01A019B92FC6,
         0x3EC71DE351F3D22B, 0xBE5AE5E2B60F7B91, 0x3DE5D8408868552F, 0),
}
_COSINE = {
    16: (0x3C00, 0xB800, 0x293A, 0, 0, 0, 0, 0),
    32: (0x3F800000, 0xBF000000, 0x3D2AAAA6, 0xBAB60705, 0x37CD37CC, 0, 0, 0),
    64: (0x3FF0000000000000, 0xBFE0000000000000, 0x3FA5555555555536, 0xBF56C16C16C13A0B,
         0x3EFA01A019B1E8D8, 0xBE927E4F7282F468, 0x3E21EE96D2641B13, 0xBDA8F76380FBB401),
}
# fmt: on


def _clamped(n: Value, low: int, high: int) -> Value:
    return minimum(maximum(n.signed, low), high)


def fscale(n: Value, m: Value) -> Value:
    """n * 2^m. Each of two normal factors takes half of the result's exponent, so only their product is rounded."""
    point, bias = FRACTION_BITS[n.bits], bias_of(n)
    exponent, fraction = normalised(n)
    both = _clamped(exponent + bias + _clamped(m, -4 * bias, 4 * bias), 2, 4 * bias)
    first, second = both >> 1 << point, both - (both >> 1) << point
    stays = feq(n, n.like(0)) | (fabs(n) >= infinity_like(n))
    scaled = sign_of(n) | first | fraction & (1 << point) - 1
    return fmul(where(stays, n, scaled), where(stays, float_like(n, 1.0), second))


def flogb(n: Value) -> Value:
    """The exponent, as an integer. Zero and NaNs are invalid and give the lowest, as converting -infinity does."""
    infinity = infinity_like(n)
    is_invalid = feq(n, n.like(0)) | (fabs(n) > infinity)
    lowest = to_integer("zero")(where(is_invalid, fneg(infinity), 0).signed)
    return where(is_invalid, lowest, where(fabs(n) == infinity, lowest.highest, normalised(n)[0] - bias_of(n)))


@cache
def _roots_of_two(bits: int, index_bits: int) -> Value:
    """The fractions of the powers of two from 1 up to 2, in equal steps of the exponent, rounded to nearest."""
    point, steps = FRACTION_BITS[bits], 1 << index_bits
    roots = [1 << (point + 1) * steps + step for step in range(steps)]
    for _ in range(index_bits):
        roots = [isqrt(each) for each in roots]
    return constant_lanes([(root + 1 >> 1) - (1 << point) for root in roots], bits)


def fexpa(n: Value) -> Value:
    """2 to the power of a fixed-point number, whose whole part is the biased exponent."""
    index_bits = 5 if n.bits == 16 else 6
    exponent = n << FRACTION_BITS[n.bits] - index_bits & infinity_like(n)
    return exponent | _roots_of_two(n.bits, index_bits).lookup(n & (1 << index_bits) - 1)


# The angle is within an eighth of a turn of zero. The low two bits of `quadrant` count the quarter turns taken off it.


def ftsmul(angle: Value, quadrant: Value) -> Value:
    """The angle's square, whose sign tells ftmad to sum the cosine's series."""
    square = fmul(angle, angle)
    return where(fabs(square) > infinity_like(square), square, square | quadrant << angle.bits - 1)


def ftmad(total: Value, square: Value, term: int) -> Value:
    """One step of Horner's rule."""
    coefficient = where(square.signed < 0, total.like(_COSINE[total.bits][term]), _SINE[total.bits][term])
    return fmla(coefficient, total, fabs(square))


def ftssel(angle: Value, quadrant: Value) -> Value:
    """The factor that the series still lacks."""
    return where(quadrant & 1 == 0, angle, float_like(angle, 1.0)) ^ sign_of(quadrant << angle.bits - 2)
