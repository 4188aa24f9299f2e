"""The floating-point primitives on the host's own instructions, for FPCR's default modes.

IEEE 754 fixes every result but a NaN's bits. So each operation makes one test, for a NaN or for anything else that
could change FPSR, and a cold path in exceptions.py does the rest.
Half precision is computed in a wider format, with enough spare bits that rounding twice changes nothing.
"""

from collections.abc import Callable, Sequence

from isa.primitives import Primitive
from isa.values import Node
from simulator.execution.jit import bfloat, exceptions
from simulator.execution.jit.exceptions import call
from simulator.execution.jit.formats import (
    computable,
    constant,
    is_nan,
    narrow,
    narrow_to_odd,
    negated,
    scale,
    size_is,
    widen,
)
from simulator.execution.jit.fpsr import is_still_exact, may_raise, raise_flags
from simulator.execution.softfloat import CONVERTED_FORMATS, FORMATS, INEXACT, Format
from simulator.native.ir import Function, Term, Untranslatable, number

Rule = Callable[[Function, Node, Sequence[Term]], Term]  # The terms are the node's inputs, in the kinds that it takes.

_PREFER_NUMBERS = Primitive.FMAXNM, Primitive.FMINNM
# A tiny sum is exact, and no root is tiny.
_CAN_UNDERFLOW = Primitive.FMUL, Primitive.FDIV, Primitive.FMA
_ROUNDERS = {
    "current": "roundeven",
    "even": "roundeven",
    "away": "round",
    "up": "ceil",
    "down": "floor",
    "zero": "trunc",
}


def _require_ieee(code: Function) -> None:
    if "ieee" not in code.module.host_features:
        raise Untranslatable


def _computable(code: Function, node: Node, inputs: Sequence[Term]) -> list[Term]:
    """The inputs in a format that the host computes in."""
    _require_ieee(code)
    return [computable(code, term, 64 if node.op == Primitive.FMA else 32) for term in inputs]


def compared(code: Function, node: Node, inputs: Sequence[Term]) -> list[Term]:
    """Raises the exception of a comparison, and gives its operands as floats that the host compares."""
    a, b, *counts = inputs
    wide = _computable(code, node, (a, b))
    signals = node.detail if node.op == Primitive.FCMPFLAGS else node.op != Primitive.FEQ
    with code.rarely(code.any(code.compare("uno", *wide))):
        call(code, exceptions.comparison, [a, b, *counts], signals)
    return wide


def _comparison(predicate: str) -> Rule:
    return lambda code, node, inputs: code.compare(predicate, *compared(code, node, inputs))


def _arithmetic(compute: Callable[..., Term]) -> Rule:
    """`compute` takes the function and each input. It need not get a NaN's bits right."""

    def rule(code: Function, node: Node, inputs: Sequence[Term]) -> Term:
        result = narrow(code, compute(code, *_computable(code, node, inputs)), node.bits)
        rare = may_raise(code, result, node.op in _CAN_UNDERFLOW)
        return code.unless(rare, result, lambda: call(code, exceptions.arithmetic, [result, *inputs], node.op))

    return rule


def _long_fused(code: Function, node: Node, inputs: Sequence[Term]) -> Term:
    addend, a, b = _computable(code, node, inputs)
    result = code.intrinsic("fma", a, b, addend)
    rare = may_raise(code, result, can_underflow=False)  # No product of halves is near a tiny single.
    return code.unless(rare, result, lambda: call(code, exceptions.long_fused, [result, *inputs]))


def _bfloat_dot(code: Function, node: Node, inputs: Sequence[Term]) -> Term:
    _require_ieee(code)
    return bfloat.dot(code, *inputs)


def _with_nan_rules(code: Function, nans: Term, result: Term, inputs: Sequence[Term]) -> Term:
    return code.unless(code.any(nans), result, lambda: call(code, exceptions.nan_rules, [result, *inputs]))


def _extreme(code: Function, node: Node, inputs: Sequence[Term]) -> Term:
    a, b = _computable(code, node, inputs)
    # Chosen both ways round, the two differ only for zeros of both signs and for NaNs.
    further = "ogt" if node.op in (Primitive.FMAX, Primitive.FMAXNM) else "olt"
    integers, nans = a.type.of(a.type.bits), code.compare("uno", a, b)
    ways = [code.cast(code.select(code.compare(further, x, y), x, y), integers) for x, y in ((a, b), (b, a))]
    result = code.cast(code.binary("and" if further == "ogt" else "or", *ways), a.type)
    if node.op in _PREFER_NUMBERS:
        result = code.select(is_nan(code, a), b, code.select(is_nan(code, b), a, result))
    else:
        result = code.select(nans, code.cast(number(-1, integers), a.type), result)
    return _with_nan_rules(code, nans, narrow(code, result, node.bits), inputs)


