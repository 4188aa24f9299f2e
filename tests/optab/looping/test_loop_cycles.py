"""A made-up trace gives the cycles of a real run."""

import json
import math
import re
from random import Random

import pytest

import optab
from isa.effects import effects
from optab.looping.bodies import choose_bodies
from optab.looping.estimate import estimate
from optab.looping.pasted import assemble_pasted
from optab.looping.steady import steady_states
from optab.looping.survey import survey
from simulator.timing.cores import core_names, load_core
from tests.oracles import run, shared_data
from tests.simulator.random_programs import computation
from tests.strategies import QUICK, scaled, thorough

CORES = ["cortex-a53", "neoverse-n1"] if QUICK else core_names()
CLOSE = "subs x7, x7, #1\nb.ne 1b\n"
SETTLING, TRIPS = 2000, 8400


def body_of(source):
    (body,) = choose_bodies(assemble_pasted(source, "p.s", None, (), {}, ()), source, "p.s")
    return body


def real_cycles(core, loop, nops=0, settling=SETTLING, timed=TRIPS):
    """What an iteration adds to a warm call, which counts in x7. None if its branches spoil one counter there."""
    machine = optab.Machine(optab.assemble(f"f:\n{'nop;' * nops}\n{loop}ret\n"), core)
    _, short, long = (machine.call("f", *[0] * 7, trips) for trips in (50, settling, settling + timed))
    is_spoiled = load_core(core).branches.counters and long.mispredicts > short.mispredicts
    return None if is_spoiled else (long.cycles - short.cycles) / timed


def random_instruction(random, core):
    register, offset, kind = (
        f"{random.choice('xdq')}{random.randrange(7)}",
        16 * random.randrange(1, 8),
        random.random(),
    )
    if kind < 0.3:
        return f"ldur {register}, [sp, #-{offset}]" if kind < 0.2 else f"stur {register}, [sp, #-{offset + 128}]"
    if kind < 0.35:
        return "cbnz xzr, 9f\nnop\n9:"
    while True:
        text = computation(random, core)
        if all(write.register != 7 for write in effects(int(text.split()[1], 0)).writes):
            return text


@pytest.mark.parametrize("name", CORES)
@pytest.mark.parametrize("seed", range(scaled(3)))
def test_a_random_body_takes_what_it_does_in_a_run(name, seed):
    core, random = load_core(name), Random(f"{name} {seed}")
    lines = [random_instruction(random, core) for _ in range(random.choice((3, 8, 25)))]
    loop = "\n".join(["1:", *lines, CLOSE])
    body = body_of(loop)
    _, *warm = steady_states(core, body, survey(core, body))
    # A loop that never repeats may change its rhythm at any time, so it is timed over the same iterations.
    spans = [() if state.is_exact else (state.iterations, state.iterations) for state in warm]
    real = {nops: cycles for nops in (0, 3) if (cycles := real_cycles(name, loop, nops, *spans[nops]))}
    assert real
    assert {nops: warm[nops].cycles for nops in real} == pytest.approx(real, rel=0.005 if warm[0].is_exact else 0.02)


@pytest.mark.parametrize("name", CORES)
def test_the_published_bodies_take_what_they_do_in_a_run(name):
    for case in json.loads(shared_data("cases/cycles.json").read_text()):
        loop = f"1:\n{case['source']}\n{CLOSE}"
        assert estimate(load_core(name), body_of(loop)).cycles == pytest.approx(real_cycles(name, loop), rel=0.005)


def test_the_published_bodies_take_what_they_do_on_silicon():
    for case in json.loads(shared_data("cases/cycles.json").read_text()):
        cycles = estimate(load_core(case["core"]), body_of(case["source"])).cycles
        assert cycles == pytest.approx(case["expect"], rel=case["tolerance"])


@pytest.mark.parametrize("name", CORES)
def test_a_path_with_taken_branches_takes_what_it_does_in_a_run(name):
    loop = f"1: cbnz x0, 2f\nadd x1, x1, #1\nb 3f\n2: sdiv x1, x1, x1\n3: cbz x0, 4f\nbrk #0\n4: {CLOSE}"
    assert estimate(load_core(name), body_of(loop)).cycles == pytest.approx(real_cycles(name, loop))


@thorough
def test_a_body_that_overflows_the_instruction_cache_misses_as_in_a_run():
    loop = f"1:\n.rept 5000\nadd x0, x0, #1\nadd x1, x1, #1\n.endr\n{CLOSE}"
    machine = optab.Machine(optab.assemble(f"f:\n{loop}ret\n"), "cortex-a53")
    _, short, long = (machine.call("f", *[0] * 7, trips).cycles for trips in (12, 12, 22))
    found = estimate(load_core("cortex-a53"), body_of(loop))
    assert (found.cycles, found.limit, found.bounds.chain) == ((long - short) / 10, "memory", 5000)
    assert "no findings" in found.notes[-1]


def test_a_fraction_of_a_cycle_is_exact():
    adds = "".join(f"add x{number}, x9, x9\n" for number in range(4))
    assert estimate(load_core("neoverse-n1"), body_of(adds)).cycles == 4 / 3


@pytest.mark.parametrize("name", CORES)
def test_the_busiest_pipe_is_the_pipes_bound(name):
    core, random = load_core(name), Random(name)
    found = estimate(core, body_of("\n".join(random_instruction(random, core) for _ in range(20))))
    totals = [sum(each.pipes.get(pipe, 0) for each in found.instructions) for pipe in core.pipes]
    assert max(totals) == pytest.approx(found.bounds.pipes, abs=0.001)


@thorough
@pytest.mark.parametrize(
    "source",
    [
        "top: ldr q1, [x0], #16\nfmul v0.4s, v0.4s, v1.4s\nsubs x7, x7, #1\nb.ne top\n",
        "top: ldr x0, [x0]\ncbnz x0, top\n",
        "".join(f"fadd v{number}.4s, v30.4s, v31.4s\n" for number in range(12)),
    ],
)
def test_llvm_mca_agrees_on_plain_loops(source):
    report = run("llvm-mca-19", "-mtriple=aarch64", "-mcpu=neoverse-n1", "-iterations=1000", input=source.encode())
    theirs = int(re.search(rb"Total Cycles: +(\d+)", report)[1]) / 1000
    assert estimate(load_core("neoverse-n1"), body_of(source)).cycles == pytest.approx(theirs, rel=0.02)


def test_a_body_is_never_taken_for_a_short_run():
    body = "".join(f"ldr q{each % 8}, [x0], #16\nfmul v{each % 8}.4s, v{each % 8}.4s, v9.4s\n" for each in range(200))
    assert estimate(load_core("neoverse-n1"), body_of(body)).profile.loops[0].limits.trips == math.inf
