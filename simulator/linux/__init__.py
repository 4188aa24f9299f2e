"""The Linux that a guest sees: standard streams, memory, a clock, random bytes and its own signals."""

import sys
from collections.abc import Callable

from simulator.faults import Fault
from simulator.linux.abi import EFAULT, ENOMEM, ENOSYS, c_int
from simulator.linux.clock import Clock
from simulator.linux.mappings import Mappings
from simulator.linux.signals import Signals
from simulator.linux.streams import Streams
from simulator.linux.system import System
from simulator.memory import OutOfMemory
from simulator.processor import Processor

_NUMBER_REGISTER, _ARGUMENT_REGISTERS = 8, range(6)


class Linux:
    """The guest may map memory from `heap` up to `ceiling`."""

    def __init__(self, cpu: Processor, ticks: Callable[[], int], heap: int, ceiling: int) -> None:
        self._cpu = cpu
        self.system = System(cpu.memory)
        mappings = Mappings(cpu.memory, heap, ceiling)
        self._signals = Signals(cpu, mappings)
        groups = (self.system, Streams(cpu.memory), mappings, Clock(cpu.memory, ticks), self._signals)
        self._calls = {number: call for group in groups for number, call in group.calls().items()}
        self._warned: set[int] = set()

    def serve(self) -> None:
        """Makes the system call that the registers ask for. Raises Exit, or Fault for a fatal signal."""
        cpu = self._cpu
        cpu[0] = self._call(c_int(cpu[_NUMBER_REGISTER]), [cpu[register] for register in _ARGUMENT_REGISTERS])
        self._signals.deliver()

    def _call(self, number: int, arguments: list[int]) -> int:
        if number not in self._calls:
            if number not in self._warned:
                self._warned.add(number)
                print(f"warning: system call {number} is not supported, and returns ENOSYS", file=sys.stderr)
            return -ENOSYS
        try:
            return self._calls[number](*arguments)
        except Fault:
            return -EFAULT
        except OutOfMemory:
            return -ENOMEM
