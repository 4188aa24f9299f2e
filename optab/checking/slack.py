"""Bounds on how far a right result may be from the reference, where more than one answer is right.

A matmul may sum in any order, and `exp` and complex products and quotients have an error bound in place of exact bits.
Each later operation widens the slack of its operands. An infinite slack accepts anything, as after division by a sum
that may be zero. A slack of zero marks a product that is exact on these inputs, but that a kernel may round differently
in what follows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from codegen.graph.tensors import float_limits
from optab.checking.cases import Array
from optab.checking.sums import SumBounds, product_limits

COMPLEX_EPSILONS = 4


@dataclass(frozen=True)
class Estimate:
    """`slack` is None where only one answer is right. `sum` is set for a product, and for one with more added."""

    values: Array
    slack: Array | None = None
    sum: SumBounds | None = None

    @property
    def is_known(self) -> bool:
        return self.slack is None or not self.slack.any()

    @property
    def radius(self) -> Array:
        return np.broadcast_to(0.0 if self.slack is None else self.slack, self.values.shape)


def widened(values: Array) -> Array:
    """The values with more range and precision than their own, if the host has such a type."""
    if values.dtype.kind == "c":
        return values.astype(np.clongdouble if values.itemsize == 16 else np.complex128)
    return values.astype(np.longdouble if values.itemsize == 8 else np.float64)


def magnitude(values: Array) -> Array:
    """Zero for an infinity or a NaN, which have no rounding error."""
    return np.where(np.isfinite(values), np.abs(widened(values)), 0)


def rounding(values: Array, epsilons: int = 1) -> Array:
    """`epsilons` times the spacing of the numbers near each value."""
    limits = float_limits(values.dtype)
    return np.asarray(epsilons * (float(limits.eps) * magnitude(values) + float(limits.smallest_subnormal)))


def of_matmul(result: Array, left: Estimate, right: Estimate, terms: int) -> Array:
    """terms * eps * (|a| @ |b|). A 16-bit type that accumulates in f32 has that eps, and is then rounded."""
    accumulator = product_limits(result.dtype)
    a, b = magnitude(left.values), magnitude(right.values)
    slack = terms * (float(accumulator.eps) * (a @ b) + float(accumulator.smallest_subnormal))
    if accumulator.dtype == np.float16:  # A partial sum may overflow though the whole would not.
        slack = np.where(a @ b + slack > float(accumulator.max), np.inf, slack)
    if left.slack is not None or right.slack is not None:
        slack = slack + _unbounded_if_nan(left.radius @ (b + right.radius) + a @ right.radius)
    return np.asarray(slack + rounding(result) if result.itemsize == 2 else slack)


def of_joining(whole: SumBounds, dtype: np.dtype[Any]) -> Array | float:
    """What is added to a product may come first among its terms, as a bias often does, and be rounded with each."""
    if whole.is_exact(dtype):
        return 0
    return whole.terms * float(product_limits(dtype).eps) / 2 * magnitude(np.asarray(whole.reach))


def of_integer_matmul(left: Estimate, right: Estimate) -> Array | None:
    if left.is_known and right.is_known:
        return None
    a, b = magnitude(left.values), magnitude(right.values)
    return _unbounded_if_nan(np.asarray(left.radius @ (b + right.radius) + a @ right.radius))


def through_monotonic(function: Callable[[Array], Array], x: Estimate) -> Estimate:
    """A function of floats that never decreases is furthest out at the ends of its operand's range."""
    values = np.asarray(function(x.values))
    if x.slack is None:
        return Estimate(values)
    middle, doubles = widened(values), x.values.astype(np.float64)
    low, high = (widened(function(np.asarray(doubles + sign * x.radius))) for sign in (-1, 1))
    slack = np.maximum(np.where(low < middle, middle - low, 0), np.where(high > middle, high - middle, 0))
    return Estimate(values, np.where(np.isinf(x.radius), np.inf, slack))


def with_exp_error(exact: Estimate) -> Estimate:
    """2 ULP, or 1 for a 16-bit type."""
    limits = float_limits(exact.values.dtype)
    largest = np.maximum(magnitude(exact.values) + exact.radius, float(limits.smallest_normal))
    spacing = np.ldexp(np.ones_like(largest), np.frexp(largest)[1] - 1 - limits.nmant)
    return Estimate(exact.values, np.asarray(exact.radius + (1 if exact.values.itemsize == 2 else 2) * spacing))


