"""A snapshot follows from the declaration of a state alone."""

from typing import Annotated

import pytest

from simulator.native.structs import Array, Constant, filled, lay_out
from simulator.timing.memo.states import Tape
from simulator.timing.pipeline.state import LONG_AGO, Cycle, PipelineState, Ring, Scratch


class Slot(PipelineState):
    due: Cycle = LONG_AGO

    def matters(self):
        return self.due != LONG_AGO


class Queue(Ring):
    slots: Annotated[Array[Slot], 4]


class Stage(PipelineState):
    width: Constant
    count: int
    ready: Cycle
    hint: Scratch
    queue: Queue


def stage_at(base, first, hint=0):
    stage = lay_out(Stage(width=3))
    stage.count, stage.ready, stage.hint = 7, base + 2, hint
    stage.queue.first, stage.queue.live = first, 2
    stage.queue.slots[first + 1 & 3].due = base + 5
    return stage


def saved(stage, base):
    tape = lay_out(Tape(base=base, numbers=filled(32)))
    stage.save(tape)
    return tape


def test_states_that_differ_only_in_time_scratch_and_the_turn_of_a_ring_are_alike():
    assert saved(stage_at(10, 0), 10).numbers.cells() == saved(stage_at(500, 3, hint=9), 500).numbers.cells()


@pytest.mark.parametrize("name", ["count", "ready"])
def test_any_other_difference_shows(name):
    other = stage_at(10, 0)
    setattr(other, name, 99)
    assert saved(stage_at(10, 0), 10).numbers.cells() != saved(other, 10).numbers.cells()


def test_a_snapshot_is_restored_at_a_later_time_over_another_state():
    tape, stage = saved(stage_at(10, 0), 10), stage_at(40, 2, hint=9)
    stage.queue.slots[2].due = 41
    tape.position, tape.base = 0, 100
    stage.blank()
    stage.restore(tape)
    assert (stage.width, stage.count, stage.ready, stage.hint, stage.queue.live) == (3, 7, 102, 0, 2)
    assert [slot.due for slot in stage.queue.slots] == [LONG_AGO, LONG_AGO, LONG_AGO, 105]
