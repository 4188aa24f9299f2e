"""SVE in the timing model."""

from array import array
from random import Random

import pytest

import optab
from isa.effects import effects_of
from simulator.timing import timing
from simulator.timing.cores import load_core
from simulator.timing.decode import decode
from simulator.timing.timing import Timing
from simulator.trace import header
from tests.simulator.timing.test_timing_properties import counts

DATA = 0x100_0000
GATHER, SCATTER = "ld1d {z0.d}, p0/z, [x0, z1.d]", "st1d {z2.d}, p0, [x0, z1.d]"
PIPELINES = pytest.mark.parametrize("name", ["cortex-a53", "neoverse-v1"])


def with_length(name, vector_bits):
    return load_core(name)._replace(vector_bits=vector_bits)


def timed(core, source, *entries):
    words = array("I", optab.assemble(source).text)
    model = Timing(core, lambda pc: words[pc // 4], compiled=False)
    model.consume(memoryview(array("Q", [header(0, len(words)), *entries])))
    return model


@PIPELINES
@pytest.mark.parametrize("source", [GATHER, SCATTER])
def test_each_active_lane_goes_to_the_caches(name, source):
    core = with_length(name, 256)
    assert timed(core, source, DATA, 0, DATA + 8, DATA + 4096).caches["l1d"] == {"hits": 1, "misses": 2}
    assert timed(core, source, 0, 0, 0, 0).caches["l1d"] == {"hits": 0, "misses": 0}


@PIPELINES
def test_a_gather_waits_for_its_slowest_lane(name):
    core, source = with_length(name, 256), f"ldr x1, [x0]; add x0, x0, x1; {GATHER}"
    hits, one_miss = (timed(core, source, DATA, DATA, DATA, last, DATA).cycles for last in (DATA, DATA + 640))
    assert one_miss - hits >= sum(core.caches[level].miss for level in ("l1d", "l2"))


@PIPELINES
def test_a_gather_waits_for_a_scatter_to_one_of_its_lanes(name):
    core = with_length(name, 128)._replace(caches={}, tlbs={})
    core = core._replace(memory=core.memory._replace(forward=50))
    apart, same = (timed(core, f"{SCATTER}; {GATHER}", DATA, DATA + 8, 0, DATA + at).cycles for at in (16, 8))
    assert apart < 50 < same


def test_a_trace_that_ends_within_a_gather_is_refused():
    with pytest.raises(ValueError, match="lacks a data address"):
        timed(with_length("simple", 256), GATHER, DATA, DATA)


@PIPELINES
@pytest.mark.parametrize("vector_bits", [128, 2048])
def test_the_memo_changes_no_count(name, vector_bits, monkeypatch):
    source = f"{GATHER}; ld1w {{z3.s}}, p0/z, [x1, x2, lsl #2]; {SCATTER}; ldr x4, [x5]; b.ne .-16"
    words, random, trace = array("I", optab.assemble(source).text), Random(1), array("Q")
    for _ in range(600):
        lanes = [DATA + 8 * lane for lane in range(vector_bits // 64)]
        if random.random() < 0.1:
            lanes[random.randrange(len(lanes))] = random.choice((0, DATA + random.getrandbits(20)))
        trace.extend([header(0, len(words)), *lanes, DATA + 4096, *lanes[::-1], DATA])

    def run(least_for_a_memo):
        monkeypatch.setattr(timing, "_WORTH_A_MEMO", least_for_a_memo)
        model = Timing(with_length(name, vector_bits), lambda pc: words[pc // 4], compiled=True)
        for _ in range(3):
            model.consume(memoryview(trace))
        return model

    remembering = run(0)
    assert counts(remembering) == counts(run(1 << 62))
    assert remembering._model.parts.memo.active


def test_a_predicate_takes_no_rename_register():
    op = decode(load_core("neoverse-v1"), effects_of(*array("I", optab.assemble("whilelo p0.s, x0, x1").text)))
    assert (op.general_renames, op.vector_renames) == (0, 0)
