"""Cases of SVE's predicates in which QEMU or LLVM goes wrong."""

from random import Random

import pytest

from isa import codec, registers
from isa.arguments import PReg, Reg
from isa.semantics.flags import C, N
from tests.simulator.engines import CODE, Optab
from tests.simulator.states import draw_state
from tests.simulator.tiers import REGIONS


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


def test_a_predicate_still_governs_after_it_has_been_counted():
    """On AVX-512, unless jit/masks.py keeps LLVM from it, the mask is lost once it has been made an integer."""
    (word,) = codec.encode("brka", (PReg(7, ".b"), PReg(0, "/z"), PReg(0, ".b")))
    compiled, interpreted, random = Optab([word]).compile(REGIONS), Optab([word]), Random(0)
    for _ in range(16):
        state = draw_state(word, CODE, random, modes=False)
        assert compiled.run(CODE, state) == interpreted.run(CODE, state)
