"""Says what an innermost loop's limit is, what to do about it, and what the loop should then take."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple

from optab.profiling.explanation.naming import Naming, pipes_named
from optab.profiling.explanation.remedies import WORTHWHILE, Remedies
from optab.profiling.profile import Finding, Line, Loop
from optab.profiling.text.wording import counted, percent, rounded
from simulator.timing.cores import Core

_CHAIN_HINTS = {
    "reduction": "Each result needs the last. Unroll {} times, with separate accumulators for each copy",
    "recurrence": "Each result needs the last. Shorten the chain, or work on {} independent inputs in one loop",
    "chase": "Each load needs the last for its address. Follow {} independent chains in one loop",
    "table": "Iterations keep meeting at one address. Unroll {} times, with a separate table for each copy",
    "counter": "Unroll {} times, address by offsets, and step each pointer and counter only once",
    "store": "Keep the value in a register, in place of storing it and loading it again",
}
_BOUND_NAMES = {"chain": "its dependency chain", "pipes": "its busiest pipes", "width": "the core's width"}
_ROUNDING = "It changes the rounding, so a compiler will not do it unasked."
_IN_ORDER_SUM = "fadda adds one lane at a time. Sum each lane apart in the loop, and add the lanes with faddv after it."
_NO_GAIN = 0.97  # of its cycles
_DIVIDES, _ROUNDS = ("fdiv", "div"), ("fadd", "fma", "fmul")  # timing classes


class Hint(NamedTuple):
    text: str
    promise: float | None  # The cycles that the work of an iteration should then take, if it is the same work.


class _Verdict(NamedTuple):
    bound: str
    reason: str
    hint: Hint
    addresses: tuple[int, ...]


class LoopAdvice:
    def __init__(self, core: Core, loop: Loop, lines: Mapping[int, Line], naming: Naming, run_cycles: int) -> None:
        assert loop.limits
        self._core, self._loop, self._limits, self._naming = core, loop, loop.limits, naming
        self._lines, self._remedies = lines, Remedies(core, loop, lines)
        self._bounds, self._cycles = self._limits.bounds, loop.cycles_per_iteration
        self._subject = f"the loop at {loop.place} ({percent(loop.cycles, run_cycles)} of the run)"
        self.at_the_limit = self._bounds.binds(self._cycles)
        self.losses = self._bounds.losses(self._cycles, loop.breakdown)
        # Whether the largest bound deserves a finding even if stalls come on top of it.
        self.bound_matters = self._bounds.largest == "chain" or self._bounds.binds(self._cycles - self._unavoidable)

    def about_its_bound(self, cycles: int) -> Finding:
        """`cycles` are those that no other finding has."""
        explain = {"chain": self._chain, "pipes": self._pipes, "width": self._width}[self._bounds.largest]
        bound, reason, hint, addresses = explain()
        blamed = addresses if self._bounds.largest != "width" else ()
        if any(self._remedies.body[pc].timing == "freduce_ordered" for pc in blamed):
            hint = Hint(f"{_IN_ORDER_SUM} {_ROUNDING}", None)
        takes = f"{counted(self._cycles, 'cycle')} an iteration"
        if self.at_the_limit:
            text = f"{self._subject} is at the limit of {bound}, with {takes}: {reason}"
        else:
            text = f"{self._subject} takes {takes}, and needs {rounded(max(self._bounds))} for {bound} alone: {reason}"
        return Finding(text, hint.text + self._on_vectors(), cycles, addresses, hint.promise)

    def about_unaligned_accesses(self, cycles: int) -> Finding:
        splits = self._limits.splits
        worst = self._naming.instruction(max(splits, key=splits.__getitem__))
        repeats = f"{counted(sum(splits.values()), 'time')} an iteration"
        text = f"{self._subject} has to repeat an unaligned access {repeats}, most of all {worst}"
        promise = max(self._remedies.as_it_is() or 0, *self._bounds) + self._start_up
        hint = self._promising("Align the data to the size of each access, or shift what aligned loads bring", promise)
        return Finding(text, hint.text, cycles, tuple(splits), hint.promise)

    def without_stalls(self, limit: str, advice: str, selects: bool) -> Hint:
        """The `limit` is memory or branches. If the advice `selects`, that is one more instruction."""
        promise = self._cycles - self.losses[limit]
        if self._core.out_of_order and limit == self._limits.limit:  # Other stalls there mostly follow from these.
            promise -= self.losses["schedule"]
        if limit == "memory" and (timed := self._remedies.as_it_is()):
            promise = timed + self._mispredicts + self._start_up
        select = 1 / self._core.width if self._core.out_of_order else 1  # In order, it waits for its flags.
        promise = max(promise + select * selects * (self.losses["branches"] > 2 * select), *self._bounds)
        return self._promising(advice.removesuffix("."), promise, "Without these stalls it would go")

    def fewer_branches(self, taken: int) -> Hint | None:
        """If the taken branch that costs most is the one that repeats the loop."""
        unrolling = self._remedies.timed_unrolling(interleaves=False) if taken in self._limits.counting else None
        if unrolling is None or unrolling.cycles > WORTHWHILE * self._cycles:
            return None
        advice = f"Unroll {unrolling.copies} times, so that the branch is taken less often{self._on_offsets()}"
        return self._promising(advice, unrolling.cycles + self.losses["memory"] + self._start_up)

    def reordering(self) -> Hint:
        """For a loop whose limit is its schedule."""
        remedies, advice = self._remedies, "Unroll {} times and interleave the copies, "
        unrolling = remedies.timed_unrolling(interleaves=True)
        if unrolling and remedies.chain_kind() == "reduction":
            split = remedies.timed_unrolling(interleaves=True, splits_chains=True)
            if split and split.cycles < WORTHWHILE * unrolling.cycles:
                unrolling, advice = split, "Unroll {} times with separate accumulators, and interleave the copies, "
        if unrolling and unrolling.cycles + self._unavoidable <= WORTHWHILE * self._cycles:
            advice = advice.format(unrolling.copies) + self._loads_first() + self._on_offsets()
            if unrolling.copies == 1:
                advice = "Reorder it, with each instruction as early as its inputs allow"
            hint = self._promising(advice, unrolling.cycles + self._unavoidable)
        elif 2 * self._start_up > self.losses["schedule"]:
            trips = counted(self._limits.trips, "iteration")
            advice = f"A run of {trips} is too short to hide the wait for its first results. Give it more at a time"
            hint = self._promising(advice, self._cycles - self._start_up, "A long run would go")
        else:
            advice = "Move each result further from its use, and mix instructions that need different pipes"
            if self._core.out_of_order:
                advice = "Waiting instructions clog the core's queues. Start long chains earlier, and interleave them"
            hint = self._promising(advice, max(self._bounds) + self._unavoidable, "At best that takes it")
        return hint._replace(text=hint.text + self._on_vectors())

    def _chain(self) -> _Verdict:
        links = self._limits.chain
        through_memory = [at for at, link in enumerate(links) if link.register is None]
        stalls = [(self._lines[link.address].breakdown["operand"], link.cycles) for link in links]
        at = through_memory[0] if through_memory else stalls.index(max(stalls))
        pc, register = links[at].address, links[at].register
        reason = f"{self._naming.subject(pc)} waits for {self._naming.input(pc, register, links[at - 1].address)}"
        if len(links) == 2:
            reason += ", which waits for it in turn"
        elif len(links) > 2:
            reason += f", in a chain of {len(links)} instructions"
        if self._limits.steady.chain * WORTHWHILE > self._cycles:
            reason += f" (that takes {rounded(self._limits.steady.chain)}, but the loop's short runs overlap)"
        hint = self._unmerging() or self._splitting() or self._shortening()
        return _Verdict(_BOUND_NAMES["chain"], reason, hint, self._loop.chain)

    def _unmerging(self) -> Hint | None:
        if (pc := self._remedies.merging_link()) is None:
            return None
        cause = f"The chain is there because {self._naming.instruction(pc)} keeps its destination's inactive lanes"
        return Hint(f"{cause}. If they do not matter, put a movprfx from its source before it.", None)

    def _shortening(self) -> Hint:
        following = self._bounds._replace(chain=0)
        advice = "Only a shorter chain will help"
        if max(following) >= WORTHWHILE**2 * self._bounds.chain:
            advice = f"A shorter chain would gain little: {_BOUND_NAMES[following.largest]} would soon be the limit"
        return self._promising(advice, max(following) + self._unavoidable, "At best it would go")

    def _splitting(self) -> Hint | None:
        """None if it would gain little."""
        kind, remedies = self._remedies.chain_kind(), self._remedies
        advice = _CHAIN_HINTS[kind]
        if kind == "store":
            cycles = remedies.kept_in_register()
        elif kind == "counter":
            copies, cycles = remedies.bounded_unrolling()
            advice = advice.format(copies) + self._on_whole_vectors()
        else:
            copies, cycles = remedies.unrolling(interleaves=True, splits_chains=True)
            advice = advice.format(copies) + self._on_offsets()
            if not self._core.out_of_order:
                advice += f", and interleave them, {self._loads_first()}"
        cycles += self._unavoidable
        if cycles > WORTHWHILE * self._cycles:
            return None
        hint = self._promising(advice, cycles)
        if kind == "reduction" and any(remedies.body[pc].timing in _ROUNDS for pc in self._loop.chain):
            return hint._replace(text=f"{hint.text} {_ROUNDING}")
        return hint

    def _pipes(self) -> _Verdict:
        load, users = self._remedies.busiest()
        pipes, them = pipes_named(load.name, load.pipes.bit_count()), "them" if load.pipes.bit_count() > 1 else "it"
        work = f"{self._naming.subject(users[0])} keeps" if len(users) == 1 else f"{self._naming.kinds(users)} keep"
        reason = f"{work} {them} {self._bounds.pipes / self._cycles:.0%} busy"
        advice = f"No other order will help, only less work for {pipes}"
        doings = [self._remedies.body[pc] for pc in users]
        if all(does.timing in _DIVIDES for does in doings):
            advice += ", such as multiplying by a reciprocal"
        elif any(does.addresses > 1 for does in doings):
            advice += ", such as contiguous accesses in place of gathers and scatters"
        elif all(does.access and does.access.size <= 8 for does in doings):
            advice += ", such as fewer and wider accesses"
        elif all(does.access and does.access.loads for does in doings):
            advice += ", such as using each loaded value more often"
        return _Verdict(pipes, reason, self._more_copies() or self._halving(advice, users), tuple(users))

    def _width(self) -> _Verdict:
        instructions, width = self._loop.instructions / self._loop.iterations, self._bounds.width
        reason = f"it needs {rounded(width)} just to issue {counted(instructions, 'instruction')}"
        if any(does.addresses > 1 for does in self._remedies.body.values()):
            reason += ", since each lane of a gather or a scatter counts"
        elif WORTHWHILE * width > instructions / self._core.width:
            reason += ", since some take several slots" if self._core.out_of_order else ", since wide ones do not pair"
        working = self._loop.addresses - self._limits.counting
        hint = self._more_copies() or self._halving("No other order will help, only fewer instructions", working)
        return _Verdict(_BOUND_NAMES["width"], reason, hint, tuple(sorted(self._loop.addresses)))

    def _more_copies(self) -> Hint | None:
        """For a loop at its pipes or the width. A chain that is close behind must be split as well."""
        plain = self._unrolling()
        if self._limits.data_chain > self._remedies.bounded_unrolling(splits_chains=True).cycles:
            split = self._splitting()
            if split and (split.promise or 0) < WORTHWHILE * ((plain and plain.promise) or self._cycles):
                return split
        return plain

    def _unrolling(self) -> Hint | None:
        """None if it would gain little."""
        lowers_a_bound = self._remedies.bounded_unrolling().cycles <= WORTHWHILE * max(self._bounds)
        if not (lowers_a_bound or self._remedies.uses_offsets):
            return None
        interleaves = not self._core.out_of_order and self._remedies.is_straight
        copies, cycles = self._remedies.unrolling(interleaves)
        cycles += self._unavoidable
        if cycles > WORTHWHILE * self._cycles or copies == 1:
            return None
        advice = f"Unroll {copies} times, so that the copies share the counting and the branch{self._on_offsets()}"
        return self._promising(advice + f", and interleave them, {self._loads_first()}" * interleaves, cycles)

    def _halving(self, advice: str, addresses: Collection[int]) -> Hint:
        after = self._remedies.halved(addresses)
        if max(after) > WORTHWHILE * max(self._bounds) and after.largest != self._bounds.largest:
            following = f"{_BOUND_NAMES[after.largest]} would hold it to about {counted(max(after), 'cycle')}"
            return Hint(f"There is little to gain: even with less work, {following}.", None)
        return self._promising(
            advice, max(after) + self._unavoidable, "Halving that work would take it", same_work=False
        )

    def _promising(self, advice: str, cycles: float, lead: str = "That should take it", same_work: bool = True) -> Hint:
        if cycles > _NO_GAIN * self._cycles:
            return Hint(f"{advice}.", None)
        figures = f"from {rounded(self._cycles)} to about {counted(cycles, 'cycle')}"
        return Hint(f"{advice}. {lead} {figures}{' for the same work' * same_work}.", cycles if same_work else None)

    @property
    def _unavoidable(self) -> float:
        """The stalls that no change of the instructions or their order removes, if no bound hides them."""
        return min(self.losses["memory"] + self._mispredicts + self._start_up, self._cycles - max(self._bounds))

    @cached_property
    def _start_up(self) -> float:
        return self._remedies.start_up(self._cycles - self.losses["memory"] - self._mispredicts)

    @property
    def _mispredicts(self) -> float:
        """The cycles that they take, unless every taken branch is one."""
        return self._loop.breakdown["mispredict"] / self._loop.iterations * bool(self._core.branches.counters)

    def _loads_first(self) -> str:
        if self._remedies.updates_a_table():  # A load must not pass a store to the same entry.
            return "with the loads first, which is right only if no two copies update one table"
        loads = any(does.access and does.access.loads for does in self._remedies.body.values())
        return "with the loads first" if loads else "a step of each at a time"

    def _on_offsets(self) -> str:
        offsets = ". Address by offsets, and step each pointer only once" * self._remedies.uses_offsets
        return offsets + self._on_whole_vectors()

    def _on_whole_vectors(self) -> str:
        """The copies cannot share a predicate that counts lanes."""
        return ". Take whole vectors under ptrue, and leave the rest to a predicated loop" * self._remedies.counts_lanes

    def _on_vectors(self) -> str:
        return " The loop is scalar, so vectorising may gain more." * self._remedies.is_scalar()
