"""`prctl`: a thread's name, and its vector length."""

from collections.abc import Callable

from simulator.execution.processor import Processor
from simulator.execution.scalable import has_sve
from simulator.faults import warn
from simulator.process.linux.abi import Calls, c_int, require
from simulator.process.linux.threads import Threads
from simulator.process.linux.user_memory import UserMemory

_PR_SET_NAME, _PR_GET_NAME, _PR_SVE_SET_VL, _PR_SVE_GET_VL = 15, 16, 50, 51
_NAME_SIZE = 16
_INHERIT, _ON_EXEC = 1 << 17, 1 << 18
_LENGTHS = range(16, 8192 + 1, 16)  # In bytes. The last asks for the longest that there is.


class Prctl:
    def __init__(self, cpu: Processor, memory: UserMemory, threads: Threads) -> None:
        self._memory, self._threads = memory, threads
        self._length = cpu.vector_bits // 8 if has_sve(cpu) else 0
        self._has_warned = False

    def calls(self) -> Calls:
        return {167: self._prctl}

    def _prctl(self, option: int, argument: int, *_: int) -> int:
        """Any other option fails as on a kernel that lacks it."""
        options: dict[int, Callable[[int], int]] = {_PR_SET_NAME: self._set_name, _PR_GET_NAME: self._get_name}
        if self._length:
            options |= {_PR_SVE_SET_VL: self._set_length, _PR_SVE_GET_VL: self._get_length}
        require(c_int(option) in options)
        return options[c_int(option)](argument)

    def _get_name(self, address: int) -> int:
        self._memory.write(address, self._threads.current.name.ljust(_NAME_SIZE, b"\0"))
        return 0

    def _set_name(self, address: int) -> int:
        name = b""
        while len(name) < _NAME_SIZE - 1 and (letter := self._memory.read(address + len(name), 1)) != b"\0":
            name += letter
        self._threads.current.name = name
        return 0

    def _get_length(self, _: int) -> int:
        return self._length | _INHERIT * self._threads.current.passes_length_on

    def _set_length(self, request: int) -> int:
        """Linux gives the nearest length that the machine has, and this one has only one."""
        wanted = request & ~(_INHERIT | _ON_EXEC)
        require(wanted in _LENGTHS)
        if wanted not in (self._length, _LENGTHS[-1]) and not self._has_warned:
            self._has_warned = True
            warn(f"prctl asks for vectors of {8 * wanted} bits, and gets {8 * self._length}: a run has one length")
        self._threads.current.passes_length_on = bool(request & _INHERIT)
        return self._get_length(0)
