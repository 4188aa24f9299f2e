"""A loop's bounds: never above what the model takes, and met when nothing else is in the way."""

import json
import os
from random import Random

import numpy as np
import pytest
from click.testing import CliRunner

import optab
from optab.cli import main
from simulator.timing.bounds.loop import body_bounds
from simulator.timing.cores import core_names, load_core
from tests.optab.profiling.experiments import cycles_on, with_only
from tests.simulator.random_programs import DATA, FUEL, TARGET, access, computation
from tests.simulator.random_programs import program as any_program
from tests.strategies import QUICK, scaled

ITERATIONS = 240
PAIRS = ["aese v1.16b, v2.16b\naesmc v1.16b, v1.16b", "cmp x1, x2\nb.eq .+4", "mov x3, x1", "movi v2.2d, #0"]


def looping(body, iterations=ITERATIONS):
    return optab.assemble(f"""
        f: adr x{DATA}, data + 4096
        mov x{FUEL}, #{iterations}
        0: {body}
        subs x{FUEL}, x{FUEL}, #1
        b.ne 0b
        ret
        .data
        .balign 64
        data: .space 16384""")


def loops_of(program, core, *arguments):
    machine = optab.Machine(program, core)
    machine.call("f", *arguments)
    return machine.call("f", *arguments).profile.loops


def random_body(random, core, forks):
    lines = []
    for _ in range(random.choice([2, 4, 8, 24])):
        line = random.choices([computation(random, core), access(random), random.choice(PAIRS)], [6, 3, 1])[0]
        # Addresses that depend on the data differ from one sample to the next.
        if f"x{TARGET}" not in line and ("aes" in core.features or "aes" not in line):
            is_skipped = forks and random.random() < 0.2
            lines.append(f"tbz x{FUEL}, #{random.randrange(2)}, 1f\n{line}\n1:" if is_skipped else line)
    return "\n".join(lines)


def randoms(name):
    return [Random(f"{os.environ.get('OPTAB_SEED', '')} {name} {each}") for each in range(1 if QUICK else scaled(8))]


@pytest.mark.parametrize("name", core_names())
def test_no_loop_beats_a_bound(name):
    """The bounds are the steady ones, which are not cut down to what the run took."""
    core = load_core(name)
    for random in randoms(name):
        body = random_body(random, core, forks=random.random() < 0.4)
        (loop,) = loops_of(program := looping(body), name)
        assert cycles_on(core, program) >= max(loop.limits.steady) * (ITERATIONS - 4), body
        assert max(loop.bounds.values()) <= loop.cycles_per_iteration


@pytest.mark.parametrize("name", ["neoverse-n1", "neoverse-v2", "apple-m1"])
def test_the_chain_is_what_a_core_with_no_other_limit_takes(name):
    core = with_only("chain", load_core(name))
    for random in randoms(name):
        body = random_body(random, core, forks=False)
        (loop,) = loops_of(program := looping(body), name)
        assert cycles_on(core, program) == pytest.approx(loop.limits.steady.chain * ITERATIONS, 0.02, 40), body


@pytest.mark.parametrize(
    ("core", "body", "cycles", "lines"),
    [
        pytest.param("neoverse-n1", "fmadd d0, d1, d2, d0", 2, [4], id="an accumulator is read late"),
        pytest.param("neoverse-n1", "fmadd d0, d0, d2, d1", 4, [4], id="a factor is not"),
        pytest.param("neoverse-n1", "fmul d2, d0, d9\nfmul d0, d1, d9\nfmul d1, d2, d9", 4.5, [4, 5, 6], id="two laps"),
        pytest.param("neoverse-n1", "fcmp d0, d1\nfcsel d0, d0, d1, gt", 4, [4, 5], id="flags"),
        pytest.param("neoverse-n1", "ldr x1, [x26]\nadd x1, x1, #1\nstr x1, [x26]", 6, [4, 5, 6], id="memory"),
        pytest.param("neoverse-n1", "ldr x1, [x26], #8\nadd x1, x1, #1\nstr x1, [x26, #16]", 2, [4, 5, 6], id="far"),
        pytest.param("neoverse-n1", "ldr x1, [x26]\nadd x1, x1, #1\nstr x1, [x26], #8", 1, None, id="in place"),
        pytest.param("neoverse-n1", "ldp x1, x2, [x26]\nstr x1, [x26]\nstr x9, [x26, #8]", 5, [4, 5], id="two stores"),
        pytest.param("neoverse-n1", "movi v0.2d, #0\nfmul d0, d0, d1", 1, [6], id="zeroing ends it"),
        pytest.param("apple-m1", "mul x1, x2, x2\nmov x2, x1", 3, [4, 5], id="an eliminated move"),
        pytest.param("neoverse-n1", "aese v0.16b, v1.16b\naesmc v0.16b, v0.16b", 2, [4, 5], id="a fused pair"),
        pytest.param("cortex-a53", "tbz x27, #0, 1f\nfdiv s0, s0, s1\n1:", 6.5, [5], id="every other iteration"),
        pytest.param("cortex-a53", "fdiv s0, s0, s1\ntbz x27, #0, 1f\nfmov s0, s1\n1:", 1, [8], id="cut now and then"),
    ],
)
def test_chains_that_can_be_worked_out_from_the_core_files(core, body, cycles, lines):
    machine = optab.Machine(looping(body), core)
    profile = machine.call("f").profile
    (loop,) = profile.loops
    assert loop.limits.steady.chain == pytest.approx(cycles)
    assert lines in (None, sorted(profile.all_lines[pc].line for pc in loop.chain))


