"""BFloat16 in IR. Such a number is the top half of a single, so it is held as an integer and computed as a single."""

from simulator.execution.jit.exceptions import call
from simulator.execution.jit.formats import is_nan, is_signalling, magnitude, narrow_to_odd, size_is, widen
from simulator.execution.jit.fpsr import may_raise, raise_flags
from simulator.execution.softfloat import BFLOAT, FORMATS, INEXACT, INVALID, OVERFLOW, UNDERFLOW
from simulator.native.ir import Function, Term, Type, number

_SINGLE = FORMATS[32]
_LEAST, _PAST_LARGEST = 2.0 ** (1 - _SINGLE.bias), 2.0 ** (_SINGLE.bias + 1)
# From these exponents up, every term of a dot product is a multiple of the least normal single. So no sum is tiny.
_LEAST_FACTOR, _LEAST_ADDEND = (1 - _SINGLE.bias) // 2 + BFLOAT.fraction, 1 - _SINGLE.bias + _SINGLE.fraction


def _bits(code: Function, a: Term) -> Term:
    return code.cast(a, a.type.of(a.type.bits))


def _top_half(code: Function, bits: Term) -> Term:
    return code.resize(code.binary("lshr", bits, 16), 16)


def narrowed(code: Function, a: Term) -> Term:
    """A single, rounded to nearest even."""
    bits = _bits(code, a)
    is_odd = code.binary("and", code.binary("lshr", bits, 16), 1)
    result = _top_half(code, code.binary("add", code.binary("add", bits, 0x7FFF), is_odd))
    rare = may_raise(code, result, can_underflow=True)  # A NaN that carries out of its exponent looks tiny.
    return code.unless(rare, result, lambda: call(code, _bfloat_narrowing, [result, a]))


def _bfloat_narrowing(code: Function, result: Term, a: Term) -> Term:
    bits = _bits(code, a)
    inexact = code.all_of(code.compare("ord", a, a), code.compare("ne", code.binary("and", bits, 0xFFFF), 0))
    overflows = code.all_of(inexact, code.compare("eq", magnitude(code, result), BFLOAT.infinity))
    underflows = code.all_of(inexact, size_is(code, a, "olt", _LEAST))
    raise_flags(code, {INVALID: is_signalling(code, a), INEXACT: inexact, OVERFLOW: overflows, UNDERFLOW: underflows})
    return code.select(is_nan(code, a), code.binary("or", _top_half(code, bits), BFLOAT.quiet), result)


def _unpacked(code: Function, pairs: Term) -> list[Term]:
    singles = pairs.type.of(32, floating=True)
    return [code.cast(code.binary("shl", pairs, 16), singles), code.cast(code.binary("and", pairs, -1 << 16), singles)]


def _sum_to_odd(code: Function, a: Term, b: Term) -> tuple[Term, Term]:
    """The sum, and what rounding to nearest would lose (Knuth's TwoSum). That is a NaN if anything is infinite."""
    nearest = code.binary("fadd", a, b)
    of_b = code.binary("fsub", nearest, a)
    of_a = code.binary("fsub", nearest, of_b)
    lost = code.binary("fadd", code.binary("fsub", a, of_a), code.binary("fsub", b, of_b))
    bits = _bits(code, nearest)
    too_far = code.binary("lshr", code.binary("xor", bits, _bits(code, lost)), a.type.bits - 1)
    odd = code.cast(code.binary("or", code.binary("sub", bits, too_far), 1), a.type)
    return code.select(size_is(code, lost, "ogt", 0.0), odd, nearest), lost


def _is_small(code: Function, exponent: int, *numbers: Term) -> Term:
    """Whether some lane of these integers stands for a number that is under 2^exponent, and is not zero."""
    sizes = [code.binary("sub", code.binary("shl", each, 1), 1) for each in numbers]
    least = code.intrinsic("umin", *sizes) if len(sizes) > 1 else sizes[0]
    return code.any(code.compare("ult", least, (exponent + _SINGLE.bias << least.type.bits - 8) - 1))


def dot(code: Function, addend: Term, a: Term, b: Term) -> Term:
    """With ordinary numbers the products are exact, and nothing needs flushing."""
    products = [code.binary("fmul", x, y) for x, y in zip(_unpacked(code, a), _unpacked(code, b), strict=True)]
    total, lost_first = _sum_to_odd(code, *products)
    result, lost = _sum_to_odd(code, addend, total)
    rare = code.any_of(
        code.any(code.compare("uno", lost_first, lost)),
        _is_small(code, _LEAST_FACTOR, *(code.cast(each, Type(16, 2 * a.type.lanes)) for each in (a, b))),
        _is_small(code, _LEAST_ADDEND, _bits(code, addend)),
    )
    return code.unless(rare, result, lambda: call(code, _bfloat_dot_of_extremes, [addend, a, b]))


def _bfloat_dot_of_extremes(code: Function, addend: Term, a: Term, b: Term) -> Term:
    """Each step is done in double precision, which has room for it."""

    def operand(x: Term) -> Term:
        return widen(code, _in_range(code, widen(code, x, 64)), 64)

    def add(x: Term, y: Term) -> Term:
        return _in_range(code, _sum_to_odd(code, operand(x), operand(y))[0])

    factors = zip(_unpacked(code, a), _unpacked(code, b), strict=True)
    result = add(addend, add(*(_in_range(code, code.binary("fmul", operand(x), operand(y))) for x, y in factors)))
    default_nan = code.cast(number(_SINGLE.default_nan, a.type), result.type)
    return code.select(is_nan(code, result), default_nan, result)


def _in_range(code: Function, double: Term) -> Term:
    """As a single that is rounded to odd, zero below the normal numbers, and infinite above them."""
    single = narrow_to_odd(code, double)
    bits = _bits(code, single)
    zero = code.binary("and", bits, _SINGLE.sign)
    bits = code.select(size_is(code, double, "oge", _PAST_LARGEST), code.binary("or", zero, _SINGLE.infinity), bits)
    return code.cast(code.select(size_is(code, double, "olt", _LEAST), zero, bits), single.type)
