"""Floating point. A value is still its bits; these primitives read them as IEEE 754, under Arm's NaN rules and FPCR.

A primitive raises its exceptions even in an arm of `where` that is not chosen. So a special case replaces an
operation's operands, not its result.
"""

import struct
from collections.abc import Callable

from isa.primitives import Primitive
from isa.semantics.flags import Z
from isa.semantics.lanewise import mask_of
from isa.values import Node, Value, constant, where

Binary = Callable[[Value, Value], Value]
Fused = Callable[[Value, Value, Value], Value]

FRACTION_BITS = {16: 10, 32: 23, 64: 52}


def float_bits(number: float, bits: int) -> int:
    return int.from_bytes(struct.pack({16: "<e", 32: "<f", 64: "<d"}[bits], number), "little")


def float_like(model: Value, number: float) -> Value:
    return model.like(float_bits(number, model.bits))


def infinity_like(model: Value) -> Value:
    return float_like(model, float("inf"))


def bias_of(n: Value) -> int:
    return (1 << n.bits - FRACTION_BITS[n.bits] - 2) - 1


def sign_of(n: Value) -> Value:
    return n & 1 << n.bits - 1


def normalised(n: Value) -> tuple[Value, Value]:
    """The biased exponent, which is under 1 for a subnormal, and bits that end in the fraction."""
    point, magnitude = FRACTION_BITS[n.bits], fabs(n)
    shift = where(magnitude < 1 << point, magnitude.leading_zeros() - (n.bits - 1 - point), 0)
    shifted = magnitude << shift
    return (shifted >> point) - shift, shifted


def _binary(op: Primitive) -> Binary:
    return lambda n, m: n.apply(op, m)


def _comparison(op: Primitive) -> Binary:
    return lambda n, m: n.apply(op, m, bits=1)


fadd, fsub, fmul, fdiv = map(_binary, (Primitive.FADD, Primitive.FSUB, Primitive.FMUL, Primitive.FDIV))
fmax, fmin, fmaxnm, fminnm = map(_binary, (Primitive.FMAX, Primitive.FMIN, Primitive.FMAXNM, Primitive.FMINNM))
feq, flt, fle = map(_comparison, (Primitive.FEQ, Primitive.FLT, Primitive.FLE))


def fneg(n: Value) -> Value:
    return n.apply(Primitive.FNEG)


def fabs(n: Value) -> Value:
    return n.apply(Primitive.FABS)


def fsqrt(n: Value) -> Value:
    return n.apply(Primitive.FSQRT)


def fmla(a: Value, n: Value, m: Value) -> Value:
    """a + n * m, rounded once."""
    return a.apply(Primitive.FMA, n, m)


def fmls(a: Value, n: Value, m: Value) -> Value:
    return fmla(a, fneg(n), m)


def fnmla(a: Value, n: Value, m: Value) -> Value:
    return fmls(fneg(a), n, m)


def fnmls(a: Value, n: Value, m: Value) -> Value:
    return fmla(fneg(a), n, m)


def addend_last(operation: Fused) -> Fused:
    return lambda n, m, a: operation(a, n, m)


def fmlal(a: Value, n: Value, m: Value) -> Value:
    return Value(Node(Primitive.FMAL, (a.node, n.node, m.node), a.bits, a.lanes))


def fmlsl(a: Value, n: Value, m: Value) -> Value:
    return fmlal(a, fneg(n), m)


def fabd(n: Value, m: Value) -> Value:
    return fabs(fsub(n, m))


def zero_times_infinity(n: Value, m: Value) -> Value:
    zero, infinity = n.like(0), infinity_like(n)
    return feq(n, zero) & (fabs(m) == infinity) | feq(m, zero) & (fabs(n) == infinity)


def fmulx(n: Value, m: Value) -> Value:
    signed_two = (n ^ m) & float_like(n, -0.0) | float_like(n, 2.0)
    special = zero_times_infinity(n, m)
    return fmul(where(special, signed_two, n), where(special, float_like(n, 1.0), m))


def fgt(n: Value, m: Value) -> Value:
    return flt(m, n)


def fge(n: Value, m: Value) -> Value:
    return fle(m, n)


def fne(n: Value, m: Value) -> Value:
    return ~feq(n, m)


def unordered(n: Value, m: Value) -> Value:
    return fne(n, n) | fne(m, m)


def of_magnitudes(operation: Binary) -> Binary:
    return lambda n, m: operation(fabs(n), fabs(m))


fcmeq, fcmlt, fcmle, fcmgt, fcmge = map(mask_of, (feq, flt, fle, fgt, fge))


def _compared(n: Value, m: Value, counts: Value, signals: bool) -> Value:
    return Value(Node(Primitive.FCMPFLAGS, (n.node, n.like(m).node, counts.node), 4, 1, signals))


def fcmp(signals: bool) -> Binary:
    """A comparison that signals is invalid for any NaN, and not only for a signalling one."""
    return lambda n, m: _compared(n, m, constant(1, 1), signals)


def fccmp(signals: bool) -> Callable[[Value, Value, int, Value], Value]:
    return lambda n, m, otherwise, condition: where(condition, _compared(n, m, condition, signals), otherwise)


def fcvt(bits: int, rounding: str = "current", half: str = "current") -> Callable[[Value], Value]:
    """To another precision. Roundings are current (FPCR's), even, away, up, down, zero and, here alone, odd.

    The format of 16-bit numbers is current (FPCR's), ieee or, for a result alone, bfloat.
    """
    return lambda n: n.apply(Primitive.FCONVERT, bits=bits, detail=(rounding, half))


def frint(rounding: str, raises_inexact: bool = False) -> Callable[[Value], Value]:
    return lambda n: n.apply(Primitive.FROUND, detail=(rounding, raises_inexact))


def to_integer(rounding: str) -> Callable[..., Value]:
    """Saturates, to a signed integer if the operand is marked signed. `fraction` counts bits after the point."""
    return lambda n, bits=0, fraction=0: n.apply(Primitive.FTOINT, bits=bits, detail=(rounding, n.is_signed, fraction))


def from_integer(n: Value, bits: int = 0, fraction: int = 0) -> Value:
    return n.apply(Primitive.FFROMINT, bits=bits, detail=(n.is_signed, fraction)).unsigned


def frint_within(bits: int, rounding: str) -> Callable[[Value], Value]:
    """To a whole number that a signed integer of this width holds. Anything else is invalid, and gives the lowest."""

    def round_within(n: Value) -> Value:
        whole = to_integer(rounding)(n.signed, bits)
        fits = fabs(frint(rounding)(n)) < float_like(n, -whole.lowest)
        return from_integer(where(fits, whole, whole.lowest), n.bits) | sign_of(n)

    return round_within


def fjcvtzs(n: Value) -> tuple[Value, Value]:
    """JavaScript's conversion to 32 bits, which wraps. Z says that the integer stands for the very same number."""
    point = FRACTION_BITS[64]
    significand, places = n & (1 << point) - 1 | 1 << point, (fabs(n) >> point) - (bias_of(n) + point)
    size = where(places < 64, significand << (places & 63), where(-places < 64, significand >> (-places & 63), 0))
    saturated = to_integer("zero")(n.signed, 32)  # This raises the same exceptions.
    is_exact = from_integer(saturated, 64) == n
    return where(n.signed < 0, -size, size).resize(32), where(is_exact, constant(Z, 4), 0)
