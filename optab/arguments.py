"""Makes the arguments of `Machine.call` that Python has no type for."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from common.errors import Error, quoted
from simulator.process.arguments import ByValue, Interior, Struct, Vector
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


def pointer(array: NDArray[Any], offset: int) -> Interior:
    """A pointer `offset` bytes into an array. Unlike with a view, the function may also use the bytes before it."""
    if not isinstance(array, np.ndarray) or not array.flags.forc:
        raise Error("error: pointer takes a contiguous numpy array, and then an offset in bytes")
    if not isinstance(offset, Integral) or not 0 <= offset <= array.nbytes:
        raise Error(f"error: an offset into this array is from 0 to {array.nbytes:,} bytes, not {quoted(offset):.40}")
    return Interior(array, int(offset))


def vector(values: NDArray[Any]) -> Vector:
    """An array of 8 or 16 bytes in a SIMD register, as `float32x4_t` is passed. Its first element is lane 0."""
    if not isinstance(values, np.ndarray) or not is_number(values.dtype):
        kind = f"an array of {values.dtype}" if isinstance(values, np.ndarray) else type(values).__name__
        raise Error(f"error: vector takes a numpy array of little-endian numbers, not {kind}")
    if values.nbytes not in VECTOR_SIZES:
        raise Error(f"error: a vector has 8 or 16 bytes, and {values.size:,} of {values.dtype} take {values.nbytes:,}")
    return Vector(values.tobytes())
