"""Numpy's structured dtypes as C structs, and where AAPCS64 returns one."""

from typing import Any

import numpy as np

from common.errors import Error
from common.image import round_up
from isa import registers
from simulator.process.conventions import is_number, layout_of

RESULT_POINTER = 8  # The register in which a caller passes the address for a result that is too large for registers.
LARGEST_STRUCT = 1 << 20
MOST_FLOATS, MOST_WORDS = 4, 2


def require_c_layout(dtype: np.dtype[Any]) -> None:
    """Numpy packs fields unless it is told to align them, and C does not, so such a dtype would read the padding."""
    if not 0 < dtype.itemsize <= LARGEST_STRUCT:
        raise Error(f"error: a struct in returns= has from 1 byte to {LARGEST_STRUCT >> 20} MiB")
    in_c = _as_in_c(dtype)
    if dtype.itemsize > in_c.itemsize or not _same_offsets(dtype, in_c):
        raise Error(f"error: returns={dtype} is not laid out as a C struct; list every member, and pass align=True")


def registers_of(dtype: np.dtype[Any]) -> tuple[range, int]:
    """The registers that return the struct, and the bytes in each. There are none if it is returned in memory."""
    size, *others = _float_sizes(dtype)
    if size and not others and dtype.itemsize <= MOST_FLOATS * size:
        return range(registers.V0, registers.V0 + dtype.itemsize // size), size
    words = round_up(dtype.itemsize, 8) // 8
    return range(words if words <= MOST_WORDS else 0), 8


def _float_sizes(dtype: np.dtype[Any]) -> set[int]:
    """The sizes of the floating-point members, and 0 if there are other members."""
    if names := dtype.base.names:
        return {size for name in names for size in _float_sizes(dtype.base[name])}
    layout = layout_of(dtype.base)
    return {layout.part_size if layout.floating else 0}


def _as_in_c(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.names:
        return np.dtype([(name, _as_in_c(dtype[name].base), dtype[name].shape) for name in dtype.names], align=True)
    if not (is_number(dtype) or dtype.kind == "S"):
        raise Error(f"error: a struct in returns= holds numbers, bytes, arrays and structs, but not {dtype}")
    return dtype


def _same_offsets(dtype: np.dtype[Any], other: np.dtype[Any]) -> bool:
    if dtype.shape:
        return dtype.itemsize == other.itemsize and _same_offsets(dtype.base, other.base)
    ours, theirs = dtype.fields, other.fields
    if ours is None or theirs is None:
        return True
    return all(ours[name][1] == theirs[name][1] and _same_offsets(dtype[name], other[name]) for name in theirs)
