"""`futex` for a single thread: no other could end a wait, or be woken."""

from simulator.process.linux.abi import EAGAIN, ENOSYS, ETIMEDOUT, Calls, c_int, endless_wait, require
from simulator.process.linux.clock import MONOTONIC, REALTIME, GuestClock
from simulator.process.linux.user_memory import UserMemory

_WAIT, _WAKE, _WAIT_BITSET, _WAKE_BITSET = 0, 1, 9, 10
_PRIVATE, _CLOCK_REALTIME = 128, 256


class Futex:
    def __init__(self, memory: UserMemory, clock: GuestClock) -> None:
        self._memory = memory
        self._clock = clock

    def calls(self) -> Calls:
        return {98: self._futex}

    def _futex(self, address: int, operation: int, expected: int, timeout: int, _: int, bitset: int) -> int:
        command = c_int(operation) & ~(_PRIVATE | _CLOCK_REALTIME)
        require(command in (_WAIT, _WAKE, _WAIT_BITSET, _WAKE_BITSET), ENOSYS)
        require(command == _WAIT_BITSET or not operation & _CLOCK_REALTIME, ENOSYS)
        require(address % 4 == 0 and (c_int(bitset) or command in (_WAIT, _WAKE)))
        if command in (_WAKE, _WAKE_BITSET):
            if not operation & _PRIVATE:
                self._memory.load(address, 4)  # Linux finds a shared futex by its page.
            return 0
        time = self._clock.read_time(timeout) if timeout else None
        require(c_int(self._memory.load(address, 4)) == c_int(expected), EAGAIN)
        if time is None:
            raise endless_wait("another thread")
        start = 0 if command == _WAIT else self._clock.now(REALTIME if operation & _CLOCK_REALTIME else MONOTONIC)
        self._clock.sleep(time - start)
        return -ETIMEDOUT
