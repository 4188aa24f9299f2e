"""The maximum cycle ratio of a graph: the cycle with the most delay for each time that it goes round the loop."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple


class Edge(NamedTuple):
    source: int
    target: int
    delay: int
    laps: int  # how many iterations later the target is; 0 only if it comes after the source
    register: int | None  # None through memory


def slowest_cycle(nodes: int, edges: Sequence[Edge]) -> list[Edge]:
    """Empty if no cycle has any delay. The edges must be in the order of their targets."""
    slowest: list[Edge] = []
    while slower := _slower_than(ratio(slowest), nodes, edges):
        slowest = slower
    return slowest


def ratio(cycle: Sequence[Edge]) -> Fraction:
    return Fraction(sum(edge.delay for edge in cycle), sum(edge.laps for edge in cycle) or 1)


def _slower_than(pace: Fraction, nodes: int, edges: Sequence[Edge]) -> list[Edge]:
    """Bellman and Ford's longest paths, where a lap costs `pace`. They settle unless some cycle is slower."""
    per_delay, per_lap = pace.denominator, pace.numerator
    weighted = [(edge.source, edge.target, edge.delay * per_delay - edge.laps * per_lap, edge) for edge in edges]
    lengths = [0] * nodes
    last_edges: dict[int, Edge] = {}
    while True:
        settled = True
        for source, target, weight, edge in weighted:
            if lengths[source] + weight > lengths[target]:
                lengths[target], last_edges[target], settled = lengths[source] + weight, edge, False
        if settled:
            return []
        if cycles := list(_cycles(last_edges)):
            return max(cycles, key=ratio)


def _cycles(last_edges: dict[int, Edge]) -> Iterator[list[Edge]]:
    """Of a graph that has at most one edge into each node. Each starts with the edge into its first node."""
    reached_from: dict[int, int] = {}
    for start in last_edges:
        node, walked = start, []
        while node in last_edges and node not in reached_from:
            reached_from[node] = start
            walked.append(node)
            node = last_edges[node].source
        if walked and reached_from.get(node) == start:
            members = walked[walked.index(node) :][::-1]
            first = members.index(min(members))
            yield [last_edges[each] for each in members[first:] + members[:first]]
