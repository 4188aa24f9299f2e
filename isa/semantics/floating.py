"""Floating point. A value is still its bits; these primitives read them as IEEE 754, under Arm's NaN rules and FPCR.

A primitive raises its exceptions even in an arm of `where` that is not chosen. So a special case replaces an
operation's operands, not its result.
"""

import struct
from collections.abc import Callable

from isa.primitives import Primitive
from isa.semantics.lanewise import mask_of
from isa.values import Node, Value, constant, where

Binary = Callable[[Value, Value], Value]

FRACTION_BITS = {16: 10, 32: 23, 64: 52}


def float_bits(number: float, bits: int) -> int:
    return int.from_bytes(struct.pack({16: "<e", 32: "<f", 64: "<d"}[bits], number), "little")


def float_like(model: Value, number: float) -> Value:
    return model.like(float_bits(number, model.bits))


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


def fabd(n: Value, m: Value) -> Value:
    return fabs(fsub(n, m))


def zero_times_infinity(n: Value, m: Value) -> Value:
    zero, infinity = n.like(0), float_like(n, float("inf"))
    return feq(n, zero) & (fabs(m) == infinity) | feq(m, zero) & (fabs(n) == infinity)


def fmulx(n: Value, m: Value) -> Value:
    signed_two = (n ^ m) & float_like(n, -0.0) | float_like(n, 2.0)
    special = zero_times_infinity(n, m)
    return fmul(where(special, signed_two, n), where(special, float_like(n, 1.0), m))


fcmeq, fcmlt, fcmle = map(mask_of, (feq, flt, fle))


def fcmgt(n: Value, m: Value) -> Value:
    return fcmlt(m, n)


def fcmge(n: Value, m: Value) -> Value:
    return fcmle(m, n)


def _compared(n: Value, m: Value, counts: Value, signals: bool) -> Value:
    return Value(Node(Primitive.FCMPFLAGS, (n.node, n.like(m).node, counts.node), 4, 1, signals))


def fcmp(signals: bool) -> Binary:
    """A comparison that signals is invalid for any NaN, and not only for a signalling one."""
    return lambda n, m: _compared(n, m, constant(1, 1), signals)


def fccmp(signals: bool) -> Callable[[Value, Value, int, Value], Value]:
    return lambda n, m, otherwise, condition: where(condition, _compared(n, m, condition, signals), otherwise)


def fcvt(bits: int, rounding: str = "current") -> Callable[[Value], Value]:
    """To another precision. Roundings are current (FPCR's), even, away, up, down, zero and, here alone, odd."""
    return lambda n: n.apply(Primitive.FCONVERT, bits=bits, detail=rounding)


def frint(rounding: str, raises_inexact: bool = False) -> Callable[[Value], Value]:
    return lambda n: n.apply(Primitive.FROUND, detail=(rounding, raises_inexact))


def to_integer(rounding: str) -> Callable[..., Value]:
    """Saturates, to a signed integer if the operand is marked signed. `fraction` counts bits after the point."""
    return lambda n, bits=0, fraction=0: n.apply(Primitive.FTOINT, bits=bits, detail=(rounding, n.is_signed, fraction))


def from_integer(n: Value, bits: int = 0, fraction: int = 0) -> Value:
    return n.apply(Primitive.FFROMINT, bits=bits, detail=(n.is_signed, fraction))
