"""What QEMU cannot judge of SVE's predicates."""

from random import Random

import pytest

from isa import codec, registers
from isa.arguments import PReg, Reg
from isa.semantics.flags import C, N
from tests.simulator.engines import CODE, Optab
from tests.simulator.states import draw_state


@pytest.mark.parametrize("mnemonic", ["whilewr", "whilerw"])
@pytest.mark.parametrize(("gap", "lanes", "flags"), [(1, 4, N), (3, 4, N), (4, 1, N | C), (7, 1, N | C)])
def test_pointers_less_than_an_element_apart_do_not_conflict(mnemonic, gap, lanes, flags):
    """The manual divides the gap by the element's size, and then tests it for zero. QEMU 10 tests it first."""
    (word,) = codec.encode(mnemonic, (PReg(0, ".s"), Reg("x", 1), Reg("x", 2)))
    state = draw_state(word, CODE, Random(0), modes=False)
    state.slots[1], state.slots[2] = 1000, 1000 + gap
    after = Optab([word]).run(CODE, state).state
    assert after[registers.P0] == sum(1 << 32 * lane for lane in range(lanes))
    assert after[registers.NZCV] == flags
