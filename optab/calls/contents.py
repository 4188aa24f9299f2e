"""The seeded values in a CALL's arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from codegen.graph.tensors import DType

_CHUNK = 1 << 16  # Elements that are drawn at a time, so that a large array needs no larger temporary.


def default_range(dtype: DType) -> tuple[float, float]:
    """Floats stay far from overflow and from subnormal numbers, in sums and in products."""
    return (-1, 1) if dtype.is_float or dtype.is_complex else (dtype.limits[0], dtype.limits[1] + 1)


def fill_randomly(array: NDArray[Any], dtype: DType, low: Any, high: Any, seed: tuple[int, int]) -> None:
    """Uniformly from `low` up to, but not including, `high`."""
    random, flat = np.random.default_rng(seed), array.reshape(-1)
    flat = flat.view(flat.real.dtype) if dtype.is_complex else flat
    for start in range(0, flat.size, _CHUNK):
        part = flat[start : start + _CHUNK]
        if dtype.is_float or dtype.is_complex:
            share = random.random(part.size)
            part[:] = float(low) * (1 - share) + float(high) * share
            part[part >= high] = low  # Rounding may have reached it.
        else:
            part[:] = random.integers(low, high, part.size, dtype.numpy)
