"""The cold paths of floating point: they raise FPSR's exceptions, and apply Arm's rules for NaNs.

Each is a function of its own in the module, shared by the instructions of one type. None leaves compiled code, so a
program that stays exact, or keeps clearing its flags, does not fall to the interpreter.
"""

from collections.abc import Callable, Sequence
from math import inf

from isa.primitives import Primitive
from simulator.execution.arena import FPCR
from simulator.execution.jit.formats import computable, constant, is_nan, is_signalling, magnitude, size_is, widen
from simulator.execution.jit.fpsr import raise_flags
from simulator.execution.jit.residuals import RESIDUALS
from simulator.execution.softfloat import DIVISION_BY_ZERO, FORMATS, INEXACT, INVALID, OVERFLOW, UNDERFLOW
from simulator.native.ir import I1, I64, Function, Term, number


def call(code: Function, body: Callable[..., Term], terms: Sequence[Term], *details: object) -> Term:
    """Calls the function that `body(code, *details, *terms)` writes. It returns a value of the first term's type."""
    name = ".".join([body.__name__, *map(str, details), *(term.type.mangled for term in terms)])
    result = terms[0].type

    def define() -> str:
        parameters = [Term(f"%p{index}", term.type) for index, term in enumerate(terms)]
        signature = f"internal {result} @{name}(ptr %base, {', '.join(map(str, parameters))}) noinline nounwind"
        function = Function(code.module, signature)
        function.emit(f"ret {body(function, *details, *parameters)}")
        return str(function)

    code.module.require(name, define)
    return code.define(result, f"call {result} @{name}(ptr %base, {', '.join(map(str, terms))})")


def arithmetic(code: Function, op: Primitive, result: Term, *inputs: Term) -> Term:
    rounded, *operands = (computable(code, term) for term in (result, *inputs))
    residual = RESIDUALS[op](code, rounded, *operands)
    _return_if_in_range(code, result, residual)
    finite = code.all_of(*(size_is(code, operand, "olt", inf) for operand in operands))
    infinite = size_is(code, rounded, "oeq", inf)
    if op == Primitive.FDIV:
        raise_flags(code, {DIVISION_BY_ZERO: code.all_of(finite, infinite, size_is(code, operands[1], "oeq", 0.0))})
        finite = code.all_of(finite, size_is(code, operands[1], "one", 0.0))
    _raise_for_rounding(code, result, residual, finite, infinite, FORMATS[result.type.bits].flush_bit)
    return call(code, nan_rules, [result, *inputs])


def long_fused(code: Function, result: Term, addend: Term, *halves: Term) -> Term:
    """The host's conversion would make a signalling NaN quiet, and so change which NaN wins."""
    factors = [code.select(is_signalling(code, x), _same_nan(code, x, 32), widen(code, x, 32)) for x in halves]
    return call(code, arithmetic, [result, addend, *factors], Primitive.FMA)


def narrowing(code: Function, flush_bit: int, to_odd: bool, result: Term, a: Term) -> Term:
    rounded = widen(code, result, a.type.bits)
    residual = code.binary("fsub", a, rounded)
    _return_if_in_range(code, result, residual)
    too_large = size_is(code, a if to_odd else rounded, "oge", 2.0 ** (FORMATS[result.type.bits].bias + 1))
    _raise_for_rounding(code, result, residual, size_is(code, a, "olt", inf), too_large, flush_bit)
    return call(code, converted_nans, [result, a])


def _return_if_in_range(code: Function, result: Term, residual: Term) -> None:
    """The quick ways out: every lane is exact, or those that are not lie between the least and the largest numbers."""
    precision, inexact = FORMATS[result.type.bits], code.compare("une", residual, constant(code, 0.0, residual.type))
    _return_unless(code, inexact, result)
    least = (1 << precision.fraction) + 1
    extreme = code.compare("uge", code.binary("sub", magnitude(code, result), least), precision.infinity - 1 - least)
    _return_unless(code, code.all_of(inexact, extreme), result, raising=INEXACT)


def _return_unless(code: Function, condition: Term, result: Term, raising: int = 0) -> None:
    otherwise = code.branch_if(code.binary("xor", code.any(condition), 1), unlikely=False)
    if raising:
        raise_flags(code, {raising: number(1, I1)})
    code.emit(f"ret {result}")
    code.start(otherwise)


