"""SVE in the timing model."""

from array import array
from random import Random

import pytest

import optab
from isa.effects import effects_of
from isa.registers import LONGEST_VECTOR
from simulator.timing import timing
from simulator.timing.cores import load_core
from simulator.timing.decode import decode
from simulator.timing.figures import cycles_of
from simulator.timing.memo import layout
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


def test_the_memo_has_room_for_the_longest_access():
    assert layout.size_in(layout.step_cell(layout.LOADING, 4 * LONGEST_VECTOR // 8, 7, -2)) == 1024
    assert layout.step_fits(1024, 7, -2)


def steady(name, body, vector_bits=None):
    """Cycles for each repetition."""
    core = with_length(name, vector_bits or load_core(name).vector_bits)._replace(caches={}, tlbs={})
    words = array("I", optab.assemble(body).text)
    return (cycles_of(core, words * 36) - cycles_of(core, words * 12)) / 24


def copies(text, registers):
    return "".join(text.format(each) + "\n" for each in registers)


def test_on_the_v1_a_micro_op_of_sve_takes_a_pair_of_pipes():
    """Arm's guide: two of SVE in a cycle, or four of Advanced SIMD, or one and two."""
    sve, simd = "fadd z{}.s, z30.s, z31.s", "fadd v{}.4s, v30.4s, v31.4s"
    assert steady("neoverse-v1", copies(sve, range(4))) == 2
    assert steady("neoverse-v1", copies(sve, range(2)) + copies(simd, range(2, 6))) == pytest.approx(2, abs=0.1)
    assert steady("neoverse-v2", copies(sve, range(4))) == 1


@pytest.mark.parametrize(
    ("body", "cycles"),
    [
        ("fmla z0.s, p0/m, z1.s, z2.s", 2),  # The accumulator is read late.
        ("fmad z0.s, p0/m, z1.s, z2.s", 4),
        ("scvtf z0.d, p0/m, z1.d", 3),  # It waits for the lanes that it keeps.
        ("movprfx z0, z1; scvtf z0.d, p0/m, z1.d", 1),
        ("movprfx z0, z1; fmul z0.s, p0/m, z0.s, z2.s; movprfx z1, z0; fmul z1.s, p0/m, z1.s, z2.s", 6),
        ("cmpeq p0.s, p0/z, z0.s, #0", 4),
        ("ldff1b {z0.b}, p0/z, [x0]", 0.5),  # None waits for the FFR.
        ("ldff1b {z0.b}, p0/z, [x0]; rdffr p0.b", 8),
    ],
)
def test_dependencies_on_the_v1(body, cycles):
    assert steady("neoverse-v1", body) == cycles


@pytest.mark.parametrize("vector_bits", [128, 2048])
def test_on_the_simple_core_only_gathers_and_scatters_take_longer_for_longer_vectors(vector_bits):
    assert steady("simple", "ld4w {z0.s-z3.s}, p0/z, [x0]; st4w {z0.s-z3.s}, p0, [x1]", vector_bits) == 2
    assert steady("simple", f"{GATHER}; {SCATTER}", vector_bits) == 2 * vector_bits // 64


def test_sve_follows_a_file_that_takes_a_load_pipe_away(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "neoverse-v1"\npipes = { load = ["l0", "l2"], store = ["l0"] }')
    assert steady(tmp_path / "mine.toml", "ldr z0, [x0]") == 1


def test_a_file_that_regroups_the_v1s_pipes_still_times_sve(tmp_path):
    (tmp_path / "mine.toml").write_text(
        'extends = "neoverse-v1"\npipes = { vmul = ["v0", "v1", "v2"], vshift = ["v3"] }'
    )
    assert steady(tmp_path / "mine.toml", copies("mul z{0}.s, p0/m, z{0}.s, z31.s", range(8))) == 4
