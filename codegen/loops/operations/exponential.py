"""`exp`, with no branch and no table: e^x = 2^n * e^r, where n is the integer nearest to x / ln 2."""

import math
from typing import NamedTuple

from codegen.graph.tensors import DType, integer_type
from codegen.loops.operations.lanes import Lanes, Term
from codegen.machine.instructions import Register


class Method(NamedTuple):
    """Beyond `low` and `high`, the result is zero or infinity. e^r is 1 + r + r^2 * (the polynomial in r)."""

    low: float
    high: float
    ln2: tuple[float, ...]  # in parts, of which all but the last give exact products with n
    polynomial: tuple[float, ...]  # from the constant term up


# Each polynomial equals (e^r - 1 - r) / r^2 at the Chebyshev points of |r| <= ln(2) / 2.
_SHORT = (0.5, 0.167418987, 0.0417919867)
METHODS = {
    "f16": Method(-18.0, 12.0, (math.log(2),), _SHORT),
    "bf16": Method(-104.0, 89.0, (math.log(2),), _SHORT),
    "f32": Method(
        -104.0,
        89.0,
        (0.693145751953125, 1.42860677e-06),
        (0.5, 0.166665778, 0.0416665561, 0.00836317334, 0.00139261759),
    ),
    "f64": Method(
        -746.0,
        710.0,
        (0.6931471805601177, -1.7239444525614835e-13),
        (
            0.5000000000000001,
            0.16666666666666669,
            0.041666666666624164,
            0.008333333333330065,
            0.0013888888917196719,
            0.00019841269863040545,
            2.4801521322368692e-05,
            2.7557268480310024e-06,
            2.7620075879983367e-07,
            2.5100375832561234e-08,
        ),
    ),
}
_FRACTION_BITS = {"f32": 23, "f64": 52}


def exp(lanes: Lanes, x: Term, result: DType) -> Term:
    """`lanes` are f32 or f64. The answer is as accurate as `result` needs, which may be narrower."""
    method = METHODS[result.name]
    fraction = _FRACTION_BITS[lanes.dtype.name]
    # 2^n can be out of range where the result is not. It is then applied in two halves, each with a bias.
    halved = result.name != "f16"
    # Adding this rounds to an integer, and leaves n, with the bias, in the lowest bits.
    shifter = 1.5 * 2**fraction + _bias(lanes) * (1 + halved)

    bounded = lanes.apply("fmin", lanes.apply("fmax", x, method.low), method.high)
    shifted, growth = _split(lanes, bounded, method, shifter)
    bits = lanes.viewed_as(integer_type(lanes.dtype.size, signed=False))
    power = bits.apply("shl", shifted, f"#{fraction}")
    if not halved:
        return lanes.multiply_add(power, power, growth)
    half = lanes.bitwise("and", bits.apply("shl", shifted, f"#{fraction - 1}"), math.inf)
    rest = bits.apply("sub", power, half)
    return lanes.apply("fmul", lanes.multiply_add(half, half, growth), rest)


def scaled_exp(lanes: Lanes, x: Term, result: DType) -> Register:
    """e^x times a fixed power of two, for an x that is not positive. No answer is subnormal, which saves steps."""
    method = METHODS[result.name]
    fraction = _FRACTION_BITS[lanes.dtype.name]
    # The answer must fit `result`. In f16, many of those at the usual lower bound would add up to something.
    low, scale = (-64.0, 15) if result.name == "f16" else (method.low, 64)
    shifter = 1.5 * 2**fraction + _bias(lanes) + scale
    shifted, growth = _split(lanes, lanes.apply("fmax", x, low), method, shifter)
    power = lanes.viewed_as(integer_type(lanes.dtype.size, signed=False)).apply("shl", shifted, f"#{fraction}")
    return lanes.multiply_add(power, power, growth)


def _bias(lanes: Lanes) -> int:
    return (1 << 8 * lanes.dtype.size - _FRACTION_BITS[lanes.dtype.name] - 2) - 1


def _split(lanes: Lanes, r: Register, method: Method, shifter: float) -> tuple[Register, Register]:
    """n + `shifter`, and e^r - 1. It overwrites `r`, which is x at first."""
    shifted = lanes.multiply_add(lanes.copy(shifter), r, 1 / math.log(2))
    n = lanes.apply("fsub", shifted, shifter)
    for part in method.ln2:
        r = lanes.multiply_add(r, n, part, subtract=True)
    square = lanes.apply("fmul", r, r)
    return shifted, lanes.multiply_add(r, square, _polynomial(lanes, method.polynomial, r, square))


def _polynomial(lanes: Lanes, coefficients: tuple[float, ...], r: Term, square: Term) -> Term:
    """Horner's rule in r^2, over pairs of terms. That halves the chain, and the constants that `fmla` overwrites."""
    if len(coefficients) == 1:
        return coefficients[0]
    higher = _polynomial(lanes, coefficients[2:], r, square) if coefficients[2:] else None
    pair = lanes.multiply_add(lanes.copy(coefficients[0]), r, coefficients[1])
    return pair if higher is None else lanes.multiply_add(pair, square, higher)
