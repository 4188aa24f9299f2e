"""Makes the arguments of `Machine.call` that Python has no type for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from common.errors import Error
from simulator.process.arguments import ByValue, Struct, Vector
from simulator.process.conventions import is_number

VECTOR_SIZES = (8, 16)


def struct(*members: object) -> Struct:
    """A pointer to a C struct. Each member is what it would be as an argument, so an array or a struct is a pointer."""
    return Struct(members)


def by_value(content: Struct | NDArray[Any]) -> ByValue:
    """A struct itself in place of a pointer to it, as an argument or a member. A member may also be such an array."""
    if not isinstance(content, Struct | np.ndarray):
        raise Error(f"error: by_value takes an optab.struct or a numpy array, not {type(content).__name__}")
    return ByValue(content)


def vector(values: NDArray[Any]) -> Vector:
    """An array of 8 or 16 bytes in a SIMD register, as `float32x4_t` is passed. Its first element is lane 0."""
    if not isinstance(values, np.ndarray) or not is_number(values.dtype):
        kind = f"an array of {values.dtype}" if isinstance(values, np.ndarray) else type(values).__name__
        raise Error(f"error: vector takes a numpy array of little-endian numbers, not {kind}")
    if values.nbytes not in VECTOR_SIZES:
        raise Error(f"error: a vector has 8 or 16 bytes, and {values.size:,} of {values.dtype} take {values.nbytes:,}")
    return Vector(values.tobytes())
