"""Finds the loops among the paths that a run took, whatever their layout in memory."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from optab.profiling.analysis.flow import Flow
from optab.profiling.analysis.graphs import components, search

_DEEPEST = 8  # Tangled code would come apart into a loop for each of its branches.


class Nest(NamedTuple):
    head: int
    latch: int  # What most often leads back to the head.
    addresses: frozenset[int]
    iterations: int
    makes_calls: bool
    inner: list["Nest"]


def find_loops(flow: Flow) -> list[Nest]:
    return _nests(flow, flow.counts.keys(), _DEEPEST)


def times_entered(flow: Flow, nest: Nest) -> int:
    """At least once. A way back to the head whose count is not known is taken to have had all that it could."""
    latches = nest.addresses.intersection(flow.predecessors[nest.head])
    repeats = (flow.counts[pc] if (times := flow.times(pc, nest.head)) is None else times for pc in latches)
    return max(flow.counts[nest.head] - sum(repeats), 1)


def _nests(flow: Flow, addresses: Set[int], levels: int) -> list[Nest]:
    """A loop is a set of instructions that all lead to each other. Without its head, its inner loops remain."""
    nests = []
    for body in _cycles(flow, addresses) if levels else ():
        head, dispatches = _head(flow, body), body & flow.indirect
        # In a threaded interpreter every handler jumps to the next, and each such jump ends an iteration.
        joints = dispatches if len(dispatches) > 1 else {head}
        iterations, inside = sum(flow.counts[pc] for pc in joints), body - joints
        if len(joints) == 1 and (shared := _sharing_head(flow, body, head)):
            iterations, inside = shared.finishes, body - {pc for pc in flow.predecessors[head] if pc not in shared.body}
        if iterations > 1:
            latches = body.intersection(flow.predecessors[head])
            latch = max(latches - inside or latches, key=lambda pc: (flow.counts[pc], pc))
            nests.append(
                Nest(head, latch, body, iterations, bool(body & flow.call_sites), _nests(flow, inside, levels - 1))
            )
    return nests


class _Inner(NamedTuple):
    body: frozenset[int]
    finishes: int  # How often it was left, which is once in an iteration of the outer loop.


def _sharing_head(flow: Flow, body: frozenset[int], head: int) -> _Inner | None:
    """The largest inner loop that starts where the outer one does.

    It is left only by the branch that repeats it. A `continue` differs in that the loop's own test comes before it.
    """
    found = []
    latches = [pc for pc in flow.predecessors[head] if pc in body]
    for latch in latches if len(latches) > 1 else ():
        inner = frozenset([head, *search(latch, flow.predecessors, set(body - {head}))])
        exits = [(pc, to) for pc in inner for to in flow.successors[pc] if to not in inner]
        if inner != body and exits == [(latch, latch + 4)] and (finishes := flow.times(latch, latch + 4) or 0) > 1:
            found.append(_Inner(inner, finishes))
    return max(found, key=lambda each: len(each.body), default=None)


def _head(flow: Flow, body: frozenset[int]) -> int:
    entries = [pc for pc in body if not body.issuperset(flow.predecessors[pc])]
    return max(entries, key=lambda pc: (flow.counts[pc], -pc), default=min(body))


def _cycles(flow: Flow, addresses: Set[int]) -> Iterator[frozenset[int]]:
    for found in components(addresses, flow.successors, flow.predecessors):
        if len(found) > 1 or found[0] in flow.successors[found[0]]:
            yield frozenset(found)
