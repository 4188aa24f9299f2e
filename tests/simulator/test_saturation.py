"""A doubled product saturates only when both factors are the lowest number, which random states seldom hold."""

from array import array
from random import Random

import pytest

from isa import registers
from optab.sampling import draw_word
from simulator.execution.arena import slot
from tests.simulator.engines import CODE, SPACING, Optab, Unicorn, describe
from tests.simulator.states import QC, draw_state
from tests.simulator.test_semantics import UNICORN_ROWS
from tests.simulator.tiers import INTERPRETER, REGIONS, STENCILS
from tests.strategies import for_each, samples


def lowest_in_every_lane(word, pc, bits):
    state = draw_state(word, pc, Random(word), modes=False)
    lanes = sum(1 << top for top in range(bits - 1, 64, bits))
    for register in registers.VECTORS:
        state.slots[slot(register) : slot(register) + 2] = array("Q", [lanes] * 2)
    state.slots[slot(registers.FPSR)] = 0
    return state


@pytest.mark.parametrize("tier", [INTERPRETER, STENCILS, REGIONS])
@for_each([row for row in UNICORN_ROWS if row.opcode.startswith(("sqdm", "sqrdmulh"))])
def test_the_square_of_the_lowest_number_saturates(row, tier):
    drawn = dict(samples(row, draw_word, 1))
    words = list(drawn.values())
    engine, oracle = Optab(words), Unicorn(words)
    if tier != INTERPRETER:
        engine.compile(tier)
    for index, (form, word) in enumerate(drawn.items()):
        pc = CODE + SPACING * index
        state = lowest_in_every_lane(word, pc, form.shape.bits)
        ours, theirs = engine.run(pc, state), oracle.run(pc, state)
        assert ours == theirs, describe(word, pc, state, ours, theirs)
        assert ours.state[registers.FPSR] == QC
