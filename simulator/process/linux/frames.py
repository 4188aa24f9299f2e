"""The frame in which a signal handler finds the interrupted state, and the alternate stack that may hold it."""

import struct
from typing import NamedTuple

from common.image import PAGE
from isa import registers
from simulator.execution.memory import EXECUTE, READ
from simulator.execution.processor import Processor
from simulator.process.linux.abi import ENOMEM, EPERM, require, words
from simulator.process.linux.frame_records import no_frame, records, restore, size_of_records
from simulator.process.linux.mappings import Mappings
from simulator.process.linux.threads import SS_DISABLE, AlternateStack, Threads

SIGRETURN = 139
INFO_SIZE = 128
SMALLEST_STACK = 5120
SA_SIGINFO, SA_RESTORER, SA_ONSTACK, SA_RESTART = 4, 1 << 26, 1 << 27, 1 << 28

_RETURN_CODE = (0xD2800008 | SIGRETURN << 5, 0xD4000001)  # mov x8, #139; svc #0
_SS_ONSTACK, _SS_AUTODISARM = 1, 1 << 31
_STACK = struct.Struct("<Q I 4x Q")
# A ucontext_t: the alternate stack, the blocked signals, the fault's address, x0 to sp, pc and pstate. Records follow.
_CONTEXT = struct.Struct("<16x 24s Q 128x Q 256s Q Q 8x")
_FRAME_RECORD = 16  # x29 and x30, above the context.
_FLAGS_SHIFT = 28
_GENERAL = range(registers.V0)


def room_for_frame(cpu: Processor) -> int:
    """On a stack whose top may need to be aligned."""
    return INFO_SIZE + _CONTEXT.size + size_of_records(cpu) + _FRAME_RECORD + 16


class Action(NamedTuple):
    handler: int = 0
    flags: int = 0
    restorer: int = 0
    mask: int = 0

    @property
    def restarts(self) -> bool:
        return bool(self.flags & SA_RESTART)


class Frames:
    def __init__(self, cpu: Processor, mappings: Mappings, threads: Threads) -> None:
        self._cpu = cpu
        self._memory = cpu.memory
        self._mappings = mappings
        self._threads = threads
        self._return_address = 0

    def enter(self, signal: int, action: Action, info: bytes, blocked: int, fault_address: int) -> None:
        """Saves the state and `blocked` on the stack, and starts the handler."""
        cpu, alternate = self._cpu, self._threads.current.alternate
        switches = action.flags & SA_ONSTACK and alternate.size and not self._is_on_alternate()
        top = alternate.bottom + alternate.size if switches else cpu[registers.STACK]
        record = (top - _FRAME_RECORD & -16) % (1 << 64)
        frame = (record - size_of_records(cpu) - _CONTEXT.size - INFO_SIZE) % (1 << 64)
        general = words(*(cpu[register] for register in _GENERAL))
        state = cpu[registers.NZCV] << _FLAGS_SHIFT | cpu[registers.DIT] | cpu[registers.SSBS]
        context = _CONTEXT.pack(_STACK.pack(*alternate), blocked, fault_address, general, cpu.pc, state)
        context += records(cpu, frame + INFO_SIZE + _CONTEXT.size)
        self._memory.write(frame, info.ljust(INFO_SIZE, b"\0") + context + words(cpu[29], cpu[registers.LINK]))
        if alternate.flags & _SS_AUTODISARM:
            self._threads.current.alternate = AlternateStack()
        if action.flags & SA_SIGINFO:
            cpu[1], cpu[2] = frame, frame + INFO_SIZE
        cpu[0], cpu[29], cpu[registers.STACK], cpu[registers.MONITOR] = signal, record, frame, 0
        cpu[registers.LINK] = action.restorer if action.flags & SA_RESTORER else self._way_back()
        cpu.pc = action.handler

    def leave(self) -> int:
        """Restores the state in the frame at sp, which the handler may have changed. Returns the blocked signals."""
        cpu, at = self._cpu, self._cpu[registers.STACK] + INFO_SIZE
        if at % 16 or self._memory.accessible(at, _CONTEXT.size, READ) < _CONTEXT.size:
            raise no_frame()
        stack, blocked, _, general, pc, state = _CONTEXT.unpack(self._memory.read(at, _CONTEXT.size))
        restore(cpu, at + _CONTEXT.size)
        for register, value in zip(_GENERAL, memoryview(general).cast("Q"), strict=True):
            cpu[register] = value
        cpu.pc, cpu[registers.NZCV] = pc, state >> _FLAGS_SHIFT & 15
        cpu[registers.DIT], cpu[registers.SSBS] = state & registers.DIT_BIT, state & registers.SSBS_BIT
        if not self._is_on_alternate():
            self._threads.current.alternate = AlternateStack(*_STACK.unpack(stack))
        return int(blocked)

    def sigaltstack(self, new: int, old: int, *_: int) -> int:
        before = self._threads.current.alternate
        state = _SS_ONSTACK * self._is_on_alternate() if before.size else SS_DISABLE
        if new:
            wanted = AlternateStack(*_STACK.unpack(self._memory.read(new, _STACK.size)))
            mode = wanted.flags & ~_SS_AUTODISARM
            require(state != _SS_ONSTACK, EPERM)
            require(mode in (0, _SS_ONSTACK, SS_DISABLE))
            require(mode == SS_DISABLE or wanted.size >= SMALLEST_STACK, ENOMEM)
            self._threads.current.alternate = AlternateStack(flags=wanted.flags) if mode == SS_DISABLE else wanted
        if old:
            self._memory.write(old, _STACK.pack(*before._replace(flags=state | before.flags & _SS_AUTODISARM)))
        return 0

    def _is_on_alternate(self) -> bool:
        bottom, flags, size = self._threads.current.alternate
        return not flags & _SS_AUTODISARM and 0 < self._cpu[registers.STACK] - bottom <= size

    def _way_back(self) -> int:
        if not self._return_address:
            self._return_address = address = self._mappings.allocate(PAGE, READ | EXECUTE)
            self._memory.bytes[address : address + 8] = struct.pack("<II", *_RETURN_CODE)
        return self._return_address
