"""The Linux that a guest sees: granted files, memory, a clock, random bytes, and its own threads and signals."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from common.image import Image
from simulator.execution.memory import OutOfMemory
from simulator.execution.processor import Processor
from simulator.execution.scalable import has_sve, keep_only_neon
from simulator.faults import Fault, warn
from simulator.process.linux.abi import EFAULT, ENOMEM, ENOSYS, Calls, Failure, Wait, c_int, error_number
from simulator.process.linux.clock import GuestClock
from simulator.process.linux.cloning import Cloning
from simulator.process.linux.files import Files
from simulator.process.linux.futex import Futex
from simulator.process.linux.grants import Grants
from simulator.process.linux.mappings import Mappings
from simulator.process.linux.prctl import Prctl
from simulator.process.linux.scheduler import Scheduler
from simulator.process.linux.signals import Signals
from simulator.process.linux.system import System
from simulator.process.linux.threads import Threads
from simulator.process.linux.timers import Timers
from simulator.process.linux.user_memory import UserMemory

if TYPE_CHECKING:
    from simulator.process.linux.stdio import Stdio

_NUMBER_REGISTER, _ARGUMENT_REGISTERS = 8, slice(6)
_FIRST_HOSTED = 0x7000  # The built-in C runtime's private calls start here, far past Linux's.
_MOST_WARNINGS = 100
_MMAP = 222
_EXITS = (93, 94)
_POLLING = (19, 20, 21, 22, 59, 72, 73)  # Their module is loaded by the first of them.


class Linux:
    def __init__(
        self, cpu: Processor, ticks: Callable[[], int], mappings: Mappings, image: Image, grants: Grants
    ) -> None:
        self._cpu, self._image, self.mappings = cpu, image, mappings
        self._memory = memory = UserMemory(cpu.memory)
        self.threads = threads = Threads(cpu)
        self.clock = clock = GuestClock(memory, ticks, threads)
        self.system = System(cpu.memory, clock, threads)
        self.signals = Signals(cpu, mappings, clock, threads)
        self.files = Files(
            memory, lambda: mappings.views, image, grants, self.signals.break_pipe, self.system.random_bytes
        )
        futex, timers = Futex(memory, clock, threads), Timers(memory, clock, threads, self.signals)
        self.scheduler = Scheduler(cpu, threads, clock, self.signals, timers)
        cloning, prctl = Cloning(memory, threads, futex), Prctl(cpu, memory, threads)
        groups = (self.system, self.files, mappings, clock, self.signals, futex, timers, cloning, prctl, self.scheduler)
        self._calls = {number: call for group in groups for number, call in group.calls().items()}
        self._calls[_MMAP] = partial(mappings.mmap, self.files.descriptors)
        self._warned: set[int] = set()

    def serve(self) -> None:
        """Makes the system call that the registers ask for. Raises Exit, or Fault for a fatal signal."""
        try:
            self._serve()
        except Wait as wait:
            self.threads.current.wait = wait.with_traceback(None)
        self.scheduler.after_call()

    def _serve(self) -> None:
        cpu = self._cpu
        if cpu.pc - 4 in self._image.darwin_calls:
            from simulator.process.linux.darwin import serve_darwin

            serve_darwin(cpu, self._call)
        else:
            cpu[0] = self._call(c_int(cpu.slots[_NUMBER_REGISTER]), cpu.slots[_ARGUMENT_REGISTERS].tolist())

    @cached_property
    def _stdio(self) -> "Stdio":
        from simulator.process.linux.stdio import Stdio  # Most programs have no use for it.

        return Stdio(self._cpu, self.files, self.mappings, self._image)

    def _polling_calls(self) -> Calls:
        from simulator.process.linux.polling import Polling

        return Polling(self._memory, self.files.descriptors, self.clock, self.signals).calls()

    def _call(self, number: int, arguments: list[int]) -> int:
        if has_sve(self._cpu) and number not in _EXITS:  # After an exit, the final registers are still of interest.
            keep_only_neon(self._cpu)
        is_hosted = number >= _FIRST_HOSTED and self._image.is_runtime(self._cpu.pc - 4)
        if is_hosted and (result := self._stdio.call(number - _FIRST_HOSTED)) is not None:
            return result
        if number in _POLLING and number not in self._calls:
            self._calls |= self._polling_calls()
        if number not in self._calls:
            if number not in self._warned and len(self._warned) < _MOST_WARNINGS:
                self._warned.add(number)
                warn(f"system call {number} is not supported, and returns ENOSYS")
            return -ENOSYS
        try:
            return self._calls[number](*arguments)
        except (Failure, OSError) as failure:
            return -error_number(failure)
        except Fault as fault:
            if fault.address is None:  # Not a bad pointer, but the program's end.
                raise
            return -EFAULT
        except OutOfMemory:
            return -ENOMEM
