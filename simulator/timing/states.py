"""The pipeline states that the memo has met, each kept once.

A pipeline describes its state by `keep` and `keep_time`, for just the cells that can still affect a count. Times are
kept as distances from a base cycle, so two iterations of a steady loop give the same state.
"""

from simulator.timing.cells import Cells
from simulator.timing.journal import AFTER_JOURNAL

(
    FREE,  # where the unused part of the array starts
    _END,  # of the state being described
    _BASE,
    _HASH,
    _BUCKETS,
) = range(AFTER_JOURNAL, AFTER_JOURNAL + 5)
_BUCKET_BITS = 15
AFTER_STATES = _BUCKETS + (1 << _BUCKET_BITS)

FIRST_RUN, _NEXT_IN_BUCKET, LENGTH, _ENTRIES = range(4)  # a state's cells
NO_STATE = 0

# An entry is a value above a cell's number above one of these. A wide value follows in a cell of its own.
_PLAIN, _TIME, _WIDE = range(3)
_FORM_BITS, _VALUE_SHIFT = 2, 18
_NARROW = 1 << 62 - _VALUE_SHIFT
LARGEST_STATE = 1 << _VALUE_SHIFT - _FORM_BITS  # cells; at two for each, several times the largest pipeline
_HASH_MASK = (1 << 31) - 1


def begin_state(memo: Cells, base: int) -> None:
    memo[_END] = memo[FREE] + _ENTRIES
    memo[_BASE] = base
    memo[_HASH] = 0


def keep(memo: Cells, cell: int, value: int) -> None:
    if -_NARROW < value < _NARROW:
        _append(memo, value << _VALUE_SHIFT | cell << _FORM_BITS | _PLAIN)
    else:
        _append(memo, cell << _FORM_BITS | _WIDE)
        _append(memo, value)


def keep_time(memo: Cells, cell: int, cycle: int) -> None:
    _append(memo, cycle - memo[_BASE] << _VALUE_SHIFT | cell << _FORM_BITS | _TIME)


def _append(memo: Cells, entry: int) -> None:
    memo[memo[_END]] = entry
    memo[_END] += 1
    memo[_HASH] = memo[_HASH] * 0x2F1D + ((entry ^ entry >> _VALUE_SHIFT) & _HASH_MASK) & _HASH_MASK


def end_state(memo: Cells) -> int:
    """The state that was just described, which is added if it is new."""
    new = memo[FREE]
    memo[new + LENGTH] = memo[_END] - new
    bucket = _BUCKETS + ((memo[_HASH] * 0x9E37_79B1 & _HASH_MASK) >> 31 - _BUCKET_BITS)
    state = memo[bucket]
    while state != NO_STATE:
        if _are_equal(memo, state, new):
            return state
        state = memo[state + _NEXT_IN_BUCKET]
    memo[new + FIRST_RUN] = 0
    memo[new + _NEXT_IN_BUCKET] = memo[bucket]
    memo[bucket] = new
    memo[FREE] = memo[_END]
    return new


def _are_equal(memo: Cells, state: int, other: int) -> bool:
    at = LENGTH
    while at < memo[state + LENGTH] and memo[state + at] == memo[other + at]:
        at += 1
    return at == memo[state + LENGTH]


def restore(memo: Cells, state: int, base: int, pipeline: Cells) -> None:
    """Set a blank pipeline to a state."""
    at = state + _ENTRIES
    while at < state + memo[state + LENGTH]:
        entry = memo[at]
        form, cell = entry & (1 << _FORM_BITS) - 1, (entry & (1 << _VALUE_SHIFT) - 1) >> _FORM_BITS
        if form == _WIDE:
            at += 1
            pipeline[cell] = memo[at]
        else:
            pipeline[cell] = (entry >> _VALUE_SHIFT) + base * form
        at += 1
