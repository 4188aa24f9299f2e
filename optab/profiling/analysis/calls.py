"""Who called whom, and each function's cost with its callees'.

A run keeps no stack of calls. So, as in gprof, a function's cost is shared among its callers by their numbers of calls,
and functions that call each other in a circle are shared out as one.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from optab.profiling.analysis.flow import Flow
from optab.profiling.analysis.graphs import components
from optab.profiling.profile import Call, Line
from simulator.timing.observe.timeline import Timeline

_LEAST_SHOWN = 0.01  # of the tree's cost
_DEEPEST = 100
_CYCLES, _INSTRUCTIONS = _MEASURES = range(2)


class CallGraph:
    """A function is known by its start. `bodies` has the instructions of each that ran."""

    def __init__(self, flow: Flow, bodies: Mapping[int, Sequence[Line]], timeline: Timeline) -> None:
        self._names = {start: body[0].function for start, body in bodies.items()}
        self._callers = _callers(flow, list(bodies), timeline)
        self._callees: dict[int, dict[int, float]] = {start: {} for start in bodies}
        for callee, callers in self._callers.items():
            for caller, calls in callers.items():
                self._callees[caller][callee] = calls
        self._own = {
            start: (sum(line.cycles for line in body), sum(line.count for line in body))
            for start, body in bodies.items()
        }
        self._measure = _CYCLES if any(cost[_CYCLES] for cost in self._own.values()) else _INSTRUCTIONS
        # A circle is the functions that can all reach each other, and most often is just one.
        circles = list(components(bodies.keys(), self._callees, self._callers))
        self._circle = {start: circle for circle in map(frozenset, circles) for start in circle}
        self._unexplained = {start: max(flow.calls(start) - sum(self._callers[start].values()), 0) for start in bodies}
        self._entries: dict[frozenset[int], float] = {}  # How often each circle was called from outside.
        self._whole: dict[frozenset[int], list[float]] = {}  # And its cost, with that of its callees.
        for circle in (self._circle[members[0]] for members in reversed(circles)):
            if not any(map(self._outside_calls, circle)):  # As when the run's entry is also a loop's top.
                self._unexplained[min(circle)] = 1
            self._entries[circle] = sum(map(self._outside_calls, circle))
            self._whole[circle] = [sum(self._with_callees(each, measure) for each in circle) for measure in _MEASURES]

    def inclusive(self, start: int) -> list[int]:
        """Its cycles and its instructions, with its callees'. In a circle, it has those that it is the way in to."""
        return [
            round(max(self._with_callees(start, measure), self._cost(start, self._outside_calls(start), measure)))
            for measure in _MEASURES
        ]

    def tree(self, roots: Sequence[int] | None) -> tuple[Call, ...]:
        """From `roots`, or else from the functions whose callers are not known. Empty if none of them calls any."""
        if roots is None:
            entered = {start: calls for start, calls in self._unexplained.items() if calls >= 1}
        else:
            entered = {start: self._outside_calls(start) or self._entries[self._circle[start]] for start in roots}
        if not any(self._callees[start] for start in entered):
            return ()
        least = _LEAST_SHOWN * sum(self._cost(*each, self._measure) for each in entered.items())
        return tuple(self._branches(entered, 0, least))

    def _outside_calls(self, start: int) -> float:
        outside = (calls for caller, calls in self._callers[start].items() if caller not in self._circle[start])
        return sum(outside) + self._unexplained[start]

    def _onward(self, start: int) -> dict[int, float]:
        """Its calls that leave its circle."""
        return {callee: calls for callee, calls in self._callees[start].items() if callee not in self._circle[start]}

    def _cost(self, start: int, calls: float, measure: int) -> float:
        circle = self._circle[start]
        return self._whole[circle][measure] * calls / self._entries[circle]

    def _with_callees(self, start: int, measure: int) -> float:
        return self._own[start][measure] + sum(self._cost(*each, measure) for each in self._onward(start).items())

    def _branches(self, entered: Mapping[int, float], depth: int, least: float) -> Iterator[Call]:
        """The rest of a circle is shown directly under the function by which it was entered."""
        costs = {start: self._cost(start, calls, self._measure) for start, calls in entered.items()}
        for start in sorted(costs, key=costs.__getitem__, reverse=True):
            if costs[start] < least or depth > _DEEPEST:
                return
            circle = self._circle[start]
            share = entered[start] / self._entries[circle]
            yield self._row(start, depth, entered[start], self._whole[circle], share)
            yield from self._callee_branches(start, share, depth + 1, least)
            for other in sorted(circle - {start}, key=lambda each: -self._with_callees(each, self._measure)):
                cost = [self._with_callees(other, measure) for measure in _MEASURES]
                if share * cost[self._measure] >= least:
                    yield self._row(other, depth + 1, share * sum(self._callers[other].values()), cost, share)
                    yield from self._callee_branches(other, share, depth + 2, least)

    def _callee_branches(self, start: int, share: float, depth: int, least: float) -> Iterator[Call]:
        return self._branches({callee: share * calls for callee, calls in self._onward(start).items()}, depth, least)

    def _row(self, start: int, depth: int, calls: float, cost: Sequence[float], share: float) -> Call:
        cycles, instructions, own = (round(share * each) for each in (*cost, self._own[start][self._measure]))
        recursive = not self._circle[start].isdisjoint(self._callees[start])
        return Call(self._names[start], depth, max(round(calls), 1), cycles, instructions, own, recursive)


def _callers(flow: Flow, starts: Sequence[int], timeline: Timeline) -> dict[int, dict[int, float]]:
    """For each function, how often each other called it. A jump to another function is a call too."""
    callers: dict[int, dict[int, float]] = {start: defaultdict(float) for start in starts}
    unexplained = {start: flow.calls(start) - (start == flow.entry) for start in starts if start in flow.counts}
    for pc, to, times in flow.direct_transfers():
        if times > 0:
            callers[flow.function_of(to)][flow.function_of(pc)] += times
            unexplained[to] = unexplained.get(to, 0) - times
    for pc, to, calls in _indirect_calls(flow, {to: calls for to, calls in unexplained.items() if calls > 0}, timeline):
        callers[to][flow.function_of(pc)] += calls
    return callers


def _indirect_calls(flow: Flow, reached: Mapping[int, int], timeline: Timeline) -> Iterator[tuple[int, int, float]]:
    """`reached` is how often each function was entered by no direct branch. The samples show from where."""
    sites = flow.indirect_calls | flow.indirect
    if not (reached and sites):
        return
    seen = Counter(jump for jump in timeline.jumps(reached) if jump[0] in sites)
    samples = Counter[int]()
    for (pc, _), times in seen.items():
        samples[pc] += times
    estimates: dict[int, dict[int, float]] = {to: {} for to in reached}
    for (pc, to), times in seen.items():
        if to in reached and (pc in flow.indirect_calls or flow.function_of(pc) != to):
            estimates[to][pc] = flow.counts[pc] * times / samples[pc]
    unseen = defaultdict(list)
    for pc in sites - samples.keys():
        unseen[flow.counts[pc]].append(pc)
    for to, origins in estimates.items():
        if not origins and len(alike := unseen[reached[to]]) == 1:  # No sample has it, but just one call ran as often.
            origins[alike[0]] = 1
        whole = sum(origins.values())
        for pc, estimate in origins.items():
            yield pc, to, min(reached[to] * estimate / whole, flow.counts[pc])
