"""Lends numpy arrays to the guest for one call, and takes its writes back."""

import weakref
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from common.image import PAGE, round_up
from simulator.execution.memory import READ, WRITE, Memory, OutOfMemory
from simulator.faults import BAD_ADDRESS, Fault
from simulator.process.loans import Extent, Loan, loan_of, merged, owner_of

LINE = 64
# If every array were page-aligned they would compete for the same cache sets, which real arrays seldom do.
_STAGGER = 17 * LINE
PADDING = bytes((167 * i + 91) % 251 + 1 for i in range(PAGE))  # Unlikely to be what a stray store writes.


class _Home(NamedTuple):
    """The guest address of an owner's memory. Only the pages of the views that are passed are mapped."""

    owner: weakref.ref[NDArray[Any]]
    address: int


class _Placed(NamedTuple):
    """A loan in the guest: its first element's address, its extent there, and the host's bytes of that extent."""

    loan: Loan
    address: int
    extent: Extent
    host: memoryview


class Arrays:
    """An array keeps its guest address for as long as it lives, so that a second call finds it in the caches."""

    def __init__(self, memory: Memory, low: int, high: int, staggers: bool) -> None:
        """Unless it `staggers` them, each array that owns its memory starts a page."""
        self.memory = memory
        self.extents: list[Extent] = []  # In the guest. It is a new list whenever the arrays have moved.
        self._stagger = _STAGGER * staggers
        self._low, self._high = low, high
        self._next = low
        self._housed = 0
        self._homes: dict[Extent, _Home] = {}
        self._mapped: set[tuple[int, int, int]] = set()
        # The last call's arrangement, which serves again for as long as the same arrays are passed.
        self._loans: list[Loan] | None = None
        self._occupied: list[_Home] = []
        self._placed: list[_Placed] = []
        self._margins: list[Extent] = []
        self._guarded: list[Extent] = []  # Writable pages with a read-only array, or with the gaps of a strided one.
        # What this call started with, in the margins and on the guarded pages.
        self._padding = PADDING
        self._before: list[bytearray] = []

    def lend(self, arrays: Mapping[str, NDArray[Any]], padding: bytes) -> list[int]:
        """Copies the named arrays in, and gives their guest addresses. `padding`, a page long, goes round them."""
        loans = [loan_of(name, array) for name, array in arrays.items()]
        # A new array may have a freed one's host address, and must not inherit its warm cache lines.
        if loans != self._loans or any(home.owner() is None for home in self._occupied):
            self._loans = None  # In case there is no room.
            self._arrange(loans, list(arrays.values()))
            self._loans = loans
        guest = self.memory.bytes
        for start, stop in self._margins:
            guest[start:stop] = padding[: stop - start]
        for _, _, (start, stop), host in self._placed:
            guest[start:stop] = host
        self._padding = padding
        self._before = [bytearray(guest[start:stop]) for start, stop in self._guarded]
        return [placed.address for placed in self._placed]

    def _arrange(self, loans: Sequence[Loan], arrays: Sequence[NDArray[Any]]) -> None:
        owners = [owner_of(array) for array in arrays]
        blocks = self._blocks([loan.extent for loan in loans], [extent for _, extent in owners])
        self._homes = {block: home for block, home in self._homes.items() if home.owner() is not None}
        if not self._homes.keys() >= set(blocks) and self._next + _room(blocks) > self._high:
            self._homes, self._next = {}, self._low
        # In the order of the arguments, so that guest addresses do not depend on the host's.
        self._occupied = [self._home(block, owner) for block, (owner, _) in zip(blocks, owners, strict=True)]
        shifts = [home.address - block.start for home, block in zip(self._occupied, blocks, strict=True)]
        self._placed = [
            _Placed(loan, loan.first + shift, loan.extent.moved(shift), loan.host_bytes())
            for loan, shift in zip(loans, shifts, strict=True)
        ]
        self.extents = [placed.extent for placed in self._placed]
        self._map()

    def _blocks(self, views: Sequence[Extent], owners: Sequence[Extent]) -> list[Extent]:
        """For each view, the host memory that gets a home: all of its owner's, if the guest has the addresses."""
        parts = [
            Extent(view.start - (view.start - owner.start) % PAGE, view.stop)
            for view, owner in zip(views, owners, strict=True)
        ]
        if _room(merged(parts)) > self.memory.limit:
            raise OutOfMemory(f"error: the arrays pass the limit of {self.memory.limit >> 20} MiB of guest memory")
        wanted = owners if _room(merged(owners)) <= self._high - self._low else parts
        blocks = merged(wanted)
        return [blocks[index] for index in _holders(blocks, wanted)]

    def _home(self, block: Extent, owner: NDArray[Any]) -> _Home:
        if block not in self._homes:
            address = self._next + self._housed * self._stagger % PAGE
            self._homes[block] = _Home(weakref.ref(owner), address)
            self._next = round_up(address + block.size + 1) + PAGE
            self._housed += 1
        return self._homes[block]

    def _map(self) -> None:
        wanted, self._margins, self._guarded = set(), [], []
        runs = merged(extent.pages for extent in self.extents)
        neighbours: list[list[_Placed]] = [[] for _ in runs]
        for placed, index in zip(self._placed, _holders(runs, self.extents), strict=True):
            neighbours[index].append(placed)
        for pages, residents in zip(runs, neighbours, strict=True):
            writeable = any(placed.loan.writeable for placed in residents)
            wanted.add((pages.start, pages.size, READ | WRITE * writeable))
            edges = [edge for extent in merged(placed.extent for placed in residents) for edge in extent]
            self._margins += map(Extent, [pages.start, *edges[1::2]], [*edges[::2], pages.stop])
            if writeable and any(placed.loan.strided or not placed.loan.writeable for placed in residents):
                self._guarded.append(pages)
        for address, size, _ in self._mapped - wanted:
            self.memory.unmap(address, size)
        self._mapped &= wanted
        for mapping in wanted - self._mapped:
            if not self.memory.is_free(*mapping[:2]):
                raise OutOfMemory("error: the program has mapped the addresses that arrays are given; raise max_memory")
            self.memory.map(*mapping)
            self._mapped.add(mapping)

    def take_back(self) -> None:
        """Copies the guest's writes out. Raises Fault, and copies nothing, if it wrote where it must not."""
        guest = self.memory.bytes
        for start, stop in self._margins:
            self._require_bytes(start, self._padding[: stop - start])
        for pages in self._guarded:
            allowed = self._before.pop(0)
            for loan, address, extent, _ in self._placed:
                if loan.writeable and extent.size and pages.holds(extent):
                    loan.elements_in(memoryview(allowed), address - pages.start)[...] = loan.elements_in(guest, address)
            self._require_bytes(pages.start, allowed)
        for loan, address, (start, stop), host in self._placed:
            if loan.writeable and loan.strided:
                loan.elements_in(host, address - start)[...] = loan.elements_in(guest, address)
            elif loan.writeable:
                host[:] = guest[start:stop]

    def _require_bytes(self, start: int, allowed: bytes | bytearray) -> None:
        found = self.memory.bytes[start : start + len(allowed)]
        if bytes(found) != allowed:
            address = start + int(np.argmax(np.frombuffer(found, np.uint8) != np.frombuffer(allowed, np.uint8)))
            raise Fault(BAD_ADDRESS, f"bad address: write at {address:#x}{self.describe(address)}", address)

    def describe(self, address: int) -> str:
        """Where an address lies from the nearest array, if it is near one."""
        places = []
        for loan, _, (start, stop), _ in self._placed:
            distance = max(start - address, address - stop + 1, 0)
            remark = ", with gaps between its elements" * loan.strided + " and is read-only" * (not loan.writeable)
            places.append((distance, f"byte {address - start} of {loan.name}, which has {stop - start}{remark}"))
        return f" ({min(places)[1]})" if places and min(places)[0] <= 16 * PAGE else ""

    def at_edge(self, edge: int, is_end: bool) -> tuple[str, int]:
        """The name and the size of the first array that ends, or starts, at this address."""
        return next((each.loan.name, each.extent.size) for each in self._placed if each.extent[is_end] == edge)


def _holders(blocks: Sequence[Extent], extents: Sequence[Extent]) -> list[int]:
    """For each extent, the index of the last block that holds it. The blocks are merged."""
    starts = [block.start for block in blocks]
    return [bisect_right(starts, extent.start) - 1 for extent in extents]


def _room(blocks: Sequence[Extent]) -> int:
    return sum(round_up(block.size) + 3 * PAGE for block in set(blocks))
