"""The memo changes no count. Each trace is timed by the model with the memo and without it."""

import os
from array import array
from random import Random

import pytest

import optab
from simulator.process.process import Process
from simulator.timing import timing
from simulator.timing.cores import core_names, load_core
from simulator.timing.memo import memo
from simulator.timing.timing import Timing
from tests.simulator.random_programs import program
from tests.simulator.tiers import INTERPRETER, set_tier
from tests.simulator.timing.test_timing_properties import counts
from tests.strategies import QUICK, scaled

ODD_CORES = {
    "wide": 'extends = "cortex-a53"\nwidth = 3\nbranches.taken_interval = 5\nclasses.load.reads.address = -4',
    "late-sum": 'extends = "cortex-a53"\nclasses.mul.accumulate = 9\nmemory.forward = 12',
    "cramped": 'extends = "neoverse-n1"\nout_of_order.window = 9\nbranches.taken_interval = 4',
    "starved": """extends = "neoverse-v1"
        out_of_order = { window_hold = 5, in_flight = { general = 5, vector = 3, loads = 2, stores = 1 } }
        branches = { run_ahead = 3, near_targets = 4, far_interval = 6, indirect_interval = 11 }
        tlb.l1 = { entries = 1, ways = 1, miss = 9 }""",
    "early-read": 'extends = "cortex-a72"\nclasses.alu.reads.value = -3\nclasses.div.latency = 1500',
}
LOOP = """
        mov x0, #20000
1:      ldr x1, [sp]
        add x2, x2, x1
        subs x0, x0, #1
        b.ne 1b
"""


@pytest.fixture(params=[*core_names(), *ODD_CORES])
def core(request, tmp_path):
    if request.param not in ODD_CORES:
        return load_core(request.param)
    (tmp_path / "odd.toml").write_text(ODD_CORES[request.param])
    return load_core(tmp_path / "odd.toml")


def trace_of(source, core):
    process = Process(optab.assemble(source).image, core)
    trace = array("Q")
    process.cpu.timing.advance = trace.extend
    set_tier(process.cpu.thresholds, INTERPRETER)  # Other tiers cut segments in other places.
    process.start()
    process.run(10**7)
    return trace, dict(process.memory.code)


def scattered(trace, random):
    """With some accesses moved, so that segments meet new answers halfway through."""
    moves = [0] * 200 + [1, 61, 4096, 1 << 20]
    return array("Q", [entry if entry >> 48 else entry ^ random.choice(moves) for entry in trace])


def assert_same_counts(core, code, traces, monkeypatch, plain_python=False):
    without, memoised = (Timing(core, code.__getitem__, compiled) for compiled in (True, not plain_python))
    monkeypatch.setattr(without, "_prepare_memo", lambda _: None)
    for number, trace in enumerate(traces):
        if number == 3:
            without.restart()
            memoised.restart()
        without.consume(memoryview(trace))
        if plain_python:
            memoised._prepare_memo(len(trace))
        memoised.consume(memoryview(trace))
        assert counts(memoised) == counts(without)
        assert memoised.breakdown == without.breakdown
    assert memoised._model.parts.memo.size > without._model.parts.memo.size


def random_traces(core, seed, count):
    random = Random(f"{os.environ.get('OPTAB_SEED', '')} {core.name} {seed}")
    trace, code = trace_of(program(random, core), core)
    return code, [scattered(trace, random) if number % 2 else trace for number in range(count)]


@pytest.fixture(autouse=True)
def always_worth_it(monkeypatch):
    monkeypatch.setattr(timing, "_WORTH_A_MEMO", 0)


@pytest.mark.parametrize("seed", range(scaled(3)))
def test_random_programs(core, seed, monkeypatch):
    assert_same_counts(core, *random_traces(core, seed, 6), monkeypatch)


@pytest.mark.parametrize("name", ["cortex-a53", "neoverse-n1"])
def test_in_plain_python_where_a_wrong_index_raises(name, monkeypatch):
    core = load_core(name)
    assert_same_counts(core, *random_traces(core, "plain", 2), monkeypatch, plain_python=True)


