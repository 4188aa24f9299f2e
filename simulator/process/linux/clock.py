"""Simulated time. It follows the counter that `mrs` reads, and sleeping moves the clock without waiting."""

from collections.abc import Callable

from simulator.execution.system_registers import TICKS_PER_SECOND
from simulator.process.linux.abi import (
    EOPNOTSUPP,
    EPERM,
    PROCESS_ID,
    USER_HZ,
    Calls,
    c_int,
    endless_wait,
    require,
    words,
)
from simulator.process.linux.user_memory import UserMemory

SECOND = 10**9
_BOOT = 946_684_800 * SECOND  # The start of the year 2000.
REALTIME, MONOTONIC, _PROCESS_CPUTIME, _THREAD_CPUTIME = range(4)
_CLOCKS = (*range(10), 11)
_CALENDAR_CLOCKS, _CPU_CLOCKS, _ALARM_CLOCKS = (0, 5, 8, 11), (2, 3), (8, 9)
_READ_ONLY_CLOCKS = range(3, 7)  # Nothing can sleep on these.
_LONGEST_SLEEP = 1 << 63  # Where Linux's own clocks end.
_TIMER_ABSTIME = 1
_RUSAGE_CHILDREN, _RUSAGE_SIZE = -1, 144


class GuestClock:
    def __init__(self, memory: UserMemory, ticks: Callable[[], int]) -> None:
        self._memory = memory
        self._ticks = ticks
        self._earlier_ticks = 0
        self._slept = 0

    def calls(self) -> Calls:
        return {
            101: lambda request, *_: self._clock_nanosleep(MONOTONIC, 0, request),
            113: self._clock_gettime,
            114: self._clock_getres,
            115: self._clock_nanosleep,
            153: self._times,
            165: self._getrusage,
            169: self._gettimeofday,
        }

    def now(self, clock: int) -> int:
        """In nanoseconds, as all times here are."""
        busy = (self._earlier_ticks + self._ticks()) * SECOND // TICKS_PER_SECOND
        return busy if clock in _CPU_CLOCKS else busy + self._slept + _BOOT * (clock in _CALENDAR_CLOCKS)

    def end_run(self) -> None:
        """The processor is about to count from zero again, and time must not go back."""
        self._earlier_ticks += self._ticks()

    def sleep(self, duration: int) -> None:
        self._slept = min(self._slept + max(duration, 0), _LONGEST_SLEEP)

    def read_time(self, address: int) -> int:
        """A timespec of the guest's."""
        seconds, nanoseconds = self._memory.load(address, 8), self._memory.load(address + 8, 8)
        require(not seconds >> 63 and nanoseconds < SECOND)
        return seconds * SECOND + nanoseconds

    def _timeval(self, clock: int) -> bytes:
        return words(*divmod(self.now(clock) // 1000, 10**6))

    def _clock_gettime(self, clock: int, address: int, *_: int) -> int:
        self._memory.write(address, words(*divmod(self.now(_clock_named(clock)), SECOND)))
        return 0

    def _clock_getres(self, clock: int, address: int, *_: int) -> int:
        _clock_named(clock)
        if address:
            self._memory.write(address, words(0, 1))
        return 0

    def _clock_nanosleep(self, name: int, flags: int, request: int, *_: int) -> int:
        clock = _clock_named(name)
        require(clock not in _READ_ONLY_CLOCKS, EOPNOTSUPP)
        duration = self.read_time(request) - (self.now(clock) if flags & _TIMER_ABSTIME else 0)
        require(clock not in _ALARM_CLOCKS, EPERM)
        if clock in _CPU_CLOCKS and duration > 0:
            raise endless_wait("processor time")
        self.sleep(duration)
        return 0

    def _gettimeofday(self, address: int, zone: int, *_: int) -> int:
        if address:
            self._memory.write(address, self._timeval(REALTIME))
        if zone:
            self._memory.write(zone, words(0))
        return 0

    def _times(self, address: int, *_: int) -> int:
        tick = SECOND // USER_HZ
        if address:
            self._memory.write(address, words(self.now(_PROCESS_CPUTIME) // tick, 0, 0, 0))
        return self.now(MONOTONIC) // tick

    def _getrusage(self, who: int, address: int, *_: int) -> int:
        require(c_int(who) in (_RUSAGE_CHILDREN, 0, 1))
        children = c_int(who) == _RUSAGE_CHILDREN
        self._memory.write(address, (b"" if children else self._timeval(_PROCESS_CPUTIME)).ljust(_RUSAGE_SIZE, b"\0"))
        return 0


def _clock_named(argument: int) -> int:
    """A negative name is the processor time of a process, or with bit 2 of a thread, whose ID is in the upper bits."""
    name = c_int(argument)
    require(name in _CLOCKS or (~name >> 3 in (0, PROCESS_ID) and name & 3 != 3))
    return name if name >= 0 else _THREAD_CPUTIME if name & 4 else _PROCESS_CPUTIME