def _raise_for_rounding(
    code: Function, result: Term, residual: Term, finite: Term, large: Term, flush_bit: int
) -> None:
    """`finite` marks the lanes whose operands are, and `large` those whose result is out of range."""
    rounded, zero = widen(code, result, residual.type.bits), constant(code, 0.0, residual.type)
    inexact = code.all_of(finite, code.compare("ord", rounded, rounded), code.compare("une", residual, zero))
    # Arm calls a result tiny before it is rounded, so the least normal number is tiny if it was rounded up to.
    least = 2.0 ** (1 - FORMATS[result.type.bits].bias)
    grew = code.compare("one", code.intrinsic("copysign", residual, rounded), residual)
    tiny = code.any_of(size_is(code, rounded, "olt", least), code.all_of(size_is(code, rounded, "oeq", least), grew))
    flushes = code.compare("ne", code.binary("and", code.load(I64, "%base", 8 * FPCR), flush_bit), 0)
    flushed = code.select(flushes, tiny, number(0, tiny.type))
    raised = {OVERFLOW: large, UNDERFLOW: tiny, INEXACT: code.binary("xor", flushed, 1)}
    raise_flags(code, {flag: code.all_of(inexact, condition) for flag, condition in raised.items()})


def nan_rules(code: Function, host_result: Term, *inputs: Term) -> Term:
    """Of three inputs, the first is the addend."""
    type, precision = host_result.type, FORMATS[host_result.type.bits]
    result, *operands = (code.cast(term, type.of(type.bits)) for term in (host_result, *inputs))
    is_result_nan, *nans = (code.compare("ugt", magnitude(code, x), precision.infinity) for x in (result, *operands))
    signalling = [is_signalling(code, operand) for operand in operands]
    invalid = code.all_of(is_result_nan, code.binary("xor", code.any_of(*nans), 1))
    if len(operands) == 3:  # Infinity times zero is invalid even beside a quiet NaN.
        sizes = [magnitude(code, factor) for factor in operands[1:]]
        has_zero = code.compare("eq", code.intrinsic("umin", *sizes), 0)
        has_infinity = code.compare("eq", code.intrinsic("umax", *sizes), precision.infinity)
        invalid = code.any_of(invalid, code.all_of(has_zero, has_infinity))
    raise_flags(code, {INVALID: code.any_of(invalid, *signalling)})

    for operand, nan in reversed(list(zip(operands, nans, strict=True))):
        result = code.select(code.all_of(is_result_nan, nan), operand, result)
    result = code.select(invalid, number(precision.default_nan, result.type), result)
    for operand, signals in reversed(list(zip(operands, signalling, strict=True))):
        result = code.select(signals, code.binary("or", operand, precision.quiet), result)
    return code.cast(result, type)


def _same_nan(code: Function, a: Term, bits: int, quiet: bool = False) -> Term:
    """A NaN with a's sign and the top of its payload, in another precision."""
    source, to = FORMATS[a.type.bits], FORMATS[bits]
    held = code.resize(code.cast(a, a.type.of(source.bits)), 64)
    sign = code.binary("shl", code.binary("lshr", held, source.bits - 1), bits - 1)
    payload = code.binary("lshr", code.binary("shl", held, 64 - source.fraction), 64 - to.fraction)
    nan = code.binary("or", code.binary("or", sign, payload), to.default_nan if quiet else to.infinity)
    return code.cast(code.resize(nan, bits), a.type.of(bits, floating=True))


def converted_nans(code: Function, result: Term, a: Term) -> Term:
    raise_flags(code, {INVALID: is_signalling(code, a)})
    return code.select(is_nan(code, computable(code, a)), _same_nan(code, a, result.type.bits, quiet=True), result)


def comparison(code: Function, signals: bool, a: Term, b: Term, *counts: Term) -> Term:
    """For operands that are unordered in some lane. A conditional comparison also has the condition that it counts."""
    invalid = number(1, I1) if signals else code.any_of(is_signalling(code, a), is_signalling(code, b))
    raise_flags(code, {INVALID: code.all_of(invalid, *counts)})
    return a


def to_integer(code: Function, signed: bool, bits: int, a: Term, rounded: Term) -> Term:
    """`rounded` may still have a fraction, which the conversion drops."""
    whole, limit = code.intrinsic("trunc", rounded), 2.0 ** (bits - signed)
    too_low = code.compare("ult", whole, constant(code, -limit * signed, a.type))
    invalid = code.any_of(too_low, code.compare("oge", whole, constant(code, limit, a.type)))
    inexact = code.all_of(code.compare("one", whole, a), code.binary("xor", invalid, 1))
    raise_flags(code, {INVALID: invalid, INEXACT: inexact})
    return a


def from_integer(code: Function, signed: bool, bits: int, a: Term) -> Term:
    """For single and double precision, which hold any integer unless its set bits lie too far apart."""
    size = code.intrinsic("abs", a, number(0, I1)) if signed else a
    lowest_bit = code.binary("and", size, code.binary("sub", number(0, a.type), size))
    excess = code.binary("lshr", size, FORMATS[bits].fraction + 1)
    raise_flags(code, {INEXACT: code.all_of(code.compare("uge", excess, lowest_bit), code.compare("ne", size, 0))})
    return a
