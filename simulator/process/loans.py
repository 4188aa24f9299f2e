"""Where a numpy array lies in the host's memory, and where the object that owns that memory does."""

import ctypes
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from common.errors import Error
from common.image import PAGE, round_up


class Extent(NamedTuple):
    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def pages(self) -> "Extent":
        """An empty extent has one too."""
        return Extent(self.start & -PAGE, round_up(max(self.stop, self.start + 1)))

    def holds(self, other: "Extent") -> bool:
        return self.start <= other.start and other.stop <= self.stop

    def moved(self, distance: int) -> "Extent":
        return Extent(self.start + distance, self.stop + distance)


class Loan(NamedTuple):
    """An array that is passed to the guest. `first` is the host's address of its first element."""

    name: str
    first: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int
    writeable: bool
    strided: bool

    @property
    def extent(self) -> Extent:
        """From its lowest byte to its highest, with whatever lies between its elements."""
        if 0 in self.shape:
            return Extent(self.first, self.first)
        reaches = [(count - 1) * stride for count, stride in zip(self.shape, self.strides, strict=True)]
        below, above = sum(min(reach, 0) for reach in reaches), sum(max(reach, 0) for reach in reaches)
        return Extent(self.first + below, self.first + above + self.itemsize)

    def elements_in(self, data: memoryview, first: int) -> NDArray[np.void]:
        """The same elements in a copy of the memory, in which the first is at offset `first`."""
        return np.ndarray(self.shape, f"V{self.itemsize}", data, first, self.strides)

    def host_bytes(self) -> memoryview:
        """The bytes of its extent. They may be touched only while the array lives."""
        extent = self.extent
        return memoryview((ctypes.c_char * extent.size).from_address(extent.start)).cast("B")


def loan_of(name: str, array: NDArray[Any]) -> Loan:
    if array.dtype.hasobject or not array.dtype.isnative:
        raise Error(f"error: {name} has dtype {array.dtype}, which is not plain little-endian data")
    flags = array.flags
    return Loan(name, array.ctypes.data, array.shape, array.strides, array.itemsize, flags.writeable, not flags.forc)


def owner_of(array: NDArray[Any]) -> tuple[NDArray[Any], Extent]:
    """The last array in the chain of views, and the memory of the array or buffer that the chain ends at."""
    last = array
    root: Any = array
    while (base := root.obj if isinstance(root, memoryview) else getattr(root, "base", None)) is not None:
        root = base
        last = root if isinstance(root, np.ndarray) else last
    bounds = [byte_bounds(array), byte_bounds(last)]
    if root is not last:
        with suppress(TypeError, ValueError, BufferError):  # Not every owner shows its memory.
            bounds.append(byte_bounds(np.frombuffer(root, np.uint8)))
    return last, Extent(min(map(min, bounds)), max(map(max, bounds)))


def merged(extents: Iterable[Extent], touching: bool = False) -> list[Extent]:
    """In order, with those that overlap joined, and if asked those that are `touching`."""
    joined: list[Extent] = []
    for extent in sorted(set(extents)):
        if joined and extent.start < joined[-1].stop + touching:
            joined[-1] = Extent(joined[-1].start, max(joined[-1].stop, extent.stop))
        else:
            joined.append(extent)
    return joined
