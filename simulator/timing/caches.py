"""Set-associative caches with least-recently-used replacement, all levels in one array.

The array starts with the places of the two first levels. Each level is a header and then its sets,
and a set lists the lines it holds, most recently used first.
"""

from simulator.cores import Core
from simulator.timing.cells import Cells, filled

LINE_SHIFT, INSTRUCTION_SIDE, DATA_SIDE, _FIRST_LEVEL = range(4)
_SET_MASK, _WAYS, _MISS, _OUTER, _SETS = range(5)
_NO_LEVEL = 0
_EMPTY = -1


def new_caches(core: Core) -> Cells:
    caches = filled(_FIRST_LEVEL)
    caches[LINE_SHIFT] = core.line.bit_length() - 1
    shared = _add_level(caches, core, "l2", _add_level(caches, core, "l3", _NO_LEVEL))
    caches[INSTRUCTION_SIDE] = _add_level(caches, core, "l1i", shared)
    caches[DATA_SIDE] = _add_level(caches, core, "l1d", shared)
    return caches


def _add_level(caches: Cells, core: Core, name: str, outer: int) -> int:
    """Put a level in front of `outer`, if the core has it, and return whichever is now in front."""
    if name not in core.caches:
        return outer
    sets, ways, miss = core.caches[name]
    level = len(caches)
    caches.extend((sets - 1, ways, miss, outer))
    caches.extend(filled(sets * ways, _EMPTY))
    return level


def fetch_line(caches: Cells, side: int, line: int) -> int:
    """Bring a line into one side's first level, and return the cycles that its misses add."""
    delay = 0
    level = caches[side]
    while level != _NO_LEVEL and not _touch(caches, level, line):
        delay += caches[level + _MISS]
        level = caches[level + _OUTER]
    return delay


def fetch_data(caches: Cells, address: int, size: int) -> int:
    """`fetch_line` for the first and last byte of an access. The two misses overlap."""
    first = address >> caches[LINE_SHIFT]
    last = (address + size - 1) >> caches[LINE_SHIFT]
    delay = fetch_line(caches, DATA_SIDE, first)
    if last > first:
        delay = max(delay, fetch_line(caches, DATA_SIDE, last))
    return delay


def _touch(caches: Cells, level: int, line: int) -> bool:
    """Move a line to the front of its set, and tell whether it was in the set."""
    ways = caches[level + _WAYS]
    way = level + _SETS + (line & caches[level + _SET_MASK]) * ways
    end = way + ways
    displaced = line
    while way < end:
        displaced, caches[way] = caches[way], displaced
        if displaced == line:
            return True
        way += 1
    return False
