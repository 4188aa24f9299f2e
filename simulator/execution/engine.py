"""The native code of one guest in one mode: stencils for each page that it reaches, and regions where it is hot."""

import ctypes
from array import array
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from common.image import PAGE
from simulator.execution import arena
from simulator.execution.jit.installed import InstalledRegions
from simulator.execution.jit.protocol import (
    NEEDS_INTERPRETER,
    NEEDS_STENCIL,
    OVERSHOOT,
    PAUSED,
    TOP_OF_EXPONENT,
    settle_flags,
)
from simulator.execution.memory import EXECUTE, Memory
from simulator.execution.softfloat import INEXACT
from simulator.execution.stencils.library import Library
from simulator.execution.stencils.pages import Heat, Pages
from simulator.execution.thresholds import DETOUR_COST, WORD_COST, Thresholds
from simulator.native.machine_words import address_of

if TYPE_CHECKING:
    from simulator.execution.jit.background import Job

_BUDGET = 1 << 24  # Instructions between returns to Python, which keep Ctrl-C working.
_CENSUSES = 16  # The time between two grows to this part of the run so far.
_HOTTER = 4  # How much more often than the rarest warm branch a hot one runs.
_DISPATCHER_TYPE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)


def _traced_budget(vector_bits: int) -> int:
    most_entries = 1 + vector_bits // 32  # Of one instruction: a header, and a gather's addresses.
    return arena.TRACE_ENTRIES // most_entries - 2 * OVERSHOOT


class Stop(NamedTuple):
    pc: int
    last_pc: int | None
    instructions: int
    trace: memoryview
    needs_interpreter: bool
    lacks_stencil: bool


