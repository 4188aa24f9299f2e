"""The Linux system calls that a guest gets. Numbers and errors are AArch64 Linux's, whatever the host is."""

import sys
from collections.abc import Callable

from simulator.faults import Fault
from simulator.memory import Memory

EBADF, EFAULT, ENOSYS = 9, 14, 38
NUMBER_REGISTER, ARGUMENT_REGISTERS = 8, range(6)


class Exit(Exception):
    def __init__(self, status: int) -> None:
        self.status = status & 255


def write_to_host(descriptor: int, data: bytes) -> None:
    stream = sys.stdout if descriptor == 1 else sys.stderr
    if hasattr(stream, "buffer"):
        stream.flush()
        stream.buffer.write(data)
    else:  # A notebook's streams take only text.
        stream.write(data.decode(errors="replace"))
    stream.flush()


class Linux:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self._calls: dict[int, Callable[..., int]] = {64: self._write, 93: self._exit, 94: self._exit}
        self._warned: set[int] = set()

    def call(self, number: int, arguments: list[int]) -> int:
        """The result, or a negated error number. Raises Exit."""
        if number not in self._calls:
            if number not in self._warned:
                self._warned.add(number)
                print(f"warning: system call {number} is not supported, and returns ENOSYS", file=sys.stderr)
            return -ENOSYS
        try:
            return self._calls[number](*arguments)
        except Fault:
            return -EFAULT

    def _write(self, descriptor: int, address: int, size: int, *_: int) -> int:
        descriptor &= 0xFFFFFFFF
        if descriptor not in (1, 2):
            return -EBADF
        write_to_host(descriptor, self.memory.read(address, size))
        return size

    def _exit(self, status: int, *_: int) -> int:
        raise Exit(status)