def _round(code: Function, node: Node, inputs: Sequence[Term]) -> Term:
    (a,), (rounding, raises_inexact) = _computable(code, node, inputs), node.detail
    whole = code.intrinsic(_ROUNDERS[rounding], a)
    if raises_inexact:
        with code.rarely(is_still_exact(code)):
            raise_flags(code, {INEXACT: code.compare("one", whole, a)})
    return _with_nan_rules(code, is_nan(code, whole), narrow(code, whole, node.bits), inputs)


def _narrowed(code: Function, a: Term, precision: Format, to_odd: bool = False) -> Term:
    result = narrow_to_odd(code, a) if to_odd else narrow(code, a, precision.bits)
    rare = may_raise(code, result, can_underflow=True)
    return code.unless(rare, result, lambda: call(code, exceptions.narrowing, [result, a], precision.flush_bit, to_odd))


def _convert(code: Function, node: Node, inputs: Sequence[Term]) -> Term:
    _require_ieee(code)
    (a,), (rounding, half) = inputs, node.detail
    if half == "bfloat":
        return bfloat.narrowed(code, a)
    if node.bits < a.type.bits:
        return _narrowed(code, a, CONVERTED_FORMATS[node.bits], to_odd=rounding == "odd")
    result = widen(code, a, node.bits)
    rare = code.any(is_nan(code, result))
    return code.unless(rare, result, lambda: call(code, exceptions.converted_nans, [result, a]))


def _to_integer(code: Function, node: Node, inputs: Sequence[Term]) -> Term:
    (a,), (rounding, signed, fraction) = _computable(code, node, inputs), node.detail
    scaled = scale(code, a, fraction)
    whole = scaled if rounding == "zero" else code.intrinsic(_ROUNDERS[rounding], scaled)
    outside = size_is(code, whole, "uge", 2.0 ** (node.bits - signed))
    if not signed:
        outside = code.any_of(outside, code.compare("ole", whole, constant(code, -1.0, a.type)))
    with code.rarely(code.any_of(code.any(outside), is_still_exact(code))):
        call(code, exceptions.to_integer, [scaled, whole], signed, node.bits)
    return code.intrinsic("fptosi.sat" if signed else "fptoui.sat", whole, type=a.type.of(node.bits))


def _fit_double(code: Function, a: Term, signed: bool) -> Term:
    """Rounds an integer of over 53 bits to odd at bit 11. A double holds that, and it rounds to the same half."""
    low = (1 << 11) - 1
    odd = code.binary("and", code.binary("or", a, code.binary("add", code.binary("and", a, low), low)), ~low)
    fits = code.compare("ult", code.binary("add", a, signed << 52), 1 << 53)
    return code.select(fits, a, odd)


def _from_integer(code: Function, node: Node, inputs: Sequence[Term]) -> Term:
    _require_ieee(code)
    (a,), bits, (signed, fraction) = inputs, node.bits, node.detail
    if (a.type.bits, bits) == (64, 16):
        a = _fit_double(code, a, signed)
    exact = a.type.of(bits if bits > 16 else min(2 * a.type.bits, 64), floating=True)
    result = scale(code, code.convert("sitofp" if signed else "uitofp", a, exact), -fraction)
    if bits == 16:
        return _narrowed(code, result, FORMATS[bits])
    if a.type.bits > FORMATS[bits].fraction:
        with code.rarely(is_still_exact(code)):
            call(code, exceptions.from_integer, [a], signed, bits)
    return result


RULES: dict[Primitive, Rule] = {
    Primitive.FNEG: lambda code, node, inputs: negated(code, *inputs),
    Primitive.FABS: lambda code, node, inputs: code.intrinsic("fabs", *inputs),
    Primitive.FADD: _arithmetic(lambda code, a, b: code.binary("fadd", a, b)),
    Primitive.FSUB: _arithmetic(lambda code, a, b: code.binary("fsub", a, b)),
    Primitive.FMUL: _arithmetic(lambda code, a, b: code.binary("fmul", a, b)),
    Primitive.FDIV: _arithmetic(lambda code, a, b: code.binary("fdiv", a, b)),
    Primitive.FSQRT: _arithmetic(lambda code, a: code.intrinsic("sqrt", a)),
    Primitive.FMA: _arithmetic(lambda code, addend, a, b: code.intrinsic("fma", a, b, addend)),
    Primitive.FMAL: _long_fused,
    Primitive.FMAX: _extreme,
    Primitive.FMIN: _extreme,
    Primitive.FMAXNM: _extreme,
    Primitive.FMINNM: _extreme,
    Primitive.FEQ: _comparison("oeq"),
    Primitive.FLT: _comparison("olt"),
    Primitive.FLE: _comparison("ole"),
    Primitive.FROUND: _round,
    Primitive.FCONVERT: _convert,
    Primitive.FTOINT: _to_integer,
    Primitive.FFROMINT: _from_integer,
    Primitive.BFDOT: _bfloat_dot,
}
