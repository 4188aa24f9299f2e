"""Listens to the stages' events, and puts together what each instruction went through."""

from dataclasses import dataclass, field
from typing import NamedTuple

from simulator.timing.accounts import CAUSES, ISSUE
from simulator.timing.cores import Core
from simulator.timing.ops import NO_REGISTER, Op
from simulator.timing.pipeline.events import Events
from simulator.timing.pipeline.state import LONG_AGO


class Stall(NamedTuple):
    cause: str  # any of CAUSES but "issue"
    start: int
    cycles: int


@dataclass(frozen=True)
class Input:
    register: int  # as `isa.registers` numbers them
    pc: int  # of the instruction that wrote it
    index: int  # and that one's `Observed.index`


@dataclass
class Observed:
    """One execution of an instruction, in the run's own cycles.

    In order, `stalls` are the cycles in which nothing issued, before this instruction or (a branch's, a store's) after.
    Out of order they are its own waits, which other work may hide; `charged` is what the run paid for it.
    """

    index: int  # its place among those observed
    pc: int
    dispatch: int = 0  # in order, the first cycle in which it was next in line
    issue: int = 0
    result: int = 0  # the cycle in which its last result is ready
    retire: int | None = None  # out of order: the last cycle before it leaves the window
    pipes: tuple[str, ...] = ()
    stalls: list[Stall] = field(default_factory=list)
    inputs: tuple[Input, ...] = ()  # the registers it reads whose writers were observed
    awaited: Input | None = None  # the input that came last, if it stalled for one
    awaits_store: bool = False  # whether it stalled for an earlier store's data instead
    charged: dict[str, int] = field(default_factory=dict)  # its part of the account, by cause


class Observer(Events):
    """What both kinds of pipeline share. `seen` grows by one with each op."""

    def __init__(self, core: Core) -> None:
        self.seen: list[Observed] = []
        self._pipe_names = {pipes[0]: name for name, pipes in core.pipes.items() if len(pipes) == 1}
        self._writers: dict[int, Input] = {}
        self._by_account: dict[int, Observed] = {}
        self._now = Observed(-1, 0)  # the op that the events are about

    def started(self, op: Op) -> None:
        registers = dict.fromkeys(read.register for read in op.reads)
        self._inputs = {register: self._writers[register] for register in registers if register in self._writers}
        self._now = self._by_account[op.account] = Observed(len(self.seen), op.pc, inputs=(*self._inputs.values(),))
        self.seen.append(self._now)
        self._last_read, self._forwarded = (LONG_AGO, NO_REGISTER), LONG_AGO
        self._pipes: set[int] = set()

    def charged(self, account: int, cause: int, start: int, cycles: int) -> None:
        if cycles and (payer := self._by_account.get(account)):
            payer.charged[CAUSES[cause]] = payer.charged.get(CAUSES[cause], 0) + cycles

    def read(self, register: int, cycle: int) -> None:
        self._last_read = max(self._last_read, (cycle, register))

    def forwarded(self, cycle: int) -> None:
        self._forwarded = cycle

    def took(self, pipe: int) -> None:
        self._pipes.add(pipe)
        self._now.pipes = tuple(name for number, name in self._pipe_names.items() if number in self._pipes)

    def issued(self, cycle: int) -> None:
        self._now.issue = cycle

    def wrote(self, register: int, cycle: int) -> None:
        self._writers[register] = Input(register, self._now.pc, self._now.index)

    @property
    def _operands_ready(self) -> int:
        return max(self._last_read[0], self._forwarded)

    def _name_what_it_awaited(self) -> None:
        now, (ready, register) = self._now, self._last_read
        waits = (stall for stall in now.stalls if stall.cause in ("operand", "cache"))
        if any(stall.start < min(self._operands_ready, now.issue) for stall in waits):
            now.awaits_store = self._forwarded > ready
            now.awaited = None if now.awaits_store else self._inputs.get(register)


class InOrderObserver(Observer):
    """Every cycle in which nothing issues is a stall of the op at the head of the line, whoever pays for it."""

    def charged(self, account: int, cause: int, start: int, cycles: int) -> None:
        super().charged(account, cause, start, cycles)
        if cause != ISSUE:
            self._now.stalls += _between(CAUSES[cause], start, start + cycles)

    def issued(self, cycle: int) -> None:
        super().issued(cycle)
        self._now.dispatch = self._now.stalls[0].start if self._now.stalls else cycle
        self._now.result = cycle + 1
        self._name_what_it_awaited()

    def wrote(self, register: int, cycle: int) -> None:
        super().wrote(register, cycle)
        self._now.result = max(self._now.result, cycle)


class OutOfOrderObserver(Observer):
    _mispredicted: Observed | None = None  # the branch before this op
    _fetched_from: int | None = None

    def started(self, op: Op) -> None:
        super().started(op)
        self._latency, self._fetched_from = op.latency, None

    def mispredicted(self) -> None:
        self._mispredicted = self._now

    def fetch_missed(self, cycle: int) -> None:
        self._fetched_from = cycle

    def dispatched(self, cycle: int) -> None:
        self._now.dispatch = min(cycle, self._now.issue)

    def retired(self, done: int, cycle: int) -> None:
        now = self._now
        now.result = max(done, now.issue + 1)
        now.retire = max(cycle, now.result) - 1
        if branch := self._mispredicted:
            branch.stalls += _between("mispredict", branch.result, now.dispatch)
            self._mispredicted = None
        elif self._fetched_from is not None:
            now.stalls += _between("cache", self._fetched_from, now.dispatch)
        ready = min(max(self._operands_ready, now.dispatch), now.issue)
        now.stalls += _between("operand", now.dispatch, ready) + _between("unit", ready, now.issue)
        now.stalls += _between("cache", now.issue + 1, done - self._latency + 1)
        self._name_what_it_awaited()


def _between(cause: str, start: int, end: int) -> list[Stall]:
    return [Stall(cause, start, end - start)] if end > start else []