def test_a_memo_that_runs_out_of_credit(core, monkeypatch):
    monkeypatch.setattr(memo, "_MOST_CREDIT", 3000)
    monkeypatch.setattr(memo, "_CREDIT_TO_RESUME", 1)
    assert_same_counts(core, *random_traces(core, "short", 8), monkeypatch)


@pytest.mark.parametrize("plain_python", [False] if QUICK else [False, True])
def test_a_memo_that_runs_out_of_room(core, plain_python, monkeypatch):
    monkeypatch.setattr(timing, "_SMALLEST_MEMO", 8)
    monkeypatch.setattr(timing, "_LARGEST_MEMO", 32)
    assert_same_counts(core, *random_traces(core, "short", 2 if plain_python else 8), monkeypatch, plain_python)


def test_a_full_memo_is_emptied_once_it_does_not_pay(core, monkeypatch):
    monkeypatch.setattr(timing, "_SMALLEST_MEMO", 4)
    monkeypatch.setattr(timing, "_LARGEST_MEMO", 4)
    monkeypatch.setattr(memo, "_MOST_CREDIT", 3000)
    monkeypatch.setattr(memo, "_CREDIT_TO_RESUME", 1)
    assert_same_counts(core, *random_traces(core, "short", 8), monkeypatch)


@pytest.mark.parametrize("base", ["cortex-a53", "neoverse-n1"])
def test_answers_too_large_to_keep(base, tmp_path, monkeypatch):
    (tmp_path / "far.toml").write_text(f'extends = "{base}"\ncaches.l1d.miss = 10000\nmemory.misses = 1')
    code = dict.fromkeys(range(0x1000, 0x1020, 4), 0xF9400020)  # ldr x0, [x1]
    segments = ([0x1000 | 8 << 48, *(0x8000 + (8 * trip + at << 12) for at in range(8))] for trip in range(200))
    trace = array("Q", [entry for segment in segments for entry in segment])
    assert_same_counts(load_core(tmp_path / "far.toml"), code, [trace] * 2, monkeypatch)


def test_a_segment_too_long_for_the_journal(core, monkeypatch):
    code = dict.fromkeys(range(0x1000, 0x2000, 4), 0xF9400020)  # ldr x0, [x1]
    trace = array("Q", [0x1000 | 600 << 48, *[0x8000] * 600] * 5)
    assert_same_counts(core, code, [trace] * 2, monkeypatch)


def test_a_steady_loop_adds_nothing_to_the_memo(core):
    trace, code = trace_of(LOOP, core)
    model = Timing(core, code.__getitem__, compiled=True)
    used = []
    for start in (0, 10000, 20000):
        model.consume(memoryview(trace[start : start + 10000]))
        used.append((model._model.parts.memo.trees.used, model._model.parts.memo.states.used))
    assert used[1] == used[2]
    assert model._model.parts.memo.active


def test_rewritten_code_is_not_timed_from_the_memo():
    core = load_core("cortex-a53")
    trace, code = trace_of(LOOP, core)
    model = Timing(core, code.__getitem__, compiled=True)
    model.consume(memoryview(trace))
    code[sorted(code)[2]] = array("I", optab.assemble("udiv x2, x2, x1").text)[0]
    model.forget_code()
    model.restart()
    model.consume(memoryview(trace))
    assert model.cycles >= 20000 * core.cost("div", frozenset()).latency > 0


def test_a_known_segment_that_is_cut_short_is_refused():
    core = load_core("cortex-a53")
    trace, code = trace_of(LOOP, core)
    with pytest.raises(ValueError, match="lacks a data address"):
        Timing(core, code.__getitem__, compiled=True).consume(memoryview(trace[:-1]))


def test_a_chain_that_waits_for_pipes_but_never_stalls_comes_to_repeat():
    body = "eor x6, x8, x6; str q25, [sp, #-64]; fadd v3.4s, v3.4s, v23.4s; fmla v7.4s, v29.4s, v29.4s"
    source = f"f: {body}; ldr q25, [sp, #-48]; fmla v8.4s, v28.4s, v28.4s; subs x0, x0, #1; b.ne f; ret"
    machine = optab.Machine(optab.assemble(source), "neoverse-n1")
    machine.call("f", 50_000)
    assert machine._process.cpu.timing._model.parts.memo.active
