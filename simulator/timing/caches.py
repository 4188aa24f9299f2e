"""Set-associative caches with least-recently-used replacement, all levels in one array.

The array starts with the places of the levels. Each level is a header and then its sets,
and a set lists the lines it holds, most recently used first.
"""

from simulator.timing.cells import Cells, filled
from simulator.timing.cores import Core

LINE_SHIFT, INSTRUCTION_SIDE, DATA_SIDE, _L1I, _L1D, _L2, _L3, CACHES_HEADER = range(8)
_PLACES = {"l1i": _L1I, "l1d": _L1D, "l2": _L2, "l3": _L3}
_SET_MASK, _WAYS, _MISS, _OUTER, _HITS, _MISSES, _SETS = range(7)
_NO_LEVEL = 0
_EMPTY = -1


def add_caches(caches: Cells, core: Core) -> None:
    """Append a core's levels to an array that starts with room for the header."""
    caches[LINE_SHIFT] = core.line.bit_length() - 1
    shared = _add_level(caches, core, "l2", _add_level(caches, core, "l3", _NO_LEVEL))
    caches[INSTRUCTION_SIDE] = _add_level(caches, core, "l1i", shared)
    caches[DATA_SIDE] = _add_level(caches, core, "l1d", shared)


def _add_level(caches: Cells, core: Core, name: str, outer: int) -> int:
    """Put a level in front of `outer`, if the core has it, and return whichever is now in front."""
    if name not in core.caches:
        return outer
    sets, ways, miss = core.caches[name]
    level = caches[_PLACES[name]] = len(caches)
    caches.extend((sets - 1, ways, miss, outer, 0, 0))
    caches.extend(filled(sets * ways, _EMPTY))
    return level


def cache_counts(caches: Cells) -> dict[str, dict[str, int]]:
    """Each level's hits and misses. Prefetches are not counted."""
    return {
        name: {"hits": caches[level + _HITS], "misses": caches[level + _MISSES]}
        for name, level in _levels(caches).items()
    }


def forget_counts(caches: Cells) -> None:
    for level in _levels(caches).values():
        caches[level + _HITS] = caches[level + _MISSES] = 0


def _levels(caches: Cells) -> dict[str, int]:
    return {name: caches[place] for name, place in _PLACES.items() if caches[place] != _NO_LEVEL}


def fetch_line(caches: Cells, side: int, line: int) -> int:
    return bring_line(caches, side, line, True)


def bring_line(caches: Cells, side: int, line: int, counted: bool) -> int:
    """Bring a line into one side's first level, and return the cycles that its misses add."""
    delay = 0
    level = caches[side]
    while level != _NO_LEVEL:
        if _touch(caches, level, line):
            caches[level + _HITS] += counted
            break
        caches[level + _MISSES] += counted
        delay += caches[level + _MISS]
        level = caches[level + _OUTER]
    return delay


def _touch(caches: Cells, level: int, line: int) -> bool:
    """Move a line to the front of its set, and tell whether it was in the set."""
    ways = caches[level + _WAYS]
    way = level + _SETS + (line & caches[level + _SET_MASK]) * ways
    if caches[way] == line:
        return True
    end = way + ways
    displaced = line
    while way < end:
        displaced, caches[way] = caches[way], displaced
        if displaced == line:
            return True
        way += 1
    return False
