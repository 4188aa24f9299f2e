"""A loop's three bounds, and which of them, if any, is its limit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from simulator.timing.bounds.chain import Chain, longest_chain
from simulator.timing.bounds.probe import probe_of
from simulator.timing.bounds.throughput import PipeLoad, Work, pipe_loads, width_cycles
from simulator.timing.cores.core import Core

_NEAR = 1.1  # A loop that takes at most this many times a bound is at that limit.


class Bounds(NamedTuple):
    """The fewest cycles an iteration that each allows."""

    chain: float
    pipes: float
    width: float

    @property
    def largest(self) -> str:
        """Of equals it is not the chain, since breaking that would gain nothing."""
        return max(("pipes", "width", "chain"), key=self._asdict().__getitem__)

    def binds(self, cycles: float) -> bool:
        """Whether a loop that takes so many cycles an iteration is at the limit."""
        return cycles <= _NEAR * max(self) + 1e-9

    def limit(self, cycles: float, breakdown: Mapping[str, float]) -> str:
        """`cycles` are an iteration's. `breakdown` has the cycles by cause, of any number of iterations."""
        if self.binds(cycles):
            return self.largest
        losses = self.losses(cycles, breakdown)
        return max(losses, key=losses.__getitem__)

    def losses(self, cycles: float, breakdown: Mapping[str, float]) -> dict[str, float]:
        """What takes an iteration's cycles beyond the largest bound. A stall that the bound hides is in it too."""
        scale = cycles / (sum(breakdown.values()) or 1)
        memory = scale * breakdown.get("cache", 0)
        branches = scale * (breakdown.get("mispredict", 0) + breakdown.get("frontend", 0))
        return {"memory": memory, "branches": branches, "schedule": max(cycles - max(self) - memory - branches, 0)}


class BodyBounds(NamedTuple):
    bounds: Bounds
    chain: Chain
    loads: list[PipeLoad]  # The busiest first.


def body_bounds(core: Core, words: Sequence[int]) -> BodyBounds:
    """Of a body that runs straight through, and in which no load waits for a store."""
    work = [Work(word, 1, fused) for word, fused in zip(words, probe_of(core).fused(words), strict=True)]
    chain = longest_chain(core, words)
    return BodyBounds(bounds_of(core, work, chain.cycles), chain, pipe_loads(core, work))


def bounds_of(core: Core, work: Sequence[Work], chain: float) -> Bounds:
    return Bounds(chain, max((load.cycles for load in pipe_loads(core, work)), default=0.0), width_cycles(core, work))
