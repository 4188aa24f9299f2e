"""Lends numpy arrays to the guest for one call, and takes its writes back."""

import weakref
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from common.errors import Error
from common.image import PAGE, round_up
from simulator.execution.memory import READ, WRITE, Memory, OutOfMemory
from simulator.faults import BAD_ADDRESS, Fault

LINE = 64
# If every array were page-aligned they would compete for the same cache sets, which real arrays seldom do.
_STAGGER = 17 * LINE
_PADDING = bytes((167 * i + 91) % 251 + 1 for i in range(PAGE))  # Unlikely to be what a stray store writes.


class Loan(NamedTuple):
    name: str
    host: int
    size: int
    writeable: bool


class _Span:
    """Arrays that overlap on the host, and so in the guest."""

    def __init__(self, first: Loan) -> None:
        self.loans = [first]
        self.host = first.host
        self.size = first.size
        self.address = 0

    def address_of(self, loan: Loan) -> int:
        return self.address + loan.host - self.host

    @property
    def pages(self) -> tuple[int, int]:
        start = self.address & -PAGE
        return start, round_up(self.address + max(self.size, 1)) - start

    @property
    def margins(self) -> tuple[tuple[int, int], ...]:
        start, size = self.pages
        return (start, self.address), (self.address + self.size, start + size)


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return np.asarray(array).reshape(-1).view(np.uint8).data


def _owner(array: NDArray[Any]) -> NDArray[Any]:
    return array.base if isinstance(array.base, np.ndarray) else array


class Arrays:
    """An array keeps its guest address for as long as it lives, so that a second call finds it in the caches."""

    def __init__(self, memory: Memory, low: int, high: int) -> None:
        self.memory = memory
        self._low, self._high = low, high
        self._next = low
        self._placed = 0
        self._homes: dict[tuple[int, int], tuple[weakref.ref[NDArray[Any]], int]] = {}
        self._mapped: set[tuple[int, int, int]] = set()
        # The last call's arrangement, which serves again for as long as the same arrays are passed.
        self._loans: list[Loan] | None = None
        self._spans: list[_Span] = []
        self._addresses: list[int] = []
        self._paddings: list[tuple[slice, bytes]] = []
        self._lent: list[memoryview] = []

    def lend(self, arrays: Sequence[tuple[str, NDArray[Any]]]) -> list[int]:
        """Copies the named arrays in, and gives their guest addresses."""
        loans = [_loan(name, array) for name, array in arrays]
        if loans != self._loans or not self._homes_stand():
            self._arrange(loans, dict(arrays))
        self._lent = [_bytes_of(array) for _, array in arrays]
        guest = self.memory.bytes
        for place, padding in self._paddings:
            guest[place] = padding
        for address, data in zip(self._addresses, self._lent, strict=True):
            guest[address : address + len(data)] = data
        return self._addresses

    def _homes_stand(self) -> bool:
        """A new array may have a freed one's host address, and must not inherit its warm cache lines."""
        return all(self._homes[span.host, span.size][0]() is not None for span in self._spans)

    def _arrange(self, loans: list[Loan], arrays: Mapping[str, NDArray[Any]]) -> None:
        self._loans = None  # In case there is no room.
        self._spans = _overlapping(loans)
        self._place(arrays)
        self._map()
        addresses = {loan: span.address_of(loan) for span in self._spans for loan in span.loans}
        self._addresses = [addresses[loan] for loan in loans]
        margins = [margin for span in self._spans for margin in span.margins]
        self._paddings = [(slice(start, stop), _PADDING[: stop - start]) for start, stop in margins]
        self._loans = loans

    def _place(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        needed = sum(round_up(span.size) + 3 * PAGE for span in self._spans)
        if needed > self.memory.limit:
            raise OutOfMemory(f"error: the arrays pass the limit of {self.memory.limit >> 20} MiB of guest memory")
        self._homes = {key: home for key, home in self._homes.items() if home[0]() is not None}
        homeless = [span for span in self._spans if (span.host, span.size) not in self._homes]
        if homeless and self._next + needed > self._high:
            self._homes, self._next = {}, self._low
        for span in self._spans:
            if (span.host, span.size) not in self._homes:
                address = self._next + self._placed * _STAGGER % PAGE
                self._homes[span.host, span.size] = weakref.ref(_owner(arrays[span.loans[0].name])), address
                self._next = round_up(address + span.size + 1) + PAGE
                self._placed += 1
            span.address = self._homes[span.host, span.size][1]

    def _map(self) -> None:
        wanted = {(*span.pages, READ | WRITE * any(loan.writeable for loan in span.loans)) for span in self._spans}
        for address, size, _ in self._mapped - wanted:
            self.memory.unmap(address, size)
        self._mapped &= wanted
        for mapping in wanted - self._mapped:
            self.memory.map(*mapping)
            self._mapped.add(mapping)

    def take_back(self) -> None:
        """Copies the guest's writes out. Raises Fault, and copies nothing, if it wrote beside an array."""
        guest = self.memory.bytes
        for place, padding in self._paddings:
            if bytes(guest[place]) != padding:
                address = next(at for at, byte in enumerate(padding, place.start) if guest[at] != byte)
                raise Fault(BAD_ADDRESS, f"bad address: write at {address:#x}{self.describe(address)}", address)
        for address, data in zip(self._addresses, self._lent, strict=True):
            if not data.readonly:
                data[:] = guest[address : address + len(data)]

    def describe(self, address: int) -> str:
        """Where an address lies from the nearest array, if it is near one."""
        places = []
        for span in self._spans:
            for loan in span.loans:
                offset, size = address - span.address_of(loan), loan.size
                places.append((max(-offset, offset - size + 1, 0), f"byte {offset} of {loan.name}, which has {size}"))
        return f" ({min(places)[1]})" if places and min(places)[0] <= 16 * PAGE else ""

    def release(self) -> None:
        """Lets go of the arrays, which the caller may want freed."""
        self._lent = []


def _loan(name: str, array: NDArray[Any]) -> Loan:
    if not array.flags.c_contiguous:
        raise Error(f"error: {name} is not contiguous in row-major order; pass numpy.ascontiguousarray of it")
    if array.dtype.hasobject or not array.dtype.isnative:
        raise Error(f"error: {name} has dtype {array.dtype}, which is not plain little-endian data")
    return Loan(name, array.ctypes.data, array.nbytes, array.flags.writeable)


def _overlapping(loans: Sequence[Loan]) -> list[_Span]:
    """In the order of the arguments, so that guest addresses do not depend on the host's."""
    spans: list[_Span] = []
    for loan in sorted(loans, key=lambda loan: loan.host):
        last = spans[-1] if spans else None
        if last and loan.host < last.host + max(last.size, 1):
            last.loans.append(loan)
            last.size = max(last.size, loan.host + loan.size - last.host)
        else:
            spans.append(_Span(loan))
    order = {loan.name: index for index, loan in enumerate(loans)}
    return sorted(spans, key=lambda span: min(order[loan.name] for loan in span.loans))
