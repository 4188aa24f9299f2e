"""The compiled code of one guest in one mode, and the way in and out of it."""

import ctypes
from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple

from simulator.execution import arena
from simulator.execution.arena import Arena
from simulator.execution.blocks import Block
from simulator.execution.jit.modes import Mode
from simulator.execution.jit.protocol import (
    ENTER,
    LARGEST_REGION,
    NEEDS_INTERPRETER,
    TOP_OF_EXPONENT,
    jumps_at,
    settle_flags,
    symbol,
)
from simulator.execution.program_cache import Library
from simulator.execution.softfloat import INEXACT
from simulator.native.host import host

# Instructions between returns to Python, which keep Ctrl-C working. Traced, each can take two entries.
_BUDGET, _TRACED_BUDGET = 1 << 24, arena.TRACE_ENTRIES // 2
_ENTER_TYPE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)


class Stop(NamedTuple):
    pc: int
    last_pc: int | None
    instructions: int
    trace: memoryview
    needs_interpreter: bool


class Jit:
    def __init__(self, memory: Arena, traced: bool, mode: Mode) -> None:
        self._arena = memory
        self._base = ctypes.addressof(ctypes.c_char.from_buffer(memory.mapping))
        self._host = host()
        self._traced, self._mode = traced, mode
        self._jumps = memory.jumps[(jumps_at(mode) - arena.JUMPS_AT) // 8 :]
        self._entries: dict[int, int] = {}
        self._libraries: list[Any] = []
        self._clear(0)

    def compile(self, discovered: Iterable[Block], landings: Container[int]) -> Iterator[Library]:
        # Imported here, since a run that the disk cache serves compiles nothing.
        from simulator.execution.jit.regions import batches, find_regions
        from simulator.execution.jit.translate import Options, translate

        backend = self._host.backend
        options = Options(self._arena.layout, self._traced, self._mode, backend.features)
        for regions in batches(find_regions(discovered, landings)):
            code = backend.compile(translate(regions, options))
            blocks = tuple((block.address, block.words) for region in regions for block in region)
            entries = tuple(region[0].address for region in regions)
            yield Library(self._host.name, (int(self._mode.floating), self._mode.tagged), code, entries, blocks)

    def install(self, library: Library) -> None:
        if library.host != self._host.name:
            return
        linked = self._host.link(library.code, [ENTER, *map(symbol, library.entries)])
        self._enter = _ENTER_TYPE(linked[ENTER])
        self._libraries.append(linked)
        for address in library.entries:
            self._entries[address] = linked[symbol(address)]
            index = _jump_index(address)
            self._jumps[index], self._jumps[index + 1] = address, self._entries[address]

    def can_run(self, pc: int, budget: int) -> bool:
        """A region starts only if the budget covers all of it, so the interpreter runs the last few instructions."""
        return pc in self._entries and budget >= LARGEST_REGION

    def run(self, pc: int, budget: int) -> Stop:
        slots = self._arena.slots
        budget = min(budget, _TRACED_BUDGET if self._traced else _BUDGET)
        slots[arena.ORDINARY_MASK] = TOP_OF_EXPONENT if slots[arena.FPSR] & INEXACT else 0
        try:
            self._enter(self._entries[pc], self._base, budget)
        finally:
            settle_flags(slots)
        reason = slots[arena.EXIT_REASON]
        return Stop(
            pc=slots[arena.EXIT_PC],
            last_pc=reason if reason > NEEDS_INTERPRETER else None,
            instructions=budget - slots[arena.EXIT_BUDGET],
            trace=self._arena.trace[: (slots[arena.EXIT_TRACE] - arena.TRACE_AT) // 8],
            needs_interpreter=reason == NEEDS_INTERPRETER,
        )

    def forget(self) -> None:
        for address in self._entries:
            self._clear(address)
        self._entries.clear()
        self._libraries.clear()

    def _clear(self, address: int) -> None:
        # An empty entry holds an address that does not hash to it: 0, or 4 in the entry that 0 hashes to.
        self._jumps[_jump_index(address)] = 4 if _jump_index(address) == 0 else 0


def _jump_index(address: int) -> int:
    return 2 * (address // 4 % arena.JUMP_ENTRIES)
