"""Finds streams: lines that loads miss at a constant stride.

Its cells start at `at` in the memory system's array: a header, then the streams.
"""

from simulator.timing.cells import Cells, filled
from simulator.timing.cores.core import Memory

_STREAM_COUNT, _LONGEST_STRIDE, _DISTANCE, _NEXT_VICTIM, _STREAMS = range(5)
_LAST_LINE, _STRIDE, _AHEAD, _STREAM_SIZE = range(4)
_GROWTH = 2  # lines fetched for each line used, until a stream is at its distance


def new_prefetcher(memory: Memory) -> Cells:
    prefetcher = filled(_STREAMS + memory.streams * _STREAM_SIZE)
    prefetcher[_STREAM_COUNT] = memory.streams
    prefetcher[_LONGEST_STRIDE] = memory.stride
    prefetcher[_DISTANCE] = memory.distance
    return prefetcher


def lines_to_prefetch(cells: Cells, at: int, line: int) -> tuple[int, int, int]:
    """Learn that loads have moved on to a new line. Returns the first line to fetch, the stride and the count."""
    if cells[at + _STREAM_COUNT] == 0:
        return 0, 0, 0
    stream = _stream_near(cells, at, line)
    stride = line - cells[stream + _LAST_LINE]
    cells[stream + _LAST_LINE] = line
    if stride == 0 or stride != cells[stream + _STRIDE]:
        cells[stream + _STRIDE] = stride
        cells[stream + _AHEAD] = 0
        return 0, 0, 0
    ahead = max(cells[stream + _AHEAD] - 1, 0)
    count = min(_GROWTH, cells[at + _DISTANCE] - ahead)
    cells[stream + _AHEAD] = ahead + count
    return line + (ahead + 1) * stride, stride, count


def _stream_near(cells: Cells, at: int, line: int) -> int:
    """The stream that a line may continue, or else a new one that starts at it."""
    stream = at + _STREAMS
    end = stream + cells[at + _STREAM_COUNT] * _STREAM_SIZE
    while stream < end:
        if abs(line - cells[stream + _LAST_LINE]) <= cells[at + _LONGEST_STRIDE]:
            return stream
        stream += _STREAM_SIZE
    victim = cells[at + _NEXT_VICTIM]
    cells[at + _NEXT_VICTIM] = victim + 1 if victim + 1 < cells[at + _STREAM_COUNT] else 0
    stream = at + _STREAMS + victim * _STREAM_SIZE
    cells[stream + _LAST_LINE] = line
    return stream
