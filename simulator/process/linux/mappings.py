"""The calls that give a guest more memory: the heap's break, and anonymous mappings."""

from common.image import PAGE, round_up
from simulator.execution.memory import EXECUTE, READ, WRITE, Memory, OutOfMemory
from simulator.process.linux.abi import EEXIST, EINVAL, ENODEV, ENOMEM, Calls, c_int

_RIGHTS = READ | WRITE | EXECUTE
_MAP_TYPE, _MAP_FIXED, _MAP_ANONYMOUS, _MAP_FIXED_NOREPLACE = 3, 0x10, 0x20, 0x100000
_MREMAP_MAYMOVE = 1
_MADV_DONTNEED = 4


class Mappings:
    """The heap grows up from `heap`, and mappings down from `ceiling`. A call may raise OutOfMemory."""

    def __init__(self, memory: Memory, heap: int, ceiling: int) -> None:
        self._memory = memory
        self._heap = self._break = heap
        self._ceiling = ceiling

    def calls(self) -> Calls:
        return {
            214: self._brk,
            215: self._munmap,
            216: self._mremap,
            222: self._mmap,
            226: self._mprotect,
            233: self._madvise,
        }

    def allocate(self, size: int, rights: int) -> int:
        memory = self._memory
        try:
            address = memory.find_free(size, memory.span // 4)  # The arrays of a call from Python lie above.
        except OutOfMemory:
            address = memory.find_free(size, self._ceiling)
        memory.map(address, size, rights)
        return address

    def _extend(self, address: int, size: int, rights: int) -> bool:
        memory = self._memory
        if address + size > self._ceiling or memory.used + size > memory.limit or not memory.is_free(address, size):
            return False
        memory.map(address, size, rights)
        return True

    def _brk(self, wanted: int, *_: int) -> int:
        """A failure returns the old break, not an error."""
        old, new = round_up(self._break), round_up(wanted)
        if wanted >= self._heap and (new <= old or self._extend(old, new - old, READ | WRITE)):
            self._memory.unmap(new, max(old - new, 0))
            self._break = wanted
        return self._break

    def _mmap(self, address: int, size: int, rights: int, flags: int, *_: int) -> int:
        fixed = flags & (_MAP_FIXED | _MAP_FIXED_NOREPLACE)
        if not size or not flags & _MAP_TYPE or (fixed and address % PAGE):
            return -EINVAL
        if not flags & _MAP_ANONYMOUS:
            return -ENODEV
        if not fixed:
            return self.allocate(size, rights & _RIGHTS)
        if size > self._memory.limit or not PAGE <= address <= self._memory.span - PAGE - size:
            return -ENOMEM
        if flags & _MAP_FIXED_NOREPLACE and not self._memory.is_free(address, size):
            return -EEXIST
        self._memory.unmap(address, size)
        self._memory.map(address, size, rights & _RIGHTS)
        return address

    def _munmap(self, address: int, size: int, *_: int) -> int:
        if address % PAGE or not size:
            return -EINVAL
        self._memory.unmap(address, size)
        return 0

    def _mremap(self, address: int, old_size: int, new_size: int, flags: int, *_: int) -> int:
        memory, old, new = self._memory, round_up(old_size), round_up(new_size)
        if address % PAGE or not old or not new or c_int(flags) & ~_MREMAP_MAYMOVE:
            return -EINVAL
        memory.check(address, old, READ)
        rights = memory.rights(address) & _RIGHTS
        if new <= old or self._extend(address + old, new - old, rights):
            memory.unmap(address + new, max(old - new, 0))
            return address
        if not flags & _MREMAP_MAYMOVE:
            return -ENOMEM
        moved = self.allocate(new, rights)
        memory.bytes[moved : moved + old] = memory.bytes[address : address + old]
        memory.unmap(address, old)
        return moved

    def _range_error(self, address: int, size: int) -> int:
        return -EINVAL if address % PAGE else 0 if self._memory.is_mapped(address, size) else -ENOMEM

    def _mprotect(self, address: int, size: int, rights: int, *_: int) -> int:
        error = self._range_error(address, size)
        if size and not error:
            self._memory.map(address, size, rights & _RIGHTS)
        return error

    def _madvise(self, address: int, size: int, advice: int, *_: int) -> int:
        error = self._range_error(address, size)
        # Only the program's own segments lie under the heap, and Linux would not zero those.
        if size and not error and c_int(advice) == _MADV_DONTNEED and address >= self._heap:
            self._memory.clear(address, size)
        return error
