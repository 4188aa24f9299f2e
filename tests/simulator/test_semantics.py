"""Each tier and an oracle agree on what every form does to the registers, pc and memory.

The oracle is Unicorn, or for the extensions that it lacks QEMU 10, at each of several vector lengths.
"""

import os
from random import Random
from typing import NamedTuple

import pytest

from isa import registers
from isa.effects import effects
from isa.forms import forms_of
from isa.operands.system import GetOther, Rndr, Rndrrs, SetOther
from isa.primitives import Kind
from optab.sampling import draw_word, unpredictable
from simulator.execution.softfloat import FLUSH
from tests.simulator.engines import CODE, SPACING, Optab, Unicorn, describe
from tests.simulator.qemu_steps import Qemu
from tests.simulator.states import State, cannot_be_aligned, draw_state, nodes_of, outcome_of
from tests.simulator.tiers import INTERPRETER, NATIVE_TIERS, REGIONS, STENCILS
from tests.strategies import BASE_ROWS, QUICK, batched, for_each, samples

STATES_FOR_A_WORD = 8
_STEP = 3 if QUICK else 1
_TIERS = (STENCILS, REGIONS) if QUICK else NATIVE_TIERS  # test_hosts.py always has some rows threaded.
# test_system.py covers the rest. No two machines have the same counters and identity, and Unicorn compares the
# operands of ldsmax and ldsmin as unsigned.
# test_authentication.py covers the rows whose codes are our own. Here the hints among them run as on a core without it.
# test_hostile_guests.py covers the cache operations that QEMU would stop at.
_ROWS = [
    row
    for row in BASE_ROWS
    if row.opcode not in ("ldsmax*", "ldsmin*")
    and not {GetOther, SetOther, Rndr, Rndrrs} & {*row.operands}
    and row.feature not in ("pauth", "dpb", "dpb2")
]
IN_UNICORN = {"base", "fp16", "dotprod", "rdm", "lse", "rcpc", "crc", "aes", "pmull", "sha1", "sha2", "sha3"}
UNICORN_ROWS = [row for row in _ROWS if forms_of(row)[0].feature in IN_UNICORN]
QEMU_ROWS = [row for row in _ROWS if forms_of(row)[0].feature not in IN_UNICORN]
VECTOR_LENGTHS = tuple(map(int, os.environ.get("OPTAB_VECTOR_BITS", "256" if QUICK else "128 256 512").split()))


class Case(NamedTuple):
    row: object
    word: int
    pc: int
    state: State


def draw_runnable(form, random):
    """A word whose result the architecture defines."""
    for _ in range(1000):
        word = draw_word(form, random)
        if not unpredictable(word) and not cannot_be_aligned(word):
            return word
    raise AssertionError(f"every word of {form} is unpredictable")


def draw_cases(rows, modes=False, vector_bits=128):
    """The words to load, and the cases that run them."""
    drawn = [(row, word) for row in rows for _, word in samples(row, draw_runnable, 2)]
    starts = range(CODE, CODE + SPACING * len(drawn), SPACING)
    cases = []
    for (row, word), pc in zip(drawn, starts, strict=True):
        random = Random(word + modes)
        for _ in range(STATES_FOR_A_WORD):
            state = draw_state(word, pc, random, modes, vector_bits)
            # A branch to a word under test would run that one too.
            if state and not (effects(word).branch and (outcome_of(word, pc, state.slots) or 0) in starts):
                cases.append(Case(row, word, pc, state))
    return [word for _, word in drawn], cases


class Verdict:
    def __init__(self):
        self.cases = 0
        self.native = set()  # The tiers that ran some case without the interpreter.
        self.differences = []

    def check(self):
        assert self.cases, "no case could be drawn"
        if self.differences:
            summary = f"{len(self.differences)} results of {self.cases} cases differ from the oracle's"
            pytest.fail("\n".join([summary, *self.differences[:3]]), pytrace=False)


