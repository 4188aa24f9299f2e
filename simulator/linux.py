"""The Linux system calls that a guest gets. Numbers and errors are AArch64 Linux's, whatever the host is."""

import errno
import sys
from collections.abc import Callable
from typing import TextIO

from simulator.faults import BROKEN_PIPE, Fault
from simulator.memory import Memory

EIO, EBADF, EAGAIN, EFAULT, ENOSPC, ENOSYS = 5, 9, 11, 14, 28, 38
NUMBER_REGISTER, ARGUMENT_REGISTERS = 8, range(6)


class Exit(Exception):
    def __init__(self, status: int) -> None:
        self.status = status & 255


def _write_to_host(stream: TextIO, data: bytes) -> int:
    if not hasattr(stream, "buffer"):  # A notebook's streams take only text.
        stream.write(data.decode(errors="replace"))
        return len(data)
    stream.flush()
    # Unbuffered, or Python would try a write that failed again when it exits.
    written: int | None = getattr(stream.buffer, "raw", stream.buffer).write(data)
    return -EAGAIN if written is None else written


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
        stream = {1: sys.stdout, 2: sys.stderr}.get(descriptor & 0xFFFFFFFF)
        if stream is None:
            return -EBADF
        try:
            return _write_to_host(stream, self.memory.read(address, size))
        except BrokenPipeError:
            raise Exit(BROKEN_PIPE) from None
        except OSError as error:
            return -ENOSPC if error.errno == errno.ENOSPC else -EIO

    def _exit(self, status: int, *_: int) -> int:
        raise Exit(status)