def test_groups_that_overlap_are_loaded_together():
    """The M1 stores on two pipes and loads on three, one of which does both."""
    words = memoryview(optab.assemble("ldr x1, [x0]\n" * 6 + "str x2, [x0]\n" * 4).text).cast("I")
    found = body_bounds(load_core("apple-m1"), words)
    assert [(load.name, load.cycles) for load in found.loads] == [("memory", 2.5), ("load", 2), ("store", 2)]
    assert found.bounds.pipes == 2.5


def nested(trips):
    return looping(f"movi v0.2d, #0\nmov x9, #{trips}\n1: fmul d0, d0, d1\nsubs x9, x9, #1\nb.ne 1b", 60)


def test_an_outer_loop_is_bound_by_its_inner_loops_chains():
    outer, inner = loops_of(nested(400), "cortex-a53")
    assert (outer.limit, inner.limit) == ("chain", "chain")
    assert outer.bounds["chain"] == pytest.approx(400 * 4)
    assert (outer.chain, len(inner.chain)) == ((), 1)


def test_short_runs_that_overlap_are_not_bound_by_their_chain():
    _, inner = loops_of(nested(4), "neoverse-n1")
    assert inner.limits.steady.chain == 3
    assert max(inner.bounds.values()) <= inner.cycles_per_iteration < 2


@pytest.mark.parametrize(("callee", "chain"), [("nop", 13), ("fmov s0, s1", 1)])
def test_a_chain_passes_a_call_unless_the_callee_cuts_it(callee, chain):
    source = (
        f"f: mov x19, x30\nmov x9, #99\n1: fdiv s0, s0, s1\nbl g\nsubs x9, x9, #1\nb.ne 1b\nret x19\ng: {callee}\nret"
    )
    (loop,) = loops_of(optab.assemble(source), "cortex-a53")
    assert loop.limits.steady.chain == chain


def test_the_hottest_loop_has_the_profiles_figures():
    result = optab.Machine(nested(50), "cortex-a55").call("f")
    hot, inner = result.hottest_loop, result.profile.loops[1]
    assert (hot.iterations, hot.cycles, hot.bounds, hot.limit) == (3000, inner.cycles, inner.bounds, inner.limit)
    assert optab.Machine(optab.assemble("f: ret")).call("f").hottest_loop is None


DOT = """
f:  ldr q1, [x0], #16
    ldr q2, [x1], #16
    fmla v0.4s, v1.4s, v2.4s
    subs x2, x2, #4
    b.ne f
    ret
"""


def test_the_report_and_the_page_say_what_binds_and_mark_the_chain():
    def profile(core):
        machine, a = optab.Machine(optab.assemble(DOT), core), np.ones(2048, np.float32)
        return [machine.call("f", a, a, len(a)) for _ in range(2)][-1].profile

    bound, stalled = profile("neoverse-n1"), profile("cortex-a53")
    for shown in (str, lambda each: each._repr_html_()):
        assert "chain, at the limit" in shown(bound)
        assert "schedule, 64% over width" in shown(stalled)
    assert [line.split()[-4] for line in str(bound).splitlines() if "|>" in line] == ["fmla"]
    assert bound._repr_html_().count("<mark title") == 1


@pytest.mark.parametrize("core", ["neoverse-n1", "none"])
def test_the_json_has_each_loop(tmp_path, core):
    (tmp_path / "a.s").write_text("mov x9, #900\n1: fmul d0, d0, d1\nsubs x9, x9, #1\nb.ne 1b\nmov x0, #0\nret")
    document = json.loads(
        CliRunner().invoke(main, ["profile", f"{tmp_path}/a.s", "--core", core, "--json", "-"]).stdout
    )
    (loop,) = document["loops"]
    assert (loop["function"], loop["iterations"]) == (document["functions"][0]["name"], 900)
    if core == "none":
        assert (loop["cycles"], loop["bounds"], loop["limit"]) == (None, None, None)
    else:
        assert loop["cycles"] == pytest.approx(2700, 0.02)
        assert loop["bounds"] == pytest.approx({"chain": 3, "pipes": 1, "width": 0.75})
        assert (loop["limit"], loop["chain"]) == ("chain", [document["lines"][1]["address"]])


def test_the_second_of_a_fused_pair_keeps_no_pipe_busy():
    body = "\n".join(f"aese v{each}.16b, v31.16b\naesmc v{each}.16b, v{each}.16b" for each in range(4))
    profile = optab.Machine(looping(body + "\nnop" * 22), "neoverse-n1").call("f").profile
    assert profile.loops[0].bounds["pipes"] == 4
    assert max(profile.pipes.values()) < 0.55


@pytest.mark.parametrize("name", ["cortex-a55", "apple-m1"] if QUICK else core_names())
def test_any_program_gets_bounds_and_findings(name):
    for random in randoms(name)[:3]:
        result = optab.Machine(
            optab.assemble(f"f: mov x25, x30\n{any_program(random, load_core(name))}.text\nret x25"), name
        ).call("f")
        profile = result.profile
        assert all(max(loop.bounds.values()) <= loop.cycles_per_iteration for loop in profile.loops)
        assert sum(finding.cycles for finding in profile.findings) <= result.cycles
        assert min(finding.cycles for finding in profile.findings) >= 0
        assert max(map(len, str(profile).splitlines())) <= 80


def test_a_loop_that_the_guest_wrote_and_then_wiped_still_has_a_report():
    source = """
        f: mov x19, x30; adr x1, code; adr x2, 2f; ldp x3, x4, [x2]; stp x3, x4, [x1]; mov x9, #900; blr x1
        stp xzr, xzr, [x1]; ret x19
        2: mul x5, x5, x5; subs x9, x9, #1; b.ne 2b; ret
        .section .scratch, "awx"
        code: .space 16"""
    profile = optab.Machine(optab.assemble(source)).call("f").profile
    assert "Findings" in str(profile)
