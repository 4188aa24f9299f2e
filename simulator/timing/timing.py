"""Feeds traces to the model, describes new instructions to it and reads its accounts."""

from array import array
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from simulator.native import routines
from simulator.native.routines import CompiledMethod
from simulator.native.structs import cells_of, copy, copy_into, filled, lay_out
from simulator.timing.accounts import CAUSES, EXECUTED, Tally
from simulator.timing.cores import Core
from simulator.timing.descriptions import Descriptions
from simulator.timing.memo.memo import Memo
from simulator.timing.memo.states import Tape
from simulator.timing.model import Model, cold_parts
from simulator.timing.observe.history import History
from simulator.timing.ops import NO_OP, Code
from simulator.trace import trace_of

if TYPE_CHECKING:
    from simulator.timing.observe.timeline import Timeline

# In entries of trace.
_WORTH_LINKING = 50  # Plain Python times about this many while compiled code is being found and loaded.
_WORTH_COMPILING = 15_000  # Plain Python has by now taken about as long as the one-time compile does.
_WORTH_A_MEMO = 1 << 10

_WORTH_TEMPLATES = 300  # ops
_MOST_OP_CELLS = 1 << 24  # 128 MiB, or some 400,000 ops
_SMALLEST_MEMO, _LARGEST_MEMO = 1 << 9, 1 << 15


class Account(NamedTuple):
    """How often one instruction ran, and its cycles by cause."""

    executed: int
    breakdown: dict[str, int]


