"""Gives a trip's values their registers, and places their loads among its multiply-adds.

Times count multiply-adds: what has time t comes just before step t, and a negative time is in the previous trip.

Where a vector load would hold up the multiply-adds, the trip is *staged*: 64 bits at a time are fetched into a general
register beside a multiply-add, at no cost, and later moved across, two moves to a cycle.
"""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

from codegen.graph.tensors import DType
from codegen.loops.matmul.trips import Fragment, Side, Step

VECTOR_REGISTERS = 31  # one is left for an epilogue's constant
PIECE_BYTES = 8

# The steps by which each action comes before the one that needs it, where a register is free so early.
_LOAD_LEAD, _FETCH_LEAD, _MOVE_LEAD, _WIDEN_LEAD = 24, 3, 1, 4
_MOST_RIGHT_REGISTERS = 8
_SHORTEST_STAGED = 16  # steps


class Staging(IntEnum):
    """Which halves of a vector are staged."""

    NONE = 0
    HIGH = 1  # A 64-bit vector load issues beside a multiply-add too, so it fills the low half.
    ALL = 2


class Activity(IntEnum):
    """In the order that they take at one time: a fetch goes first, to pair with the step before."""

    FETCH = 0
    PREFETCH = 1
    LOAD = 2
    MOVE = 3
    WIDEN = 4
    COPY = 5


class Event(NamedTuple):
    time: int
    action: Activity
    value: Fragment
    piece: int = 0  # which 64 bits of the value


class _Interval(NamedTuple):
    """When a value can be put into its register: once the one before is dead, and before its own first use."""

    opens: int
    closes: int


@dataclass(frozen=True)
class Trip:
    terms: int
    steps: Sequence[Step]
    slots: Mapping[Fragment, tuple[Side, int]]  # values with the same slot take turns in one register
    events: Sequence[Event]  # in order
    staged: bool


