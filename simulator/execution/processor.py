"""The run loop: interprets a short run, hands a longer one to native code, and feeds the trace to the timing model."""

from array import array
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol

from isa import registers
from isa.features import FEATURES
from isa.recorder import Trap
from isa.semantics.memory import UNTAGGED
from simulator.execution.arena import slot
from simulator.execution.blocks import Block, discover
from simulator.execution.jit.protocol import OVERSHOOT
from simulator.execution.memory import Memory
from simulator.execution.promotion import Engines
from simulator.execution.spinning import FIRST_LOOK, LONGEST_INTERVAL, LOOK_RATIO, STUCK, is_stuck
from simulator.execution.thresholds import STEP_COST, WORD_COST, Thresholds
from simulator.faults import INTERRUPTED, OUT_OF_INSTRUCTIONS, Fault
from simulator.timing.cores import Core
from simulator.trace import header

if TYPE_CHECKING:
    from simulator.execution.engine import Engine
    from simulator.timing.timing import Timing

DEFAULT_INSTRUCTION_LIMIT = 10**10
NEVER = 1 << 62  # A count of instructions.
_DRAIN_AT = 1 << 15  # Trace entries.
_WORTH_A_DRAIN = 1 << 13  # A trace this long from native code is timed where it lies.


class Watcher(Protocol):
    """Looks at the guest's accesses, and changes nothing that it sees."""

    def check_segment(self, header: int, entries: Sequence[int]) -> None:
        """Gets each segment in which the interpreter passed a page's limit."""

    def search(self, trace: memoryview) -> None:
        """Gets all of the trace, if one is written."""


