"""Parts of a finished run, instruction by instruction: the model times its samples again while it is watched.

Call `Timing.keep_history()` before the run, and `Timing.timeline()` after it.
"""

from collections.abc import Container, Iterator
from itertools import dropwhile, islice, pairwise
from typing import NamedTuple

from simulator.native.routines import CompiledMethod
from simulator.native.structs import lay_out
from simulator.timing.bounds.throughput import demands
from simulator.timing.cores import Core
from simulator.timing.observe.history import SampleRange
from simulator.timing.observe.observer import Observed
from simulator.timing.observe.replay import Executed, Replay
from simulator.timing.ops import NO_OP, Code, Op
from simulator.timing.pipeline.fusion import Fusion

_STEADY = 16  # executions in one sample that show a loop to be under way


class PipeUse(NamedTuple):
    name: str  # of the pipe, or of the group from which any one would do
    pipes: int  # how many there are of those
    cycles: int


class Timeline:
    """The part of a run that was kept: all of a short one. A `routine` lets compiled code skip to the wanted place."""

    def __init__(
        self, core: Core, excerpts: list[SampleRange], code: Code, accounts: int, routine: CompiledMethod | None
    ) -> None:
        self._core = core
        self._code = code
        self._watched: dict[tuple[int, int], list[Observed]] = {}
        self._replays = [Replay(core, excerpt, accounts, routine) for excerpt in excerpts]

    def around(self, pc: int, count: int = 400) -> list[Observed]:
        """Up to `count` instructions from an execution of `pc` in its steady state; none if no sample has it."""
        if (pc, count) not in self._watched:
            self._watched[pc, count] = self._watch(pc, count)
        return self._watched[pc, count]

    def jumps(self, targets: Container[int]) -> Iterator[tuple[int, int]]:
        """The last address of each segment with the first of the next, in the samples that jump to any of these."""
        for replay in (each for each in self._replays if each.may_enter(targets)):
            for before, after in pairwise(segment.addresses for segment in replay.segments):
                yield before.stop - 4, after.start

    def path(self, pc: int, times: int, most: int) -> Iterator[Executed]:
        """Up to `most` instructions, from an execution of `pc` until it has run so many `times`."""
        if best := self._best_sample(pc):
            replay, segments = best
            first = segments[max(min(_steady(segments), len(segments) - times), 0)]
            skipped = replay.segments[first].addresses.index(pc)
            for executed in islice(replay.instructions(first), skipped, skipped + most):
                yield executed
                if not (times := times - (executed.op.pc == pc)):
                    return

    def _watch(self, pc: int, count: int) -> list[Observed]:
        if not (best := self._best_sample(pc)):
            return []
        replay, segments = best
        first = segments[_steady(segments)]
        return replay.observe(first, replay.segments[first].addresses.index(pc), count)

    def _best_sample(self, pc: int) -> tuple[Replay, list[int]] | None:
        """With the numbers of its segments that have this address."""
        middle = len(self._replays) // 2
        best: tuple[Replay, list[int]] | None = None
        for replay in self._replays[middle:] + self._replays[:middle][::-1]:
            if not replay.may_have(pc):
                continue
            segments = [at for at, segment in enumerate(replay.segments) if pc in segment.addresses]
            if len(segments) > (len(best[1]) if best else 0):
                best = replay, segments
            if len(segments) >= _STEADY:
                break
        return best

    def from_cycle(self, cycle: int, count: int) -> list[Observed]:
        """Up to `count` instructions, from the first to issue or retire in this cycle or later, if that is kept."""
        earlier = [replay for replay in self._replays if replay.first_cycle <= cycle]
        segment = earlier[-1].segment_at(cycle) if earlier else None
        if segment is None:
            return []
        segment = max(segment - 1, 0)
        leading = sum(len(each.addresses) for each in earlier[-1].segments[segment : segment + 2])
        seen = earlier[-1].observe(segment, 0, leading + count)
        return list(dropwhile(lambda each: (each.retire or each.issue) < cycle, seen))[:count]

    def may_branch(self, pc: int) -> bool:
        """Far quicker than decoding the instruction."""
        index = self._code.find(pc)
        return index == NO_OP or self._code.ops[index].branch != 0

    def pipe_uses(self, pc: int) -> list[PipeUse]:
        """What each execution of the instruction at this address takes. It takes nothing if it fuses with the last."""
        index, before = self._code.find(pc), self._code.find(pc - 4)
        if index == NO_OP or (before != NO_OP and _fuse(self._code.ops[before], self._code.ops[index])):
            return []
        uses = []
        for mask, busy in demands(self._code.ops[index]):
            pipes = {pipe for pipe in range(mask.bit_length()) if mask >> pipe & 1}
            name = next(name for name, group in self._core.pipes.items() if set(group) == pipes)
            uses.append(PipeUse(name, len(pipes), busy))
        return uses


def _steady(segments: list[int]) -> int:
    return (len(segments) - 1) * 4 // 7  # The very middle is often where an outer loop starts again.


def _fuse(first: Op, second: Op) -> bool:
    if not second.ends_pair:
        return False
    fusion = lay_out(Fusion())
    fusion.joins(first)
    return fusion.joins(second)
