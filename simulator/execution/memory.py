"""Guest memory, with every access checked.

For each page, one table holds the limit of a read that starts there, and another that of a write. The limit is 0 if the
page forbids the access, and otherwise the end of the page, or of the next one if that allows it too.
So one comparison checks an access, even one that crosses into the next page, in Python and in compiled code alike.
An address with a tag in its top byte fails that comparison, and loses the tag on the slow path.
"""

import re
from array import array
from bisect import bisect_right
from itertools import groupby

from common.errors import Error, plural
from common.image import PAGE, round_up
from isa.semantics.memory import UNTAGGED
from simulator.execution.arena import Arena, layout_for
from simulator.execution.fetched import FetchedCode
from simulator.faults import BAD_ADDRESS, Fault

MAPPED, READ, WRITE, EXECUTE = 8, 1, 2, 4  # The last three are mmap's PROT_ bits.
ACCESS = READ | WRITE | EXECUTE
SHARED, LOADED = 16, 32  # Kept with a page's rights: it is MAP_SHARED, or it comes from the program's file.
# So are these. A reserved page has never been usable, and does not count as used. One that is on demand, as a thread's
# stack is, stays reserved until it is touched.
RESERVED, ON_DEMAND = 64, 128
DEFAULT_LIMIT = 2 << 30
LARGEST_LIMIT = 64 << 30
# Huge pages spare a large array its faults and TLB misses, but commit bytes that the guest may never touch.
_WORTH_HUGE_PAGES = 8 << 20  # More than the stack, of which little is ever used.
_MOST_IN_HUGE_PAGES = 160 << 20
_MAPPED_RUN = re.compile(rb"[^\0]+")
_IS_COUNTED = bytes(bool(rights) and not rights & RESERVED for rights in range(256))


class OutOfMemory(Error):
    pass


