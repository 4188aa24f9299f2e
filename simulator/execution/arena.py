"""One host mapping that holds all that compiled code touches, so that it needs a single base pointer.

In order: the registers, the trace buffer, the jump tables, two page tables, and the guest's address space. Host pages
are committed only when they are written.
"""

import mmap
import sys
from contextlib import suppress
from typing import NamedTuple

from common.errors import Error
from common.image import PAGE, round_up
from isa import registers

VECTOR_SLOTS = registers.LONGEST_VECTOR // 64


def slot(register: int) -> int:
    """The index of a register's 64-bit slot. A vector or a predicate starts there, with room for the longest."""
    return register + (VECTOR_SLOTS - 1) * min(max(register - registers.V0, 0), registers.NZCV - registers.V0)


NZCV, FPCR, FPSR = map(slot, (registers.NZCV, registers.FPCR, registers.FPSR))
# Slots through which compiled code and its caller talk.
FLAGS_KIND, FLAGS_SECOND, EXIT_PC, EXIT_REASON, EXIT_BUDGET, EXIT_TRACE = (slot(registers.COUNT) + i for i in range(6))
ORDINARY_MASK, EXIT_REGION, STOPS_SPINNING = range(EXIT_TRACE + 1, EXIT_TRACE + 4)
NOWHERE = STOPS_SPINNING + 1  # The inactive lanes of a gather or a scatter go here.

TRACE_AT, TRACE_ENTRIES = round_up(8 * (NOWHERE + 1)), 5 << 17
JUMPS_AT, JUMP_ENTRIES = TRACE_AT + 8 * TRACE_ENTRIES, 1 << 17  # Pairs of guest and host address.
JUMP_TABLES = 6  # One for each mode.
READ_ENDS_AT = JUMPS_AT + 16 * JUMP_ENTRIES * JUMP_TABLES

_MAP_NORESERVE = 0x4000  # Linux's; the mmap module names it only from Python 3.13.
# Advice cuts the mapping in pieces, and Linux lets a whole process have only some 65,000.
_MOST_PIECES = 2048
_ZEROS = bytes(PAGE)
_USUAL_BITS, _FEWEST_BITS = 32, 26  # Of a guest's addresses.


class Layout(NamedTuple):
    address_bits: int

    @property
    def span(self) -> int:
        return 1 << self.address_bits

    @property
    def pages(self) -> int:
        return self.span // PAGE

    @property
    def write_ends_at(self) -> int:
        return READ_ENDS_AT + 8 * self.pages

    @property
    def guest_at(self) -> int:
        return self.write_ends_at + 8 * self.pages


def layout_for(limit: int) -> Layout:
    """Addresses for twice `limit` bytes. There are 4 GiB or more, unless that is much of what the host allows us."""
    spared = min(_USUAL_BITS, (_host_limit() // 4).bit_length() - 1)
    return Layout(max(spared, _FEWEST_BITS, (2 * limit - 1).bit_length()))


def _host_limit() -> int:
    """The lesser of `ulimit -d` and `ulimit -v`. Linux counts the whole arena towards both, touched or not."""
    if sys.platform != "linux":
        return sys.maxsize
    import resource

    limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_DATA, resource.RLIMIT_AS)]
    return min(sys.maxsize if limit == resource.RLIM_INFINITY else limit for limit in limits)


class Arena:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.mapping = reserve(layout.guest_at + layout.span)
        whole = memoryview(self.mapping)
        self.slots = whole[:TRACE_AT].cast("Q")
        self.trace = whole[TRACE_AT:JUMPS_AT].cast("Q")
        self.jumps = whole[JUMPS_AT:READ_ENDS_AT].cast("Q")
        self.read_ends = whole[READ_ENDS_AT : layout.write_ends_at].cast("Q")
        self.write_ends = whole[layout.write_ends_at : layout.guest_at].cast("Q")
        self.guest = whole[layout.guest_at :]

    def use_huge_pages(self, address: int, size: int, wanted: bool) -> None:
        """Asks the host to commit these guest pages 2 MiB at a time, or no longer to."""
        if sys.platform == "linux":
            step = mmap.PAGESIZE if wanted else self.layout.span // _MOST_PIECES
            first = self.layout.guest_at + address
            start, stop = first & -step, first + size + step - 1 & -step
            with suppress(OSError):  # The kernel may have no such pages.
                self.mapping.madvise(mmap.MADV_HUGEPAGE if wanted else mmap.MADV_NOHUGEPAGE, start, stop - start)

    def clear(self, address: int, size: int) -> None:
        """Zeroes whole guest pages, and where the host allows gives their memory back. Its own pages may be larger."""
        start = self.layout.guest_at + address
        stop = start + size
        low, high = start + mmap.PAGESIZE - 1 & -mmap.PAGESIZE, stop & -mmap.PAGESIZE
        if sys.platform == "linux" and low < high:
            self.mapping.madvise(mmap.MADV_DONTNEED, low, high - low)
            self._zero(start, low)
            self._zero(high, stop)
        else:
            self._zero(start, stop)

    def _zero(self, start: int, stop: int) -> None:
        for page in range(start, stop, PAGE):
            if self.mapping[page : page + PAGE] != _ZEROS:  # Writing would commit a page that was never touched.
                self.mapping[page : page + PAGE] = _ZEROS


def reserve(size: int) -> mmap.mmap:
    """Zeros, which are committed as they are written."""
    try:
        if sys.platform == "linux":
            return mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | _MAP_NORESERVE)
        return mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except OSError as error:
        raise Error(
            f"error: cannot reserve {size >> 20:,} MiB of address space: {error.strerror}\n"
            "hint: lower --max-memory, or raise ulimit -d and ulimit -v"
        ) from None
