"""Simulated time. It follows the counter that `mrs` reads, and sleeping moves the clock without waiting."""

from collections.abc import Callable

from simulator.execution.memory import Memory
from simulator.execution.system_registers import TICKS_PER_SECOND
from simulator.process.linux.abi import EINVAL, USER_HZ, Calls, c_int, words

SECOND = 10**9
_BOOT = 946_684_800 * SECOND  # The start of the year 2000.
_CLOCKS = range(10)
_CALENDAR_CLOCKS, _CPU_CLOCKS = (0, 5, 8), (2, 3)
_REALTIME, _MONOTONIC, _PROCESS_CPUTIME = 0, 1, 2
_TIMER_ABSTIME = 1
_RUSAGE_SIZE = 144


class Clock:
    def __init__(self, memory: Memory, ticks: Callable[[], int]) -> None:
        self._memory = memory
        self._ticks = ticks
        self._slept = 0

    def calls(self) -> Calls:
        return {
            101: lambda request, *_: self._clock_nanosleep(_MONOTONIC, 0, request),
            113: self._clock_gettime,
            114: self._clock_getres,
            115: self._clock_nanosleep,
            153: self._times,
            165: self._getrusage,
            169: self._gettimeofday,
        }

    def _now(self, clock: int) -> int:
        busy = self._ticks() * SECOND // TICKS_PER_SECOND
        return busy if clock in _CPU_CLOCKS else busy + self._slept + _BOOT * (clock in _CALENDAR_CLOCKS)

    def _timeval(self, clock: int) -> bytes:
        return words(*divmod(self._now(clock) // 1000, 10**6))

    def _clock_gettime(self, clock: int, address: int, *_: int) -> int:
        if c_int(clock) not in _CLOCKS:
            return -EINVAL
        self._memory.write(address, words(*divmod(self._now(c_int(clock)), SECOND)))
        return 0

    def _clock_getres(self, clock: int, address: int, *_: int) -> int:
        if c_int(clock) not in _CLOCKS:
            return -EINVAL
        if address:
            self._memory.write(address, words(0, 1))
        return 0

    def _clock_nanosleep(self, clock: int, flags: int, request: int, *_: int) -> int:
        seconds, nanoseconds = self._memory.load(request, 8), self._memory.load(request + 8, 8)
        if c_int(clock) not in _CLOCKS or seconds >> 63 or nanoseconds >= SECOND:
            return -EINVAL
        start = self._now(c_int(clock)) if flags & _TIMER_ABSTIME else 0
        self._slept += max(seconds * SECOND + nanoseconds - start, 0)
        return 0

    def _gettimeofday(self, address: int, zone: int, *_: int) -> int:
        if address:
            self._memory.write(address, self._timeval(_REALTIME))
        if zone:
            self._memory.write(zone, words(0))
        return 0

    def _times(self, address: int, *_: int) -> int:
        tick = SECOND // USER_HZ
        if address:
            self._memory.write(address, words(self._now(_PROCESS_CPUTIME) // tick, 0, 0, 0))
        return self._now(_MONOTONIC) // tick

    def _getrusage(self, who: int, address: int, *_: int) -> int:
        children = c_int(who) < 0
        self._memory.write(address, (b"" if children else self._timeval(_PROCESS_CPUTIME)).ljust(_RUSAGE_SIZE, b"\0"))
        return 0
