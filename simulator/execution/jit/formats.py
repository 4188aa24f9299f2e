"""Floating-point constants, tests and changes of precision in IR."""

from isa.semantics.floating import float_bits
from simulator.execution.softfloat import FORMATS
from simulator.native.ir import Function, Term, Type, number


def constant(code: Function, value: float, type: Type) -> Term:
    return code.cast(number(float_bits(value, type.bits), type.of(type.bits)), type)


def scale(code: Function, a: Term, exponent: int) -> Term:
    return code.binary("fmul", a, constant(code, 2.0**exponent, a.type)) if exponent else a


def negated(code: Function, a: Term) -> Term:
    return code.define(a.type, f"fneg {a}")


def size_is(code: Function, a: Term, predicate: str, value: float) -> Term:
    """Compares a's absolute value with a constant."""
    return code.compare(predicate, code.intrinsic("fabs", a), constant(code, value, a.type))


def magnitude(code: Function, a: Term) -> Term:
    """a's bits without the sign, as an integer."""
    return code.binary("and", code.cast(a, a.type.of(a.type.bits)), FORMATS[a.type.bits].magnitude)


def is_nan(code: Function, a: Term) -> Term:
    return code.compare("uno", a, a)


def is_signalling(code: Function, a: Term) -> Term:
    precision = FORMATS[a.type.bits]
    return code.compare("ult", code.binary("sub", magnitude(code, a), precision.infinity + 1), precision.quiet - 1)


def computable(code: Function, a: Term, bits: int = 32) -> Term:
    """Half precision is widened, since hosts do not compute in it."""
    return widen(code, a, bits) if a.type.bits == 16 else a


def widen(code: Function, a: Term, bits: int) -> Term:
    single = code.convert("fpext", a, a.type.of(max(a.type.bits, 32), floating=True))
    return code.convert("fpext", single, a.type.of(bits, floating=True))


def narrow(code: Function, a: Term, bits: int) -> Term:
    if (a.type.bits, bits) == (64, 16):
        a = narrow_to_odd(code, a)
    return code.convert("fptrunc", a, a.type.of(bits, floating=True))


def narrow_to_odd(code: Function, a: Term) -> Term:
    """Double to single, toward zero, with the last bit set if anything was lost."""
    nearest = code.convert("fptrunc", a, a.type.of(32, floating=True))
    back = widen(code, nearest, 64)
    too_far = code.compare("ogt", code.intrinsic("fabs", back), code.intrinsic("fabs", a))
    truncated = code.binary("sub", code.cast(nearest, a.type.of(32)), code.resize(too_far, 32))
    return code.cast(code.binary("or", truncated, code.resize(code.compare("one", back, a), 32)), nearest.type)
