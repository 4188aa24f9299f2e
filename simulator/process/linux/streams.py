"""The guest's only files: standard input, output and error. Each looks like a terminal or a pipe."""

import errno
import struct
import sys
from collections.abc import Callable, Iterator
from typing import TextIO

from common.image import PAGE
from simulator.execution.memory import READ, WRITE
from simulator.process.linux.abi import (
    EACCES,
    EAGAIN,
    EBADF,
    EFAULT,
    EIO,
    ENOENT,
    ENOSPC,
    ENOTTY,
    EPIPE,
    ESPIPE,
    USER_ID,
    Calls,
    Failure,
    always,
    c_int,
    require,
)
from simulator.process.linux.user_memory import UserMemory

_LARGEST_READ = _PIECE = 1 << 20  # A long write is copied out a piece at a time.
_IOV_MAX = 1024
_STAT = struct.Struct("<16x IIII 24x I 68x")  # st_mode, st_nlink, st_uid, st_gid and st_blksize.
_PIPE_MODE, _TERMINAL_MODE = 0o010600, 0o020620
_TCGETS = 0x5401
# A new terminal's settings: the input, output, control and local modes, and the special characters.
_TERMIOS = struct.pack("<4I x 19s", 0x500, 0x5, 0xBF, 0x8A3B, bytes.fromhex("031c7f150400010011131a00120f1716"))
_F_GETFD, _F_SETFD, _F_GETFL = 1, 2, 3
_LAST_WHENCE = 4
_AT_FDCWD, _AT_EMPTY_PATH, _AT_STAT_FLAGS = -100, 0x1000, 0x7900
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


def _first(spans: list[Span], count: int) -> Iterator[Span]:
    """The spans, cut short after `count` bytes."""
    for address, size in spans:
        yield address, min(size, count)
        count -= min(size, count)


class Streams:
    def __init__(self, memory: UserMemory, on_broken_pipe: Callable[[], None]) -> None:
        self._memory = memory
        self._on_broken_pipe = on_broken_pipe
        self._closed: set[int] = set()
        self._close_on_exec = [0, 0, 0]

    def calls(self) -> Calls:
        return dict.fromkeys(_BY_PATH, always(-EACCES)) | {
            25: self._fcntl,
            29: self._ioctl,
            57: self._close,
            62: self._lseek,
            63: lambda descriptor, address, size, *_: self._read(self._input(descriptor), [(address, size)]),
            64: lambda descriptor, address, size, *_: self._write(self._output(descriptor), [(address, size)]),
            65: lambda descriptor, at, count, *_: self._read(self._input(descriptor), self._spans(at, count)),
            66: lambda descriptor, at, count, *_: self._write(self._output(descriptor), self._spans(at, count)),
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

    def _opened(self, descriptor: int) -> TextIO:
        if (stream := self._stream(descriptor)) is None:
            raise Failure(EBADF)
        return stream

    def _input(self, descriptor: int) -> TextIO:
        require(c_int(descriptor) == 0, EBADF)
        return self._opened(descriptor)

    def _output(self, descriptor: int) -> TextIO:
        require(c_int(descriptor) != 0, EBADF)
        return self._opened(descriptor)

    def _spans(self, address: int, count: int) -> list[Span]:
        require(count <= _IOV_MAX)
        spans = list(struct.iter_unpack("<QQ", self._memory.read(address, 16 * count)))
        require(not any(size >> 63 for _, size in spans))
        return spans

    def _reach(self, spans: list[Span], right: int, most: int) -> int:
        """How many of the spans' first `most` bytes come before a bad address."""
        total = 0
        for address, size in spans:
            total += (good := self._memory.accessible(address, size, right, most - total))
            if good < size:
                break
        return total

    def _read(self, stream: TextIO, spans: list[Span]) -> int:
        """A buffer may be shorter than the guest says. No more is read than fits, so no input is lost."""
        room = self._reach(spans, WRITE, _LARGEST_READ)
        require(room or not any(size for _, size in spans), EFAULT)
        try:
            data = _read_from_host(stream, room)
        except OSError as error:
            return _error_number(error)
        start = 0
        for address, size in _first(spans, len(data)):
            self._memory.write(address, data[start : start + size])
            start += size
        return len(data)

    def _write(self, stream: TextIO, spans: list[Span]) -> int:
        """Before a bad address, a pipe takes only whole pages' worth."""
        wanted = sum(size for _, size in spans)
        if (good := self._reach(spans, READ, wanted)) < wanted:
            require(good >= PAGE, EFAULT)
            good &= -PAGE
        total = 0
        for address, size in _first(spans, good):
            for done in range(0, size, _PIECE):
                piece = self._memory.read(address + done, min(size - done, _PIECE))
                written = self._send(stream, piece)
                if written < len(piece):
                    return total + max(written, 0) or written
                total += written
        return total

    def _send(self, stream: TextIO, data: bytes) -> int:
        try:
            return _write_to_host(stream, data)
        except BrokenPipeError:
            self._on_broken_pipe()
            return -EPIPE
        except OSError as error:
            return _error_number(error)

    def _close(self, descriptor: int, *_: int) -> int:
        self._opened(descriptor)
        self._closed.add(c_int(descriptor))
        return 0

    def _lseek(self, descriptor: int, offset: int, whence: int, *_: int) -> int:
        self._opened(descriptor)
        require(0 <= c_int(whence) <= _LAST_WHENCE)
        return -ESPIPE

    def _fcntl(self, descriptor: int, command: int, argument: int, *_: int) -> int:
        self._opened(descriptor)
        number, command = c_int(descriptor), c_int(command)
        require(command in (_F_GETFD, _F_SETFD, _F_GETFL))
        if command == _F_SETFD:
            self._close_on_exec[number] = argument & 1
            return 0
        write_only = int(number != 0)
        return self._close_on_exec[number] if command == _F_GETFD else write_only

    def _ioctl(self, descriptor: int, request: int, address: int, *_: int) -> int:
        require(self._opened(descriptor).isatty() and c_int(request) == _TCGETS, ENOTTY)
        self._memory.write(address, _TERMIOS)
        return 0

    def _fstat(self, descriptor: int, address: int, *_: int) -> int:
        mode = _TERMINAL_MODE if self._opened(descriptor).isatty() else _PIPE_MODE
        self._memory.write(address, _STAT.pack(mode, 1, USER_ID, USER_ID, PAGE))
        return 0

    def _fstatat(self, descriptor: int, path: int, address: int, flags: int, *_: int) -> int:
        require(not c_int(flags) & ~_AT_STAT_FLAGS)
        require(not self._memory.load(path, 1), EACCES)
        require(flags & _AT_EMPTY_PATH, ENOENT)
        require(c_int(descriptor) != _AT_FDCWD, EACCES)
        return self._fstat(descriptor, address)
