"""Reciprocal and reciprocal square root: the estimates, and the Newton steps that refine them.

Where the manual gives an estimate a special result, it is the exact operation's. So the exact operation supplies it,
along with all that FPCR does to it and the exceptions that it raises.
"""

from functools import cache
from math import isqrt

from isa.semantics.floating import (
    FRACTION_BITS,
    bias_of,
    fabs,
    fdiv,
    feq,
    float_like,
    fmax,
    fmls,
    fsqrt,
    infinity_like,
    normalised,
    sign_of,
    zero_times_infinity,
)
from isa.values import Value, constant_lanes, where

_ESTIMATE_BITS = 8  # After an estimate's leading one.


@cache
def _reciprocals() -> Value:
    """The manual's RecipEstimate, by the eight bits after the operand's leading one."""
    return constant_lanes([((1 << 19) // (2 * scaled + 1) + 1) // 2 for scaled in range(256, 512)], _ESTIMATE_BITS)


@cache
def _reciprocal_roots() -> Value:
    """The manual's RecipSqrtEstimate, for 128 steps from 1/4 to 1/2 and then 128 from 1/2 to 1."""
    middles = [*range(257, 512, 2), *range(514, 1024, 4)]
    return constant_lanes([(isqrt(((1 << 28) - 1) // middle) + 1) // 2 for middle in middles], _ESTIMATE_BITS)


def _estimate(table: Value, index: Value, point: int) -> Value:
    """The entry for the low byte of `index`, with its leading one at bit `point`."""
    return (table.lookup(index.resize(8)).resize(index.bits) | 1 << _ESTIMATE_BITS) << point - _ESTIMATE_BITS


def urecpe(n: Value) -> Value:
    return where(n < 1 << 31, -1, _estimate(_reciprocals(), n >> 23, 31))


def ursqrte(n: Value) -> Value:
    index = where(n < 1 << 31, n >> 23 & 127, n >> 24)
    return where(n < 1 << 30, -1, _estimate(_reciprocal_roots(), index, 31))


def frecpe(n: Value) -> Value:
    point = FRACTION_BITS[n.bits]
    exponent, fraction = normalised(n)
    significand = _estimate(_reciprocals(), fraction >> point - 8, point)
    above_least = (2 * bias_of(n) - 2 - exponent).signed  # The leading one adds the last 1 to the result's exponent.
    # An estimate that is subnormal is made four times too large, and divided. FPCR may then flush it.
    is_small = above_least < 0
    estimate = significand + (where(is_small, above_least + 2, above_least) << point) | sign_of(n)
    overflows = fabs(n) < 1 << point - 2
    special = overflows | feq(n, n.like(0)) | (fabs(n) >= infinity_like(n))
    one = float_like(n, 1.0)
    return fdiv(where(special, one, estimate), where(special, n, where(is_small, float_like(n, 4.0), one)))


def frsqrte(n: Value) -> Value:
    point = FRACTION_BITS[n.bits]
    exponent, fraction = normalised(n)
    significand = _estimate(_reciprocal_roots(), ~exponent << 7 | fraction >> point - 7 & 127, point)
    estimate = significand + ((3 * bias_of(n) - 3 - exponent) >> 1 << point)
    special = feq(n, n.like(0)) | (n >= infinity_like(n))  # As unsigned bits, negative numbers are above infinity too.
    one = float_like(n, 1.0)
    return where(special, fdiv(one, fsqrt(where(special, n, one))), estimate)


def frecpx(n: Value) -> Value:
    """The exponent, inverted but kept finite, with no fraction."""
    infinity = infinity_like(n)
    exponent = where(n & infinity == 0, infinity - (1 << FRACTION_BITS[n.bits]), ~n & infinity)
    return where(fabs(n) > infinity, fmax(n, n), sign_of(n) | exponent)  # fmax raises only what reading n does.


def _step(start: float, n: Value, m: Value) -> Value:
    special = zero_times_infinity(n, m)
    return fmls(float_like(n, start), where(special, 0, n), where(special, 0, m))


def frecps(n: Value, m: Value) -> Value:
    return _step(2.0, n, m)


def frsqrts(n: Value, m: Value) -> Value:
    """(3 - n * m) / 2, rounded once.

    One factor is halved first, where that is exact. If neither can be, the product is too small for its size to
    matter, or it is not finite.
    """
    unit = 1 << FRACTION_BITS[n.bits]
    halves_n, halves_m = ((fabs(x) >= 2 * unit) & (fabs(x) < infinity_like(x)) for x in (n, m))
    return _step(1.5, where(halves_n, n - unit, n), where(halves_m & ~halves_n, m - unit, m))
