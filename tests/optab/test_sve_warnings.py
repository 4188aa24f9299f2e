"""`result.warnings` counts only the lanes that an SVE access is sure to use."""

from random import Random

import numpy as np
import pytest

import optab
from simulator.process import overruns
from tests.optab.test_warnings import TIERS, distances
from tests.simulator.tiers import INTERPRETER, set_tier
from tests.strategies import QUICK, SCALE

# Each with the bytes that a lane has in memory. z2 has a gather's offsets, and p3 all the bytes of p1's lanes.
LOADS = {
    "ld1w z0.s, p1/z, [x3]": 4,
    "ld1sb z0.s, p1/z, [x3]": 1,
    "ld3w {z4.s-z6.s}, p1/z, [x3]": 12,
    "ld4b {z4.b-z7.b}, p3/z, [x3]": 16,
    "ld1h z0.s, p1/z, [x3, z2.s, uxtw #1]": 2,
    "ldff1w z0.s, p1/z, [x3]": 4,
    "ldff1h z0.s, p1/z, [x3, z2.s, uxtw #1]": 2,
    "ldnf1w z0.s, p1/z, [x3]": 4,
}
# Each makes the x2 loads that are listed at x1: an offset from x0, the first active lane, and the one after the last.
WALKS = "".join(
    f"""
    walk{number}: index z2.s, #0, #1; ptrue p0.s; adr x6, walk0
    1:  ldr x3, [x1], #8; ldp x4, x5, [x1], #16; add x3, x0, x3
        whilelo p1.s, xzr, x5; whilelo p2.s, xzr, x4; bic p1.b, p0/z, p1.b, p2.b
        mov z3.s, p1/z, #-1; ptrue p3.b; cmpne p3.b, p3/z, z3.b, #0
        ld1rw z1.s, p0/z, [x6]  // Its entry in the trace has an address in the code, as a header does.
        prfw pldl1keep, p0, [x3, z2.s, uxtw #2]
        setffr; {load}
        subs x2, x2, #1; b.ne 1b
        ret"""
    for number, load in enumerate(LOADS)
)
COPY = """
    copy: mov x3, #0; b 2f
    1:  ld1b z0.b, p0/z, [x1, x3]; st1b z0.b, p0, [x0, x3]; incb x3
    2:  whilelo p0.b, x3, x2; b.mi 1b
        ret
    backwards: decb x2; addvl x3, x2, #1; sub x3, x3, #1; whilege p0.b, x3, xzr
        ld1b z0.b, p0/z, [x1, x2]; st1b z0.b, p0, [x0, x2]; cmp x2, #0; b.gt backwards
        ret
    poke: ptrue p0.b, vl3; ld1b z0.b, p0/z, [x0, x1]; add z0.b, z0.b, #1; st1b z0.b, p0, [x0, x1]; ret
"""
PROGRAM = optab.assemble(WALKS + COPY)
MACHINES = [(None, 512)] if QUICK else [(None, 128), (None, 2048), ("simple", 512)]


def _machine(core, vector_bits, tier):
    machine = optab.Machine(PROGRAM, core, vector_bits=vector_bits)
    set_tier(machine._process.cpu.thresholds, tier)
    return machine


@pytest.mark.parametrize(("core", "vector_bits"), MACHINES)
@pytest.mark.parametrize("tier", TIERS)
def test_reads_are_exact_to_the_byte(core, vector_bits, tier, monkeypatch):
    monkeypatch.setattr(overruns, "_WORTH_COMPILING", 1 << 60 if QUICK else 2000)
    machine, random, lanes = _machine(core, vector_bits, tier), Random(vector_bits), vector_bits // 32
    for number, (load, size) in list(enumerate(LOADS.items())) * (2 if QUICK else 8 * SCALE):
        length, start = random.choice([1100, 4090, 4096, 9000]), random.choice([0, 3, 64, 4096])
        owner = np.zeros(start + length + 1500, np.uint8)
        array = owner[start : start + length] if start else np.zeros(length, np.uint8)
        low, high = (random.choice([0, 0, 1, 15]) for _ in range(2))
        steps = [(length + 100, 0, 0), (-100, 0, 0)]
        for side in "low", "high", *random.choices(["low", "high"], k=10):
            first = random.randrange(lanes)
            stop = random.randint(first + 1, lanes)
            counted = first + 1 if load.startswith("ldff") else stop
            offset = -low - first * size if side == "low" else length + high - counted * size
            steps.append((offset, first, stop))
        random.shuffle(steps)
        neighbours = random.choice([[], [owner[-100:]]])
        if load.startswith("ldnf"):
            low = high = 0
        result = machine.call(f"walk{number}", array, np.array(steps), len(steps), *neighbours)
        assert distances(result) == {side: far for side, far in (("before", low), ("past", high)) if far}, load


@pytest.mark.parametrize(("core", "vector_bits"), MACHINES)
@pytest.mark.parametrize("tier", TIERS)
def test_a_predicated_kernel_is_right_at_both_ends(core, vector_bits, tier):
    machine = _machine(core, vector_bits, tier)
    for kernel in ("copy", "backwards"):
        for length in (1, 37, 4096):
            rows = np.arange(2 * length + 8, dtype=np.uint8).reshape(2, -1)
            for to, source in (np.zeros(length, np.uint8), rows[1, :length].copy()), rows[:, 3 : 3 + length]:
                assert machine.call(kernel, to, source, length).warnings == []
                assert (to == source).all()


@pytest.mark.parametrize("tier", [tier for tier in TIERS if tier != INTERPRETER])
def test_a_last_vector_stays_in_native_code(tier):
    machine, steps = _machine(None, 512, tier), np.array([(0, 0, 3), (12, 0, 0)] * 2000)
    assert machine.call("walk0", np.zeros(12, np.uint8), steps, len(steps)).warnings == []
    assert machine._process.cpu.interpreted < 100


@pytest.mark.parametrize(("offset", "byte"), [(6, 8), (-1, -1)])
def test_an_active_lane_that_is_stored_outside_is_an_error(offset, byte):
    with pytest.raises(optab.Error, match=rf"byte {byte} of argument 1, which has 8\)\n.*st1b"):
        optab.Machine(PROGRAM, None).call("poke", np.zeros(16, np.uint8)[4:12], offset)
