"""Cases of SVE's predicates in which QEMU or LLVM goes wrong."""

import re
from array import array
from random import Random

import pytest

import optab
from isa import codec, registers
from isa.arguments import PReg, Reg
from isa.semantics.flags import C, N
from simulator.execution.arena import Layout
from simulator.execution.jit.modes import mode_of
from simulator.execution.jit.protocol import Options
from simulator.execution.jit.regions import BasicBlock
from simulator.execution.jit.translate import translate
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


@pytest.mark.parametrize(
    "statement",
    ["ld1w z0.s, p0/z, [x0]", "st3b {z0.b-z2.b}, p1, [x0]", "st1d z0.d, p2, [z1.d]", "ldff1w z0.s, p3/z, [z1.s]"],
)
def test_address_checks_take_no_truth_straight_from_a_mask(statement):
    """Whether LLVM then goes wrong depends on the code around, so no result can show it."""
    words = tuple(array("I", optab.assemble(statement).image.segments[0].data[:4]))
    options = Options(Layout(32), traced=False, mode=mode_of(0, tagged=False), vector_bits=256)

    def direct_moves(*host_features):
        ir = translate([[BasicBlock(CODE, words, ())]], {CODE}, options, frozenset(host_features))
        return re.findall(r"(?:bitcast|extractelement) <\d+ x i1>.*", ir)

    assert direct_moves() and not direct_moves("avx512vl")
