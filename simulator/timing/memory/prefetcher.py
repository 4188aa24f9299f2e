"""Finds streams: lines that loads miss at a constant stride."""

from simulator.native.structs import Array, Constant, Struct, filled
from simulator.timing.cores.core import Core

_GROWTH = 2  # lines fetched for each line used, until a stream is at its distance


class Stream(Struct):
    last_line: int
    stride: int
    ahead: int  # lines that have been fetched and not yet used


class Prefetcher(Struct):
    longest_stride: Constant
    distance: Constant
    next_victim: int
    streams: Array[Stream]

    def __init__(self, core: Core) -> None:
        self.longest_stride, self.distance = core.memory.stride, core.memory.distance
        self.streams = filled(core.memory.streams)

    def lines_after(self, line: int) -> tuple[int, int, int]:
        """Learns that loads have moved on to a new line. Returns the first line to fetch, the stride and the count."""
        if not len(self.streams):
            return 0, 0, 0
        stream = self._stream_near(line)
        stride = line - stream.last_line
        stream.last_line = line
        if stride == 0 or stride != stream.stride:
            stream.stride, stream.ahead = stride, 0
            return 0, 0, 0
        ahead = max(stream.ahead - 1, 0)
        count = min(_GROWTH, self.distance - ahead)
        stream.ahead = ahead + count
        return line + (ahead + 1) * stride, stride, count

    def _stream_near(self, line: int) -> Stream:
        """The stream that a line may continue, or else a new one that starts at it."""
        for stream in self.streams:
            if abs(line - stream.last_line) <= self.longest_stride:
                return stream
        stream = self.streams[self.next_victim]
        self.next_victim = self.next_victim + 1 if self.next_victim + 1 < len(self.streams) else 0
        stream.last_line = line
        return stream
