"""Finds a call's accesses outside its arrays, to the byte, while the guest runs at full speed.

The page tables give the address at which an access must end. Moved down to an array's end, that limit sends an access
past it to the interpreter, which reports it. The tables have no lower limit, so where an array starts inside a page,
the trace is searched for addresses before it. A predicated access is judged by the lanes that its entry there names.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from common.image import PAGE
from isa.effects import effects
from isa.recorder import Access
from simulator.execution.memory import Memory
from simulator.native import routines
from simulator.native.machine_words import load_64
from simulator.native.routines import Signature
from simulator.native.structs import Board, Struct, lay_out
from simulator.process.loans import Extent, merged
from simulator.trace import ADDRESS_MASK, COUNT_SHIFT, HAS_LANES, address_in, addresses_in, bytes_used

_REACH = 1024  # A read this near to an array goes on even if its page is unmapped. It must stay under half a page.
_PAGE_BITS = PAGE.bit_length() - 1
_WORTH_COMPILING = 1 << 20  # Entries of trace.


class Side(NamedTuple):
    """An end of an array, and the way in which it was passed."""

    edge: int
    is_end: bool
    writes: bool


class Overrun(NamedTuple):
    distance: int  # From the edge to the far end of the access.
    pc: int
    word: int


class _Sieve(Struct):
    """`floors` points at a number for each page from `first_page`: the address at which its last array starts."""

    floors: int
    first_page: int
    pages: int

    def catches(self, trace: int, entries: int) -> int:
        floors, first_page, pages = self.floors, self.first_page, self.pages
        for entry in range(entries):
            address = address_in(load_64(trace + 8 * entry))
            page = (address >> _PAGE_BITS) - first_page
            if 0 <= page < pages and address < load_64(floors + 8 * page):
                return 1
        return 0


_CATCHES = Signature((_Sieve,), _Sieve, "catches", (int, int))


class Overruns:
    """Watches a processor. `found` has the access that went farthest from each side since `clear`."""

    def __init__(self, memory: Memory, vector_bits: int) -> None:
        self.found: dict[Side, Overrun] = {}
        self._memory, self._vector_bits = memory, vector_bits
        self._widest_access = 4 * vector_bits // 8
        self._arrays: list[Extent] = []
        self._starts: list[int] = []
        self._surroundings: list[int] = []  # The edges of the ranges in which an access is meant for an array.
        self._limits: dict[int, int] = {}  # By page.
        self._gaps: list[Extent] = []  # Where an access may be outside the arrays and yet within its page's limit.
        self._gap_edges = np.zeros(0, np.int64)
        self._floors: NDArray[np.int64] | None = None
        self._searched = 0

    @property
    def needs_trace(self) -> bool:
        return bool(self._gaps)

    def surround(self, extents: Sequence[Extent]) -> None:
        """Watches these arrays in place of the last. Their pages are mapped."""
        arrays = self._arrays = merged(extents, touching=True)
        self._starts = [array.start for array in arrays]
        near = [Extent(start - _REACH, stop + _REACH) for start, stop in arrays]
        self._memory.readable = _edges(near)
        self._surroundings = _edges([*near, *(array.pages for array in arrays)])
        for page in self._limits:
            self._memory.limit_page(page, self._memory.span)
        self._limits = {page: array.stop for array in arrays for page in _last_pages(array)}
        for array in arrays:  # A long array that starts in a page lifts the limit that an earlier one gave it.
            if (page := array.pages.start) in self._limits:
                self._limits[page] = array.stop
        self._set_limits()
        stops = [0, *(array.stop for array in arrays)]
        self._gaps = [
            Extent(max(start & -PAGE, earlier) - self._widest_access, start)
            for earlier, start in zip(stops, self._starts, strict=False)
            if start % PAGE
        ]
        self._gap_edges, self._floors = np.array(_edges(self._gaps), np.int64), None

    def clear(self) -> None:
        if self.found:
            self.found = {}
            self._set_limits()

    def _set_limits(self) -> None:
        for page, limit in self._limits.items():
            self._memory.limit_page(page, limit)

    def check_segment(self, header: int, entries: Sequence[int]) -> None:
        """The interpreter has run these instructions, and an access among them was past its page's limit."""
        if self._arrays:
            for (pc, access), entry in zip(self._accesses(header), entries, strict=True):
                self._check(pc, access, entry)

    def search(self, trace: memoryview) -> None:
        if not self._gaps:
            return
        entries = np.frombuffer(trace, np.int64)
        self._searched += len(entries)
        if self._searched > _WORTH_COMPILING and not self._is_caught(entries):
            return
        suspects = (self._gap_edges.searchsorted(entries & ADDRESS_MASK, "right") & 1).nonzero()[0]
        if len(suspects):
            self._check_suspects(entries, suspects)

    def _is_caught(self, entries: NDArray[np.int64]) -> bool:
        """Whether any address may be in a gap. This is several times as fast as numpy's search."""
        first_page = self._gaps[0].start >> _PAGE_BITS
        if self._floors is None:
            self._floors = np.zeros((self._gaps[-1].stop >> _PAGE_BITS) - first_page + 1, np.int64)
            for gap in self._gaps:
                low, high = ((edge >> _PAGE_BITS) - first_page for edge in gap)
                self._floors[low : high + 1] = gap.stop
        sieve = lay_out(_Sieve(floors=self._floors.ctypes.data, first_page=first_page, pages=len(self._floors)))
        return bool(routines.compiled(_CATCHES)(Board([sieve]), entries.ctypes.data, len(entries)))

    def _check_suspects(self, entries: NDArray[np.int64], at: NDArray[np.intp]) -> None:
        counted = np.flatnonzero(entries >> COUNT_SHIFT > 0)  # Or tagged.
        headers = counted[np.isin(entries[counted] & (HAS_LANES | ADDRESS_MASK) & -PAGE, list(self._memory.code.pages))]
        above = headers[headers.searchsorted(at) - 1]
        suspects = zip(entries[above].tolist(), (at - above - 1).tolist(), entries[at].tolist(), strict=True)
        accesses: dict[int, list[tuple[int, Access]]] = {}
        for header, index, entry in dict.fromkeys(suspects):
            if header not in accesses:
                accesses[header] = list(self._accesses(header))
            if index < len(accesses[header]):  # A prefetch's address can look like a header.
                pc, access = accesses[header][index]
                self._check(pc, access, entry)

    def _accesses(self, header: int) -> Iterator[tuple[int, Access]]:
        """One for each entry that follows the header."""
        for pc in addresses_in(header):
            if (does := effects(self._memory.code.get(pc, 0), self._vector_bits)) and does.access:
                yield from [(pc, does.access)] * does.addresses

    def _check(self, pc: int, access: Access, entry: int) -> None:
        used = bytes_used(entry, access)
        if not (used and (access.loads or access.stores) and bisect_right(self._surroundings, used.start) % 2):
            return
        address, stop, index = used.start, used.stop, bisect_right(self._starts, used.start)
        earlier = self._arrays[index - 1] if index else None
        later = self._arrays[index] if index < len(self._arrays) else None
        if earlier and stop <= earlier.stop:
            return
        if earlier and (not later or address - earlier.stop < max(later.start - stop, 0)):
            side, distance = Side(earlier.stop, True, access.stores), stop - earlier.stop
            self._let_through(earlier, stop)
        else:
            assert later
            side, distance = Side(later.start, False, access.stores), later.start - address
        if side not in self.found or distance > self.found[side].distance:
            self.found[side] = Overrun(distance, pc, self._memory.code[pc])

    def _let_through(self, array: Extent, stop: int) -> None:
        """A loop that overruns again and again need not leave native code unless it goes farther."""
        reached = [each.distance for side, each in self.found.items() if side.is_end and side.edge == array.stop]
        for page in _last_pages(array):
            if self._limits[page] == array.stop:
                self._memory.limit_page(page, max(stop, array.stop + max(reached, default=0)))


def _last_pages(array: Extent) -> range:
    """Those from which an access can reach past its end."""
    first, stop = array.pages
    return range(max(first, stop - 2 * PAGE), stop, PAGE)


def _edges(extents: Sequence[Extent]) -> list[int]:
    return [edge for extent in merged(extents, touching=True) for edge in extent]
