"""Which elementwise ops each kind of dtype has, with those that only rewrites make."""

from codegen.graph.tensors import DType

_ARITHMETIC = frozenset({"add", "sub", "neg", "mul", "div"})
_CLAMPS = frozenset({"relu", "relu6", "clamp"})
_EXTREMES = frozenset({"maximum", "minimum"})
_REAL = _CLAMPS | _EXTREMES | {"abs", "round", "fma"}

COMPLEX_OPS = _ARITHMETIC | {"reciprocal", "div_no_nan", "mul_no_nan"}
FLOAT_OPS = COMPLEX_OPS | _REAL | {"sqrt", "rsqrt", "exp", "fast_rsqrt", "fast_fma", "fast_fms"}
BY_CONSTANTS = frozenset({"div_by_constant", "rem_by_constant", "add_quotient", "divisible"})
INTEGER_OPS = _ARITHMETIC | _REAL | BY_CONSTANTS | {"rem", "eq", "madd", "msub"}
_BOOL_OPS = _EXTREMES | {"div", "eq"}


def supported(op: str, dtype: DType) -> bool:
    """Whether `op` is defined on operands of `dtype`."""
    if dtype.is_float:
        return op in FLOAT_OPS
    if dtype.is_complex:
        return op in COMPLEX_OPS
    return op in (INTEGER_OPS if dtype.is_integer else _BOOL_OPS)
