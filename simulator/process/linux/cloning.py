"""The calls that start and end threads."""

from contextlib import suppress

from isa import registers
from simulator.execution.arena import slot
from simulator.faults import Fault, warn
from simulator.process.linux.abi import EAGAIN, ENOSYS, MOST_THREADS, Calls, Exit, Failure, always, require
from simulator.process.linux.futex import Futex
from simulator.process.linux.threads import Thread, Threads
from simulator.process.linux.user_memory import UserMemory

_VM, _FS, _FILES, _SIGHAND, _THREAD, _SYSVSEM = 0x100, 0x200, 0x400, 0x800, 0x10000, 0x40000
_SETTLS, _PARENT_SETTID, _CHILD_CLEARTID, _DETACHED, _CHILD_SETTID = 0x80000, 0x100000, 0x200000, 0x400000, 0x1000000
_EXIT_SIGNAL, _PARENT, _IO = 0xFF, 0x8000, 0x8000_0000
_SHARES_ALL = _VM | _FS | _FILES | _SIGHAND | _THREAD
_WITHOUT_EFFECT = _SYSVSEM | _DETACHED | _EXIT_SIGNAL | _PARENT | _IO
_OPTIONAL = _SETTLS | _PARENT_SETTID | _CHILD_CLEARTID | _CHILD_SETTID | _WITHOUT_EFFECT
_ROBUST_LIST_SIZE, _LONGEST_ROBUST_LIST = 24, 2048
_HAS_WAITERS, _OWNER_DIED = 1 << 31, 1 << 30


class Cloning:
    def __init__(self, memory: UserMemory, threads: Threads, futex: Futex) -> None:
        self._memory, self._threads, self._futex = memory, threads, futex
        self._warnings: set[str] = set()

    def calls(self) -> Calls:
        return {
            93: self._exit,
            94: self._exit_group,
            96: self._set_tid_address,
            99: self._set_robust_list,
            178: lambda *_: self._threads.current.number,  # gettid
            220: self._clone,
            435: always(-ENOSYS),  # clone3, for which glibc falls back on clone
        }

    def _clone(self, flags: int, stack: int, for_parent: int, thread_pointer: int, for_child: int, _: int) -> int:
        require((flags & _SIGHAND or not flags & _THREAD) and (flags & _VM or not flags & _SIGHAND))
        if not flags & _THREAD:
            raise self._refusal("a program cannot start another process, so clone returns ENOSYS", ENOSYS)
        require(flags % (1 << 32) & ~_OPTIONAL == _SHARES_ALL)
        if len(self._threads) >= MOST_THREADS:
            raise self._refusal(f"past the limit of {MOST_THREADS} threads, so clone returns EAGAIN", EAGAIN)
        thread = self._threads.copy_current()
        thread.slots[0] = 0
        if stack:
            thread.slots[registers.STACK] = stack
        if flags & _SETTLS:
            thread.slots[slot(registers.TPIDR)] = thread_pointer
        if flags & _CHILD_CLEARTID:
            thread.cleared_at_exit = for_child
        for flag, address in ((_PARENT_SETTID, for_parent), (_CHILD_SETTID, for_child)):
            if flags & flag:
                with suppress(Failure, Fault):  # Linux overlooks a bad address here, and at a thread's exit.
                    self._memory.store(address, 4, thread.number)
        return thread.number

    def _refusal(self, text: str, number: int) -> Failure:
        if text not in self._warnings:
            self._warnings.add(text)
            warn(text)
        return Failure(number)

    def _exit_group(self, status: int, *_: int) -> int:
        self._threads.keep_only_first()
        raise Exit(status)

    def _exit(self, status: int, *_: int) -> int:
        if len(self._threads) == 1:
            raise Exit(status)
        thread = self._threads.current
        with suppress(Failure, Fault):
            self._abandon_locks(thread)
        if thread.cleared_at_exit:
            with suppress(Failure, Fault):
                self._memory.store(thread.cleared_at_exit, 4, 0)
            self._futex.wake(thread.cleared_at_exit)
        self._threads.end_current()
        return 0

    def _abandon_locks(self, thread: Thread) -> None:
        """Marks the robust mutexes that it holds, as Linux's robust-futex-ABI.rst has it."""
        head, load = thread.robust_list, self._memory.load
        if not head:
            return
        entry, offset, under_way = load(head, 8) & ~1, load(head + 8, 8), load(head + 16, 8) & ~1
        entries = [under_way] if under_way else []
        while entry != head and len(entries) < _LONGEST_ROBUST_LIST:
            entries.append(entry)
            entry = load(entry, 8) & ~1
        for address in ((entry + offset) % (1 << 64) for entry in entries):
            if (word := load(address, 4)) % _OWNER_DIED == thread.number:
                self._memory.store(address, 4, word & _HAS_WAITERS | _OWNER_DIED)
                self._futex.wake(address)

    def _set_tid_address(self, address: int, *_: int) -> int:
        self._threads.current.cleared_at_exit = address
        return self._threads.current.number

    def _set_robust_list(self, head: int, size: int, *_: int) -> int:
        require(size == _ROBUST_LIST_SIZE)
        self._threads.current.robust_list = head
        return 0