def plan_trip(
    terms: int, steps: Sequence[Step], dtypes: Mapping[Side, DType], widened: Set[Side], spare: int, staging: Staging
) -> Trip:
    """`dtypes` has the factors' elements as they are in memory, and `spare` counts the registers for their values."""
    slots, windows = _assign_slots(steps, spare, balanced=not staging)
    pieces = {value: -(-value.lanes * dtypes[value.side].size // PIECE_BYTES) for value in windows}
    narrow = {value for value in windows if value.side in widened}
    staged = bool(staging) and sum(pieces.values()) <= len(steps) >= _SHORTEST_STAGED
    due = {}
    for value, window in windows.items():
        lead = (_MOVE_LEAD if staged else _LOAD_LEAD) + _WIDEN_LEAD * (value in narrow)
        due[value] = max(window.opens, window.closes - lead)
    if staged:
        direct = [value for value in windows if staging is Staging.HIGH and value not in narrow]
        loads = _short_loads(direct, windows, len(steps))
        moved = {value: range(value in direct, count) for value, count in pieces.items()}
        loaded = {load.value: windows[load.value]._replace(opens=load.time + _FETCH_LEAD) for load in loads}
        due |= {load.value: max(due[load.value], load.time) for load in loads}
        events = _paired_moves(due, windows | loaded, moved)
        events += _fetches(events, len(steps), {load.time % len(steps) for load in loads}) + loads
    else:
        events = [Event(time, Activity.LOAD, value) for value, time in due.items()]
    events += [
        Event(max(time, windows[value].closes - _WIDEN_LEAD), Activity.WIDEN, value)
        for value, time in due.items()
        if value in narrow
    ]
    return Trip(terms, steps, slots, _in_order(events), staged)


def _assign_slots(
    steps: Sequence[Step], spare: int, balanced: bool
) -> tuple[dict[Fragment, tuple[Side, int]], dict[Fragment, _Interval]]:
    """Each side's values go round a ring of registers, which comes full circle in a trip.

    The right side has first call on `spare`, unless the rings are `balanced` so that every load can come early.
    """
    uses: dict[Side, dict[Fragment, list[int]]] = {side: {} for side in Side}
    for time, step in enumerate(steps):
        for value in (step.left, step.right):
            uses[value.side].setdefault(value, []).append(time)
    times = {side: list(uses[side].values()) for side in Side}

    def windows_of(side: Side, size: int) -> list[_Interval]:
        last_uses = [times[side][index - size][-1] - len(steps) * (index < size) for index in range(len(times[side]))]
        return [_Interval(last + 1, own[0]) for last, own in zip(last_uses, times[side], strict=True)]

    def merit(sizes: tuple[int, int]) -> tuple[int, int, int]:
        leads = (
            closes - opens for side, size in zip(Side, sizes, strict=True) for opens, closes in windows_of(side, size)
        )
        return min(leads) * balanced, sizes[1], sizes[0]

    left, right = (_ring_sizes(times[side]) for side in Side)
    fitting = [
        (a, b) for a in left for b in right if a + b <= spare and a <= 2 * left[0] and b <= _MOST_RIGHT_REGISTERS
    ]
    slots: dict[Fragment, tuple[Side, int]] = {}
    windows: dict[Fragment, _Interval] = {}
    for side, size in zip(Side, max(fitting, key=merit, default=(left[0], right[0])), strict=True):
        slots |= {value: (side, index % size) for index, value in enumerate(uses[side])}
        windows |= dict(zip(uses[side], windows_of(side, size), strict=True))
    return slots, windows


def _ring_sizes(uses: Sequence[Sequence[int]]) -> list[int]:
    """Those with which every value is dead before its register is needed again."""
    return [
        size
        for size in range(1, len(uses) + 1)
        if len(uses) % size == 0 and all(old[-1] < new[0] for old, new in zip(uses, uses[size:], strict=False))
    ]


def _paired_moves(
    due: Mapping[Fragment, int], windows: Mapping[Fragment, _Interval], pieces: Mapping[Fragment, range]
) -> list[Event]:
    """A move waits until it is due, and then takes along the most urgent one for another free register."""
    pending = [(value, piece) for value in sorted(due, key=due.__getitem__) for piece in pieces[value]]
    moves = []
    while pending:
        value, piece = pending.pop(0)
        time = due[value]
        moves.append(Event(time, Activity.MOVE, value, piece))
        partner = next((each for each in pending if each[0] != value and windows[each[0]].opens <= time), None)
        if partner:
            pending.remove(partner)
            moves.append(Event(time, Activity.MOVE, *partner))
    return moves


def _short_loads(values: Sequence[Fragment], windows: Mapping[Fragment, _Interval], period: int) -> list[Event]:
    """Of the low 64 bits, each beside a step of its own, as far as their registers are free in time."""
    loads: list[Event] = []
    taken: set[int] = set()
    for value in values:
        opens, closes = windows[value]
        times = range(max(opens, closes - _LOAD_LEAD), closes + 1)
        time = next((each for each in times if each % period not in taken), closes)
        taken.add(time % period)
        loads.append(Event(time, Activity.LOAD, value))
    return loads


def _fetches(moves: Sequence[Event], period: int, taken: set[int]) -> list[Event]:
    """One beside each step that is not `taken`, in the order of the moves and as late as they allow."""
    fetches: list[Event] = []
    time = period
    for move in reversed(moves):
        time = min(time - 1, move.time - _FETCH_LEAD)
        while time % period in taken:
            time -= 1
        taken.add(time % period)
        # A general register carries one piece at a time, from no further back than the previous trip.
        earliest = max(move.time + 1, 0) - period
        fetches.insert(0, Event(max(time, earliest), Activity.FETCH, move.value, move.piece))
    return fetches


def with_copies(trip: Trip) -> Trip:
    """Adds a store of each of the right factor's values."""
    first_uses = {step.right: time for time, step in reversed(list(enumerate(trip.steps)))}
    copies = [Event(time, Activity.COPY, value) for value, time in first_uses.items()]
    return replace(trip, events=_in_order([*trip.events, *copies]))


def with_prefetches(trip: Trip, values: Sequence[Fragment]) -> Trip:
    """Adds a prefetch for each of `values`, beside steps that have no fetch, as far as there are any."""
    beside = (Activity.FETCH, Activity.LOAD) if trip.staged else ()
    fetching = {event.time % len(trip.steps) for event in trip.events if event.action in beside}
    idle = [time for time in range(1, len(trip.steps)) if time not in fetching] or [0]
    prefetches = [
        Event(idle[index * len(idle) // len(values)], Activity.PREFETCH, value) for index, value in enumerate(values)
    ]
    return replace(trip, events=_in_order([*trip.events, *prefetches]))


def _in_order(events: Sequence[Event]) -> list[Event]:
    return sorted(events, key=lambda event: (event.time, event.action))
