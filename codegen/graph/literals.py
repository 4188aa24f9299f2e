"""Numbers in an expression, which have no dtype until they meet a tensor."""

import cmath
import math
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from codegen.graph.nodes import Constant, constant_of
from codegen.graph.tensors import DType, TensorType
from common.errors import Error

Number = int | float | complex

NAMED = {"inf": math.inf, "nan": math.nan}

_FOLDS: dict[str, Callable[..., Number]] = {
    "neg": operator.neg,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "sqrt": math.sqrt,
    "exp": math.exp,
    "abs": abs,
    "round": lambda number: round(number, 0),
}


def as_written(number: Number, spelling: str) -> Number:
    """Python reads a number beyond a double's range as infinity or zero."""
    if isinstance(number, int):
        return number
    if cmath.isinf(number):
        raise Error("this number does not fit f64: it would round to infinity; write inf for that")
    if not number and re.match(r"[0._]*[1-9]", spelling):
        raise Error("this number does not fit f64: it would round to zero")
    return number


def folded(op: str, numbers: Sequence[Number]) -> Number:
    """An operation on numbers alone, as Python computes it."""
    if op not in _FOLDS:
        raise Error("one operand must be a tensor, to give the numbers a dtype")
    try:
        result = _FOLDS[op](*numbers)
    except (ArithmeticError, TypeError, ValueError) as error:
        raise Error(f"cannot compute this number: {error}") from None
    if all(map(_is_finite, numbers)):
        if not _is_finite(result):
            raise Error("cannot compute this number: it would round to infinity")
        if op in ("mul", "div", "exp") and all(numbers) and not result:
            raise Error("cannot compute this number: it would round to zero")
    return result


def _is_finite(number: Number) -> bool:
    return isinstance(number, int) or cmath.isfinite(number)


def literal(number: Number, dtype: DType) -> Constant:
    """A float is rounded, but not to zero or infinity. An integer is exact."""
    rounded = _rounded if dtype.is_float or dtype.is_complex else _exact
    return constant_of(rounded(number, dtype), TensorType((), dtype))


def bound(number: Number, dtype: DType, upper: bool) -> Constant:
    """A bound of `clamp`. An integer dtype has no NaN or infinity, so its limits stand for them."""
    if dtype.is_integer and isinstance(number, float) and not math.isfinite(number):
        low, high = dtype.limits
        number = high if (upper if math.isnan(number) else number > 0) else low
    return literal(number, dtype)


def _exact(number: Number, dtype: DType) -> Any:
    import numpy as np

    low, high = dtype.limits
    if isinstance(number, complex) or not low <= number <= high or number % 1:
        raise Error(f"this number does not fit {dtype.name}, which holds whole numbers from {low} to {high}")
    return np.array(int(number), dtype.numpy)


def _rounded(number: Number, dtype: DType) -> Any:
    import numpy as np

    if isinstance(number, complex) and not dtype.is_complex:
        raise Error(f"a complex number does not fit {dtype.name}")
    too_large = Error(f"this number does not fit {dtype.name}: it would round to infinity")
    try:
        wide = complex(number) if dtype.is_complex else float(number.real)
    except OverflowError:
        raise too_large from None
    with np.errstate(all="ignore"):
        values = np.array(wide).astype(dtype.numpy)
    if cmath.isfinite(wide) and not np.isfinite(values):
        raise too_large
    if wide and not values:
        raise Error(f"this number does not fit {dtype.name}: it would round to zero")
    return values
