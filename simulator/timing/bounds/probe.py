"""Asks the timing model's own stages about ops: which of them fuse, and how soon one can follow another."""

from collections.abc import Iterable
from functools import lru_cache
from threading import Lock

from isa.effects import Effects, effects, effects_of
from simulator.native.structs import Board, lay_out
from simulator.timing.cores.core import Core
from simulator.timing.decode import decode
from simulator.timing.model import empty_pipeline
from simulator.timing.ops import Op
from simulator.timing.pipeline.events import Events
from simulator.timing.pipeline.fusion import Fusion
from simulator.timing.pipeline.state import LONG_AGO

_APART = 1 << 16  # cycles between two questions, so that nothing is left of the first
_MOST_KEPT = 1 << 17  # answers of each kind, which is enough for the longest body of `optab loop`
_MOST_CORES = 16
_NOP = 0xD503201F


def effects_or_nop(word: int, core: Core) -> Effects:
    """A word that ran may since have been overwritten, with anything."""
    return effects(word, core.vector_bits) or effects_of(_NOP)


class _Reads(Events):
    def __init__(self) -> None:
        self.cycles: dict[int, int] = {}

    def read(self, register: int, cycle: int) -> None:
        self.cycles[register] = max(cycle, self.cycles.get(register, LONG_AGO))


class Probe:
    """An op's time is the cycle in which it starts, or for the second of a fused pair that of its result."""

    def __init__(self, core: Core) -> None:
        self.core = core
        self.op = lru_cache(_MOST_KEPT)(self._op)
        self.delay = lru_cache(_MOST_KEPT)(self._delay)
        self._reads, self._now, self._lock = _Reads(), 0, Lock()
        board = Board([empty_pipeline(core)], [self._reads])
        if core.out_of_order:
            from simulator.timing.pipeline.out_of_order.rename import Rename

            self._rename = board[Rename]
        else:
            from simulator.timing.pipeline.in_order.scoreboard import Scoreboard

            self._scoreboard = board[Scoreboard]

    def fused(self, words: Iterable[int]) -> list[bool]:
        """For instructions that run one after the other, whether each is the second of a pair."""
        fusion = lay_out(Fusion())
        return [fusion.joins(self.op(word)) for word in words]

    def _op(self, word: int) -> Op:
        return decode(self.core, effects_or_nop(word, self.core))

    def _delay(self, register: int, writer: int, writer_fused: bool, reader: int, fused: bool, base: bool) -> int:
        """From the time of the word that writes a register to that of one that reads it, or of its `base` update."""
        with self._lock:
            self._now += _APART
            self._reads.cycles.clear()
            source, target = self.op(writer), self.op(reader)
            start = self._now - source.latency * writer_fused
            if self.core.out_of_order:
                self._ask_rename(register, source, start, target, base)
            else:
                self._scoreboard.write(source, start)
                if fused:
                    return self._scoreboard.registers[register].ready - self._now
                self._scoreboard.operands_ready(target)
            return self._reads.cycles[register] - self._now

    def _ask_rename(self, register: int, source: Op, start: int, target: Op, base: bool) -> None:
        if any(result.register == register for result in source.results):
            self._rename.write(register, start + source.latency, 0, 0, source.chain, source.region)
        else:
            self._rename.write(register, start + source.base.latency, 0, 0, 0, 0)
        if base:
            self._rename.read_address(target)
        else:
            self._rename.read(target)


_probes: dict[int, Probe] = {}  # A core has no hash. Its probe keeps it alive, and so its id.


def probe_of(core: Core) -> Probe:
    if len(_probes) > _MOST_CORES:
        _probes.clear()
    return _probes.get(id(core)) or _probes.setdefault(id(core), Probe(core))
