"""Says what an innermost loop's limit is, what to do about it, and what the loop should then take."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from optab.profiling.explanation.naming import Naming, pipes_named
from optab.profiling.explanation.remedies import WORTHWHILE, Remedies
from optab.profiling.profile import Finding, Line, Loop
from optab.profiling.text.wording import counted, percent, rounded
from simulator.timing.cores import Core

_CHAIN_HINTS = {
    "reduction": "Each result needs the last. Unroll {0} times, give each copy its own accumulators, and combine them "
    "after the loop",
    "recurrence": "Each result needs the last. Shorten the chain, or work on {0} independent inputs in one loop",
    "chase": "Each load needs the last for its address. Follow {0} independent chains in one loop",
    "table": "Iterations keep meeting at one address. Unroll {0} times, give each copy its own table, and combine them "
    "after the loop",
    "counter": "Unroll {0} times, address by offsets, and step each pointer and counter only once",
}
_BOUND_NAMES = {"chain": "its dependency chain", "pipes": "its busiest pipes", "width": "the core's width"}
_DIVIDES = ("div", "fdiv", "fsqrt")  # timing classes


class Hint(NamedTuple):
    text: str
    promise: float  # The cycles that the work of an iteration should then take.


class LoopAdvice:
    def __init__(self, core: Core, loop: Loop, lines: Mapping[int, Line], naming: Naming, run_cycles: int) -> None:
        assert loop.limits
        self._core, self._loop, self._limits, self._naming = core, loop, loop.limits, naming
        self._remedies = Remedies(core, self._limits, lines)
        self._bounds, self._cycles = self._limits.bounds, loop.cycles_per_iteration
        self._share = f"{percent(loop.cycles, run_cycles)} of the run"
        self.at_the_limit = self._bounds.binds(self._cycles)
        self.losses = self._bounds.losses(self._cycles, loop.breakdown)

    def about_its_bound(self, cycles: int) -> Finding:
        """`cycles` are those that no other finding has."""
        explain = {"chain": self._chain, "pipes": self._pipes, "width": self._width}[self._bounds.largest]
        bound, reason, hint, addresses = explain()
        subject, takes = f"the loop at {self._loop.place} ({self._share})", counted(self._cycles, "cycle")
        if self.at_the_limit:
            text = f"{subject} is at the limit of {bound}, with {takes} an iteration: {reason}"
        else:
            text = (
                f"{subject} takes {takes} an iteration, and {bound} alone needs {rounded(max(self._bounds))}: {reason}"
            )
        return Finding(text, hint.text + self._on_vectors(), cycles, addresses, hint.promise)

    def about_unaligned_accesses(self, cycles: int) -> Finding:
        splits = self._limits.splits
        worst = max(splits, key=splits.__getitem__)
        text = (
            f"the loop at {self._loop.place} ({self._share}) repeats {rounded(sum(splits.values()))} of its accesses in "
            f"an iteration, such as {self._naming.instruction(worst)}, since they are unaligned and cross a boundary"
        )
        hint = self._promising("Align the data to the size of each access", self._cycles - self.losses["schedule"])
        return Finding(text, hint.text, cycles, tuple(splits), hint.promise)

    def without_stalls(self, advice: str, worst: int | None = None) -> Hint:
        """For a loop that is not at a bound. `advice` is about its limit, and `worst` is a taken branch, if that is."""
        limit, least = self._limits.limit, max(self._bounds)
        if worst in self._limits.counting:
            copies = 4
            left = self.losses["branches"] / copies + self.losses["memory"] + self.losses["schedule"]
            return self._promising(f"Unroll {copies} times", max(self._remedies.unrolled(copies)) + left)
        promise = max(self._cycles - self.losses[limit], least)
        if self._core.out_of_order and limit != "schedule":  # Other stalls there mostly follow from these.
            promise = max(promise - self.losses["schedule"], least)
        hint = self._promising(advice.removesuffix("."), promise, "Without these stalls it would go")
        return hint._replace(text=hint.text + self._on_vectors() * (limit == "schedule"))

    def _chain(self) -> tuple[str, str, Hint, tuple[int, ...]]:
        links = self._limits.chain
        through_memory = [at for at, link in enumerate(links) if link.register is None]
        slowest = 0 if len(links) <= 2 else max(range(len(links)), key=lambda at: links[at].cycles)
        at = through_memory[0] if through_memory else slowest
        pc, register, _ = links[at]
        reason = f"{self._naming.instruction(pc)} waits for {self._naming.input(pc, register, links[at - 1].address)}"
        if len(links) > 1:
            reason += ", which waits for it in turn" if len(links) == 2 else f", in a chain of {len(links)}"
        if self._limits.steady.chain * WORTHWHILE > self._cycles:
            reason += f" (it takes {rounded(self._limits.steady.chain)}, but the loop's short runs overlap)"
        return _BOUND_NAMES["chain"], reason, self._chain_hint(), self._loop.chain

    def _chain_hint(self) -> Hint:
        kind = self._remedies.chain_kind()
        if kind == "store":
            advice = "Keep the value in a register, in place of storing it and loading it again"
            cycles = max(self._remedies.kept_in_register())
        else:
            copies, cycles = self._remedies.unrolling(splits_chain=kind != "counter")
            advice = _CHAIN_HINTS[kind].format(copies)
        if self.at_the_limit and cycles > WORTHWHILE * self._cycles:
            following = self._bounds._replace(chain=0)
            advice = f"A shorter chain would gain little: {_BOUND_NAMES[following.largest]} would soon be the limit"
            return self._promising(advice, max(following), "At best it would go")
        if not self._core.out_of_order and kind != "store":
            advice += ". Interleave the copies, with each load well ahead of its use"
        left = 0 if self.at_the_limit else self.losses["memory"] + self.losses["branches"]
        hint = self._promising(advice, cycles + left)
        if kind == "reduction" and any(self._remedies.body[pc].timing in ("fadd", "fma") for pc in self._loop.chain):
            return hint._replace(text=f"{hint.text} The sum will round differently, so no compiler does this unasked.")
        return hint

    def _pipes(self) -> tuple[str, str, Hint, tuple[int, ...]]:
        load, users = self._remedies.busiest()
        pipes, them = pipes_named(load.name, load.pipes.bit_count()), "them" if load.pipes.bit_count() > 1 else "it"
        work = f"{self._naming.kinds(users)} {'keep' if len(users) > 1 else 'keeps'}"
        reason = f"{work} {them} {self._bounds.pipes / self._cycles:.0%} busy"
        advice = f"No other order will help, only less work for {pipes}"
        if all(self._remedies.body[pc].timing in _DIVIDES for pc in users):
            advice += ", such as multiplying by a reciprocal"
        elif all(self._remedies.body[pc].access for pc in users):
            advice += ", such as wider accesses or more use of each value that is loaded"
        return pipes, reason, self._unrolling() or self._halving(advice, users), tuple(users)

    def _width(self) -> tuple[str, str, Hint, tuple[int, ...]]:
        instructions, width = self._loop.instructions / self._loop.iterations, self._bounds.width
        reason = f"it takes {counted(width, 'cycle')} just to issue {counted(instructions, 'instruction')}"
        if WORTHWHILE * width > instructions / self._core.width:
            reason += ", since some take several slots" if self._core.out_of_order else ", since wide ones do not pair"
        working = self._loop.addresses - self._limits.counting
        hint = self._unrolling() or self._halving("No other order will help, only fewer instructions", working)
        return _BOUND_NAMES["width"], reason, hint, tuple(sorted(self._loop.addresses))

    def _unrolling(self) -> Hint | None:
        """None if it would gain little."""
        copies, cycles = self._remedies.unrolling()
        if cycles > WORTHWHILE * max(self._bounds):
            return None
        return self._promising(f"Unroll {copies} times, so that the copies share the counting and the branch", cycles)

    def _halving(self, advice: str, addresses: Collection[int]) -> Hint:
        after = self._remedies.halved(addresses)
        hint = self._promising(advice, max(after), "With half as many it would go")
        if after.largest == self._bounds.largest:
            return hint
        return hint._replace(text=f"{hint.text} Its limit would then be {_BOUND_NAMES[after.largest]}.")

    def _promising(self, advice: str, cycles: float, lead: str = "That should take it") -> Hint:
        figures = f"from {rounded(self._cycles)} to about {counted(cycles, 'cycle')} for the same work"
        return Hint(f"{advice}. {lead} {figures}.", cycles)

    def _on_vectors(self) -> str:
        return " It is scalar, so vectorising may gain more." * self._remedies.is_scalar()
