"""The memory system as a pipeline sees it: what an access that issues in a given cycle has to wait for.

A line enters the caches when it is asked for, and a table remembers when its data arrives.
The array is the caches' header, the fields and tables below, the prefetcher, and then the caches' levels.
"""

from simulator.timing.caches import CACHES_HEADER, DATA_SIDE, LINE_SHIFT, add_caches, bring_line, forget_counts
from simulator.timing.cells import Cells, filled
from simulator.timing.cores import Core
from simulator.timing.prefetcher import lines_to_prefetch, new_prefetcher
from simulator.timing.store_queue import NO_STORE, STORE_QUEUE_SIZE, add_store, stores_ready

_LINE, _ARRIVAL, _UNUSED, _FILL_SIZE = range(4)  # a fill; `_UNUSED` marks a stream's line that no load has reached
_FILL_COUNT = 256
_MAX_BUFFERS = 64

(
    UNALIGNED_LATENCY,
    _LOAD_BOUNDARY,
    _STORE_BOUNDARY,
    _FORWARD,
    _BUFFER_COUNT,
    _BUFFERS,  # for each miss that can be under way, the cycle in which it ends
) = range(CACHES_HEADER, CACHES_HEADER + 6)
_FILLS = _BUFFERS + _MAX_BUFFERS
_STORE_QUEUE = _FILLS + _FILL_COUNT * _FILL_SIZE
_PREFETCHER = _STORE_QUEUE + STORE_QUEUE_SIZE


def new_memory(core: Core) -> Cells:
    memory = filled(_PREFETCHER) + new_prefetcher(core.memory)
    memory[UNALIGNED_LATENCY] = core.memory.unaligned
    memory[_LOAD_BOUNDARY] = core.memory.load_boundary
    memory[_STORE_BOUNDARY] = core.memory.store_boundary
    memory[_FORWARD] = core.memory.forward
    memory[_BUFFER_COUNT] = core.memory.misses
    add_caches(memory, core)
    return memory


def settle(memory: Cells) -> None:
    """Finish all that is under way and zero the counts, for a clock that starts again."""
    memory[_BUFFERS:_PREFETCHER] = filled(_PREFETCHER - _BUFFERS)
    forget_counts(memory)


def load(memory: Cells, address: int, size: int, cycle: int) -> int:
    """The cycles that misses add to the latency of a load that issues in this cycle."""
    arrival = cycle
    line = address >> memory[LINE_SHIFT]
    while line << memory[LINE_SHIFT] < address + size:
        arrival = max(arrival, _load_line(memory, line, cycle))
        line += 1
    return arrival - cycle


def store(memory: Cells, address: int, size: int, cycle: int) -> int:
    """Write in this cycle. A miss goes on in the background: returns only the cycles spent waiting to start it."""
    start = cycle
    line = address >> memory[LINE_SHIFT]
    while line << memory[LINE_SHIFT] < address + size:
        start = max(start, _request(memory, line, cycle, True))
        line += 1
    if memory[_FORWARD]:
        add_store(memory, _STORE_QUEUE, address, size, cycle + memory[_FORWARD])
    return start - cycle


def prefetch(memory: Cells, address: int, cycle: int) -> int:
    """`prfm`. Returns the cycles spent waiting to start its miss."""
    return _request(memory, address >> memory[LINE_SHIFT], cycle, False) - cycle


def forwarding_cycle(memory: Cells, address: int, size: int) -> int:
    """The first cycle in which a load can issue and get what earlier stores wrote."""
    return stores_ready(memory, _STORE_QUEUE, address, size) if memory[_FORWARD] else NO_STORE


def is_split(memory: Cells, address: int, size: int, loads: bool) -> bool:
    """Whether an access crosses a boundary that it would not if it were aligned, and so takes its pipe once more."""
    within = memory[_LOAD_BOUNDARY if loads else _STORE_BOUNDARY] - 1
    return (address & within) + (size - 1 & within) > within


def _load_line(memory: Cells, line: int, cycle: int) -> int:
    """The cycle in which a line is there. A miss trains the prefetcher, and so does a miss that it prevented."""
    fill = _fill_of(line)
    delay = bring_line(memory, DATA_SIDE, line, True)
    if delay:
        _start_fill(memory, line, cycle, delay)
    elif memory[fill + _LINE] != line:
        return cycle
    arrival = memory[fill + _ARRIVAL]
    if delay or memory[fill + _UNUSED]:
        memory[fill + _UNUSED] = False
        _run_ahead(memory, line, cycle)
    return arrival


def _run_ahead(memory: Cells, line: int, cycle: int) -> None:
    line, stride, count = lines_to_prefetch(memory, _PREFETCHER, line)
    while count and line >= 0:
        _request(memory, line, cycle, False)
        fill = _fill_of(line)
        if memory[fill + _LINE] != line:  # it was in the cache, but the stream must still see loads pass it
            memory[fill + _LINE] = line
            memory[fill + _ARRIVAL] = 0
        memory[fill + _UNUSED] = True
        line += stride
        count -= 1


def _request(memory: Cells, line: int, cycle: int, counted: bool) -> int:
    """Ask for a line without waiting for it, and return the cycle in which the request is taken."""
    delay = bring_line(memory, DATA_SIDE, line, counted)
    return _start_fill(memory, line, cycle, delay) if delay else cycle


def _start_fill(memory: Cells, line: int, cycle: int, delay: int) -> int:
    """Give a miss the buffer that is free first, and return the cycle in which it starts."""
    buffer = _BUFFERS
    for other in range(_BUFFERS + 1, _BUFFERS + memory[_BUFFER_COUNT]):
        if memory[other] < memory[buffer]:
            buffer = other
    start = max(cycle, memory[buffer])
    fill = _fill_of(line)
    memory[fill + _LINE] = line
    memory[fill + _ARRIVAL] = memory[buffer] = start + delay
    memory[fill + _UNUSED] = False
    return start


def _fill_of(line: int) -> int:
    # Folding in the higher bits keeps apart the lines of arrays that lie a power of two apart.
    return _FILLS + ((line + 37 * (line >> 8) + 101 * (line >> 16)) & _FILL_COUNT - 1) * _FILL_SIZE
