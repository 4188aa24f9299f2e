"""What rounding lost, found exactly with the host's own arithmetic, which rounds to nearest.

A residual has the sign of the exact value less the rounded one, and is zero only if they are equal. Far from any tiny
result it may be a NaN instead, and it is never zero if an operand or the result is not finite.
"""

from collections.abc import Callable

from isa.primitives import Primitive
from simulator.execution.jit.formats import constant, negated, size_is
from simulator.execution.softfloat import FORMATS
from simulator.native.ir import Function, Term


def _of_sum(code: Function, rounded: Term, a: Term, b: Term) -> Term:
    """Taking the larger term from the rounded sum is exact (Dekker's Fast2Sum)."""
    ordered = code.compare("oge", code.intrinsic("fabs", a), code.intrinsic("fabs", b))
    larger, smaller = code.select(ordered, a, b), code.select(ordered, b, a)
    return code.binary("fsub", smaller, code.binary("fsub", rounded, larger))


def _factor(code: Function, a: Term, b: Term) -> Term:
    """A power of two for both a and b, after which not even the lowest bit of their product underflows."""
    precision = FORMATS[a.type.bits]
    small = size_is(code, code.binary("fmul", a, b), "olt", 2.0 ** (precision.fraction + 4 - precision.bias))
    small = code.all_of(small, size_is(code, a, "one", 0.0), size_is(code, b, "one", 0.0))
    up = 2.0 ** ((precision.bias + precision.fraction) // 2)
    return code.select(small, constant(code, up, a.type), constant(code, 1.0, a.type))


def _scaled(code: Function, factor: Term, a: Term, b: Term, *sums: Term) -> list[Term]:
    """Two factors, and terms that keep their proportion to the product."""
    a, b, *once = (code.binary("fmul", term, factor) for term in (a, b, *sums))
    return [a, b, *(code.binary("fmul", term, factor) for term in once)]


def _of_product(code: Function, rounded: Term, a: Term, b: Term) -> Term:
    return code.intrinsic("fma", *_scaled(code, _factor(code, a, b), a, b, negated(code, rounded)))


def _of_quotient(code: Function, rounded: Term, a: Term, b: Term) -> Term:
    away = negated(code, rounded)
    return _of_product(code, code.intrinsic("copysign", a, away), away, code.intrinsic("fabs", b))


def _of_fused(code: Function, rounded: Term, addend: Term, a: Term, b: Term) -> Term:
    """Splits a * b, and rounded - addend, into the nearest number and the rest, and compares them part by part."""
    # A product may overflow although the sum does not.
    large = size_is(code, code.binary("fmul", a, b), "ogt", 2.0 ** (FORMATS[a.type.bits].bias - 1))
    large = code.all_of(large, size_is(code, addend, "ogt", 1.0))
    factor = code.select(large, constant(code, 0.5, a.type), _factor(code, a, b))
    a, b, rounded, taken = _scaled(code, factor, a, b, rounded, negated(code, addend))
    product, difference = code.binary("fmul", a, b), code.binary("fadd", rounded, taken)
    rests = code.intrinsic("fma", a, b, negated(code, product)), _of_sum(code, difference, rounded, taken)
    same = code.compare("oeq", product, difference)
    return code.select(same, code.binary("fsub", *rests), code.binary("fsub", product, difference))


# Each takes the function, the rounded result and the operands.
RESIDUALS: dict[Primitive, Callable[..., Term]] = {
    Primitive.FADD: _of_sum,
    Primitive.FSUB: lambda code, rounded, a, b: _of_sum(code, rounded, a, negated(code, b)),
    Primitive.FMUL: _of_product,
    Primitive.FDIV: _of_quotient,
    Primitive.FSQRT: lambda code, rounded, a: _of_product(code, negated(code, a), negated(code, rounded), rounded),
    Primitive.FMA: _of_fused,
}
