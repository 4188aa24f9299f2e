"""The distance between floating-point arrays, in units in the last place."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def ulp_distances(actual: NDArray[Any], expected: NDArray[Any]) -> NDArray[np.float64]:
    """The steps from one value to the other through the representable ones, for each element in row-major order.

    +0 equals -0. A NaN is at 0 from any NaN, and infinitely far from everything else.
    """
    actual, expected = actual.ravel(), expected.ravel()
    one, other = _ranks(actual), _ranks(expected)
    # Unsigned, since the two ends of float64 are more than 2^63 apart.
    steps = np.maximum(one, other).view(np.uint64) - np.minimum(one, other).view(np.uint64)
    distances = steps.astype(np.float64)
    distances[np.isnan(actual) | np.isnan(expected)] = np.inf
    distances[np.isnan(actual) & np.isnan(expected)] = 0
    return distances


def _ranks(values: NDArray[Any]) -> NDArray[np.int64]:
    """Integers in the order of `values`, in which neighbouring floats differ by 1."""
    bits = values.view(f"i{values.itemsize}")
    magnitudes: NDArray[np.int64] = (bits & np.iinfo(bits.dtype).max).astype(np.int64)
    return np.where(bits < 0, -magnitudes, magnitudes)
