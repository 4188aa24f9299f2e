"""Feeds traces to the model, describes new instructions to it and reads its accounts."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from simulator.timing import in_order, out_of_order
from simulator.timing.caches import cache_counts
from simulator.timing.cells import filled
from simulator.timing.cores import Core
from simulator.timing.descriptions import Descriptions
from simulator.timing.journal import no_memo
from simulator.timing.memo import prepare
from simulator.timing.memory import new_memory
from simulator.timing.model import (
    ACCOUNT_SIZE,
    CAUSES,
    CLOCK,
    EXECUTED,
    FINISH,
    FINISH_ACCOUNT,
    FINISH_CAUSE,
    Model,
    Run,
    restart_clock,
)
from simulator.timing.predictor import MISPREDICTS, new_predictor
from simulator.timing.records import NO_RECORD, add_record, find_record, new_records

if TYPE_CHECKING:
    from simulator.timing.history import History
    from simulator.timing.timeline import Timeline

_ENTRIES_WORTH_LINKING = 2_000  # plain Python times about this many trace entries while LLVM would be loading
_ENTRIES_WORTH_COMPILING = 25_000  # a process that gets this far is likely to gain from the one-time compile


class Account(NamedTuple):
    """How often one instruction ran, and its cycles by cause."""

    executed: int
    breakdown: dict[str, int]


class Timing:
    """One core's pipeline, caches and predictor.

    A trace is a sequence of runs of consecutive instructions: a header `pc | count << 48`, then the data address
    of each one that accesses memory. A branch ends its run; otherwise, where runs are cut has no effect.
    `word_at` gives the word that ran at an address, even if the guest has since overwritten it.
    `compiled` forces the choice between native code and plain Python, which give the same counts.
    """

    _entries_seen: ClassVar[int] = 0  # by the whole process, which links the native code only once

    def __init__(self, core: Core, word_at: Callable[[int], int], compiled: bool | None = None) -> None:
        self._core = core
        self._history: History | None = None
        self._ran_natively = False
        self._descriptions = Descriptions(core)
        self._word_at = word_at
        self._compiled = compiled
        kind = out_of_order if core.out_of_order else in_order
        self._run: Run = kind.run
        self._empty_pipeline = kind.new_pipeline(core)
        self._account_at: dict[int, int] = {}
        self._model = Model(
            self._empty_pipeline[:], new_records(), filled(0), new_memory(core), new_predictor(core), no_memo()
        )

    def consume(self, trace: memoryview) -> None:
        """Time some whole runs."""
        run = self._engine(len(trace))
        if len(trace) > _ENTRIES_WORTH_LINKING:
            self._descriptions.use_disk_cache()
        entries = filled(0)
        entries.frombytes(trace.cast("B"))
        if self._history:
            self._history.add(entries)
            self._ran_natively = run is not self._run
        if run is not self._run:
            prepare(self._model.memo, len(entries))
        position, pc, left = run(self._model, entries, len(entries), (0, 0, 0))
        while left:
            if find_record(self._model.records, pc) != NO_RECORD:
                raise ValueError("the trace lacks a data address")
            self._describe(range(pc, pc + 4 * left, 4))
            position, pc, left = run(self._model, entries, len(entries), (position, pc, left))

    @property
    def cycles(self) -> int:
        """From the first issue until the last result is ready."""
        return self._model.pipeline[CLOCK] + self._drain()

    @property
    def clock(self) -> int:
        """The cycle in which the last instruction issued or, out of order, retired."""
        return self._model.pipeline[CLOCK]

    @property
    def breakdown(self) -> dict[str, int]:
        breakdown = dict(zip(CAUSES, self._model.pipeline, strict=False))
        breakdown[CAUSES[self._model.pipeline[FINISH_CAUSE]]] += self._drain()
        return breakdown

    @property
    def caches(self) -> dict[str, dict[str, int]]:
        """Each level's hits and misses."""
        return cache_counts(self._model.caches)

    @property
    def mispredicts(self) -> int:
        return self._model.predictor[MISPREDICTS]

    def accounts(self) -> dict[int, Account]:
        """The instructions that ran, by address. Their cycles sum to `cycles`."""
        return self.deferred_accounts()()

    def deferred_accounts(self) -> Callable[[], dict[int, Account]]:
        """Gives later what `accounts` would give now, for the price of copying an array."""
        cells = self._model.accounts[:]
        if self._drain():
            cells[self._model.pipeline[FINISH_ACCOUNT] + self._model.pipeline[FINISH_CAUSE]] += self._drain()
        account_at = self._account_at  # It only grows.
        return lambda: {
            pc: Account(cells[at + EXECUTED], dict(zip(CAUSES, cells[at : at + EXECUTED], strict=True)))
            for pc, at in sorted(account_at.items())
            if at < len(cells) and cells[at + EXECUTED]
        }

    def keep_history(self, wanted_cycle: int | None = None) -> None:
        """From now on keep samples for `timeline`, and among them one that has the wanted cycle."""
        from simulator.timing.history import History

        self._history = History(self._model, wanted_cycle)

    def timeline(self) -> "Timeline":
        """Of the run so far, whatever runs later. Making it copies nothing."""
        from simulator.timing.timeline import Timeline

        assert self._history, "keep_history comes before the run"
        history = self._history
        return Timeline(self._core, history.excerpts(), history.code, len(self._model.accounts), self._ran_natively)

    def restart(self) -> None:
        """Empty the pipeline and zero the counts. The caches and the predictor stay warm."""
        restart_clock(self._model, self._empty_pipeline)
        self._model.accounts[:] = filled(len(self._model.accounts))
        if self._history:
            self._history.restart()

    def forget_code(self) -> None:
        """Read each instruction afresh when it next runs."""
        if self._history:
            self._history.forget_code()
        self._model.records[:] = new_records()
        self._model.memo[:] = no_memo()

    def _drain(self) -> int:
        """The cycles for which results are still under way after the last issue."""
        return max(0, self._model.pipeline[FINISH] - self._model.pipeline[CLOCK])

    def _engine(self, entries: int) -> Run:
        Timing._entries_seen += entries
        if not (Timing._entries_seen > _ENTRIES_WORTH_LINKING if self._compiled is None else self._compiled):
            return self._run
        from simulator.timing.compiled import cached_run, compiled_run

        if self._compiled or Timing._entries_seen > _ENTRIES_WORTH_COMPILING:
            return compiled_run(self._run)
        return cached_run(self._run) or self._run

    def _describe(self, addresses: range) -> None:
        records, accounts = self._model.records, self._model.accounts
        for pc in addresses:
            if pc not in self._account_at:
                self._account_at[pc] = len(accounts)
                accounts.extend(filled(ACCOUNT_SIZE))
            if find_record(records, pc) == NO_RECORD:
                add_record(records, self._descriptions.of(self._word_at(pc)), pc, self._account_at[pc])
