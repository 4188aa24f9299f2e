"""The floating-point primitives on the host's own instructions, for FPCR's default modes.

IEEE 754 fixes every result but a NaN's bits. So each operation tests for a NaN, and a cold path applies Arm's rules.
Half precision is computed in a wider format, with enough spare bits that rounding twice changes nothing.
"""

from collections.abc import Callable, Sequence
from functools import partial

from isa.primitives import Primitive
from isa.semantics.floating import float_bits
from isa.values import Node
from simulator.execution.softfloat import FORMATS
from simulator.native.ir import Function, Module, Term, Type, Untranslatable, number

Rule = Callable[[Function, Node, Sequence[Term]], Term]  # The terms are the node's inputs, in the kinds that it takes.

_PREFER_NUMBERS = Primitive.FMAXNM, Primitive.FMINNM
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
    bits = 64 if node.op == Primitive.FMA else 32
    return [_widen(code, term, bits) if term.type.bits == 16 else term for term in inputs]


def _comparison(predicate: str) -> Rule:
    return lambda code, node, inputs: code.compare(predicate, *_computable(code, node, inputs))


def _arithmetic(compute: Callable[..., Term]) -> Rule:
    """`compute` takes the function, the node and each input. It need not get a NaN's bits right."""

    def rule(code: Function, node: Node, inputs: Sequence[Term]) -> Term:
        wide = _computable(code, node, inputs)
        exact = compute(code, node, *wide)
        result = _narrow(code, exact, node.bits)
        # The "number" forms hide a NaN operand, even a signalling one that must come through.
        rare = code.compare("uno", *wide) if node.op in _PREFER_NUMBERS else _is_nan(code, exact)
        return code.unless(code.any(rare), result, lambda: _apply_nan_rules(code, result, inputs))

    return rule


def comparable(code: Function, a: Term) -> Term:
    """As a float that the host compares."""
    _require_ieee(code)
    return _widen(code, a, max(a.type.bits, 32))


def _extreme(code: Function, node: Node, a: Term, b: Term) -> Term:
    # Chosen both ways round, the two differ only for zeros of both signs and for NaNs.
    further = "ogt" if node.op in (Primitive.FMAX, Primitive.FMAXNM) else "olt"
    integers = a.type.of(a.type.bits)
    ways = [code.cast(code.select(code.compare(further, x, y), x, y), integers) for x, y in ((a, b), (b, a))]
    result = code.cast(code.binary("and" if further == "ogt" else "or", *ways), a.type)
    if node.op in _PREFER_NUMBERS:
        return code.select(_is_nan(code, a), b, code.select(_is_nan(code, b), a, result))
    return code.select(code.compare("uno", a, b), code.cast(number(-1, integers), a.type), result)


def _is_nan(code: Function, a: Term) -> Term:
    return code.compare("uno", a, a)


def _constant(code: Function, value: float, type: Type) -> Term:
    return code.cast(number(float_bits(value, type.bits), type.of(type.bits)), type)


def _scale(code: Function, a: Term, exponent: int) -> Term:
    return code.binary("fmul", a, _constant(code, 2.0**exponent, a.type)) if exponent else a


def _widen(code: Function, a: Term, bits: int) -> Term:
    single = code.convert("fpext", a, a.type.of(max(a.type.bits, 32), floating=True))
    return code.convert("fpext", single, a.type.of(bits, floating=True))


def _narrow(code: Function, a: Term, bits: int) -> Term:
    if (a.type.bits, bits) == (64, 16):
        a = _narrow_to_odd(code, a)
    return code.convert("fptrunc", a, a.type.of(bits, floating=True))


def _narrow_to_odd(code: Function, a: Term) -> Term:
    """Double to single, toward zero, with the last bit set if anything was lost."""
    nearest = code.convert("fptrunc", a, a.type.of(32, floating=True))
    back = _widen(code, nearest, 64)
    too_far = code.compare("ogt", code.intrinsic("fabs", back), code.intrinsic("fabs", a))
    truncated = code.binary("sub", code.cast(nearest, a.type.of(32)), code.resize(too_far, 32))
    return code.cast(code.binary("or", truncated, code.resize(code.compare("one", back, a), 32)), nearest.type)


