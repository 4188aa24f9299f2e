"""A loaded program: its memory, stack and processor, and how it starts and ends."""

import weakref
from collections.abc import Callable, Sequence
from functools import partial

from common.errors import Error
from common.image import BASE_ADDRESS, PAGE, RUNTIME_FILE, SPOILED, START_UP, Image, round_up
from isa import registers
from isa.effects import effects
from isa.features import FEATURES, hwcaps
from isa.recorder import Trap
from isa.semantics.memory import UNTAGGED
from simulator.execution import scalable
from simulator.execution.arena import NZCV, VECTOR_SLOTS, slot
from simulator.execution.memory import DEFAULT_LIMIT, EXECUTE, LOADED, READ, WRITE, Memory
from simulator.execution.processor import DEFAULT_INSTRUCTION_LIMIT, Processor
from simulator.execution.system_registers import SystemRegisters
from simulator.faults import BAD_ADDRESS, BREAKPOINT, ILLEGAL, MISALIGNED, Fault
from simulator.process.linux import Linux
from simulator.process.linux.abi import STACK_SIZE, Exit, words
from simulator.process.linux.grants import NO_GRANTS, Grants
from simulator.process.linux.mappings import Mappings
from simulator.process.linux.scheduler import Deadlock, Scheduler
from simulator.process.linux.startup import auxiliary_vector, build_stack
from simulator.timing.cores import Core

STACK_GUARD = 1 << 20  # Left unmapped under the stack, so that a large frame cannot step over the end.
_NEAR_SPOILED = 1 << 20
_G_REGISTER = 28  # Where Go keeps the address of the running goroutine.
_SHOWN = tuple(map(registers.name, (*range(registers.V0), registers.NZCV, *registers.VECTORS)))
_LOW_HALVES, _HIGH_HALVES = (slice(slot(registers.V0) + half, slot(registers.P0), VECTOR_SLOTS) for half in (0, 1))


