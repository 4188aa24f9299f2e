"""Lets a program run several times as if once: each run reads the same input, and only the first one is heard."""

import io
import sys
from typing import Any

from isa.recorder import Trap
from simulator.execution.processor import Processor


class SharedStreams:
    def __init__(self) -> None:
        self._input: list[bytes] = []  # All that any run has read.
        self._runs = 0

    def attach(self, cpu: Processor) -> None:
        """Stands in for the standard streams while each of this processor's system calls is served."""
        usual = sys.stdin, sys.stdout, sys.stderr
        stand_ins: list[Any] = [sys.stdin and _ReplayedInput(sys.stdin, self._input)]
        stand_ins += [stream and _Silence(stream) if self._runs else stream for stream in usual[1:]]
        self._runs += 1
        serve = cpu.on_trap

        def on_trap(trap: Trap) -> None:
            sys.stdin, sys.stdout, sys.stderr = stand_ins
            try:
                serve(trap)
            finally:
                sys.stdin, sys.stdout, sys.stderr = usual

        cpu.on_trap = on_trap


class _ReplayedInput:
    """Gives what earlier runs read, in the pieces in which they got it, and then reads on."""

    def __init__(self, stream: Any, pieces: list[bytes]) -> None:
        self.buffer, self.isatty = self, stream.isatty
        self._stream, self._pieces = stream, pieces
        self._next, self._unread = 0, b""

    def read1(self, size: int) -> bytes:
        if not self._unread:
            if self._next == len(self._pieces):
                self._pieces.append(self._stream.buffer.read1(size))
            self._unread = self._pieces[self._next]
            self._next += 1
        data, self._unread = self._unread[:size], self._unread[size:]
        return data


class _Silence(io.TextIOBase):
    """A terminal if the real stream is one, since a C library buffers by that."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def isatty(self) -> bool:
        return bool(self._stream.isatty())

    def write(self, text: str) -> int:
        return len(text)
