"""What a guest can learn of its machine: one processor, one thread, and the same answers on every run."""

import random
import struct

from simulator.execution.memory import WRITE, Memory
from simulator.process.linux.abi import (
    EAGAIN,
    EINVAL,
    ENOSYS,
    EPERM,
    ETIMEDOUT,
    PROCESS_ID,
    STACK_SIZE,
    USER_ID,
    Calls,
    Exit,
    always,
    c_int,
    words,
)

_UTSNAME = (b"Linux", b"optab", b"6.1.0", b"#1", b"aarch64", b"(none)")
_SYSINFO = struct.Struct("<32x QQ 32x H 22x I 4x")  # totalram, freeram, procs and mem_unit.
_LARGEST_RANDOM = 1 << 25
_RESOURCES, _RLIMIT_STACK, _RLIMIT_NOFILE, _UNLIMITED = range(16), 3, 7, -1
_FUTEX_COMMAND, _FUTEX_WAITS = 0x7F, (0, 9)


class System:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._random = random.Random(0)

    def calls(self) -> Calls:
        return {
            93: self._exit,
            94: self._exit,
            96: always(PROCESS_ID),  # set_tid_address
            98: self._futex,
            99: always(0),  # set_robust_list
            123: self._sched_getaffinity,
            124: always(0),  # sched_yield
            160: self._uname,
            163: lambda resource, old, *_: self._prlimit(0, resource, 0, old),  # getrlimit
            172: always(PROCESS_ID),  # getpid
            173: always(1),  # getppid
            **dict.fromkeys((174, 175, 176, 177), always(USER_ID)),  # getuid, geteuid, getgid, getegid
            178: always(PROCESS_ID),  # gettid
            179: self._sysinfo,
            261: self._prlimit,
            278: self._getrandom,
            293: always(-ENOSYS),  # rseq, which glibc tries at start-up and does without
        }

    def random_bytes(self, size: int) -> bytes:
        return self._random.randbytes(size)

    def _exit(self, status: int, *_: int) -> int:
        raise Exit(status)

    def _futex(self, address: int, command: int, expected: int, *_: int) -> int:
        """No other thread could end a wait, or be woken."""
        if command & _FUTEX_COMMAND not in _FUTEX_WAITS:
            return 0
        return -ETIMEDOUT if c_int(self._memory.load(address, 4)) == c_int(expected) else -EAGAIN

    def _sched_getaffinity(self, process: int, size: int, address: int, *_: int) -> int:
        if c_int(size) < 8:
            return -EINVAL
        self._memory.write(address, words(1))
        return 8

    def _uname(self, address: int, *_: int) -> int:
        self._memory.write(address, b"".join(name.ljust(65, b"\0") for name in _UTSNAME))
        return 0

    def _sysinfo(self, address: int, *_: int) -> int:
        memory = self._memory
        memory.write(address, _SYSINFO.pack(memory.limit, memory.limit - memory.used, 1, 1))
        return 0

    def _prlimit(self, process: int, resource: int, new: int, old: int, *_: int) -> int:
        if c_int(resource) not in _RESOURCES:
            return -EINVAL
        if new:
            return -EPERM
        limit = {_RLIMIT_STACK: STACK_SIZE, _RLIMIT_NOFILE: 1024}.get(c_int(resource), _UNLIMITED)
        if old:
            self._memory.write(old, words(limit, limit))
        return 0

    def _getrandom(self, address: int, size: int, *_: int) -> int:
        size = min(size, _LARGEST_RANDOM)
        self._memory.check(address, size, WRITE)  # First, so that a bad address costs no time.
        self._memory.write(address, self.random_bytes(size))
        return size