class Processor:
    """`on_trap` is called after a trapping instruction has retired. `stops` are the addresses that end a run.

    `vector_bits` is for a processor with no core.
    """

    def __init__(
        self,
        memory: Memory,
        core: Core | None,
        stops: set[int],
        on_trap: Callable[[Trap], None],
        vector_bits: int = registers.SHORTEST_VECTOR,
    ) -> None:
        self.vector_bits = core.vector_bits if core else vector_bits
        self.memory = memory
        self.core = core
        self.stops = stops
        self.on_trap = on_trap
        self.thresholds = Thresholds()
        self.slots = memory.arena.slots
        self.pc = 0
        self.instructions = 0
        self.last_pc: int | None = None  # The last instruction that retired, where that is known.
        self.interpreted = 0
        self.interrupted = False  # A signal handler sets it, to end the run between two blocks.
        self.alarm = NEVER  # Once this many have run, `on_alarm` is called before the next branch, and must move it.
        self.on_alarm: Callable[[], None] = lambda: None
        self.timing: Timing | None = None
        self.watcher: Watcher | None = None
        self._traces_untimed = False
        self.features: Collection[str] = core.features if core else FEATURES
        self._trace = array("Q")
        self._blocks: dict[int, Block] = {}
        self._singles: dict[int, Block] = {}  # Instructions that native code has left to the interpreter.
        self._words: set[int] = set()  # Those in the blocks.
        self._engines = Engines(memory, self.features, self.vector_bits, self.thresholds)
        self._gives_up = False  # Whether a loop that changes nothing is cut short.
        self._next_look = self._look_interval = FIRST_LOOK
        self._marked = 0
        self._breakpoints: set[int] = set()
        self._enable_signing()
        if core is not None:
            self.time_on(core)

    def time_on(self, core: Core) -> None:
        """Comes before the first run."""
        from simulator.timing.timing import Timing

        self.timing = Timing(core, self.memory.code.__getitem__, page_at=self.memory.code.pages.__getitem__)

    def trace_untimed(self, wanted: bool) -> None:
        """Whether a trace is written even without a core. A change costs the native code."""
        if wanted != self._traces_untimed and not self.timing:
            self._traces_untimed = wanted
            self._engines.forget()

    def compile_early(self) -> None:
        """For one of many short runs: together they repay what none would alone. It comes after `time_on`."""
        self.thresholds.first_missing = self.thresholds.missing
        self.engine()
        if self.timing:
            self.timing.use_compiled_model()

    def __getitem__(self, register: int) -> int:
        """A vector register's low 128 bits."""
        index = slot(register)
        return self.slots[index] | (self.slots[index + 1] << 64 if registers.is_vector(register) else 0)

    def __setitem__(self, register: int, value: int) -> None:
        """Clears the rest of a vector register."""
        if registers.is_vector(register):
            self.whole(register)[:] = value.to_bytes(self.vector_bits // 8, "little")
        else:
            self.slots[slot(register)] = value % (1 << 64)

    def whole(self, register: int) -> memoryview:
        """The bytes of a vector or a predicate, in place."""
        return self.slots[slot(register) : slot(register) + self.vector_bits // 64].cast("B")

    def restart(self) -> None:
        """Zeroes the registers and the counts. Compiled code, caches and predictor stay."""
        self.slots[: slot(registers.COUNT)] = array("Q", bytes(8 * slot(registers.COUNT)))
        self._enable_signing()
        self._next_look = max(self._next_look - self.instructions, 0)  # Or each short call would pay for looks.
        self.instructions = self._marked = 0
        self.last_pc = None
        if self.timing:
            self.timing.restart()

    def _enable_signing(self) -> None:
        self[registers.SIGNATURE] = registers.SIGNATURE_BITS if "pauth" in self.features else 0

    def run(self, limit: int = DEFAULT_INSTRUCTION_LIMIT, pauses: Callable[[], bool] | None = None) -> None:
        """Runs to a stop, or until `pauses` says so. Raises Fault, with `pc` at the instruction that could not run."""
        gives_up = self._gives_up = limit == DEFAULT_INSTRUCTION_LIMIT and not pauses
        try:
            while self.pc not in self.stops and not (pauses and pauses()):
                self._check_may_run(limit)
                if self.memory.code_changed or len(self._words) > self.thresholds.most_words:
                    self._forget_code()
                if gives_up and self.instructions >= self._next_look:
                    self._look_for_spinning()
                mark = self._marked + ((self.timing and self.timing.mark_interval) or NEVER)
                self._advance(limit or NEVER, min(self._next_look if gives_up else NEVER, self.alarm, mark))
                if self.instructions >= mark and self._is_at_branch():
                    self._mark()
                if self.instructions >= self.alarm:
                    self._ring_at_branch()
        finally:
            self._gives_up = False
            self._mark()
            if self._engines or self.timing:
                from simulator.native import disk_cache

                disk_cache.flush_now_and_then()

    def step(self, limit: int = DEFAULT_INSTRUCTION_LIMIT) -> None:
        """Runs and times one instruction, even at a breakpoint. Raises Fault as `run` does."""
        self._check_may_run(limit)
        if self.memory.code_changed:
            self._forget_code()
        try:
            self._interpret(self._single(self.pc), 1)
            if self.instructions >= self.alarm:
                self._ring_at_branch()
        finally:
            self._mark()

    def set_breakpoints(self, addresses: set[int]) -> None:
        """Makes these addresses stops too, in place of those of the last call."""
        ends = self.stops - self._breakpoints
        if addresses - ends != self._breakpoints:
            self._breakpoints, self.stops = addresses - ends, addresses | ends
            self._forget_blocks()

    def check_interrupt(self) -> None:
        if self.interrupted:
            raise Fault(INTERRUPTED, "interrupted")

    def _check_may_run(self, limit: int) -> None:
        self.check_interrupt()
        if 0 < limit <= self.instructions:
            cause = f"stopped at the limit of {limit:,} instructions (--max-instructions); an endless loop?"
            raise Fault(OUT_OF_INSTRUCTIONS, cause)

    def _is_at_branch(self) -> bool:
        if self.memory.code_changed:
            self._forget_code()
        with suppress(Fault):  # It comes again when the instruction runs.
            return self._single(self.pc).last.branches
        return False

    def _ring_at_branch(self) -> None:
        if self._is_at_branch():
            self.on_alarm()

    def _look_for_spinning(self) -> None:
        if self._is_at_branch():
            if self._stops_spinning() and is_stuck(self._single(self.pc), self.memory, self._block):
                raise Fault(OUT_OF_INSTRUCTIONS, STUCK)
            self._look_interval = min(self._look_interval * LOOK_RATIO, LONGEST_INTERVAL)
            self._next_look = self.instructions + self._look_interval

    def drain(self) -> None:
        """Brings the timing model up to the last instruction that retired."""
        if self._trace:
            trace, self._trace = self._trace, array("Q")
            self._consume(memoryview(trace))

    def _mark(self) -> None:
        """Comes only where every tier stops alike, so that a profile's samples do not depend on the tiers."""
        self.drain()
        self._marked = self.instructions
        if self.timing:
            self.timing.mark()

    def _consume(self, trace: memoryview) -> None:
        if self.timing:
            self.timing.advance(trace)
        if self.watcher:
            self.watcher.search(trace)

    def engine(self) -> "Engine":
        """For the present mode. It is made now if there is none, however little has run."""
        return self._engines.present(self.timing is not None or self._traces_untimed, self.stops)

    def _advance(self, last: int, pause: int) -> None:
        """No instruction runs after `last`. Once `pause` have run, it comes back before the next branch."""
        if len(self._trace) >= _DRAIN_AT:
            self.drain()
        engine = self._engines.if_due(self.timing is not None or self._traces_untimed, self.stops, self._words)
        room = last - OVERSHOOT - self.instructions
        if engine and engine.is_full:
            self._forget_code()
        elif engine and room > 1 and engine.prepare(self.pc):
            self._run_native(engine, min(room - 1, max(pause - self.instructions, 0)), pause)
        else:
            known, before = len(self._words), self.instructions
            block = self._block(self.pc)
            stops_short = block.last.branches and before + len(block.steps) > pause
            self._interpret(block, min(last - before, len(block.steps) - stops_short))
            self._engines.spent += STEP_COST * (self.instructions - before) + WORD_COST * (len(self._words) - known)

    def _block(self, address: int) -> Block:
        if address not in self._blocks:
            self._blocks[address] = self._discover(address, self.stops)
        return self._blocks[address]

    def _single(self, address: int) -> Block:
        if address not in self._singles:
            self._singles[address] = self._discover(address, (address + 4,))
        return self._singles[address]

    def _discover(self, address: int, stops: Collection[int]) -> Block:
        block = discover(self.memory, address, stops, self.features, self.vector_bits)
        self._words.update(block.words)
        return block

    def _interpret(self, block: Block, most: int) -> None:
        slots, memory = self.slots, self.memory
        outcomes: list[Any] = []
        try:
            for step, pc in block.steps if most >= len(block.steps) else block.steps[:most]:
                outcomes.append(step(slots, memory, pc))
        finally:
            self._retire(block, outcomes)
        if block.last.trap and len(outcomes) == len(block.steps):
            self._trap(block.last.trap)
        elif block.last.spins and self.pc == self.last_pc == block.end - 4 and self._stops_spinning():
            raise Fault(OUT_OF_INSTRUCTIONS, STUCK)

    def _stops_spinning(self) -> bool:
        """While the alarm is set, another thread or a signal may yet end a loop."""
        return self._gives_up and self.alarm == NEVER

    def _retire(self, block: Block, outcomes: list[Any]) -> None:
        count = len(outcomes)
        if count == 0:
            return
        self.instructions += count
        self.interpreted += count
        self.pc = block.address + 4 * count
        self.last_pc = self.pc - 4
        if block.last.branches and self.pc == block.end:
            target, outcomes = outcomes[-1], outcomes[:-1]
            self.pc = self.pc if target is None else target & UNTAGGED
        if block.gathers:
            outcomes = [each for outcome in outcomes for each in (outcome if isinstance(outcome, list) else [outcome])]
        if self.timing or self._traces_untimed:
            self._trace.extend([header(block.address, count), *[each for each in outcomes if each is not None]])
        if self.watcher and self.memory.passed_limit:
            self.memory.passed_limit = False
            self.watcher.check_segment(header(block.address, count), [each for each in outcomes if each is not None])

    def _trap(self, trap: Trap) -> None:
        try:
            self.on_trap(trap)
        except Fault:
            self.pc -= 4
            raise

    def _run_native(self, engine: "Engine", budget: int, pause: int) -> None:
        engine.tend_regions()
        if engine.is_full:
            return
        stop = engine.run(self.pc, budget, self._stops_spinning())
        self.pc, self.last_pc = stop.pc & UNTAGGED, stop.last_pc
        self.instructions += stop.instructions
        if len(stop.trace) >= _WORTH_A_DRAIN:
            self.drain()
            self._consume(stop.trace)
        elif stop.trace:
            self._trace.frombytes(stop.trace.cast("B"))
        if self.instructions >= pause and self._is_at_branch():
            return
        if stop.needs_interpreter:
            self._interpret(self._single(self.pc), 1)
        elif stop.lacks_stencil and self.pc not in self.stops and not engine.catch_up(self.pc):
            block = self._single(self.pc)
            engine.note_missing(self.pc, block.words[0])
            self._interpret(block, 1)

    def _forget_code(self) -> None:
        self.drain()
        if self.timing:
            self.timing.forget_code()
        self._forget_blocks()
        self.memory.forget_code()

    def _forget_blocks(self) -> None:
        self._engines.forget()
        self._blocks.clear()
        self._singles.clear()
        self._words.clear()
