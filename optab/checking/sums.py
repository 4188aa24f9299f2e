"""What can happen to the terms of a sum that may be added in any order."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from optab.checking.cases import Array

_DIGITS = 53  # Of a double.
_IN_F16 = ContextVar("in_f16", default=False)


class SumBounds(NamedTuple):
    """No partial sum is larger than `reach`. Each is a multiple of `step`, which is 0 if none is known."""

    terms: int
    reach: Array
    step: float

    def is_exact(self, dtype: np.dtype[Any]) -> bool:
        """Whether no order rounds."""
        limits, largest = product_limits(dtype), float(np.max(self.reach, initial=0))
        room = min(self.step * 2.0 ** (limits.nmant + 1), float(limits.max))
        return self.step >= float(limits.smallest_subnormal) and largest < room

    def joined(self, other: "SumBounds") -> "SumBounds":
        return SumBounds(self.terms + other.terms, self.reach + other.reach, min(self.step, other.step))


def accumulator_limits(dtype: np.dtype[Any]) -> Any:
    """Those of the type that a sum is taken in, which for a 16-bit type is f32."""
    return np.finfo(np.float64 if dtype.itemsize == 8 else np.float32)


def product_limits(dtype: np.dtype[Any]) -> Any:
    """The same for a matrix product."""
    return np.finfo(dtype) if dtype == np.float16 and _IN_F16.get() else accumulator_limits(dtype)


@contextmanager
def accumulating(accumulate: str | None) -> Iterator[None]:
    """Whatever is evaluated in the `with` block allows for that `--accumulate`."""
    token = _IN_F16.set(accumulate == "f16")
    try:
        yield
    finally:
        _IN_F16.reset(token)


def one_term(values: Array, known: bool) -> SumBounds:
    """`known` says that a kernel has these very values."""
    wide = values.astype(np.float64)
    return SumBounds(1, np.abs(wide), _common_step(wide) if known else 0)


def products(left: Array, right: Array, known: bool) -> SumBounds:
    """The sums in `left @ right`. If the operands are `known`, a term that is zero in every sum does not count."""
    a, b = left.astype(np.float64), right.astype(np.float64)
    reach = (np.abs(a) @ np.abs(b) + np.abs(a @ b)) / 2  # The total of the terms of one sign.
    if not known:
        return SumBounds(a.shape[-1], reach, 0)
    terms = np.count_nonzero(_in_use(a, -1) & _in_use(b, max(b.ndim - 2, 0)))
    return SumBounds(int(terms), reach, _common_step(a) * _common_step(b))


def _in_use(operand: Array, inner_axis: int) -> Array:
    return np.asarray(np.moveaxis(operand, inner_axis, -1).any(axis=tuple(range(operand.ndim - 1))))


def _common_step(values: Array) -> float:
    """The largest power of two that divides every value, or 0 if that is less than 2^-52 of the largest value."""
    _, exponent = np.frexp(max(values.max(initial=0), -values.min(initial=0)))
    scaled = np.ldexp(values, _DIGITS - exponent)
    digits = scaled.astype(np.int64)
    if np.any(digits != scaled) or np.count_nonzero(digits) != np.count_nonzero(values):
        return 0
    used = int(np.bitwise_or.reduce(digits, axis=None))
    return float(np.ldexp(float(used & -used), exponent - _DIGITS)) if used else 1
