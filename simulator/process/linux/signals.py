"""The signals that a guest sends to itself, as `abort` and `raise` do, or earns by a fault or a broken pipe."""

import struct
from collections import deque
from collections.abc import Iterable

from simulator.execution.processor import Processor
from simulator.faults import BAD_ADDRESS, BREAKPOINT, BROKEN_PIPE, ILLEGAL, MISALIGNED, Fault
from simulator.process.linux.abi import (
    EAGAIN,
    EINTR,
    EPERM,
    ESRCH,
    MOST_QUEUED_SIGNALS,
    PARENT_ID,
    PROCESS_ID,
    USER_ID,
    Calls,
    Exit,
    c_int,
    endless_wait,
    require,
    words,
)
from simulator.process.linux.clock import GuestClock
from simulator.process.linux.frames import INFO_SIZE, SA_ONSTACK, SA_RESTORER, SA_SIGINFO, SIGRETURN, Action, Frames
from simulator.process.linux.mappings import Mappings
from simulator.process.linux.user_memory import UserMemory


def _mask(signals: Iterable[int]) -> int:
    return sum(1 << signal - 1 for signal in signals)


_SIGNALS, _FIRST_REAL_TIME = range(1, 65), 32
_SIGABRT, _SIGKILL, _SIGPIPE, _SIGCONT, _SIGSTOP = 6, 9, 13, 18, 19
_STOPS = range(19, 23)
_IGNORED_BY_DEFAULT = (17, _SIGCONT, 23, 28)
_UNBLOCKABLE = _mask((_SIGKILL, _SIGSTOP))
_SYNCHRONOUS = _mask((4, 5, 7, 8, 11, 31))  # Those that faults raise. They are taken first.
_MASK_SIZE = 8
_SIG_DFL, _SIG_IGN = 0, 1
_SA_NODEFER, _SA_RESETHAND = 1 << 30, 1 << 31
_SA_WITHOUT_EFFECT = 0x1000_0003  # SA_RESTART, SA_NOCLDWAIT and SA_NOCLDSTOP.
_SA_KNOWN = SA_SIGINFO | SA_RESTORER | SA_ONSTACK | _SA_NODEFER | _SA_RESETHAND | _SA_WITHOUT_EFFECT
# A siginfo_t starts with the signal, an error number and a code. Then come the sender's IDs, or a fault's address.
_SENT_INFO, _FAULT_INFO = struct.Struct("<i 4x i 4x I I"), struct.Struct("<i 4x i 4x Q")
_QUEUED_INFO_SIZE = 48
_SI_USER, _SI_TKILL = 0, -6


class Pending:
    """The siginfo of each signal that waits. A real-time signal may wait many times over, and any other once."""

    def __init__(self) -> None:
        self._queues: dict[int, deque[bytes]] = {}

    def __len__(self) -> int:
        return sum(map(len, self._queues.values()))

    @property
    def mask(self) -> int:
        return _mask(self._queues)

    def add(self, signal: int, info: bytes) -> None:
        if signal >= _FIRST_REAL_TIME or signal not in self._queues:
            self._queues.setdefault(signal, deque()).append(info)

    def discard(self, signal: int) -> None:
        self._queues.pop(signal, None)

    def take(self, wanted: int) -> tuple[int, bytes] | None:
        if not self._queues or not (ready := self.mask & wanted):
            return None
        ready = ready & _SYNCHRONOUS or ready
        signal = (ready & -ready).bit_length()
        info = self._queues[signal].popleft()
        if not self._queues[signal]:
            self.discard(signal)
        return signal, info


