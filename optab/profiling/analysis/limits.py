"""Gives each loop its bounds and its limit, from how often its instructions ran and from a sample of its iterations."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from itertools import groupby

from optab.profiling.analysis.counting import counting_instructions
from optab.profiling.analysis.flow import Flow
from optab.profiling.analysis.iterations import Stretch, sampled_iterations, usual_iteration
from optab.profiling.analysis.loops import Nest, times_entered
from optab.profiling.profile import ChainLink, Limits
from simulator.timing.bounds.accesses import Step, forwardings, split_accesses
from simulator.timing.bounds.chain import Chain, longest_chain
from simulator.timing.bounds.loop import Bounds, bounds_of
from simulator.timing.bounds.probe import probe_of
from simulator.timing.bounds.throughput import Work, pipe_loads
from simulator.timing.bounds.trial import cycles_a_lap, cycles_alone
from simulator.timing.cores import Core
from simulator.timing.observe.timeline import Timeline
from simulator.timing.ops import LOADS, STORES
from simulator.timing.timing import Account

_WORTH_A_SAMPLE, _WORTH_CALLEES = 0.002, 0.03  # of the run

Links = tuple[ChainLink, ...]


class LoopLimits:
    """Works on a loop only when it is asked to, since a large program has thousands."""

    def __init__(
        self, core: Core, flow: Flow, accounts: Mapping[int, Account], words: Mapping[int, int], timeline: Timeline
    ) -> None:
        self._core, self._flow, self._accounts, self._words, self._timeline = core, flow, accounts, words, timeline
        self._probe = probe_of(core)
        self._run_cycles = sum(sum(account.breakdown.values()) for account in accounts.values())
        self._known: dict[frozenset[int], Limits] = {}

    def of(self, nest: Nest) -> Limits:
        if nest.addresses not in self._known:
            self._known[nest.addresses] = self._limits(nest)
        return self._known[nest.addresses]

    def _limits(self, nest: Nest) -> Limits:
        breakdown: Counter[str] = Counter()
        for pc in nest.addresses:
            breakdown.update(self._accounts[pc].breakdown)
        cycles, work = breakdown.total() / nest.iterations, self._work(nest)
        may_sample = self._is_worth_a_sample(nest, breakdown)
        sample = self._sample(nest) if may_sample and self._needs_a_sample(nest) else None
        counting = counting_instructions(nest, self._words)
        data_chain, chain = self._chains(nest, sample, counting)
        within = sum(self.of(inner).bounds.chain * inner.iterations for inner in nest.inner) / nest.iterations
        steady = bounds_of(self._core, [each for _, each in work], max(_cycles(chain), within))
        bounds = _overlapped(steady, cycles)
        limit, splits = bounds.limit(cycles, breakdown), {}
        if limit == "schedule" and may_sample and (sample := sample or self._sample(nest)):
            found = self._splits(nest, sample)
            if found and self._splitting_is_to_blame(nest, found, bounds, bounds.losses(cycles, breakdown)["schedule"]):
                limit, splits = "memory", found
        chain = chain if _cycles(chain) >= within else ()
        busiest = next((load.name for load in pipe_loads(self._core, [each for _, each in work])), "")
        trips = self._trips(nest)
        return Limits(bounds, limit, steady, chain, busiest, trips, _cycles(data_chain), counting, tuple(work), splits)

    def _trips(self, nest: Nest) -> float:
        return math.inf if self._flow.is_endless else nest.iterations / times_entered(self._flow, nest)

    def _work(self, nest: Nest) -> list[tuple[int, Work]]:
        """The second of a pair is fused as often as the first runs, since it may also be a branch's target."""
        counts, work = self._flow.counts, []
        for _, numbered in groupby(enumerate(sorted(nest.addresses)), key=lambda pair: pair[1] - 4 * pair[0]):
            addresses = [pc for _, pc in numbered]
            for pc, is_fused in zip(addresses, self._probe.fused(map(self._words.__getitem__, addresses)), strict=True):
                fused = min(counts[pc - 4], counts[pc]) if is_fused else 0
                parts = (counts[pc] - fused, False), (fused, True)
                work += [(pc, Work(self._words[pc], n / nest.iterations, how)) for n, how in parts if n]
        return work

    def _is_worth_a_sample(self, nest: Nest, breakdown: Counter[str]) -> bool:
        """One with calls costs far more, since its callees are read too."""
        if nest.makes_calls:
            return not nest.inner and breakdown.total() - breakdown["cache"] >= _WORTH_CALLEES * self._run_cycles
        return not nest.inner and breakdown.total() >= _WORTH_A_SAMPLE * self._run_cycles

    def _needs_a_sample(self, nest: Nest) -> bool:
        accesses = {self._probe.op(self._words[pc]).access for pc in nest.addresses}
        return accesses >= {LOADS, STORES} or not self._has_one_path(nest)

    def _has_one_path(self, nest: Nest) -> bool:
        forks = (len(nest.addresses.intersection(self._flow.successors[pc])) > 1 for pc in nest.addresses)
        return not nest.makes_calls and not any(forks)

    def _sample(self, nest: Nest) -> Stretch | None:
        length = sum(self._flow.counts[pc] for pc in nest.addresses) / nest.iterations
        return sampled_iterations(self._timeline, nest, length, self._words)

    def _chains(self, nest: Nest, sample: Stretch | None, counting: Set[int]) -> tuple[Links, Links]:
        """The longest that is not a counter's or a pointer's, and the longest of all."""
        waits = forwardings(self._core, sample.earlier, sample.steps, sample.foreign) if sample else []
        if not sample or (not waits and self._has_one_path(nest)):
            sample = usual_iteration(self._flow, nest, self._words)
        steps, foreign, _ = sample
        if len(foreign) == len(steps):
            return (), ()
        words, counters = [step.word for step in steps], {at for at, step in enumerate(steps) if step.pc in counting}
        of_data = self._links(nest, steps, longest_chain(self._core, words, waits, foreign | counters, False))
        of_all = self._links(nest, steps, longest_chain(self._core, words, waits, foreign))
        return of_data, max(of_data, of_all, key=_cycles)

    def _links(self, nest: Nest, steps: Sequence[Step], chain: Chain) -> Links:
        """One for each instruction. It counts as often as that ran in all, since the steps may not be typical."""
        sampled, passes = Counter(step.pc for step in steps), defaultdict(list)
        for link in chain.links:
            passes[steps[link.position].pc].append(link)
        links = []
        for pc, own in passes.items():
            weight = self._flow.counts[pc] / (sampled[pc] * chain.laps * nest.iterations)
            links.append(ChainLink(pc, own[0].register, weight * len(own), weight * sum(link.delay for link in own)))
        return tuple(links)

    def _splitting_is_to_blame(self, nest: Nest, splits: Mapping[int, float], bounds: Bounds, loss: float) -> bool:
        """For most of the loss. One path can be timed as if aligned; otherwise each split is taken to cost a cycle."""
        if not self._has_one_path(nest):
            return 2 * sum(splits.values()) >= loss
        ops = [self._probe.op(step.word) for step in usual_iteration(self._flow, nest, self._words).steps]
        straight = [op for op in ops if not op.branch] + [op for op in ops if op.branch][-1:]
        start_up = cycles_alone(self._core, straight) / self._trips(nest)
        return 2 * (cycles_a_lap(self._core, straight) + start_up - max(bounds)) < loss

    def _splits(self, nest: Nest, sample: Stretch) -> dict[int, float]:
        own = [step for step in sample.steps if step.pc in nest.addresses]
        sampled = Counter(step.pc for step in own)
        splits = Counter(step.pc for step in split_accesses(self._core, own))
        return {pc: times / sampled[pc] * self._flow.counts[pc] / nest.iterations for pc, times in splits.items()}


def _cycles(chain: Links) -> float:
    return round(sum(link.cycles for link in chain), 9)


def _overlapped(steady: Bounds, cycles: float) -> Bounds:
    """A short run of a loop overlaps the code around it, which is charged for those cycles, and so can beat a bound.

    If the chain was beaten, and the loop is near another bound, then that other one is what held it back.
    """
    bounds = Bounds(*(min(bound, cycles) for bound in steady))
    others = bounds._replace(chain=0)
    return bounds._replace(chain=max(others)) if steady.chain > cycles and others.binds(cycles) else bounds
