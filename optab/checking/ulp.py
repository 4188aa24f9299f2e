"""The distance between arrays, in units in the last place."""

import numpy as np
from numpy.typing import NDArray

from optab.checking.cases import Array


def ulp_distances(actual: Array, expected: Array) -> NDArray[np.float64]:
    """The steps from one value to the other through the representable ones, for each element in row-major order.

    +0 equals -0. A NaN is at 0 from any NaN, and infinitely far from everything else. A complex number is as far
    as its further part.
    """
    actual, expected = actual.ravel(), expected.ravel()
    if actual.dtype.kind == "c":
        return np.maximum(ulp_distances(actual.real, expected.real), ulp_distances(actual.imag, expected.imag))
    one, other = _ranks(actual), _ranks(expected)
    # Unsigned, since the two ends of a 64-bit type are more than 2^63 apart.
    steps = np.maximum(one, other).view(np.uint64) - np.minimum(one, other).view(np.uint64)
    distances = steps.astype(np.float64)
    distances[np.isnan(actual) | np.isnan(expected)] = np.inf
    distances[np.isnan(actual) & np.isnan(expected)] = 0
    return distances


def _ranks(values: Array) -> Array:
    """64-bit integers in the order of `values`, in which neighbouring values differ by 1."""
    if values.dtype.kind in "ub":
        return values.view(f"u{values.itemsize}").astype(np.uint64)
    bits: Array = values.view(f"i{values.itemsize}")
    if values.dtype.kind == "i":
        return bits.astype(np.int64)
    magnitudes: Array = (bits & np.iinfo(bits.dtype).max).astype(np.int64)
    return np.where(bits < 0, -magnitudes, magnitudes)
