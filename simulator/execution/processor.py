"""The run loop: interprets cold blocks, hands hot ones to the JIT, and feeds the trace to the timing model."""

from array import array
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from common.image import PAGE
from isa import registers
from isa.recorder import Trap
from isa.semantics.memory import UNTAGGED
from simulator.execution.arena import FPCR, slot
from simulator.execution.blocks import Block, discover
from simulator.execution.jit.modes import Floating, Mode, mode_of
from simulator.execution.memory import Memory
from simulator.execution.program_cache import ProgramCache
from simulator.faults import INTERRUPTED, OUT_OF_INSTRUCTIONS, Fault
from simulator.timing.cores import Core
from simulator.trace import header

if TYPE_CHECKING:
    from simulator.execution.jit.engine import Jit
    from simulator.timing.timing import Timing

DEFAULT_INSTRUCTION_LIMIT = 10**10
STUCK = "an endless loop that changes nothing, and so would reach the instruction limit"
_DRAIN_AT = 1 << 15  # Trace entries.
_WORTH_A_DRAIN = 1 << 13  # A trace this long from compiled code is timed where it lies.


class Thresholds:
    """Compiling an instruction costs what interpreting it a few hundred times does, and loading LLVM far more."""

    hot = 200  # A block that has been interpreted this many times starts a compilation.
    warm = 8  # A block that has been interpreted this many times is compiled along with a hot one.
    patience = 20_000  # Instructions that are interpreted before anything is compiled.
    most_code = 1 << 18  # Words that are kept ready to run. Past that many, all code is forgotten.
    most_words = 1 << 17  # The same for different words, each of which has a step of its own.