class Process:
    def __init__(
        self,
        image: Image,
        core: Core | None,
        max_memory: int = DEFAULT_LIMIT,
        grants: Grants = NO_GRANTS,
        vector_bits: int | None = None,
    ) -> None:
        """`vector_bits` is for a process with no core."""
        self.image = image
        self.memory = Memory(max_memory)
        self.return_address = self.memory.span - PAGE  # Never mapped: a function that comes back here is done.
        self.stack_top = self.return_address - 15 * PAGE
        self.stack_bottom = self.stack_top - STACK_SIZE
        self.goroutine = self.stack_top + 8 * PAGE  # All zeros, so that its stack guard never trips.
        self._entered_with_null_link = self._entered_as_process = False
        self.exited = False  # Whether the last run ended by a system call.
        self._load()
        if at := image.hwcaps_address:
            self.memory.bytes[at : at + 16] = words(*hwcaps(core.features if core else FEATURES))
        stops = {self.return_address} if image.end is None else {self.return_address, image.end}
        # Without a reference cycle, the guest's memory is freed as soon as the process is.
        on_trap = partial(Process._on_trap, weakref.proxy(self))
        self.cpu = Processor(self.memory, core, stops, on_trap, int(vector_bits or registers.SHORTEST_VECTOR))
        heap = round_up(max((segment.address + segment.size for segment in image.segments), default=BASE_ADDRESS))
        self.system_registers = SystemRegisters(self.cpu)
        mappings = Mappings(self.memory, image.segments, heap + PAGE, self.stack_bottom - STACK_GUARD)
        self.linux = Linux(self.cpu, self.system_registers.ticks, mappings, image, grants)
        self.cpu.on_alarm = partial(Scheduler.end_slice, weakref.proxy(self.linux.scheduler))

    def _load(self) -> None:
        memory = self.memory
        for segment in self.image.segments:
            if segment.address + segment.size > self.stack_bottom:
                raise Error(
                    f"error: the program's segment at {segment.address:#x} passes {self.stack_bottom:#x}, where the "
                    "stack starts; link it lower, or raise --max-memory"
                )
            if segment.size:
                rights = READ | WRITE * segment.writable | EXECUTE * segment.executable
                memory.map(segment.address, segment.size, rights)
                memory.map(segment.address, len(segment.data), rights | LOADED)
                memory.bytes[segment.address : segment.address + len(segment.data)] = segment.data
        memory.map(self.stack_bottom, STACK_SIZE, READ | WRITE)
        if self.image.go_functions:
            memory.map(self.goroutine, PAGE, READ)

    def address_of(self, symbol: str) -> int:
        if symbol not in self.image.symbols:
            from isa.diagnosis import closest  # It loads the table.

            close = closest(symbol, self.image.symbols)
            raise Error(f"error: the program has no symbol '{symbol}'" + (f"; did you mean {close}?" if close else ""))
        return self.image.symbols[symbol]

    def restart(self) -> None:
        """Zeroes the counts and every register but the thread pointer and Go's g. Memory stays as it is."""
        self.linux.clock.end_run()
        self.cpu.restart()
        self.linux.scheduler.restart()
        self.exited = False
        self.cpu[registers.TPIDR] = self.image.thread_pointer
        if self.image.go_functions:
            self.cpu[_G_REGISTER] = self.goroutine

    def start(self, entry: str | None = None, arguments: Sequence[str] = ()) -> None:
        """Sets up the stack and the registers as Linux does, and for `main` as the C runtime would."""
        cpu, image = self.cpu, self.image
        self.restart()
        if entry is None and image.entry == 0:
            raise Error("error: the program has no entry point; name a function with --entry")
        if entry is None and image.entry is None:
            entry = next((name for name in ("_start", "main") if name in image.symbols), None)
        cpu.pc = (image.entry or image.text_address) if entry is None else self.address_of(entry)
        if entry in ("_main", "_start", "start") and image.is_apple(cpu.pc):
            entry = "main"  # macOS calls any entry point as a function.
        cpu[registers.STACK] = stack = self._push_arguments(arguments)
        if entry == "main":
            cpu[0], cpu[1], cpu[2] = len(arguments), stack + 8, stack + 8 * (len(arguments) + 2)
            cpu[registers.LINK] = self.return_address
        if START_UP in image.runtime:
            cpu[16], cpu[17], cpu.pc = cpu.pc, int(entry == "main"), image.symbols[START_UP]
        if image.loader:
            cpu.pc = image.loader.entry
        self._entered_with_null_link = entry != "main"
        self._entered_as_process = entry == "_start" or (entry is None and image.entry is not None)

    def _push_arguments(self, arguments: Sequence[str]) -> int:
        cpu = self.cpu
        auxiliary = auxiliary_vector(self.image, cpu.pc, cpu)
        environment, seed = self.linux.files.grants.environment, self.linux.system.random_bytes(16)
        return build_stack(self.memory, self.stack_top, arguments, environment, auxiliary, seed)

    def run(self, max_instructions: int = DEFAULT_INSTRUCTION_LIMIT) -> int | None:
        """The status that the program exits with, or None if it returns to `return_address`. Raises Fault."""
        status = self.run_to_exit(max_instructions)
        return None if self.cpu.pc == self.return_address else status

    def run_to_exit(self, max_instructions: int = DEFAULT_INSTRUCTION_LIMIT) -> int:
        return self.advance(lambda: self.cpu.run(max_instructions)) or 0

    def advance(self, move: Callable[[], None]) -> int | None:
        """Lets `move` run or step the processor. Gives the exit status, or None if there is more to run."""
        while self._ending() is None:
            try:
                move()
                break
            except Exit as ending:
                self.exited = True
                return ending.status
            except Deadlock as deadlock:
                from simulator.process.linux.deadlock import describe_waits

                deadlock.cause += "\n" + describe_waits(self.linux.threads, self.memory, self.image)
                raise
            except Fault as fault:
                if self._names_unresolved(fault) or not (self._ended_by_return() or self.linux.signals.catch(fault)):
                    self._explain(fault)
                    raise
        return self._ending()

    def _names_unresolved(self, fault: Fault) -> bool:
        """Gives the fault its real cause, if that is a symbol that could not be linked."""
        cause = self.image.unresolved_at(self.cpu.pc) or self.image.unresolved_at(fault.address)
        fault.cause = cause or fault.cause
        return bool(cause)

    def _ending(self) -> int | None:
        if self.cpu.pc == self.return_address:
            return self.cpu[0] & 255
        return 0 if self.cpu.pc == self.image.end or self._ended_by_return() else None

    def _ended_by_return(self) -> bool:
        """A function or a fragment may end so. A process has nowhere to return to."""
        return not self._entered_as_process and self._returned_to_null()

    def _returned_to_null(self) -> bool:
        if self.cpu.pc or not self._entered_with_null_link:
            return False
        does = effects(self._word_at(self.cpu.last_pc or 0))
        return bool(does and does.branch and does.branch.returns)

    def _on_trap(self, trap: Trap) -> None:
        if trap.kind == "breakpoint":
            raise Fault(BREAKPOINT, "breakpoint")
        if trap.kind == "undefined":
            raise Fault(ILLEGAL, "illegal instruction: the word is permanently undefined; did the run reach data?")
        if trap.kind == "call":
            self.linux.serve()
        elif trap.kind == "probe":
            self.memory.check(0 if trap.source is None else self.cpu[trap.source], 1, READ)
        else:
            self.system_registers.serve(trap)

    def _explain(self, fault: Fault) -> None:
        """Adds the source line or symbol, the instruction and its address. A bad target is blamed on its jump."""
        cpu = self.cpu
        pc = cpu.pc if cpu.pc % 4 == 0 and self.memory.rights(cpu.pc) & EXECUTE else cpu.last_pc
        function = None if pc is None else self.image.runtime_function_at(pc)
        fault.cause += self._hint(fault, in_runtime=bool(function))
        if function:
            # The built-in runtime keeps x30, so the blame can go to the program's call.
            fault.cause = f"in {function}: {fault.cause}"
            pc = call if (call := cpu[registers.LINK] - 4) in self.image.lines else pc
        if pc is not None:
            self.blame(fault, pc)

    def blame(self, fault: Fault, pc: int) -> None:
        from isa import codec

        fault.place = self.source_of(pc), f"\n  {pc:#x}: {codec.text_or_inst(self._word_at(pc))}"

    def _hint(self, fault: Fault, in_runtime: bool) -> str:
        address = fault.address or 0
        if fault.status == BAD_ADDRESS and 0 < self.stack_bottom - address <= STACK_GUARD:
            return f"; the {STACK_SIZE >> 20} MiB stack has overflowed"
        if self._returned_to_null():
            return "; _start has no caller to return to, so end with `mov x8, #93; svc #0`, or name it main"
        if fault.status == MISALIGNED and in_runtime and self.cpu[registers.STACK] % 16:
            return "; sp must be a multiple of 16 at a call"
        unsigned = address & UNTAGGED & ~self.cpu[registers.SIGNATURE]
        if fault.status == BAD_ADDRESS and unsigned != address & UNTAGGED and self.memory.rights(unsigned):
            return f"; it may be {unsigned:#x}, signed and not yet authenticated"
        if self.image.runtime and abs((address & UNTAGGED) - (SPOILED & UNTAGGED)) < _NEAR_SPOILED:
            return "; a C function may change x0 to x18, so keep the pointer in x19 to x28, or on the stack"
        return ""

    def _word_at(self, pc: int) -> int:
        return int.from_bytes(self.memory.bytes[pc : pc + 4], "little")

    def source_of(self, pc: int) -> str:
        from common.mangling import demangled

        if line := self.image.compiled_lines([pc])[0].get(pc) or self.image.lines.get(pc):
            return "" if line.file == RUNTIME_FILE else f"{line.file}:{line.line}: "  # A tail call leaves no caller.
        before = [(address, name) for name, address in self.image.symbols.items() if address <= pc]
        return f"{demangled(max(before)[1])}+{pc - max(before)[0]:#x}: " if before else ""

    def registers(self) -> dict[str, int]:
        slots = self.cpu.slots
        vectors = [low | high << 64 for low, high in zip(slots[_LOW_HALVES], slots[_HIGH_HALVES], strict=True)]
        shown = dict(zip(_SHOWN, [*slots[: registers.V0].tolist(), slots[NZCV], *vectors], strict=True))
        return shown | scalable.values_by_name(self.cpu) if scalable.has_sve(self.cpu) else shown
