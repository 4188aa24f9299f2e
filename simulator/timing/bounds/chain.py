"""The longest chain of dependencies that is carried round a loop."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from simulator.timing.bounds.cycle_ratio import Edge, ratio, slowest_cycle
from simulator.timing.bounds.probe import Probe, probe_of
from simulator.timing.cores.core import Core


class Link(NamedTuple):
    """An instruction of a chain, and how it needs the one before."""

    position: int  # in the body
    register: int | None  # None if it loads what that one stored
    delay: int  # cycles from that one to this


class Chain(NamedTuple):
    cycles: float = 0.0  # for each time round the body
    links: tuple[Link, ...] = ()  # The first needs the last.
    laps: int = 1  # how often it goes round the body before it closes


class Forwarding(NamedTuple):
    """A load that waits for a store. Both are positions in the body."""

    store: int
    load: int
    delay: int
    laps: int


def longest_chain(
    core: Core,
    words: Sequence[int],
    forwardings: Iterable[Forwarding] = (),
    foreign: Collection[int] = (),
    through_bases: bool = True,
) -> Chain:
    """Of a body that runs straight through, again and again.

    No chain passes through the `foreign` positions, nor without `through_bases` through a written-back address.
    """
    edges = [Edge(_node(store), _node(load), delay, laps, None) for store, load, delay, laps in forwardings]
    edges += _register_edges(probe_of(core), words, foreign, through_bases)
    cycle = slowest_cycle(2 * len(words), sorted(edges, key=attrgetter("target")))
    links = tuple(Link(edge.target // 2, edge.register, edge.delay) for edge in cycle)
    return Chain(float(ratio(cycle)), links, sum(edge.laps for edge in cycle) or 1)


def _node(position: int, base: bool = False) -> int:
    """Out of order, the update of a base register is a node of its own, since it waits only for the address."""
    return 2 * position + base


def _register_edges(
    probe: Probe, words: Sequence[int], foreign: Collection[int], through_bases: bool
) -> Iterator[Edge]:
    fused, splits = probe.fused(words), probe.core.out_of_order is not None
    writers: dict[int, int] = {}
    for is_second_lap in (False, True):
        for position, word in enumerate(words):
            op = probe.op(word)
            if is_second_lap and position not in foreign:
                reads = [(read.register, False) for read in op.reads]
                if splits and op.writes_back:
                    reads += [(register, True) for register, _ in reads[: op.address_reads]]
                for register, base in dict.fromkeys(reads):
                    if register in writers and (writer := writers[register] // 2) not in foreign:
                        delay = probe.delay(register, words[writer], fused[writer], word, fused[position], base)
                        yield Edge(writers[register], _node(position, base), delay, writer >= position, register)
            if op.writes_back and through_bases:
                writers[op.base.register] = _node(position, splits)
            elif op.writes_back:
                writers.pop(op.base.register, None)
            for result in op.results:
                writers[result.register] = _node(position)
