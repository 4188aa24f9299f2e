"""Decides when a guest that is being interpreted gets native code, and keeps its engine for each mode."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from simulator.execution.arena import FPCR
from simulator.execution.jit.modes import Mode, mode_of
from simulator.execution.jit.protocol import Options
from simulator.execution.memory import Memory
from simulator.execution.thresholds import Thresholds

if TYPE_CHECKING:
    from simulator.execution.engine import Engine

_USUAL_SPAN = 1 << 32  # A guest gets fewer addresses only where the host is short of them.
_SHORT_OF_ADDRESSES = 8  # An engine then starts this many times smaller.
_PAYS_OFF = 100_000  # Instructions. An engine that is dropped sooner has cost more than it saved.
_MOST_RELUCTANCE = 1 << 10


class Engines:
    def __init__(self, memory: Memory, features: Collection[str], vector_bits: int, thresholds: Thresholds) -> None:
        self._memory, self._features, self._vector_bits, self._thresholds = memory, features, vector_bits, thresholds
        self.spent = 0  # Microseconds of interpreting, since an engine was last made or dropped.
        self._by_mode: dict[Mode, Engine] = {}
        self._has_looked = False
        self._reluctance = 1
        self._growth = 1

    def __bool__(self) -> bool:
        return bool(self._by_mode)

    def if_due(self, traced: bool, stops: Collection[int], words: Collection[int]) -> "Engine | None":
        """The present mode's, if it has one or should now. `words` have been interpreted."""
        if self._by_mode and (engine := self._by_mode.get(self._mode())):
            return engine
        if self.spent >= self._thresholds.first_patience * self._reluctance:
            engine = self.present(traced, stops)
            engine.library.learn(sorted(words))  # The next program will start much as this one has.
            return engine
        if self._has_looked or self.spent < self._thresholds.patience * self._reluctance:
            return None
        from simulator.execution.stencils.library import stored_library

        self._has_looked = True
        return self.present(traced, stops) if stored_library(self._options(traced)) else None

    def present(self, traced: bool, stops: Collection[int]) -> "Engine":
        """The present mode's, which is made now if there is none."""
        from simulator.execution.engine import Engine
        from simulator.execution.stencils.library import library_for

        options = self._options(traced)
        if options.mode not in self._by_mode:
            room = self._thresholds.pages * self._growth
            room = max(room // _SHORT_OF_ADDRESSES, 1) if options.layout.span < _USUAL_SPAN else room
            engine = Engine(self._memory, library_for(options), self._features, stops, self._thresholds, room)
            self._by_mode[options.mode], self.spent, self._has_looked = engine, 0, False
        return self._by_mode[options.mode]

    def forget(self) -> None:
        """The next engine has more room if one ran out, and comes later if that cannot help or these did not pay."""
        engines = self._by_mode.values()
        is_full = any(engine.is_full for engine in engines)
        if is_full and self._thresholds.pages * self._growth < self._thresholds.most_pages:
            self._growth *= 2
        elif engines:
            has_paid = not is_full and sum(engine.instructions for engine in engines) >= _PAYS_OFF
            self._reluctance = 1 if has_paid else min(2 * self._reluctance, _MOST_RELUCTANCE)
        for engine in engines:
            engine.close()
        self._by_mode.clear()
        self.spent, self._has_looked = 0, False

    def _mode(self) -> Mode:
        return mode_of(self._memory.arena.slots[FPCR], self._memory.tagged)

    def _options(self, traced: bool) -> Options:
        return Options(self._memory.arena.layout, traced, self._mode(), self._vector_bits)