def _convert(code: Function, node: Node, inputs: Sequence[Term]) -> Term:
    _require_ieee(code)
    (a,), bits, rounding = inputs, node.bits, node.detail
    widens = bits > a.type.bits
    result = (
        _widen(code, a, bits) if widens else _narrow_to_odd(code, a) if rounding == "odd" else _narrow(code, a, bits)
    )
    nan = _is_nan(code, result if widens else a)

    def quieted() -> Term:
        source, to = FORMATS[a.type.bits], FORMATS[bits]
        held = code.resize(code.cast(a, a.type.of(a.type.bits)), 64)
        sign = code.binary("shl", code.binary("lshr", held, a.type.bits - 1), bits - 1)
        payload = code.binary("lshr", code.binary("shl", held, 64 - source.fraction), 64 - to.fraction)
        whole = code.binary("or", code.binary("or", sign, payload), to.default_nan)
        return code.select(nan, code.cast(code.resize(whole, bits), result.type), result)

    return code.unless(code.any(nan), result, quieted)


def _to_integer(code: Function, node: Node, inputs: Sequence[Term]) -> Term:
    (a,), (rounding, signed, fraction) = _computable(code, node, inputs), node.detail
    scaled = _scale(code, a, fraction)
    whole = scaled if rounding == "zero" else code.intrinsic(_ROUNDERS[rounding], scaled)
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
    return _narrow(code, _scale(code, code.convert("sitofp" if signed else "uitofp", a, exact), -fraction), bits)


def _apply_nan_rules(code: Function, result: Term, inputs: Sequence[Term]) -> Term:
    name = f"nan.{result.type.mangled}"
    code.module.require(name, partial(_nan_rules, code.module, name, result.type))
    return code.call(name, result.type, result, *inputs, *[inputs[-1]] * (3 - len(inputs)))


def _nan_rules(module: Module, name: str, type: Type) -> str:
    """A function of the host's result and three operands, of which fma's addend is the first."""
    parameters = [Term(f"%{letter}", type) for letter in "rabc"]
    code = Function(module, f"internal {type} @{name}({', '.join(map(str, parameters))}) cold noinline nounwind")
    precision = FORMATS[type.bits]
    result, *operands = (code.cast(parameter, type.of(type.bits)) for parameter in parameters)
    sizes = [code.binary("and", operand, precision.magnitude) for operand in operands]
    default = number(precision.default_nan, result.type)

    chosen = default
    for operand, size in reversed(list(zip(operands, sizes, strict=True))):
        chosen = code.select(code.compare("ugt", size, precision.infinity), operand, chosen)
    # Infinity times zero is invalid even beside a quiet NaN.
    has_zero = code.compare("eq", code.intrinsic("umin", sizes[1], sizes[2]), 0)
    has_infinity = code.compare("eq", code.intrinsic("umax", sizes[1], sizes[2]), precision.infinity)
    chosen = code.select(code.binary("and", has_zero, has_infinity), default, chosen)
    is_nan = code.compare("ugt", code.binary("and", result, precision.magnitude), precision.infinity)
    chosen = code.select(is_nan, chosen, result)
    for operand, size in reversed(list(zip(operands, sizes, strict=True))):
        signals = code.compare("ult", code.binary("sub", size, precision.infinity + 1), precision.quiet - 1)
        chosen = code.select(signals, code.binary("or", operand, precision.quiet), chosen)
    code.emit(f"ret {code.cast(chosen, type)}")
    return str(code)


RULES: dict[Primitive, Rule] = {
    Primitive.FNEG: lambda code, node, inputs: code.define(inputs[0].type, f"fneg {inputs[0]}"),
    Primitive.FABS: lambda code, node, inputs: code.intrinsic("fabs", *inputs),
    Primitive.FADD: _arithmetic(lambda code, node, a, b: code.binary("fadd", a, b)),
    Primitive.FSUB: _arithmetic(lambda code, node, a, b: code.binary("fsub", a, b)),
    Primitive.FMUL: _arithmetic(lambda code, node, a, b: code.binary("fmul", a, b)),
    Primitive.FDIV: _arithmetic(lambda code, node, a, b: code.binary("fdiv", a, b)),
    Primitive.FSQRT: _arithmetic(lambda code, node, a: code.intrinsic("sqrt", a)),
    Primitive.FMA: _arithmetic(lambda code, node, addend, a, b: code.intrinsic("fma", a, b, addend)),
    Primitive.FMAX: _arithmetic(_extreme),
    Primitive.FMIN: _arithmetic(_extreme),
    Primitive.FMAXNM: _arithmetic(_extreme),
    Primitive.FMINNM: _arithmetic(_extreme),
    Primitive.FEQ: _comparison("oeq"),
    Primitive.FLT: _comparison("olt"),
    Primitive.FLE: _comparison("ole"),
    Primitive.FROUND: _arithmetic(lambda code, node, a: code.intrinsic(_ROUNDERS[node.detail], a)),
    Primitive.FCONVERT: _convert,
    Primitive.FTOINT: _to_integer,
    Primitive.FFROMINT: _from_integer,
}