class Timing:
    """One core's pipeline, caches and predictor.

    `word_at` gives the word that ran at an address, even if the guest has since overwritten it. `page_at`, which
    gives a whole page's words, only makes it faster.
    `compiled` forces the choice between compiled code and plain Python, which give the same counts.
    """

    def __init__(
        self,
        core: Core,
        word_at: Callable[[int], int],
        compiled: bool | None = None,
        page_at: "Callable[[int], array[int]] | None" = None,
    ) -> None:
        self._core = core
        self._compiled = compiled
        self._model = Model(cold_parts(core))
        self._empty_pipeline = copy(self._model.parts.pipeline)
        self._descriptions = Descriptions(core, word_at, page_at)
        self._history: History | None = None
        self._routine: CompiledMethod | None = None
        self._entries = 0

    def consume(self, entries: memoryview) -> None:
        """Times some whole segments of a trace, and marks their end."""
        self.advance(entries)
        self.mark()

    def mark(self) -> None:
        """Lets a sample start or end here. The same run must have its marks at the same instructions."""
        if self._history:
            self._history.mark(self._model.parts.accounts.total.columns[EXECUTED])

    @property
    def mark_interval(self) -> int | None:
        """How many instructions after the last mark the next is wanted."""
        return self._history.mark_interval if self._history else None

    def advance(self, entries: memoryview) -> None:
        """Times some whole segments of a trace."""
        trace, end = trace_of(entries), len(entries)
        self._entries += end
        self._routine = self._routine or self._choose_routine(end)
        if len(self._model.parts.code.ops) > _MOST_OP_CELLS:
            self.forget_code()
        if self._history:
            self._history.add(trace, self._model.parts)
        if self._routine:
            self._prepare_memo(end)
        self._model.start_at(0)
        while left := self._model.run(trace, end, self._routine):
            walk, parts = self._model.walk, self._model.parts
            if parts.code.find(walk.pc) != NO_OP:
                raise ValueError("the trace lacks a data address")
            if self._compiled is not False and len(self._descriptions.addresses) >= self._worth_templates():
                self._descriptions.use_templates()
            try:
                self._descriptions.describe(walk.pc, left, parts.code, parts.accounts)
            except KeyboardInterrupt:
                self._descriptions.mend(parts.accounts)
                self.forget_code()
                raise

    @property
    def cycles(self) -> int:
        """From the first issue until the last result is ready."""
        return self.clock + self._model.pipeline.unfinished()[0]

    @property
    def counter(self) -> int:
        """What a program reads from the cycle counter."""
        return self.cycles if self._core.counter_waits else self._model.pipeline.present()

    @property
    def clock(self) -> int:
        """The cycle in which the last instruction issued or, out of order, retired."""
        return self._model.pipeline.clock.cycle

    @property
    def breakdown(self) -> dict[str, int]:
        breakdown = dict(zip(CAUSES, self._model.parts.accounts.total.columns.cells(), strict=False))
        cycles, cause, _ = self._model.pipeline.unfinished()
        breakdown[CAUSES[cause]] += cycles
        return breakdown

    @property
    def caches(self) -> dict[str, dict[str, int]]:
        """Each level's hits and misses. Prefetches are not counted."""
        levels = self._model.parts.memory.caches.levels()
        return {name: {"hits": level.hits, "misses": level.misses} for name, level in levels.items()}

    @property
    def mispredicts(self) -> int:
        return self._model.parts.predictor.mispredicts

    def accounts(self) -> dict[int, Account]:
        """The instructions that ran, by address. Their cycles sum to `cycles`."""
        return self.deferred_accounts()()

    def deferred_accounts(self) -> Callable[[], dict[int, Account]]:
        """Gives later what `accounts` would give now, for the price of copying an array."""
        accounts = copy(self._model.parts.accounts)
        cycles, cause, last = self._model.pipeline.unfinished()
        addresses = self._descriptions.addresses  # It only grows.

        def read() -> dict[int, Account]:
            settled = copy(accounts)
            if cycles:
                settled.add(last, cause, cycles)
            rows = zip(*[iter(settled.tallies.cells())] * len(Tally.BLANK), strict=True)
            return {
                pc: Account(row[EXECUTED], dict(zip(CAUSES, row, strict=False)))
                for pc, row in sorted(zip(addresses, rows, strict=False))
                if row[EXECUTED]
            }

        return read

    def use_compiled_model(self) -> None:
        """However short the run is."""
        self._routine = routines.compiled(self._model.signature)

    def use_stored_model(self) -> None:
        """The compiled one, if that is on the disk already. It pays for many short runs."""
        self._routine = routines.stored(self._model.signature)

    def pipeline_state(self) -> tuple[int, ...]:
        """Between segments. From equal states, the same trace and the same answers take the same cycles."""
        pipeline = Model(self._model.parts._replace(pipeline=copy(self._model.parts.pipeline))).pipeline
        pipeline.forget_causes()
        tape = lay_out(Tape(base=pipeline.present(), numbers=filled(2 * len(cells_of(self._empty_pipeline)))))
        pipeline.save(tape)
        return tuple(tape.numbers.cells()[: tape.position])

    def keep_history(self, wanted_cycle: int | None = None) -> None:
        """From now on keeps samples for `timeline`, and among them one that has the wanted cycle."""
        self._history = History(self._model.parts, wanted_cycle)

    def timeline(self) -> "Timeline":
        """Of the run so far, whatever runs later. Making it copies nothing."""
        from simulator.timing.observe.timeline import Timeline

        assert self._history, "keep_history comes before the run"
        code = self._model.parts.code
        return Timeline(self._core, self._history.excerpts(), code, len(self._descriptions.addresses), self._routine)

    def restart(self) -> None:
        """Empties the pipeline and zeroes the counts. The caches and the predictor stay warm."""
        self._model.restart(self._empty_pipeline)
        self._model.parts.accounts.total.columns.clear()
        self._model.parts.accounts.tallies.clear()
        if self._history:
            self._history.restart()

    def forget_code(self) -> None:
        """Reads each instruction afresh when it next runs."""
        if self._history:
            self._history.weigh(self._model.parts.code)
        self._model = Model(self._model.parts._replace(code=lay_out(Code()), memo=lay_out(Memo())))

    def _worth_templates(self) -> int:
        """How many ops are decoded first. If the model is compiled already, so most likely is the templates' code."""
        return _WORTH_TEMPLATES // 10 if self._routine else _WORTH_TEMPLATES

    def _choose_routine(self, latest: int) -> CompiledMethod | None:
        signature = self._model.signature
        if self._compiled is False:
            return None
        if self._compiled or self._entries > _WORTH_COMPILING:
            return routines.compiled(signature)
        crossed = self._entries - latest <= _WORTH_LINKING < self._entries  # The disk is asked only once.
        return routines.stored(signature) if crossed else routines.linked(signature)

    def _prepare_memo(self, entries: int) -> None:
        """A memo that is full is enlarged. At its largest, it looks after itself."""
        parts = self._model.parts
        old = parts.memo
        if old.size < _LARGEST_MEMO and old.is_full() if old.size else entries >= _WORTH_A_MEMO:
            size = min(4 * old.size or _SMALLEST_MEMO, _LARGEST_MEMO)
            new = lay_out(Memo(size, largest_state=2 * len(cells_of(parts.pipeline))))
            copy_into(new, old)
            self._model = Model(parts._replace(memo=new))
        if self._model.parts.memo.size:
            self._model.parts.memo.stake(entries)
