"""What a call does wrong and yet goes on from: an access outside an array, or a clobbered register."""

from common.characters import masked
from common.errors import plural
from isa import registers
from simulator.faults import Fault
from simulator.process.arrays import Arrays
from simulator.process.callee_saved import Marks, complaint
from simulator.process.loans import Extent
from simulator.process.overruns import Overrun, Overruns, Side
from simulator.process.process import Process

_WORTH_RETRANSLATING = 10_000_000  # Instructions that have been traced for nothing.


class Watch:
    """`warnings` are those of the last call, however it ended."""

    def __init__(self, process: Process, arrays: Arrays) -> None:
        self.warnings: list[str] = []
        self._process, self._arrays = process, arrays
        self._overruns = process.cpu.watcher = Overruns(process.memory, process.cpu.vector_bits)
        self._extents: list[Extent] = []
        self._traced_for_nothing = 0
        self._marks_by_entry: dict[int, Marks] = {}
        self._marks: Marks | None = None
        self._stack = 0
        self._places: dict[tuple[int, int], str] = {}

    def begin(self, is_go: bool) -> None:
        """Comes when the arguments have been passed. A Go function need keep only sp."""
        cpu, overruns = self._process.cpu, self._overruns
        overruns.clear()
        if self._extents is not self._arrays.extents:
            overruns.surround(self._arrays.extents)
            self._extents = self._arrays.extents
        if overruns.needs_trace or self._traced_for_nothing > _WORTH_RETRANSLATING:
            cpu.trace_untimed(overruns.needs_trace)
            self._traced_for_nothing = 0
        self._stack, self._marks = cpu.slots[registers.STACK], None
        if not is_go:
            if cpu.pc not in self._marks_by_entry:
                self._marks_by_entry[cpu.pc] = Marks(self._process, cpu.pc)
            self._marks = self._marks_by_entry[cpu.pc]
            self._marks.put(cpu.slots)

    def end(self, symbol: str) -> None:
        cpu, found = self._process.cpu, self._overruns.found
        self._traced_for_nothing += 0 if self._overruns.needs_trace else cpu.instructions
        changed = self._marks.remove(cpu.slots) if self._marks else []
        if cpu.slots[registers.STACK] != self._stack:
            changed.append(registers.STACK)
        self.warnings = [self._worded(*each) for each in sorted(found.items())] if found else []
        if changed and cpu.pc == self._process.return_address:
            self.warnings.append(masked(complaint(symbol, changed)))

    def blame(self, fault: Fault) -> None:
        """Gives a stray write, which was found after the call, the instruction that made it."""
        for side, overrun in self._overruns.found.items():
            distance = (fault.address or 0) - side.edge
            if side.writes and 0 <= (distance if side.is_end else ~distance) < overrun.distance:
                self._process.blame(fault, overrun.pc)

    def _worded(self, side: Side, overrun: Overrun) -> str:
        name, size = self._arrays.at_edge(side.edge, side.is_end)
        amount = f"{overrun.distance:,} {plural('byte', overrun.distance)}"
        where = f"past the end of {name}" if side.is_end else f"before the start of {name}"
        verb = "write" if side.writes else "read"
        return f"{verb} {amount} {where}, which has {size:,}: {self._instruction(overrun.pc, overrun.word)}"

    def _instruction(self, pc: int, word: int) -> str:
        from isa import codec

        if (pc, word) not in self._places:
            function = self._process.image.runtime_function_at(pc)
            place = f"in {function}" if function else f"at {self._process.source_of(pc).removesuffix(': ') or hex(pc)}"
            self._places[pc, word] = masked(f"`{codec.text_or_inst(word)}` {place}")
        return self._places[pc, word]