def judge(rows, modes=False, tiers=_TIERS, oracle=Unicorn, vector_bits=128):
    """With `modes`, FPCR is random."""
    words, cases = draw_cases(rows, modes, vector_bits)
    engines = {INTERPRETER: Optab(words, vector_bits)}
    engines |= {tier: Optab(words, vector_bits).compile(tier, FLUSH if modes else 0) for tier in tiers}
    verdicts = {row: Verdict() for row in rows}
    expected = oracle(words, vector_bits).run_all([(case.pc, case.state) for case in cases])
    for (row, word, pc, state), theirs in zip(cases, expected, strict=True):
        verdict = verdicts[row]
        verdict.cases += 1
        for name, engine in engines.items():
            interpreted = engine.processor.interpreted
            ours = engine.run(pc, state)
            if engine.processor.interpreted == interpreted and name != INTERPRETER:
                verdict.native.add(name)
            if ours != theirs:
                verdict.differences.append(f"{name}: {describe(word, pc, state, ours, theirs, oracle.__name__)}")
    return verdicts


def heeds_fpcr(row):
    """Only instructions on SIMD and floating-point registers can."""
    sample = effects(next(samples(row, draw_word, 1))[1])
    return not sample.access and any(registers.is_vector(r) for r, *_ in (*sample.reads, *sample.writes))


@pytest.fixture(scope="module")
def engines_verdict(request):
    return batched(request, judge)


@pytest.fixture(scope="module")
def fpcr_verdict(request):
    return batched(request, lambda rows: judge(rows, modes=True))


@for_each([row for row in UNICORN_ROWS[::_STEP] if heeds_fpcr(row)])
def test_each_tier_agrees_with_unicorn_in_every_fpcr_mode(row, fpcr_verdict):
    fpcr_verdict(row).check()


@for_each(UNICORN_ROWS[_STEP // 2 :: _STEP])
def test_each_tier_agrees_with_unicorn(row, engines_verdict):
    verdict = engines_verdict(row)
    verdict.check()
    _, word = next(samples(row, draw_runnable, 1))
    assert verdict.native == set(_TIERS) or effects(word).trap, "the interpreter ran every case"


@pytest.fixture(scope="module", params=VECTOR_LENGTHS)
def qemu_verdict(request):
    return batched(request, lambda rows: judge(rows, oracle=Qemu, vector_bits=request.param))


@pytest.fixture(scope="module")
def qemu_fpcr_verdict(request):
    return batched(request, lambda rows: judge(rows, modes=True, oracle=Qemu, vector_bits=VECTOR_LENGTHS[0]))


@for_each(QEMU_ROWS)
def test_each_tier_agrees_with_qemu(row, qemu_verdict):
    verdict = qemu_verdict(row)
    verdict.check()
    assert verdict.native == set(_TIERS), "the interpreter ran every case"


def computes_with_floats(row):
    nodes = nodes_of(effects(next(samples(row, draw_word, 1))[1]))
    return any(Kind.FLOAT in (*node.op.takes, node.op.gives) for node in nodes)


@for_each([row for row in QEMU_ROWS if computes_with_floats(row)])
def test_each_tier_agrees_with_qemu_in_every_fpcr_mode(row, qemu_fpcr_verdict):
    qemu_fpcr_verdict(row).check()


def test_a_difference_is_found_and_described():
    add, sub = 0x8B020020, 0xCB020020
    state = draw_state(add, CODE, Random(0), modes=False)
    state.slots[1], state.slots[2] = 7, 2
    ours, theirs = Optab([add]).run(CODE, state), Unicorn([sub]).run(CODE, state)
    assert ours != theirs
    message = describe(add, CODE, state, ours, theirs)
    assert "add x0, x1, x2" in message
    assert "ours    0000_0000_0000_0009" in message
    assert "Unicorn 0000_0000_0000_0005" in message
