"""The signals that a guest sends to itself, as `abort` and `raise` do. A fault runs no handler."""

import struct
from typing import NamedTuple

from common.image import PAGE
from isa import registers
from simulator.execution.memory import EXECUTE, READ
from simulator.execution.processor import Processor
from simulator.faults import BAD_ADDRESS, Fault
from simulator.process.linux.abi import EINVAL, ESRCH, PROCESS_ID, Calls, c_int, words
from simulator.process.linux.mappings import Mappings

_SIGNALS = range(1, 65)
_SIGABRT, _SIGKILL, _SIGSTOP = 6, 9, 19
_UNBLOCKABLE = 1 << _SIGKILL - 1 | 1 << _SIGSTOP - 1
_HARMLESS = (17, 18, 19, 20, 21, 22, 23, 28)  # By default ignored, or a stop that nobody could end.
_SIG_DFL, _SIG_IGN = 0, 1
_SA_NODEFER, _SA_RESETHAND = 1 << 30, 1 << 31
_SIGINFO_SIZE = 128
_SIGRETURN = 139
_MOST_CONTEXTS = 4096  # More than Linux's own frames could nest on the stack.
_RETURN_CODE = (0xD2800008 | _SIGRETURN << 5, 0xD4000001)  # mov x8, #139; svc #0


class Action(NamedTuple):
    handler: int = _SIG_DFL
    flags: int = 0
    restorer: int = 0
    mask: int = 0


class Context(NamedTuple):
    pc: int
    blocked: int
    values: list[int]


class Signals:
    def __init__(self, cpu: Processor, mappings: Mappings) -> None:
        self._cpu = cpu
        self._memory = cpu.memory
        self._mappings = mappings
        self._actions = dict.fromkeys(_SIGNALS, Action())
        self._blocked = self._pending = 0
        self._interrupted: dict[int, Context] = {}  # Keyed by the handler's sp, since longjmp can skip a return.
        self._return_address = 0

    def calls(self) -> Calls:
        return {
            129: lambda process, signal, *_: self._kill(c_int(process) or PROCESS_ID, signal),
            130: self._kill,
            131: lambda process, thread, signal, *_: self._kill(thread, signal),
            134: self._sigaction,
            135: self._sigprocmask,
            136: self._sigpending,
            _SIGRETURN: self._sigreturn,
        }

    def deliver(self) -> None:
        """Acts on every pending signal that is not blocked. Raises Fault for one that ends the program."""
        while ready := self._pending & ~self._blocked:
            signal = (ready & -ready).bit_length()
            self._pending &= ~(1 << signal - 1)
            action = self._actions[signal]
            if action.handler == _SIG_DFL and signal not in _HARMLESS:
                cause = "the program aborted" if signal == _SIGABRT else f"the program sent itself signal {signal}"
                raise Fault(128 + signal, cause)
            if action.handler not in (_SIG_DFL, _SIG_IGN):
                self._enter_handler(signal, action)

    def _enter_handler(self, signal: int, action: Action) -> None:
        cpu = self._cpu
        stack = (cpu[registers.STACK] - _SIGINFO_SIZE & -16) % (1 << 64)
        self._memory.write(stack, words(signal, 0, PROCESS_ID).ljust(_SIGINFO_SIZE, b"\0"))
        self._interrupted[stack] = Context(cpu.pc, self._blocked, [cpu[n] for n in range(registers.COUNT)])
        if len(self._interrupted) > _MOST_CONTEXTS:
            del self._interrupted[next(iter(self._interrupted))]
        self._blocked |= (action.mask | (0 if action.flags & _SA_NODEFER else 1 << signal - 1)) & ~_UNBLOCKABLE
        if action.flags & _SA_RESETHAND:
            self._actions[signal] = Action()
        cpu[0], cpu[1], cpu[2] = signal, stack, 0
        cpu[registers.STACK], cpu[registers.LINK], cpu.pc = stack, self._way_back(), action.handler

    def _way_back(self) -> int:
        if not self._return_address:
            self._return_address = address = self._mappings.allocate(PAGE, READ | EXECUTE)
            self._memory.bytes[address : address + 8] = struct.pack("<II", *_RETURN_CODE)
        return self._return_address

    def _sigreturn(self, *_: int) -> int:
        cpu = self._cpu
        if cpu[registers.STACK] not in self._interrupted:
            raise Fault(BAD_ADDRESS, "no signal handler is running")
        cpu.pc, self._blocked, values = self._interrupted.pop(cpu[registers.STACK])
        for register, value in enumerate(values):
            cpu[register] = value
        return cpu[0]

    def _kill(self, target: int, signal: int, *_: int) -> int:
        signal = c_int(signal)
        if signal and signal not in _SIGNALS:
            return -EINVAL
        if c_int(target) != PROCESS_ID:
            return -ESRCH
        self._pending |= 1 << signal >> 1
        return 0

    def _sigaction(self, signal: int, new: int, old: int, *_: int) -> int:
        signal = c_int(signal)
        if signal not in _SIGNALS or (new and signal in (_SIGKILL, _SIGSTOP)):
            return -EINVAL
        before = self._actions[signal]
        if new:
            self._actions[signal] = Action(*struct.unpack("<4Q", self._memory.read(new, 32)))
        if old:
            self._memory.write(old, words(*before))
        return 0

    def _sigprocmask(self, how: int, new: int, old: int, *_: int) -> int:
        before = self._blocked
        if new:
            mask = self._memory.load(new, 8) & ~_UNBLOCKABLE
            outcomes = dict(enumerate((before | mask, before & ~mask, mask)))  # SIG_BLOCK, SIG_UNBLOCK, SIG_SETMASK.
            if c_int(how) not in outcomes:
                return -EINVAL
            self._blocked = outcomes[c_int(how)]
        if old:
            self._memory.write(old, words(before))
        return 0

    def _sigpending(self, address: int, *_: int) -> int:
        self._memory.write(address, words(self._pending))
        return 0
