"""A process under a debugger's control: its breakpoints and watchpoints, and why it stopped."""

import time
from collections.abc import Callable
from typing import NamedTuple

from simulator.execution.inspection import next_accesses
from simulator.faults import BREAKPOINT, Fault
from simulator.process.process import Process

KILLED = 128 + 9
_SLICE_SECONDS = 0.05  # How long the program runs before the debugger is listened to again.


class Watchpoint(NamedTuple):
    address: int
    size: int
    reads: bool
    writes: bool


class StopReason(NamedTuple):
    """With no field set, a step has finished or a breakpoint is next."""

    status: int | None = None  # The program has exited.
    fault: Fault | None = None
    watchpoint: Watchpoint | None = None  # The instruction at pc is about to touch it.


class Debuggee:
    """`traced_step` runs one instruction in place of the processor's own step, and then none is run without it."""

    def __init__(self, process: Process, limit: int, traced_step: Callable[[], None] | None = None) -> None:
        self.process = process
        self.cpu = process.cpu
        self.breakpoints: set[int] = set()
        self.watchpoints: set[Watchpoint] = set()
        self.fault: Fault | None = None  # The one that the program is stopped at.
        self._fault_pc = 0
        self._limit = limit
        self._traced_step = traced_step

    def step(self) -> StopReason:
        if self._pass_fault():
            return self._advance(lambda: None) or StopReason()
        return self._watched_step() or StopReason()

    def run_slice(self) -> StopReason | None:
        """Runs for a moment. None if nothing has stopped the program yet."""
        self._pass_fault()
        deadline = time.monotonic() + _SLICE_SECONDS
        stop = None
        while not stop and time.monotonic() < deadline:
            if self.cpu.pc in self.breakpoints:
                return StopReason()
            if self.watchpoints or self._traced_step:
                stop = self._watched_step()
            else:
                self.cpu.set_breakpoints(self.breakpoints)
                stop = self._advance(lambda: self.cpu.run(self._limit, lambda: time.monotonic() >= deadline))
        return stop

    def release(self) -> None:
        """Leaves the program ready to run on alone. Raises the fault that it is stopped at, unless that is a `brk`."""
        if self.fault and self.fault.status != BREAKPOINT:
            raise self.fault
        self._pass_fault()
        self.cpu.set_breakpoints(set())

    def _pass_fault(self) -> bool:
        """A `brk` has retired, and so is left behind. Any other faulting instruction will be tried again."""
        fault, self.fault = self.fault, None
        at_brk = fault is not None and fault.status == BREAKPOINT and self.cpu.pc == self._fault_pc
        self.cpu.pc += 4 * at_brk
        return at_brk

    def _watched_step(self) -> StopReason | None:
        if touched := self._touched():
            return StopReason(watchpoint=touched)
        return self._advance(self._traced_step or (lambda: self.cpu.step(self._limit)))

    def _touched(self) -> Watchpoint | None:
        for address, size, stores in next_accesses(self.cpu) if self.watchpoints else ():
            for watch in self.watchpoints:
                overlaps = watch.address < address + size and address < watch.address + watch.size
                if overlaps and (watch.writes if stores else watch.reads):
                    return watch
        return None

    def _advance(self, move: Callable[[], None]) -> StopReason | None:
        try:
            status = self.process.advance(move)
        except Fault as fault:
            if self.cpu.interrupted:  # Ctrl-C at our own terminal ends the run, as it does without a debugger.
                raise
            self.fault, self._fault_pc = fault, self.cpu.pc
            return StopReason(fault=fault)
        return None if status is None else StopReason(status)
