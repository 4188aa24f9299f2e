"""Says in plain words why each suspect took its cycles, and what helps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import NamedTuple

from isa.effects import effects
from optab.profiling.explanation.advice import LoopAdvice
from optab.profiling.explanation.chains import awaited_link
from optab.profiling.explanation.naming import Naming, pipes_named
from optab.profiling.explanation.pipes import busy_shares
from optab.profiling.explanation.suspects import (
    LEAST_SHARE,
    MOST_FINDINGS,
    Scope,
    Suspect,
    loop_suspects,
    scopes_of,
    suspects,
)
from optab.profiling.profile import Finding, Line, Loop, Totals
from optab.profiling.text.names import brief
from optab.profiling.text.places import Places
from optab.profiling.text.wording import counted, percent, rounded
from simulator.timing.cores import Core
from simulator.timing.observe.timeline import Timeline

_BUSY = 0.4  # The share of the time from which a pipe is blamed for a wait.
_SATURATED = 0.85
_SHORT_FUNCTION, _MANY_CALLS = 16, 16
_STRIDES, _WATCHED = 7, 4000  # The most that are looked at, and the most instructions.
_LINES_IN_ORDER = 2  # The longest stride that walks in order, as an unrolled loop's may.

_HINTS = {
    "carried": "Each result needs the last. Keep several chains going, such as partial sums, or shorten this one.",
    "load": "Load earlier, and put other work between the load and its use.",
    "latency": "Put independent work between the two, or interleave several iterations.",
    "chain": "Shorten the chain, or interleave independent work with it.",
    "store": "Keep the value in a register, in place of storing it and loading it again.",
    "unit": "Use fewer or cheaper instructions of this kind, or mix in other work.",
    "data": "Walk memory in order, work on blocks that fit the cache, or prefetch.",
    "stream": "It walks in order already. Work on blocks that fit the cache, do more in each pass, or shrink the data.",
    "cold": "This is usual in a cold start. To see the steady state, repeat the work.",
    "code": "The code does not stay in the instruction cache: make the hot part smaller.",
    "mispredict": "Make the branch predictable, or replace it with a conditional select.",
    "trips": "The loop's end is hard to foresee: make it longer, or its count regular.",
    "target": "Its target is hard to foresee: test for the usual one first, or group alike work.",
    "taken": "Take fewer branches: unroll, inline, or let the usual path fall through.",
    "issue": "Do it in fewer instructions: vectorise, unroll, or hoist work out of loops.",
    "calls": "Inline what the loop calls, so that iterations can be interleaved and share their work.",
    "callee": "The function is short and often called: inline it, so that its work can overlap its caller's.",
    "saturated": "That pipe is the limit, so only less work for it will help.",
}


class Reason(NamedTuple):
    words: str  # What the instruction does. "{}" stands for its cycles.
    hint: str  # A key of _HINTS.
    others: tuple[int, ...] = ()  # The addresses of other instructions that it names.


class Diagnosis:
    def __init__(
        self,
        core: Core,
        timeline: Timeline,
        totals: Totals,
        lines: Mapping[int, Line],
        loops: Sequence[Loop],
        places: Places,
        kept: Sequence[Line],
    ) -> None:
        """The findings are about the lines that are `kept`."""
        self._core, self._timeline, self._places = core, timeline, places
        self._caches, self._cycles = totals.caches, totals.cycles or 0
        self._longest_miss = sum(cache.miss for level, cache in core.caches.items() if level != "l1d")
        # A first touch also misses beyond the L1.
        self._may_be_cold = all(self._caches[level]["misses"] for level in core.caches if not level.startswith("l1"))
        self._lines = lines
        self._own = [line for line in kept if not places.is_built_in(line.address)]
        self._scopes = scopes_of(self._own, loops)
        self._kept_cycles = sum(line.cycles for line in kept)
        self._naming = Naming(lines, places)
        # The bounds of any other loop leave out its callees, or mix its own instructions with an inner loop's.
        self._hot_loops = [
            loop
            for loop in loops
            if loop.is_innermost and not loop.makes_calls and loop.cycles >= LEAST_SHARE * self._kept_cycles
        ]

    def findings(self) -> tuple[Finding, ...]:
        """A hot loop's findings stay together, and the first of them is the one whose hint promises most."""
        advised = {pc for loop in self._hot_loops for pc in loop.addresses}
        others = suspects([line for line in self._own if line.address not in advised], self._scopes, self._kept_cycles)
        # Where a chain sets the pace, the rest of its loop issues in that time, and less would gain nothing.
        others = [each for each in others if each.cause != "issue" or not _is_paced(each.scope)]
        parts: list[Loop | Suspect] = sorted([*self._hot_loops, *others], key=lambda part: -part.cycles)
        found = (self._of_loop(part) if isinstance(part, Loop) else [self._of_suspect(part)] for part in parts)
        return tuple(islice(chain.from_iterable(found), MOST_FINDINGS))

    def busy(self, lines: Sequence[Line]) -> dict[str, float]:
        """The share of these lines' cycles for which they kept each pipe busy, the busiest first."""
        return busy_shares(self._core, self._timeline, lines, sum(line.cycles for line in lines))

    def _of_loop(self, loop: Loop) -> list[Finding]:
        advice = LoopAdvice(self._core, loop, self._lines, self._naming, self._cycles)
        assert loop.limits
        if advice.at_the_limit:
            return [advice.about_its_bound(loop.cycles)]
        if loop.limits.splits:
            return [advice.about_unaligned_accesses(loop.cycles)]
        groups = []
        for limit, found in loop_suspects(loop, self._lines, self._scopes, advice.losses, self._kept_cycles).items():
            # That the chain's own instructions wait is no fault of their order.
            if stalls := [each for each in found if each.cause != "operand" or not _is_chained(each.lines[0], loop)]:
                lead, *rest = self._leading(limit, stalls[0], advice), *map(self._of_suspect, stalls[1:])
                if limit == "schedule":  # One change deals with every wait that the order causes.
                    rest = [replace(each, hint=lead.hint) for each in rest]
                groups.append([lead, *rest])
        left = loop.cycles - sum(finding.cycles for group in groups for finding in group)
        if advice.bound_matters and (not groups or left >= LEAST_SHARE * self._kept_cycles):
            groups.append([advice.about_its_bound(left)])
        return [finding for group in sorted(groups, key=lambda group: _rank(group[0], loop)) for finding in group]

    def _leading(self, limit: str, suspect: Suspect, advice: LoopAdvice) -> Finding:
        """Its hint says what the loop would take without such stalls."""
        finding = self._of_suspect(suspect)
        if limit == "schedule":
            hint = advice.reordering()
        elif finding.hint == _HINTS["taken"] and (unrolling := advice.fewer_branches(suspect.lines[0].address)):
            hint = unrolling
        else:
            hint = advice.without_stalls(limit, finding.hint, selects=finding.hint == _HINTS["mispredict"])
        return replace(finding, hint=hint.text, promise=hint.promise)

    def _of_suspect(self, suspect: Suspect) -> Finding:
        finding = self._issuing(suspect) if suspect.cause == "issue" else self._stalling(suspect)
        is_hindered = finding.hint in (_HINTS["issue"], _HINTS["latency"], _HINTS["chain"], _HINTS["taken"])
        if is_hindered and isinstance(suspect.scope, Loop) and suspect.scope.makes_calls:
            return replace(finding, hint=_HINTS["calls"])
        if is_hindered and isinstance(suspect.scope, str) and self._is_short_and_often_called(suspect.scope):
            return replace(finding, hint=_HINTS["callee"])
        return finding

    def _is_short_and_often_called(self, function: str) -> bool:
        own = [line for line in self._own if line.function == function]
        return len(own) <= _SHORT_FUNCTION and own[0].count >= _MANY_CALLS

    def _stalling(self, suspect: Suspect) -> Finding:
        worst, *others = suspect.lines
        explain = {"operand": self._operand, "unit": self._unit, "cache": self._cache, "mispredict": self._mispredict}
        reason = explain.get(suspect.cause, self._frontend)(worst)
        cycles = worst.breakdown[suspect.cause]
        cold = suspect.cause == "cache" and self._may_be_cold and self._are_few_misses(suspect)
        rate = counted(cycles, "cycle") if cold else self._rate(cycles, worst)
        what = f"{self._naming.subject(worst.address)} {reason.words.replace('{}', rate, 1)}"
        if others:
            where = f"{counted(len(suspect.lines), 'instruction')} {self._within(suspect)}"
            share = f"{suspect.cause} stalls at {where} are {percent(suspect.cycles, self._cycles)} of the run"
            text = f"{share}; at worst, {what}"
        else:
            text = f"{what}: {percent(cycles, self._cycles)} of the run"
        addresses = dict.fromkeys((worst.address, *reason.others, *(line.address for line in others)))
        return Finding(text, _HINTS["cold" if cold else reason.hint], suspect.cycles, tuple(addresses))

    def _issuing(self, suspect: Suspect) -> Finding:
        scope, instructions = suspect.scope, sum(line.count for line in suspect.lines)
        if isinstance(scope, Loop):
            cycles, work = suspect.cycles / scope.iterations, instructions / scope.iterations
            own = ", apart from its inner loops," * (len(suspect.lines) < len(scope.addresses))
            what = f"the loop at {scope.place}{own} takes {counted(cycles, 'cycle')} an iteration"
        else:
            work, what = instructions, f"{brief(scope or 'the program')} takes {counted(suspect.cycles, 'cycle')}"
        text = f"{what} just to issue {counted(work, 'instruction')}"
        # The work of a loop with calls overlaps its callees' cycles, so its own would overstate a pipe's use.
        shares = {} if isinstance(scope, Loop) and scope.makes_calls else self.busy(suspect.lines)
        pipe, busy = next(iter(shares.items()), ("", 0.0))
        if isinstance(scope, Loop) and scope in self._hot_loops and scope.bounds:
            text += f", where {rounded(scope.bounds['width'])} would do if more of them paired"
        text += f", and keeps {self._pipe(pipe)} {busy:.0%} busy" if busy >= _SATURATED else ""
        hint = _HINTS["saturated" if busy >= _SATURATED else "issue"]
        addresses = tuple(line.address for line in suspect.lines)
        return Finding(f"{text}: {percent(suspect.cycles, self._cycles)} of the run", hint, suspect.cycles, addresses)

    def _operand(self, line: Line) -> Reason:
        link = awaited_link(self._timeline, line.address)
        if link is None:
            return Reason("costs {} in waiting for results", "chain")
        what = f"{'' if link.always else 'mostly '}for {self._naming.input(line.address, link.register, link.producer)}"
        # Out of order, the account blames the instruction that is waited for, and not the one that waits.
        words = f"holds the core up {{}}, after waiting {what}" if self._core.out_of_order else f"waits {{}} {what}"
        if link.producer is None:
            return Reason(words, "store")
        in_order_hint = "load" if _loads(self._lines[link.producer]) else "latency"
        hint = "carried" if link.carried else "chain" if self._core.out_of_order else in_order_hint
        return Reason(words, hint, (link.producer,))

    def _unit(self, line: Line) -> Reason:
        scope = self._scopes[line.address]
        busy = self.busy([each for each in self._own if self._scopes[each.address] == scope])
        needed = [*dict.fromkeys(use.name for use in self._timeline.pipe_uses(line.address))]
        if len(needed) > 1 and not self._core.out_of_order:
            hint = "saturated" if any(busy.get(name, 0) >= _SATURATED for name in needed) else "unit"
            return Reason(f"loses {{}} to busy pipes, needing {' and '.join(needed)} at once", hint)
        # Out of order, the wait may be that of an instruction further up the chain.
        pipe = next((name for name in busy if name in needed or self._core.out_of_order), None)
        if pipe is None or busy[pipe] < _BUSY:
            return Reason("loses {} to a busy pipe", "unit")
        what = "to a busy pipe" if pipe in needed else "behind other instructions"
        words = f"loses {{}} {what}, with {self._pipe(pipe)} in use {busy[pipe]:.0%} of the time"
        return Reason(words, "saturated" if busy[pipe] >= _SATURATED else "unit")

    def _cache(self, line: Line) -> Reason:
        """An account does not tell a miss of the instruction from one of its data, but the caches' counts bound it."""
        fetch_misses = min(line.count, self._caches.get("l1i", {}).get("misses", 0))
        does = effects(line.word)
        if not (does and does.access):
            return Reason("waits {} to be fetched from beyond the L1 cache", "code")
        hint, stride, first = "data", self._stride(line), self._core.caches.get("l1d")
        if first and stride is not None and 0 < stride <= _LINES_IN_ORDER * self._core.line:
            # All that it ever reads would fit twice, so these are first touches.
            hint = "cold" if 2 * stride * line.count <= first.sets * first.ways * self._core.line else "stream"
        if line.breakdown["cache"] <= 2 * self._longest_miss * fetch_misses:
            return Reason("loses {} to cache misses", hint)
        return Reason("loses {} to data that is not in the L1 cache", hint)

    def _stride(self, line: Line) -> int | None:
        """The usual distance from one of its accesses, or of its lanes, to the next."""
        path = self._timeline.path(line.address, _STRIDES + 1, _WATCHED)
        addresses = [address for each in path if each.op.pc == line.address for address in each.addresses]
        strides = sorted(abs(later - earlier) for earlier, later in pairwise(addresses))
        return strides[len(strides) // 2] if strides else None

    def _are_few_misses(self, suspect: Suspect) -> bool:
        """Whether a miss of each instruction and one of its data would explain most of the cycles."""
        return 2 * sum(min(line.breakdown["cache"], 2 * self._longest_miss) for line in suspect.lines) > suspect.cycles

    def _mispredict(self, line: Line) -> Reason:
        if not self._core.branches.counters:
            return Reason("loses {} by being taken, since this core predicts no branch", "taken")
        hint = "target" if _target(line) is None else "trips" if self._is_only_exit(line) else "mispredict"
        return Reason("loses {} by being mispredicted", "cold" if line.count == 1 else hint)

    def _is_only_exit(self, line: Line) -> bool:
        """A loop's other ways out are as a rule choices that depend on its data, as in a merge."""
        scope = self._scopes[line.address]
        return isinstance(scope, Loop) and [line.address] == [
            pc for pc in scope.addresses if _leaves(self._lines[pc], scope)
        ]

    def _frontend(self, line: Line) -> Reason:
        return Reason("loses {} by being taken, which interrupts the front end", "taken")

    def _rate(self, cycles: int, line: Line) -> str:
        scope = self._scopes[line.address]
        if isinstance(scope, Loop):
            return f"{counted(cycles / scope.iterations, 'cycle')} an iteration"
        return counted(cycles / line.count, "cycle") + " each time" * (line.count > 1)

    def _within(self, suspect: Suspect) -> str:
        if isinstance(suspect.scope, Loop):
            return f"of the loop at {suspect.scope.place}"
        return f"of {brief(suspect.scope)}" if suspect.scope else "across the program"

    def _pipe(self, name: str) -> str:
        return pipes_named(name, len(self._core.pipes[name]))


def _is_paced(scope: Scope) -> bool:
    return isinstance(scope, Loop) and scope.limit == "chain" and bool(scope.chain)


def _is_chained(line: Line, loop: Loop) -> bool:
    return loop.limits is not None and loop.limits.bounds.largest == "chain" and line.address in loop.chain


def _rank(finding: Finding, loop: Loop) -> float:
    """The largest gain first. A cold start is no fault of the code, so its gain counts for half."""
    gain = loop.cycles_per_iteration - finding.promise if finding.promise else 0
    return -gain / 2 if finding.hint.startswith(_HINTS["cold"]) else -gain


def _target(line: Line) -> int | None:
    """Of a direct branch."""
    does = effects(line.word)
    return line.address + does.branch.offset if does and does.branch and does.branch.offset is not None else None


def _leaves(line: Line, loop: Loop) -> bool:
    does = effects(line.word)
    return (
        bool(does and does.branch and does.branch.conditional)
        and not {_target(line), line.address + 4} <= loop.addresses
    )


def _loads(line: Line) -> bool:
    does = effects(line.word)
    return bool(does and does.access and does.access.loads)
