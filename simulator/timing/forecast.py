"""Lets an instruction scheduler ask the issue stage when each instruction could issue, before it picks one."""

from isa.effects import effects_of
from simulator.native.structs import Board, cells_of, copy, lay_out
from simulator.timing.accounts import Accounts
from simulator.timing.cores.core import Core
from simulator.timing.decode import decode
from simulator.timing.ops import Op
from simulator.timing.pipeline.events import Events
from simulator.timing.pipeline.in_order.issue import Issue
from simulator.timing.pipeline.in_order.pipeline import InOrderPipeline
from simulator.timing.pipeline.journal import Journal


class Forecast:
    """It issues in order on any core: an out-of-order core does at least as well with an order that suits that."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._ops: dict[int, Op] = {}
        self._empty = lay_out(InOrderPipeline(core))
        self._pipeline = copy(self._empty)
        self.issue_stage = Board([self._pipeline, lay_out(Accounts(1)), lay_out(Journal())], [Events()])[Issue]

    def op(self, word: int) -> Op:
        if word not in self._ops:
            self._ops[word] = decode(self._core, effects_of(word, self._core.vector_bits))
        return self._ops[word]

    def restart(self) -> None:
        cells_of(self._pipeline)[:] = cells_of(self._empty)
