"""The guest's only files: standard input, output and error. Each looks like a terminal or a pipe."""

import errno
import struct
import sys
from collections.abc import Iterator
from typing import TextIO

from simulator.execution.memory import READ, WRITE, Memory
from simulator.faults import BROKEN_PIPE
from simulator.process.linux.abi import (
    EACCES,
    EAGAIN,
    EBADF,
    EINVAL,
    EIO,
    ENOSPC,
    ENOTTY,
    ESPIPE,
    Calls,
    Exit,
    always,
    c_int,
)

_LARGEST_READ = _PIECE = 1 << 20  # A long write is copied out a piece at a time.
_IOV_MAX = 1024
_STAT = struct.Struct("<16x II 32x I 68x")  # st_mode, st_nlink and st_blksize.
_PIPE_MODE, _TERMINAL_MODE = 0o010600, 0o020620
_TCGETS, _TERMIOS_SIZE = 0x5401, 36
_F_GETFD, _F_SETFD, _F_GETFL = 1, 2, 3
# getcwd, mkdirat, unlinkat, renameat, faccessat, chdir, openat, readlinkat, renameat2, faccessat2
_BY_PATH = (17, 34, 35, 38, 48, 49, 56, 78, 276, 439)

Span = tuple[int, int]


def _write_to_host(stream: TextIO, data: bytes) -> int:
    if not hasattr(stream, "buffer"):  # A notebook's streams take only text.
        stream.write(data.decode(errors="replace"))
        return len(data)
    stream.flush()
    # Unbuffered, or Python would try a write that failed again when it exits.
    written: int | None = getattr(stream.buffer, "raw", stream.buffer).write(data)
    return -EAGAIN if written is None else written


def _read_from_host(stream: TextIO, size: int) -> bytes:
    """What is ready, without waiting for all of `size`. A notebook has no input."""
    read = getattr(getattr(stream, "buffer", None), "read1", None)
    return read(size) if read and size else b""


def _error_number(error: OSError) -> int:
    return -{errno.ENOSPC: ENOSPC, errno.EBADF: EBADF}.get(error.errno or 0, EIO)


class Streams:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._closed: set[int] = set()

    def calls(self) -> Calls:
        return dict.fromkeys(_BY_PATH, always(-EACCES)) | {
            25: self._fcntl,
            29: self._ioctl,
            57: self._close,
            62: self._lseek,
            63: lambda descriptor, address, size, *_: self._read(descriptor, [(address, size)]),
            64: lambda descriptor, address, size, *_: self._write(descriptor, [(address, size)]),
            65: self._readv,
            66: self._writev,
            79: self._fstatat,
            80: self._fstat,
        }

    def send_all(self, descriptor: int, data: bytes) -> bool:
        """Whether all of `data` could be written."""
        stream = self._stream(descriptor) if descriptor else None
        while stream and data and (written := self._send(stream, data)) > 0:
            data = data[written:]
        return not data

    def receive(self) -> bytes:
        """Some of standard input, or nothing at its end or after an error."""
        stream = self._stream(0)
        try:
            return _read_from_host(stream, _LARGEST_READ) if stream else b""
        except OSError:
            return b""

    def _stream(self, descriptor: int) -> TextIO | None:
        number = c_int(descriptor)
        stream = {0: sys.stdin, 1: sys.stdout, 2: sys.stderr}.get(number)
        return None if number in self._closed or getattr(stream, "closed", False) else stream

    def _spans(self, address: int, count: int) -> list[Span]:
        return list(struct.iter_unpack("<QQ", self._memory.read(address, 16 * count)))

    def _readv(self, descriptor: int, address: int, count: int, *_: int) -> int:
        return -EINVAL if count > _IOV_MAX else self._read(descriptor, self._spans(address, count))

    def _writev(self, descriptor: int, address: int, count: int, *_: int) -> int:
        return -EINVAL if count > _IOV_MAX else self._write(descriptor, self._spans(address, count))

    def _read(self, descriptor: int, spans: list[Span]) -> int:
        stream = self._stream(descriptor)
        if stream is None or c_int(descriptor) != 0:
            return -EBADF
        for address, size in spans:  # First, so that a bad address loses no input.
            self._memory.check(address, min(size, _LARGEST_READ), WRITE)
        try:
            data = _read_from_host(stream, min(sum(size for _, size in spans), _LARGEST_READ))
        except OSError as error:
            return _error_number(error)
        start = 0
        for address, size in spans:
            self._memory.write(address, data[start : start + size])
            start += size
        return len(data)

    def _write(self, descriptor: int, spans: list[Span]) -> int:
        stream = self._stream(descriptor)
        if stream is None or c_int(descriptor) == 0:
            return -EBADF
        total = 0
        for address, size in self._pieces(spans):
            written = self._send(stream, self._memory.read(address, size))
            if written < size:
                return total + max(written, 0) or written
            total += size
        return total

    def _pieces(self, spans: list[Span]) -> Iterator[Span]:
        for address, size in spans:
            self._memory.check(address, size, READ)
            yield from ((address + done, min(size - done, _PIECE)) for done in range(0, size, _PIECE))

    def _send(self, stream: TextIO, data: bytes) -> int:
        try:
            return _write_to_host(stream, data)
        except BrokenPipeError:
            raise Exit(BROKEN_PIPE) from None
        except OSError as error:
            return _error_number(error)

    def _close(self, descriptor: int, *_: int) -> int:
        if self._stream(descriptor) is None:
            return -EBADF
        self._closed.add(c_int(descriptor))
        return 0

    def _lseek(self, descriptor: int, *_: int) -> int:
        return -EBADF if self._stream(descriptor) is None else -ESPIPE

    def _fcntl(self, descriptor: int, command: int, *_: int) -> int:
        if self._stream(descriptor) is None:
            return -EBADF
        write_only = int(c_int(descriptor) != 0)
        return {_F_GETFD: 0, _F_SETFD: 0, _F_GETFL: write_only}.get(c_int(command), -EINVAL)

    def _ioctl(self, descriptor: int, request: int, address: int, *_: int) -> int:
        stream = self._stream(descriptor)
        if stream is None:
            return -EBADF
        if c_int(request) != _TCGETS or not stream.isatty():
            return -ENOTTY
        self._memory.write(address, bytes(_TERMIOS_SIZE))
        return 0

    def _fstat(self, descriptor: int, address: int, *_: int) -> int:
        stream = self._stream(descriptor)
        if stream is None:
            return -EBADF
        self._memory.write(address, _STAT.pack(_TERMINAL_MODE if stream.isatty() else _PIPE_MODE, 1, 4096))
        return 0

    def _fstatat(self, descriptor: int, path: int, address: int, *_: int) -> int:
        return -EACCES if path and self._memory.load(path, 1) else self._fstat(descriptor, address)
