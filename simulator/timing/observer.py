"""Steps the plain-Python model one instruction at a time, and reads from its state what each one went through."""

from abc import ABC, abstractmethod
from array import array
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from simulator.timing import in_order, out_of_order
from simulator.timing import records as cell
from simulator.timing.caches import cache_counts
from simulator.timing.cells import Cells
from simulator.timing.cores import Core
from simulator.timing.memory import forwarding_cycle
from simulator.timing.model import ACCOUNT_SIZE, CAUSES, CLOCK, COUNT_SHIFT, EXECUTED, LONG_AGO, Model
from simulator.timing.predictor import MISPREDICTS
from simulator.timing.records import NO_ACCESS, NO_REGISTER, WAITS_FOR_DATA, find_record
from simulator.timing.schedule import NOW, busy_pipes

_RUN_OF_ONE = 1 << COUNT_SHIFT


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

    index: int  # consecutive within a stretch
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


class _Charge(NamedTuple):
    account: int
    kind: int  # a cause, or EXECUTED as an instruction starts
    start: int
    cycles: int


class _Ledger:
    """Stands in for the model's accounts, and lists what is added to them."""

    def __init__(self, pipeline: Cells) -> None:
        self._pipeline = pipeline
        self.charges: list[_Charge] = []

    def __getitem__(self, place: int) -> int:
        return 0

    def __setitem__(self, place: int, cycles: int) -> None:
        kind = place % ACCOUNT_SIZE
        if cycles:
            self.charges.append(_Charge(place - kind, kind, self._pipeline[CLOCK] - cycles, cycles))


class Observer(ABC):
    """What both kinds of pipeline share. `seen` grows by one with each `step`."""

    def __init__(self, core: Core, model: Model) -> None:
        self.seen: list[Observed] = []
        self._kind = out_of_order if core.out_of_order else in_order
        self._pipe_names = {pipes[0]: name for name, pipes in core.pipes.items() if len(pipes) == 1}
        self._ledger = _Ledger(model.pipeline)
        accounts: Any = self._ledger
        self._model = model._replace(accounts=accounts)
        self._writers: dict[int, Input] = {}
        self._by_account: dict[int, Observed] = {}

    def step(self, records: Cells, pc: int, address: int | None) -> None:
        self._model = self._model._replace(records=records)
        record = find_record(records, pc)
        reads = dict.fromkeys(records[record + cell.READS : records[record + cell.WRITES] : 2])
        inputs = tuple(self._writers[register] for register in reads if register in self._writers)
        observed = Observed(len(self.seen), pc, inputs=inputs)
        (ready, last_input), stored = self._last_input(record), self._stored_cycle(record, address)

        self._observe(observed, record, address)

        waits = (stall for stall in observed.stalls if stall.cause in ("operand", "cache"))
        if any(stall.start < min(max(ready, stored), observed.issue) for stall in waits):
            observed.awaits_store = stored > ready
            observed.awaited = None if observed.awaits_store else self._writers.get(last_input)
        self._writers |= {register: Input(register, pc, observed.index) for register in self._writes(record)}
        self.seen.append(observed)

    @abstractmethod
    def _observe(self, observed: Observed, record: int, address: int | None) -> None:
        """Execute the instruction, and fill in its cycles, pipes and stalls."""

    def _execute(self, observed: Observed, address: int | None) -> tuple[list[_Charge], list[_Charge]]:
        """Returns the charges made in resolving the branch before it, and those made in running it."""
        charges = self._ledger.charges = []
        trace = array("q", [observed.pc | _RUN_OF_ONE] + ([] if address is None else [address]))
        self._kind.run(self._model, trace, len(trace), (0, 0, 0))
        begun = next(at for at, charge in enumerate(charges) if charge.kind == EXECUTED)
        for charge in charges:
            if charge.kind == EXECUTED:
                self._by_account[charge.account] = observed
            elif payer := self._by_account.get(charge.account):
                payer.charged[CAUSES[charge.kind]] = payer.charged.get(CAUSES[charge.kind], 0) + charge.cycles
        return charges[:begun], charges[begun + 1 :]

    def _last_input(self, record: int) -> tuple[int, int]:
        """The first cycle of issue for which every register comes in time, and the one that comes last."""
        pipeline, records = self._model.pipeline, self._model.records
        reads = range(record + cell.READS, records[record + cell.WRITES], 2)
        cycles = [(self._kind.ready_cycle(pipeline, records[at]) - records[at + 1], records[at]) for at in reads]
        last = max(cycles, default=(LONG_AGO, NO_REGISTER))
        ready = self._kind.operands_cycle(self._model, record)  # later only for an accumulator that is not forwarded
        return (ready, records[record + cell.ACCUMULATOR]) if ready > last[0] else last

    def _stored_cycle(self, record: int, address: int | None) -> int:
        """When a load can have what earlier stores wrote."""
        records = self._model.records
        if address is None or records[record + cell.ACCESS] != WAITS_FOR_DATA:
            return LONG_AGO
        return forwarding_cycle(self._model.caches, address, records[record + cell.ACCESS_SIZE])

    def _writes(self, record: int) -> Cells:
        records = self._model.records
        return records[records[record + cell.WRITES] : records[record + cell.USES] : 2]