class Processor:
    """`on_trap` is called after a trapping instruction has retired. `stops` are the addresses that end a run."""

    def __init__(self, memory: Memory, core: Core | None, stops: set[int], on_trap: Callable[[Trap], None]) -> None:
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
        self.timing: Timing | None = None
        self._trace = array("Q")
        self._blocks: dict[int, Block] = {}
        self._words: set[int] = set()  # Those in the blocks.
        self._warm: list[Block] = []
        self._landings: set[int] = set()  # Addresses reached other than by a direct jump. Each must start a region.
        self._breakpoints: set[int] = set()
        self._keeps_code = True  # Code that is cut at breakpoints would slow later runs.
        self._cache: ProgramCache | None = None
        self._jits: dict[Mode, Jit] = {}
        if core is not None:
            from simulator.timing import timing

            self.timing = timing.Timing(core, memory.code.__getitem__)

    def __getitem__(self, register: int) -> int:
        index = slot(register)
        return self.slots[index] | (self.slots[index + 1] << 64 if registers.is_vector(register) else 0)

    def __setitem__(self, register: int, value: int) -> None:
        index = slot(register)
        self.slots[index] = value % (1 << 64)
        if registers.is_vector(register):
            self.slots[index + 1] = value >> 64

    def restart(self) -> None:
        """Zeroes the registers and the counts. Compiled code, caches and predictor stay."""
        self.slots[: slot(registers.COUNT)] = array("Q", bytes(8 * slot(registers.COUNT)))
        self.instructions = 0
        self.last_pc = None
        if self.timing:
            self.timing.restart()

    def run(self, limit: int = DEFAULT_INSTRUCTION_LIMIT, pauses: Callable[[], bool] | None = None) -> None:
        """Runs to a stop, or until `pauses` says so. Raises Fault, with `pc` at the instruction that could not run."""
        last = limit or 1 << 62
        cache = self._cache or self._recall(limit)
        blocks = len(self._blocks)
        try:
            while self.pc not in self.stops and not (pauses and pauses()):
                self._check_may_run(limit)
                self._advance(last, gives_up=limit == DEFAULT_INSTRUCTION_LIMIT and not pauses)
        finally:
            self.drain()
            if len(self._blocks) != blocks or cache.changed:
                cache.save(self.memory.code)

    def step(self, limit: int = DEFAULT_INSTRUCTION_LIMIT) -> None:
        """Runs and times one instruction, even at a breakpoint. Raises Fault as `run` does."""
        self._check_may_run(limit)
        if self.memory.code_changed:
            self._forget_code()
        try:
            self._interpret(discover(self.memory, self.pc, (self.pc + 4,), self._has_feature), 1)
        finally:
            self.drain()

    def set_breakpoints(self, addresses: set[int]) -> None:
        """Makes these addresses stops too, in place of those of the last call."""
        ends = self.stops - self._breakpoints
        if addresses - ends != self._breakpoints:
            self._breakpoints, self.stops = addresses - ends, addresses | ends
            self._keeps_code = False
            self._forget_blocks()

    def _check_may_run(self, limit: int) -> None:
        if self.interrupted:
            raise Fault(INTERRUPTED, "interrupted")
        if 0 < limit <= self.instructions:
            cause = f"stopped at the limit of {limit:,} instructions (--max-instructions); an endless loop?"
            raise Fault(OUT_OF_INSTRUCTIONS, cause)

    def _recall(self, limit: int) -> ProgramCache:
        """Opens the program's disk cache, keyed by its first page and the settings that decide what is compiled."""
        memory, page = self.memory, self.pc & -PAGE
        start = bytes(memory.bytes[page : page + PAGE])
        features = self.core and sorted(self.core.features)
        policy = self.thresholds.hot, self.thresholds.patience, limit == DEFAULT_INSTRUCTION_LIMIT
        traced = self.timing is not None  # A profile counts instructions even with no core.
        cache = self._cache = ProgramCache((self.pc, start, memory.span, features, policy, traced))
        cache.check(memory, self.stops)
        for library in cache.libraries:
            floating, tagged = library.mode
            self._jit(Mode(Floating(floating), tagged)).install(library)
        return cache

    def drain(self) -> None:
        """Brings the timing model up to the last instruction that retired."""
        if self.timing and self._trace:
            trace, self._trace = self._trace, array("Q")
            self.timing.consume(memoryview(trace))

    def precompile(self, addresses: Iterable[int]) -> None:
        """Compiles the blocks at these addresses now, each as an entry, without waiting for them to get hot."""
        for address in addresses:
            self._landings.add(address)
            self._warm.append(self._block(address))
        self._compile()

    def _advance(self, last: int, gives_up: bool) -> None:
        if self.memory.code_changed or self._keeps_too_much():
            self._forget_code()
        if len(self._trace) >= _DRAIN_AT:
            self.drain()
        jit = self._jits and self._jits.get(mode_of(self.slots[FPCR], self.memory.tagged))
        if jit and jit.can_run(self.pc, last - self.instructions):
            self._run_compiled(jit, last)
            return
        block = self._block(self.pc)
        self._interpret(block, last - self.instructions)
        block.runs += 1
        if block.runs == self.thresholds.warm:
            self._warm.append(block)
            if gives_up and self._is_stuck(block):
                raise Fault(OUT_OF_INSTRUCTIONS, STUCK)
        if block.runs % self.thresholds.hot == 0 and self.interpreted >= self.thresholds.patience:
            self._compile()

    def _keeps_too_much(self) -> bool:
        return len(self.memory.code) > self.thresholds.most_code or len(self._words) > self.thresholds.most_words

    def _is_stuck(self, block: Block) -> bool:
        """Whether a block such as `b .` will repeat for ever. Knowing spares the minutes to the default limit."""
        if self.pc != block.address or block.last.trap or block.stores:
            return False
        now = self.slots[: slot(registers.COUNT)]
        trial = memoryview(array("Q", now))
        try:
            outcomes = [step(trial, self.memory, pc) for step, pc in block.steps]
        except Fault:
            return False
        return outcomes[-1] == block.address and trial == now

    def _block(self, address: int) -> Block:
        block = self._blocks.get(address)
        if block is None:
            block = self._blocks[address] = discover(self.memory, address, self.stops, self._has_feature)
            self._words.update(block.words)
        return block

    def _has_feature(self, feature: str) -> bool:
        return self.core is None or feature in self.core.features

    def _interpret(self, block: Block, most: int) -> None:
        slots, memory = self.slots, self.memory
        outcomes: list[int | None] = []
        try:
            for step, pc in block.steps if most >= len(block.steps) else block.steps[:most]:
                outcomes.append(step(slots, memory, pc))
        finally:
            self._retire(block, outcomes)
        if block.last.trap and len(outcomes) == len(block.steps):
            self._trap(block.last.trap)

    def _retire(self, block: Block, outcomes: list[int | None]) -> None:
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
            if block.last.leaves:
                self._landings.add(self.pc)
        if self.timing:
            self._trace.append(header(block.address, count))
            self._trace.extend([address for address in outcomes if address is not None])

    def _trap(self, trap: Trap) -> None:
        self._landings.add(self.pc)
        try:
            self.on_trap(trap)
        except Fault:
            self.pc -= 4
            raise

    def _run_compiled(self, jit: "Jit", last: int) -> None:
        stop = jit.run(self.pc, last - self.instructions)
        self.pc, self.last_pc = stop.pc & UNTAGGED, stop.last_pc
        self.instructions += stop.instructions
        if self.timing and len(stop.trace) >= _WORTH_A_DRAIN:
            self.drain()
            self.timing.consume(stop.trace)
        else:
            self._trace.frombytes(stop.trace.cast("B"))
        if stop.needs_interpreter:
            self._interpret(self._block(self.pc), 1)
        self._landings.add(self.pc)

    def _compile(self) -> None:
        if not self._warm:
            return
        jit = self._jit(mode_of(self.slots[FPCR], self.memory.tagged))
        for library in jit.compile(self._warm, self._landings):
            jit.install(library)
            if self._cache and self._keeps_code:
                self._cache.add(library)
        for block in self._warm:
            block.runs = 0  # If it is not an entry and keeps being interpreted, it gets hot again and becomes one.
        self._warm = []

    def _jit(self, mode: Mode) -> "Jit":
        if mode not in self._jits:
            from simulator.execution.jit.engine import Jit

            self._jits[mode] = Jit(self.memory.arena, self.timing is not None, mode)
        return self._jits[mode]

    def _forget_code(self) -> None:
        self.drain()
        if self.timing:
            self.timing.forget_code()
        self._forget_blocks()
        self.memory.forget_code()

    def _forget_blocks(self) -> None:
        for jit in self._jits.values():
            jit.forget()
        self._blocks.clear()
        self._words.clear()
        self._warm.clear()
        self._landings.clear()
