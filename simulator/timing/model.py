"""The parts of a core, wired together. `Walk.run` and all that it calls run either as Python or as compiled code."""

from functools import cached_property
from typing import NamedTuple

from simulator.native.routines import CompiledMethod, Signature
from simulator.native.structs import Board, cells_of, lay_out
from simulator.timing.accounts import Accounts
from simulator.timing.cores.core import Core
from simulator.timing.memo.memo import Memo
from simulator.timing.memory.system import MemorySystem
from simulator.timing.ops import Code
from simulator.timing.pipeline.base import Pipeline
from simulator.timing.pipeline.events import Events
from simulator.timing.predictor import Predictor
from simulator.timing.walk import Walk
from simulator.trace import Trace


class CoreParts(NamedTuple):
    """Each has cells of its own, and so can be copied or replaced alone."""

    pipeline: Pipeline
    memory: MemorySystem
    predictor: Predictor
    code: Code
    accounts: Accounts
    memo: Memo
    walk: Walk


def empty_pipeline(core: Core) -> Pipeline:
    """Only the kind that is needed is imported."""
    if core.out_of_order:
        from simulator.timing.pipeline.out_of_order.pipeline import OutOfOrderPipeline

        return lay_out(OutOfOrderPipeline(core))
    from simulator.timing.pipeline.in_order.pipeline import InOrderPipeline

    return lay_out(InOrderPipeline(core))


def cold_parts(core: Core) -> CoreParts:
    plans = MemorySystem(core), Predictor(core.branches), Code(), Accounts(), Memo(), Walk()
    return CoreParts._make([empty_pipeline(core), *map(lay_out, plans)])


class Model:
    def __init__(self, parts: CoreParts, events: Events | None = None) -> None:
        self.parts = parts
        self._board = Board(parts, [events or Events()])
        self.signature = Signature(self._board.classes, Walk, "run", (Trace, int))

    @cached_property
    def pipeline(self) -> Pipeline:
        return self._board[Pipeline]

    @cached_property
    def walk(self) -> Walk:
        return self._board[Walk]

    def start_at(self, position: int) -> None:
        """At a segment's header."""
        self.walk.position, self.walk.left = position, 0

    def run(self, trace: Trace, end: int, routine: CompiledMethod | None) -> int:
        """`Walk.run`, as Python if there is no routine."""
        return routine(self._board, trace, end) if routine else self.walk.run(trace, end)

    def restart(self, empty: Pipeline) -> None:
        """Leaves nothing under way, at cycle 0. The caches and the predictor stay warm."""
        cells_of(self.parts.pipeline)[:] = cells_of(empty)
        self.parts.memory.settle()
        self.parts.predictor.forget_path()