def of_cast(result: Array, x: Estimate) -> Array | None:
    """Of a cast that is not from a float to a float or an integer."""
    if x.slack is None:
        return None
    if result.dtype.kind == "b":
        return np.where((x.radius > 0) & (np.abs(widened(x.values)) <= x.radius), np.inf, 0)
    if result.dtype.kind in "iu":
        limits = np.iinfo(result.dtype)
        fits = (widened(x.values) - x.radius >= limits.min) & (widened(x.values) + x.radius <= limits.max)
        return np.where(fits | (x.radius == 0), x.radius, np.inf)
    return np.where(x.radius > 0, x.radius + rounding(result), 0)


def _of_integers(op: str, result: Array, operands: list[Estimate]) -> Array | None:
    """Only a cast can make an integer uncertain. Arithmetic may then wrap, and so be anywhere."""
    if all(operand.is_known for operand in operands):
        return None
    total = np.broadcast_to(_of_sum(*operands), result.shape)
    if op in _SELECTING:
        return total
    if op in _ROUNDING:
        reach = _of_product(*operands) if op == "mul" else total
        exact, limits = _ROUNDING[op](*(widened(operand.values) for operand in operands)), np.iinfo(result.dtype)
        fits = (exact - reach >= limits.min) & (exact + reach <= limits.max)
        return np.where(total == 0, 0, np.where(fits, reach, np.inf))
    return np.where(total == 0, 0, np.inf)


def of_elementwise(op: str, result: Array, operands: list[Estimate]) -> Array | None:
    if result.dtype.kind in "iub":
        return _of_integers(op, result, operands)
    slack = _of_complex(op, result, *operands) if result.dtype.kind == "c" and op in _PRODUCTS else None
    if any(operand.slack is not None for operand in operands):
        growth: Callable[..., Any] = _GROWTH.get(op, _of_sum)
        inherited = _unbounded_if_nan(growth(*operands))
        inherited = inherited + np.where((inherited == 0) & _is_exact(op, result, operands), 0, rounding(result))
        if result.dtype.kind == "c":
            inherited = np.where(np.isfinite(result), inherited, np.inf)  # There is no modulus to measure by.
        slack = inherited if slack is None else slack + inherited
    return None if slack is None else np.broadcast_to(slack, result.shape)


def _is_exact(op: str, result: Array, operands: list[Estimate]) -> Any:
    """Where there is nothing to round. A quotient or a root never counts, since a kernel may approximate it."""
    if op in _ROUNDING:
        return _ROUNDING[op](*(widened(operand.values) for operand in operands)) == result
    return op in ("neg", "abs", *_SELECTING)


def _of_complex(op: str, result: Array, left: Estimate, right: Estimate) -> Array:
    """Nothing is promised of complex infinities and NaNs, but a NoNan op still gives 0 exactly."""
    finite = np.isfinite(result) & np.isfinite(left.values) & np.isfinite(right.values)
    slack = np.where(finite, rounding(result, COMPLEX_EPSILONS), np.inf)
    return np.where(right.values == 0, 0, slack) if op.endswith("_no_nan") else slack


def _of_sum(*operands: Estimate) -> Any:
    return sum(operand.radius for operand in operands)


def _of_product(left: Estimate, right: Estimate) -> Any:
    return left.radius * (magnitude(right.values) + right.radius) + magnitude(left.values) * right.radius


def _of_quotient(left: Estimate, right: Estimate) -> Any:
    divisor = np.abs(widened(right.values))
    slack = (left.radius + magnitude(left.values) / divisor * right.radius) / (divisor - right.radius)
    exact_zero = (divisor == 0) & (magnitude(left.values) > left.radius) & (right.radius == 0)
    return np.where(exact_zero | np.isnan(divisor), 0, np.where(divisor > right.radius, slack, np.inf))


def _of_root(operand: Estimate) -> Any:
    size = np.abs(widened(operand.values))
    return np.where(size < operand.radius, np.inf, np.nan_to_num(operand.radius / np.sqrt(size)))


def _unbounded_if_nan(slack: Array) -> Array:
    return np.where(np.isnan(slack), np.inf, slack)


_SELECTING = ("min", "max", "minimum", "maximum")
_ROUNDING = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "mul_no_nan": np.multiply}
_PRODUCTS = {"mul": _of_product, "mul_no_nan": _of_product, "div": _of_quotient, "div_no_nan": _of_quotient}
_GROWTH: dict[str, Callable[..., Any]] = {
    **_PRODUCTS,
    "sqrt": _of_root,
    "fma": lambda x, y, z: _of_product(x, y) + z.radius,
}