class InOrderObserver(Observer):
    def _observe(self, observed: Observed, record: int, address: int | None) -> None:
        pipeline = self._model.pipeline
        open_cycle, were_free = pipeline[CLOCK] - 1, in_order.free_cycles(pipeline)
        of_branch, own = self._execute(observed, address)
        if self.seen:
            self.seen[-1].stalls += _stalls(of_branch)
        observed.stalls = _stalls(own)
        observed.issue = next((charge.start for charge in own if CAUSES[charge.kind] == "issue"), open_cycle)
        observed.dispatch = min([observed.issue, *(charge.start for charge in own)])
        results = (in_order.ready_cycle(pipeline, register) for register in self._writes(record))
        observed.result = max([observed.issue + 1, *results])
        are_free = in_order.free_cycles(pipeline)
        observed.pipes = tuple(name for pipe, name in self._pipe_names.items() if are_free[pipe] != were_free[pipe])


class OutOfOrderObserver(Observer):
    def _observe(self, observed: Observed, record: int, address: int | None) -> None:
        pipeline, records = self._model.pipeline, self._model.records
        before, mispredicts, fetch_misses = pipeline[:], self._model.predictor[MISPREDICTS], self._fetch_misses()
        ready = max(out_of_order.operands_cycle(self._model, record), self._stored_cycle(record, address))
        self._execute(observed, address)

        done = out_of_order.last_done(pipeline)
        unhindered = done - records[record + cell.LATENCY]  # the start that would give this result without a miss
        bookings = self._bookings(before, range(pipeline[NOW], done + 1))
        observed.issue = unhindered
        if records[record + cell.ACCESS] != NO_ACCESS:
            observed.issue = min(unhindered, max(bookings, default=unhindered))
        observed.dispatch = min(pipeline[NOW], observed.issue)
        observed.result = max(done, observed.issue + 1)
        observed.retire = max(pipeline[CLOCK], observed.result) - 1
        taken = reduce(or_, bookings.values(), 0)
        observed.pipes = tuple(name for pipe, name in self._pipe_names.items() if taken >> pipe & 1)

        ready = min(max(ready, observed.dispatch), observed.issue)
        observed.stalls = _between("operand", observed.dispatch, ready) + _between("unit", ready, observed.issue)
        observed.stalls += _between("cache", observed.issue + 1, unhindered + 1)
        if self.seen and self._model.predictor[MISPREDICTS] != mispredicts:
            self.seen[-1].stalls += _between("mispredict", self.seen[-1].result, observed.dispatch)
        elif self._fetch_misses() != fetch_misses:
            observed.stalls[:0] = _between("cache", before[NOW], observed.dispatch)

    def _bookings(self, before: Cells, cycles: range) -> dict[int, int]:
        """By cycle, the mask of the pipes that the last instruction took."""
        masks = zip(cycles, busy_pipes(before, cycles), busy_pipes(self._model.pipeline, cycles), strict=True)
        return {cycle: new & ~old for cycle, old, new in masks if new & ~old}

    def _fetch_misses(self) -> int:
        return cache_counts(self._model.caches).get("l1i", {}).get("misses", 0)


def _stalls(charges: list[_Charge]) -> list[Stall]:
    stalls = (Stall(CAUSES[charge.kind], charge.start, charge.cycles) for charge in charges)
    return [stall for stall in stalls if stall.cause != "issue"]


def _between(cause: str, start: int, end: int) -> list[Stall]:
    return [Stall(cause, start, end - start)] if end > start else []
