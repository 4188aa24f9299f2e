"""Gives each op a slot and its pipes. The last cycle on the clock stays open to more ops while it has free slots."""

from simulator.native.structs import Array, Constant, Wired, filled
from simulator.timing.accounts import ISSUE, OPERAND, UNIT
from simulator.timing.cores.core import Core
from simulator.timing.ops import MicroOp, Op
from simulator.timing.pipeline.clock import Clock
from simulator.timing.pipeline.events import Events
from simulator.timing.pipeline.state import LONG_AGO, Cycle, PipelineState, Scratch

_FURTHEST_REENTRY = 15  # cycles after issue, in any core file


class Pipe(PipelineState):
    free: Cycle = LONG_AGO
    rank: Scratch


class Pipes(PipelineState):
    pipes: Array[Pipe]
    clock: Wired[Clock]
    events: Wired[Events]

    def __init__(self, core: Core) -> None:
        self.pipes = filled(1 + max((max(group) for group in core.pipes.values()), default=0))

    def free_cycle(self, op: Op) -> int:
        """The first in which each of an op's micro-ops has a pipe."""
        cycle = self.pipes[self._soonest(op.base_update)].free if op.base_update.busy else LONG_AGO
        for micro_op in op.micro_ops:
            cycle = max(cycle, self.pipes[self._soonest(micro_op)].free)
        return cycle

    def take(self, op: Op, cycle: int) -> None:
        if op.base_update.busy:
            self._take(op.base_update, cycle)
        for micro_op in op.micro_ops:
            self._take(micro_op, cycle)

    def _take(self, micro_op: MicroOp, cycle: int) -> None:
        """Two micro-ops of one op that get the same pipe use it in turn."""
        number = self._soonest(micro_op)
        pipe = self.pipes[number]
        pipe.free = max(pipe.free, cycle) + micro_op.busy
        self.events.took(number)

    def _soonest(self, micro_op: MicroOp) -> int:
        best = pipe = micro_op.first_pipe
        others = micro_op.choices >> 1
        while others:
            pipe += 1
            if others & 1 and self.pipes[pipe].free < self.pipes[best].free:
                best = pipe
            others >>= 1
        return best

    def simplify(self) -> None:
        """Of the idle pipes, only the order in which they fell idle counts: it decides which is taken next."""
        open_cycle = self.clock.cycle - 1
        for pipe in self.pipes:
            pipe.rank = 0
            for other in self.pipes:
                pipe.rank += other.free < pipe.free
        for pipe in self.pipes:
            if pipe.free < open_cycle:
                pipe.free = open_cycle - len(self.pipes) + pipe.rank


class Reentries(PipelineState):
    """The coming cycles in which an earlier op enters a second pipe, as the Cortex-A53's `fmla` does its adder."""

    origin: Cycle
    cycles: int  # a mask, with `origin` at bit 0
    clock: Wired[Clock]

    def add(self, cycle: int, later: int) -> None:
        self._move_to(cycle)
        self.cycles |= 1 << later

    def first_without(self, cycle: int, count: int) -> int:
        """The first cycle, from this one on, that starts `count` in a row with no reentry."""
        while self.cycles >> cycle - self.origin & (1 << min(count, _FURTHEST_REENTRY + 2)) - 1:
            cycle += 1
        return cycle

    def _move_to(self, cycle: int) -> None:
        self.cycles >>= cycle - self.origin
        self.origin = cycle

    def matters(self) -> bool:
        return self.cycles != 0 and self.cycles >> self.clock.cycle - 1 - self.origin != 0

    def simplify(self) -> None:
        self._move_to(self.clock.cycle - 1)


class Issue(PipelineState):
    width: Constant
    free_slots: int  # in the open cycle
    pipes: Pipes
    reentries: Reentries
    clock: Wired[Clock]
    events: Wired[Events]

    def __init__(self, core: Core) -> None:
        self.width = core.width
        self.pipes = Pipes(core)

    def earliest(self, op: Op, operands_ready: int) -> int:
        """The cycle in which an op would issue if it came next."""
        pairs = self.free_slots > 0 and not op.leads
        cycle = max(operands_ready, self.clock.cycle - pairs, self.pipes.free_cycle(op))
        return self.reentries.first_without(cycle, op.yields) if op.yields else cycle

    def issue(self, op: Op, operands_ready: int) -> int:
        """Returns the cycle. An op that must lead its cycle leads one for each of its beats."""
        self.wait(operands_ready, OPERAND, op.account)
        cycle = self.earliest(op, operands_ready)
        if cycle >= self.clock.cycle:
            self.wait(cycle, UNIT, op.account)
            self.clock.charge(op.beats if op.leads else 1, ISSUE, op.account)
            self.free_slots = self.width
        self.free_slots = 0 if op.alone else self.free_slots - op.slots
        self.pipes.take(op, cycle)
        if op.reenters:
            self.reentries.add(cycle, op.reenters)
        self.events.issued(cycle)
        return cycle

    def issue_fused(self, op: Op) -> int:
        """The second op of a pair takes a slot, but no pipe."""
        if self.free_slots <= 0:
            self.clock.charge(1, ISSUE, op.account)
            self.free_slots = self.width
        self.free_slots -= 1
        self.events.issued(self.clock.cycle - 1)
        return self.clock.cycle - 1

    def wait(self, cycle: int, cause: int, account: int) -> None:
        """Lets nothing issue before this cycle."""
        if cycle >= self.clock.cycle:
            self.free_slots = 0
            if cycle > self.clock.cycle:
                self.clock.charge(cycle - self.clock.cycle, cause, account)

    def stall(self, cycles: int, cause: int, account: int) -> None:
        if cycles:
            self.wait(self.clock.cycle + cycles, cause, account)