class Engine:
    def __init__(
        self,
        memory: Memory,
        library: Library,
        features: Collection[str],
        stops: Collection[int],
        thresholds: Thresholds,
        room: int,
    ) -> None:
        """It has `room` for about that many pages."""
        self.library = library
        self._memory, self._features, self._stops, self._thresholds = memory, features, stops, thresholds
        self._regions = InstalledRegions(memory.arena, library.options.mode)
        self._pages = Pages(library, features, self._regions.table, room)
        self._dispatch = _DISPATCHER_TYPE(self._pages.dispatcher)
        self._base = address_of(memory.arena.mapping)
        self._words: dict[int, array[int]] = {}  # Each page's, as it was last translated.
        self._generations: dict[int, int] = {}  # The library's, at that time.
        self._missing: dict[int, None] = {}  # Words, in the order in which they ran.
        self._stale: set[int] = set()  # The pages that they are in.
        self._debt = 0
        self._most = _traced_budget(library.options.vector_bits) if library.options.traced else _BUDGET
        self._reluctance = thresholds.traced if library.options.traced else 1
        self.instructions = self._last_census = 0
        self._job: Job | None = None
        self.is_full = False  # It must then not run again. It is so too if Ctrl-C has left it half changed.

    def prepare(self, pc: int) -> bool:
        """Translates pc's page, if need be. False if the interpreter must run pc, or say why that cannot be."""
        if pc % 4 == 0 and pc & -PAGE not in self._words and self._memory.rights(pc) & EXECUTE:
            self._translate([pc & -PAGE])
        return pc % 4 == 0 and pc & -PAGE in self._words

    def run(self, pc: int, budget: int, stops_spinning: bool) -> Stop:
        """Runs until the first branch or page's end after `budget` instructions, unless Python is needed sooner."""
        slots = self._memory.arena.slots
        budget = min(budget, self._most, self._census_interval())
        slots[arena.ORDINARY_MASK] = TOP_OF_EXPONENT if slots[arena.FPSR] & INEXACT else 0
        slots[arena.EXIT_PC], slots[arena.EXIT_REASON], slots[arena.STOPS_SPINNING] = pc, PAUSED, stops_spinning
        slots[arena.EXIT_BUDGET], slots[arena.EXIT_TRACE] = budget, arena.TRACE_AT
        try:
            self._dispatch(self._base, self._pages.tables)
        finally:
            settle_flags(slots)
        reason, done = slots[arena.EXIT_REASON], (budget - slots[arena.EXIT_BUDGET]) % (1 << 64)
        self.instructions += done
        return Stop(
            pc=slots[arena.EXIT_PC],
            last_pc=reason if reason >= PAGE else None,
            instructions=done,
            trace=self._memory.arena.trace[: (slots[arena.EXIT_TRACE] - arena.TRACE_AT) // 8],
            needs_interpreter=reason == NEEDS_INTERPRETER or (reason == PAUSED and done < budget),
            lacks_stencil=reason == NEEDS_STENCIL,
        )

    def catch_up(self, pc: int) -> bool:
        """Translates pc's page again if there are new stencils since. Otherwise False: pc is for the interpreter."""
        is_behind = self._generations[pc & -PAGE] != self.library.generation
        if is_behind:
            self._translate([pc & -PAGE])
        return is_behind

    def note_missing(self, pc: int, word: int) -> None:
        """The interpreter has run a word that had no stencil. Once that has cost enough, the stencils are made."""
        self._debt += DETOUR_COST + WORD_COST * (word not in self._missing)
        self._missing[word] = None
        self._stale.add(pc & -PAGE)
        thresholds = self._thresholds
        if self._debt > (thresholds.missing if self.library.host.has_compiler_loaded else thresholds.first_missing):
            self.library.learn(self._missing)
            self._translate(self._stale)
            self._missing, self._stale, self._debt = {}, set(), 0

    def tend_regions(self) -> None:
        """Installs the regions that have arrived, or asks for some if it is time to look and the counters are hot."""
        thresholds, scale = self._thresholds, self._reluctance
        if self._job:
            self._collect(self._job)
        elif self.instructions - self._last_census >= self._census_interval():
            self._last_census = self.instructions
            rarest = self.instructions // thresholds.rarest
            warm, hot = max(thresholds.warm * scale, rarest), max(thresholds.hot * scale, _HOTTER * rarest)
            affordable = thresholds.few + self.instructions / (thresholds.earning * scale)
            if heat := self._pages.take_heat(warm, hot, affordable):
                self.compile_regions(heat, wait=not thresholds.background)

    def compile_regions(self, heat: Heat, wait: bool) -> None:
        from simulator.execution.jit.background import Job, Request

        known = tuple(sorted(self._features)), *heat, tuple(sorted(self._regions.entries))
        job = self._job = Job(self.library.host, Request(self.library.options, *known, dict(self._words)))
        if not wait:
            with suppress(RuntimeError):  # There are no more threads to be had.
                job.start()
                return
        job.run()
        self._collect(job)

    def close(self) -> None:
        self.is_full = True
        if self._job:
            self._job.abandoned = True
        self._regions.forget()

    def _census_interval(self) -> int:
        return max(self._thresholds.census * self._reluctance, self.instructions // _CENSUSES)

    def _collect(self, job: "Job") -> None:
        is_done = not job.is_alive()
        for arrival in job.arrivals():
            self._regions.add(arrival)
            self._translate({address & -PAGE for address in arrival.entries})
        if is_done:
            self._job = None
            self._pages.take_heat(self._thresholds.warm, 0)  # What was counted meanwhile has its regions now.

    def _translate(self, pages: Iterable[int]) -> None:
        for address in pages:
            was_full, self.is_full = self.is_full, True
            if was_full or self._pages.is_full():
                return
            words = self._memory.fetch_page(address)[:]
            for stop in self._stops:
                if stop & -PAGE == address and stop % 4 == 0:
                    words[stop % PAGE // 4] = 0
            self._generations[address] = self.library.generation
            self._pages.translate(address, words)
            self._words[address], self.is_full = words, False