def _pages(address: int, size: int) -> slice:
    return slice(address // PAGE, round_up(address + size) // PAGE)


class Memory:
    def __init__(self, limit: int = DEFAULT_LIMIT) -> None:
        if limit > LARGEST_LIMIT:
            raise Error(f"error: guest memory is limited to {LARGEST_LIMIT >> 30} GiB")
        self.limit = limit
        self.used = 0
        self.arena = Arena(layout_for(limit))
        self.span = self.arena.layout.span
        self.bytes = self.arena.guest
        self.code = FetchedCode()
        self.code_changed = False
        self.tagged = False  # Whether an access has gone through an address with a tag.
        self.passed_limit = False  # Set by a load or a store that fails the comparison.
        self.readable: list[int] = []  # The edges of ranges that a load may read even where they are not mapped.
        self._rights = bytearray(self.arena.layout.pages + 1)
        self._page_mask = self.arena.layout.pages - 1
        self._read_ends, self._write_ends = self.arena.read_ends, self.arena.write_ends

    def map(self, address: int, size: int, rights: int) -> None:
        """Gives these rights to the pages of a range. Pages that were not mapped are zero."""
        pages = _pages(address, size)
        if not PAGE <= address <= address + size <= self.span - PAGE:
            raise OutOfMemory(f"error: {address + size:#x} is past {self.span:#x}, where the guest's addresses end")
        added = (0 if rights & RESERVED else (pages.stop - pages.start) * PAGE) - self._counted(pages)
        if self.used + added > self.limit:
            raise OutOfMemory(f"error: past the limit of {self.limit >> 20} MiB of guest memory (--max-memory)")
        self.used += added
        self._set_rights(pages, MAPPED | rights | (READ if rights & ACCESS else 0))
        if added > _WORTH_HUGE_PAGES and rights & WRITE and self.used <= _MOST_IN_HUGE_PAGES:
            self.arena.use_huge_pages(pages.start * PAGE, (pages.stop - pages.start) * PAGE, wanted=True)

    def unmap(self, address: int, size: int) -> None:
        pages = _pages(min(address, self.span), min(size, max(self.span - address, 0)))
        for first, stop in [run.span() for run in _MAPPED_RUN.finditer(self._rights, pages.start, pages.stop)]:
            self.used -= self._counted(slice(first, stop))
            self._set_rights(slice(first, stop), 0)
            self.arena.clear(first * PAGE, (stop - first) * PAGE)
            self.arena.use_huge_pages(first * PAGE, (stop - first) * PAGE, wanted=False)

    def _counted(self, pages: slice) -> int:
        return self._rights[pages].translate(_IS_COUNTED).count(1) * PAGE

    def clear(self, address: int, size: int) -> None:
        """Zeroes the pages of a mapped range."""
        pages = _pages(address, size)
        self._notice_change(pages)
        self.arena.clear(pages.start * PAGE, (pages.stop - pages.start) * PAGE)

    def is_free(self, address: int, size: int) -> bool:
        rights = self._rights[_pages(address, size)]
        return rights.count(0) == len(rights)

    def stretches(self, address: int, size: int) -> list[tuple[int, int, int]]:
        """Cuts a range of whole pages where the rights change. Each part is an address, a size and its rights."""
        found, end = [], address + size
        for rights, pages in groupby(self._rights[_pages(address, size)]):
            length = len(bytes(pages)) * PAGE
            found.append((address, length, rights))
            address += length
        return found if address == end else [*found, (address, end - address, 0)]

    def accessible(self, address: int, size: int, right: int) -> int:
        """How many bytes of a range come before the first page that lacks this right."""
        address &= UNTAGGED
        end = address
        while end < address + size and self.rights(end) & right:
            end = end + PAGE & -PAGE
        return min(end - address, size)

    def find_free(self, size: int, below: int) -> int:
        """The highest free range of this size under `below`, with an unmapped page on each side."""
        count = round_up(size) // PAGE + 2
        page = self._rights.rfind(bytes(count), 0, below // PAGE) if size <= self.span else -1
        if page < 0:
            raise OutOfMemory(f"error: past the limit of {self.limit >> 20} MiB of guest memory (--max-memory)")
        return (page + 1) * PAGE

    def rights(self, address: int) -> int:
        return self._rights[address // PAGE] if address < self.span else 0

    def _notice_change(self, pages: slice) -> None:
        self.code_changed |= any(pages.start <= address // PAGE < pages.stop for address in self.code.pages)

    def _set_rights(self, pages: slice, rights: int) -> None:
        self._notice_change(pages)
        self._rights[pages] = bytes([rights]) * (pages.stop - pages.start)
        usable = 0 if rights & RESERVED else rights
        _set_ends(self._read_ends, pages, bool(usable & READ))
        _set_ends(self._write_ends, pages, bool(usable & WRITE))

    def load(self, address: int, size: int) -> int:
        if address + size > self._read_ends[address >> 12 & self._page_mask]:
            self.passed_limit = True
            address = address & UNTAGGED if self._is_excused(address, size) else self._checked(address, size, READ)
        return int.from_bytes(self.bytes[address : address + size], "little")

    def store(self, address: int, size: int, value: int) -> None:
        if address + size > self._write_ends[address >> 12 & self._page_mask]:
            self.passed_limit = True
            address = self._checked(address, size, WRITE)
        self.bytes[address : address + size] = value.to_bytes(size, "little")

    def limit_page(self, page: int, stop: int) -> None:
        """An access that starts in this page and goes past `stop` takes the slow path, until the rights change."""
        for ends in (self._read_ends, self._write_ends):
            if ends[index := page // PAGE]:
                ends[index] = min(stop, page + (2 if ends[index + 1] else 1) * PAGE)

    def _is_excused(self, address: int, size: int) -> bool:
        """Whether a load is in a `readable` range, and would otherwise fault."""
        address &= UNTAGGED
        index = bisect_right(self.readable, address)
        is_near = index % 2 == 1 and address + size <= self.readable[index]
        return is_near and not (self.rights(address) and self.rights(address + size - 1))

    def _checked(self, address: int, size: int, right: int) -> int:
        self.check(address, size, right)
        self.tagged |= address > UNTAGGED
        return address & UNTAGGED

    def read(self, address: int, size: int) -> bytes:
        address = self._checked(address, size, READ)
        return bytes(self.bytes[address : address + size])

    def write(self, address: int, data: bytes) -> None:
        address = self._checked(address, len(data), WRITE)
        self.bytes[address : address + len(data)] = data

    def check(self, address: int, size: int, right: int) -> None:
        """Raises Fault unless the whole range has this right."""
        given, address = address, address & UNTAGGED
        for page in range(address // PAGE, round_up(address + size) // PAGE if size else 0):
            rights = self.rights(page * PAGE)
            if not rights & right:
                verb = "read" if right == READ else "write"
                state = "read-only" if rights & READ else "protected" if rights else "not mapped"
                cause = f"bad address: {verb} of {size} {plural('byte', size)} at {given:#x}, which is {state}"
                raise Fault(BAD_ADDRESS, cause, max(address, page * PAGE))
            if rights & RESERVED:
                self._commit(page * PAGE, rights)
            if right == WRITE and page * PAGE in self.code.pages:
                touched = range(max(address & -4, page * PAGE), min(address + size, (page + 1) * PAGE), 4)
                self.code_changed |= any(word in self.code for word in touched)

    def _commit(self, address: int, rights: int) -> None:
        if self.used + PAGE > self.limit:
            cause = f"a thread's stack passes the limit of {self.limit >> 20} MiB of guest memory (--max-memory)"
            raise Fault(BAD_ADDRESS, cause, address)
        self.map(address, PAGE, rights & ~RESERVED)

    def fetch(self, address: int) -> int:
        """An instruction word. A change to it will be noticed."""
        page, index = address & -PAGE, address % PAGE // 4
        words = self.fetch_page(page)
        if page in self.code.singly:
            self.code.singly[page].add(address)
            words[index] = self.load(address, 4)
        return words[index]

    def fetch_page(self, address: int) -> "array[int]":
        """All the words of a read-only page, or those of a writable one that have been fetched singly."""
        if address not in self.code.pages:
            self.check(address, 1, READ)  # Commits a page that is on demand.
            content = bytes(self.bytes[address : address + PAGE])
            if self.rights(address) & WRITE:
                # Writes to it take the slow path from now on, which notices a change.
                _set_ends(self._write_ends, _pages(address, PAGE), False)
                self.code.singly[address], content = set(), bytes(PAGE)
            self.code.pages[address] = array("I", content)
        return self.code.pages[address]

    def forget_code(self) -> None:
        for address in self.code.singly:
            _set_ends(self._write_ends, _pages(address, PAGE), bool(self.rights(address) & WRITE))
        self.code.clear()
        self.code_changed = False


def _set_ends(ends: memoryview, pages: slice, allowed: bool) -> None:
    first, stop = pages.start, pages.stop
    if first == stop:
        return
    if allowed:
        ends[pages] = array("Q", range((first + 2) * PAGE, (stop + 2) * PAGE, PAGE))
    else:
        ends[pages] = array("Q", bytes(8 * (stop - first)))
    for page in (stop - 1, first - 1):
        if page >= 0 and ends[page]:
            ends[page] = (page + (2 if ends[page + 1] else 1)) * PAGE