class Signals:
    def __init__(self, cpu: Processor, mappings: Mappings, clock: GuestClock) -> None:
        self._cpu = cpu
        self._memory = UserMemory(cpu.memory)
        self._clock = clock
        self._frames = Frames(cpu, mappings)
        self._actions = dict.fromkeys(_SIGNALS, Action())
        self._blocked = 0
        self._blocked_before_wait: int | None = None
        self._for_thread, self._for_process = Pending(), Pending()

    def calls(self) -> Calls:
        return {
            129: self._kill,
            130: lambda thread, signal, *_: self._tgkill(PROCESS_ID, thread, signal),
            131: self._tgkill,
            132: self._frames.sigaltstack,
            133: self._sigsuspend,
            134: self._sigaction,
            135: self._sigprocmask,
            136: self._sigpending,
            137: self._sigtimedwait,
            138: self._sigqueueinfo,
            SIGRETURN: self._sigreturn,
        }

    def deliver(self) -> None:
        """Acts on every pending signal that is not blocked. Raises Fault or Exit for one that ends the program."""
        while taken := self._take(~self._blocked):
            signal, info = taken
            if self._is_handled(signal):
                self._enter_handler(signal, info)
            elif not self._is_ignored(signal):
                raise _ending(signal)

    def catch(self, fault: Fault) -> bool:
        """Starts the program's handler for a fault, if it has one that can run."""
        signal = fault.status - 128
        if fault.status not in (ILLEGAL, BREAKPOINT, MISALIGNED, BAD_ADDRESS):
            return False
        if not self._is_handled(signal) or self._blocked & _mask([signal]):
            return False
        address = self._cpu.pc if fault.address is None else fault.address
        code = (
            2 if fault.status == BAD_ADDRESS and self._cpu.memory.rights(address) else 1
        )  # SEGV_ACCERR, or the usual.
        try:
            self._enter_handler(signal, _FAULT_INFO.pack(signal, code, address), address)
        except Fault:  # There is no room on the stack.
            return False
        return True

    def break_pipe(self) -> None:
        self._send(self._for_thread, _SIGPIPE, _SI_USER)

    def _is_handled(self, signal: int) -> bool:
        return self._actions[signal].handler not in (_SIG_DFL, _SIG_IGN)

    def _is_ignored(self, signal: int) -> bool:
        handler = self._actions[signal].handler
        return handler == _SIG_IGN or (handler == _SIG_DFL and signal in _IGNORED_BY_DEFAULT)

    def _take(self, wanted: int) -> tuple[int, bytes] | None:
        return self._for_thread.take(wanted) or self._for_process.take(wanted)

    def _discard(self, signals: Iterable[int]) -> None:
        for signal in signals:
            self._for_thread.discard(signal)
            self._for_process.discard(signal)

    def _enter_handler(self, signal: int, info: bytes, fault_address: int = 0) -> None:
        action, before = self._actions[signal], self._blocked_before_wait
        self._frames.enter(signal, action, info, self._blocked if before is None else before, fault_address)
        self._blocked_before_wait = None
        self._blocked |= action.mask | (0 if action.flags & _SA_NODEFER else _mask([signal]))
        if action.flags & _SA_RESETHAND:
            self._actions[signal] = action._replace(handler=_SIG_DFL)

    def _sigreturn(self, *_: int) -> int:
        self._blocked = self._frames.leave() & ~_UNBLOCKABLE
        return self._cpu[0]

    def _kill(self, process: int, signal: int, *_: int) -> int:
        """The guest is alone in its process group."""
        require(c_int(process) != PARENT_ID, EPERM)
        require(c_int(process) in (0, PROCESS_ID, -PROCESS_ID), ESRCH)
        return self._send(self._for_process, c_int(signal), _SI_USER)

    def _tgkill(self, process: int, thread: int, signal: int, *_: int) -> int:
        require(c_int(process) > 0 and c_int(thread) > 0)
        require(c_int(process) == c_int(thread) == PROCESS_ID, ESRCH)
        return self._send(self._for_thread, c_int(signal), _SI_TKILL)

    def _sigqueueinfo(self, process: int, signal: int, address: int, *_: int) -> int:
        info = struct.pack("<i", c_int(signal)) + self._memory.read(address, _QUEUED_INFO_SIZE)[4:]
        require(c_int(process) == PROCESS_ID, ESRCH)
        return self._send(self._for_process, c_int(signal), _SENT_INFO.unpack_from(info)[1], info)

    def _send(self, pending: Pending, signal: int, code: int, info: bytes = b"") -> int:
        """An ignored signal waits too if it is blocked. If it is not, `deliver` drops it."""
        if not signal:
            return 0
        require(signal in _SIGNALS)
        self._discard(_STOPS if signal == _SIGCONT else [_SIGCONT] if signal in _STOPS else [])
        if signal >= _FIRST_REAL_TIME and len(self._for_thread) + len(self._for_process) >= MOST_QUEUED_SIGNALS:
            require(code == _SI_USER, EAGAIN)  # kill never fails, but its signal then waits only once.
            if pending.mask & _mask([signal]):
                return 0
        pending.add(signal, info or _SENT_INFO.pack(signal, code, PROCESS_ID, USER_ID))
        return 0

    def _read_mask(self, address: int) -> int:
        return self._memory.load(address, _MASK_SIZE) & ~_UNBLOCKABLE

    def _sigaction(self, signal: int, new: int, old: int, size: int, *_: int) -> int:
        signal = c_int(signal)
        require(size == _MASK_SIZE and signal in _SIGNALS and not (new and signal in (_SIGKILL, _SIGSTOP)))
        before = self._actions[signal]
        if new:
            handler, flags, restorer, mask = struct.unpack("<4Q", self._memory.read(new, 32))
            self._actions[signal] = Action(handler, flags & _SA_KNOWN, restorer, mask & ~_UNBLOCKABLE)
            self._discard([signal] if self._is_ignored(signal) else [])
        if old:
            self._memory.write(old, words(*before))
        return 0

    def _sigprocmask(self, how: int, new: int, old: int, size: int, *_: int) -> int:
        require(size == _MASK_SIZE)
        before = self._blocked
        if new:
            mask = self._read_mask(new)
            require(c_int(how) in range(3))
            self._blocked = (before | mask, before & ~mask, mask)[c_int(how)]  # SIG_BLOCK, SIG_UNBLOCK, SIG_SETMASK.
        if old:
            self._memory.write(old, words(before))
        return 0

    def _sigpending(self, address: int, size: int, *_: int) -> int:
        require(size <= _MASK_SIZE)
        self._memory.write(address, words(self._for_thread.mask | self._for_process.mask)[:size])
        return 0

    def _sigsuspend(self, address: int, size: int, *_: int) -> int:
        require(size == _MASK_SIZE)
        mask = self._read_mask(address)
        ready = (self._for_thread.mask | self._for_process.mask) & ~mask
        if all(self._is_ignored(signal) for signal in _SIGNALS if ready & _mask([signal])):
            raise endless_wait("a signal")
        self._blocked_before_wait, self._blocked = self._blocked, mask
        return -EINTR

    def _sigtimedwait(self, address: int, info: int, timeout: int, size: int, *_: int) -> int:
        require(size == _MASK_SIZE)
        wanted = self._read_mask(address)
        duration = self._clock.read_time(timeout) if timeout else None
        if taken := self._take(wanted):
            if info:
                self._memory.write(info, taken[1].ljust(INFO_SIZE, b"\0"))
            return taken[0]
        if duration is None:
            raise endless_wait("a signal")
        self._clock.sleep(duration)
        return -EAGAIN


def _ending(signal: int) -> Exception:
    if signal == _SIGPIPE:
        return Exit(BROKEN_PIPE)  # Quietly, as a shell has it.
    if signal == _SIGABRT:
        return Fault(128 + signal, "the program aborted")
    stopped = ", which stops it, and nothing could continue it" if signal in _STOPS else ""
    return Fault(128 + signal, f"the program sent itself signal {signal}{stopped}")
