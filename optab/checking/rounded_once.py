"""Casts and fused multiply-adds with one rounding. numpy has no `fma`, and some of its casts to 16 bits round twice."""

import math
from typing import Any

import numpy as np

from codegen.graph.tensors import float_limits
from optab.checking.cases import Array


def cast(values: Array, dtype: np.dtype[Any]) -> Array:
    if dtype.kind == "b":
        return np.asarray(values != 0)
    if dtype.kind == "c":
        return (values if values.dtype.kind == "c" else cast(values, np.finfo(dtype).dtype)).astype(dtype)
    if dtype.kind in "iu":
        return values.astype(dtype) if values.dtype.kind in "iub" else _saturated(values.astype(np.float64), dtype)
    if values.dtype.kind in "iu" and values.itemsize == 8:
        return _sum((values >> 32).astype(np.float64) * 2.0**32, (values & 0xFFFFFFFF).astype(np.float64), dtype)
    return _nearest(values.astype(np.float64), dtype)


def fma(x: Array, y: Array, z: Array) -> Array:
    if x.dtype.kind in "iu":
        return np.asarray(x * y + z)
    if x.itemsize == 8:
        return np.asarray(np.frompyfunc(_fma_of_doubles, 3, 1)(x, y, z), np.float64)
    return _sum(x.astype(np.float64) * y.astype(np.float64), z.astype(np.float64), x.dtype)


def _saturated(doubles: Array, dtype: np.dtype[Any]) -> Array:
    limits = np.iinfo(dtype)
    above = doubles >= float(limits.max + 1)
    inside = np.where(above | np.isnan(doubles), 0, np.maximum(doubles, limits.min)).astype(dtype)
    return np.where(above, np.array(limits.max, dtype), inside)


def _sum(a: Array, b: Array, dtype: np.dtype[Any]) -> Array:
    """A sum that is not exact in f64 takes the odd one of its two neighbours, which no narrower type sees as a tie."""
    total = np.asarray(a + b)
    if dtype == np.float64:
        return total
    share = total - a
    lost = (a - (total - share)) + (b - share)  # Knuth's two-sum
    moves = np.isfinite(total) & (lost != 0) & (total.view(np.int64) % 2 == 0)
    return _nearest(np.where(moves, np.nextafter(total, np.copysign(np.inf, lost)), total), dtype)


def _nearest(doubles: Array, dtype: np.dtype[Any]) -> Array:
    if dtype.itemsize > 2:
        return doubles.astype(dtype)
    limits = float_limits(dtype)
    spacing = np.ldexp(1.0, np.maximum(np.frexp(doubles)[1] - 1, limits.minexp) - limits.nmant)
    return np.asarray(np.rint(doubles / spacing) * spacing).astype(dtype)


def _fma_of_doubles(x: float, y: float, z: float) -> float:
    """Python rounds a quotient of integers correctly."""
    if not (math.isfinite(x) and math.isfinite(y)):
        return x * y + z
    if not math.isfinite(z):
        return z
    (a, b), (c, d), (e, f) = (each.as_integer_ratio() for each in (x, y, z))
    numerator = a * c * f + e * b * d
    try:
        return numerator / (b * d * f) if numerator else x * y + z
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf
