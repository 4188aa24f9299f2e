"""Whole routines from Debian's arm64 packages, against the cycles that their authors measured on silicon.

The reference data has the table of routines, and a runner that repeats each benchmark's own method.
"""

import json
import runpy
from array import array
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest.mock import patch

from platformdirs import user_cache_path

import optab
from benchmarks.debian import unpacked
from benchmarks.silicon import mca
from benchmarks.silicon.groups import is_held_out
from isa.effects import effects_of
from simulator.timing.cores import load_core
from simulator.timing.timing import Timing
from simulator.trace import addresses_in

IN_ORDER = ("cortex-a53", "cortex-a55")
CORES = (*IN_ORDER, "cortex-a72", "cortex-a76", "neoverse-n1", "neoverse-n2", "neoverse-v1", "apple-m1")
WORK = user_cache_path("optab-routines")
_INSTRUCTION_COUNT_ERROR = 0.002  # any more, and it is not the code that was measured
_CALLS = 4  # that the runner makes between two counter reads
_MCA_INSTRUCTIONS = 4000  # A shorter trace is repeated, so that filling the pipeline counts for little.


class Point(NamedTuple):
    routine: str
    held_out: bool
    silicon: tuple[float, float]  # Some figures were published as a range.
    cycles: float
    mca_cycles: float | None

    def error(self, cycles: float) -> float:
        return cycles / min(max(cycles, self.silicon[0]), self.silicon[1]) - 1


def points(folder: Path, work: Path, core: str, with_mca: bool = False) -> Iterator[Point]:
    """`work` keeps the packages, which are fetched on first use."""
    runner = runpy.run_path(str(folder / "run_routines.py"))
    measure = runner["measure"]
    for routine in json.loads((folder / "routines.json").read_text(encoding="utf-8")):
        if figure := routine["measured"].get(core):
            library = unpacked(work, routine["package"], suite=routine["suite"]) / routine["archive"]
            arguments = routine, *runner["link"](routine, library, work), core
            cycles, instructions = measure(*arguments)
            if abs(instructions / routine["instructions_per_unit"] - 1) > _INSTRUCTION_COUNT_ERROR:
                raise optab.Error(f"error: Debian's {routine['name']} is no longer the code that was measured")
            with patch.dict(measure.__globals__, optab=SimpleNamespace(Machine=_McaMachine)):
                peer = measure(*arguments)[0] if with_mca else None
            low, high = figure.get("range", [figure["value"]] * 2)
            yield Point(routine["name"], is_held_out(routine["name"]), (low, high), cycles, peer)


class _McaMachine:
    """Runs the code on optab, but answers with llvm-mca's cycles for what ran between the last two counter reads."""

    def __init__(self, program: optab.Program, core: str) -> None:
        self._machine, self._core = optab.Machine(program, core), core

    def call(self, symbol: str, *arguments: Any, **options: Any) -> Any:
        traces: list[tuple[bytes, Any]] = []
        advance = Timing.advance

        def listen(timing: Timing, trace: memoryview) -> None:
            traces.append((bytes(trace), timing._word_at))
            advance(timing, trace)

        with patch.object(Timing, "advance", listen):
            result = self._machine.call(symbol, *arguments, **options)
        if symbol not in ("timed", "overhead"):
            return result
        words: list[int] = []
        reads = 0
        while reads < 2:
            earlier = list(_words_in(*traces.pop(), load_core(self._core).vector_bits))
            reads += sum(effects_of(word).trap is not None for word in earlier)
            words[:0] = earlier
        first, last = [at for at, word in enumerate(words) if effects_of(word).trap][-2:]
        body = [word for word in words[first + 1 : last] if effects_of(word).timing != "isb"]
        calls = _CALLS if len(body) > _CALLS * _MCA_INSTRUCTIONS else 1  # Of long ones, the first stands for all.
        body = body[: len(body) // calls]
        (cycles,) = mca.cycles([body], self._core, 1 + _MCA_INSTRUCTIONS // len(body)) if body else [0]
        return SimpleNamespace(value=calls * cycles, instructions=result.instructions)


def _words_in(trace: bytes, word_at: Any, vector_bits: int) -> Iterator[int]:
    entries = iter(array("Q", trace))
    for header in entries:
        for word in map(word_at, addresses_in(header)):
            for _ in range(effects_of(word, vector_bits).addresses):
                next(entries)
            yield word
