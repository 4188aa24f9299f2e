"""A guest's threads, and what each keeps for itself. The current one's registers are in the processor."""

from collections.abc import Iterator
from typing import NamedTuple

from isa import registers
from simulator.execution.arena import slot
from simulator.execution.processor import Processor
from simulator.process.linux.abi import ESRCH, PROCESS_ID, Wait, c_int, require
from simulator.process.linux.pending import Pending

SS_DISABLE = 2
_SAVED = slice(slot(registers.COUNT))


class AlternateStack(NamedTuple):
    bottom: int = 0
    flags: int = SS_DISABLE
    size: int = 0


class Thread:
    def __init__(self, number: int) -> None:
        self.number = number
        self.name = b""
        self.passes_length_on = False  # PR_SVE_VL_INHERIT, which is only read back, since there is no exec.
        self.slots = memoryview(bytearray(8 * _SAVED.stop)).cast("Q")
        self.pc = 0
        self.wait: Wait | None = None
        self.busy = 0  # Nanoseconds on the processor, before its present turn.
        self.blocked = 0
        self.blocked_before_wait: int | None = None
        self.pending = Pending()
        self.alternate = AlternateStack()
        self.cleared_at_exit = self.robust_list = 0  # Addresses.


class Threads:
    """In the order in which they were made."""

    def __init__(self, cpu: Processor) -> None:
        self._cpu = cpu
        self.current = Thread(PROCESS_ID)
        self._living = {PROCESS_ID: self.current}
        self._last_number = PROCESS_ID

    def __len__(self) -> int:
        return len(self._living)

    def __iter__(self) -> Iterator[Thread]:
        return iter(self._living.values())

    def __contains__(self, number: int) -> bool:
        return number in self._living

    def __getitem__(self, number: int) -> Thread:
        """Zero names the current one."""
        require(not c_int(number) or c_int(number) in self, ESRCH)
        return self._living.get(c_int(number), self.current)

    def copy_current(self) -> Thread:
        self._last_number += 1
        thread = self._living[self._last_number] = Thread(self._last_number)
        thread.name, thread.blocked = self.current.name, self.current.blocked
        thread.passes_length_on = self.current.passes_length_on
        self.save(thread)
        return thread

    def end_current(self) -> None:
        del self._living[self.current.number]

    def keep_only_first(self) -> None:
        self.current = self._living.get(PROCESS_ID) or Thread(PROCESS_ID)
        self._living = {PROCESS_ID: self.current}

    def in_turn(self) -> list[Thread]:
        """From the one after the current one, round to that itself."""
        number = self.current.number
        return [each for each in self if each.number > number] + [each for each in self if each.number <= number]

    def save(self, thread: Thread) -> None:
        cpu = self._cpu
        cpu[registers.MONITOR] = 0  # Another thread may store before this one runs again.
        thread.slots[:], thread.pc = cpu.slots[_SAVED], cpu.pc

    def switch_to(self, thread: Thread) -> None:
        cpu = self._cpu
        self.save(self.current)
        cpu.slots[_SAVED], cpu.pc, self.current = thread.slots, thread.pc, thread
