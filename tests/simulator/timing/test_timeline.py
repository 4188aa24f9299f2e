"""What is observed afterwards must be what the run went through: the run's own accounts are the oracle."""

import random
import tracemalloc
from array import array
from collections import Counter

import pytest

import optab
from isa import registers
from isa.effects import effects
from simulator.timing.cores import load_core
from simulator.timing.observe import history
from simulator.timing.observe.observer import Input, Stall
from simulator.timing.observe.timeline import PipeUse
from simulator.timing.timing import Timing

CORES = ["cortex-a53", "cortex-a72", "neoverse-n1", "simple"]
CODE, DATA = 0x40_0000, 0x100_0000
BODY = """
    ldr   s1, [x0], #4
    ldp   q2, q3, [x1]
    fmadd s0, s1, s2, s0
    sdiv  x4, x4, x5
    str   s0, [x3]
    tbz   x4, #0, .+8
    fmul  v4.4s, v3.4s, v3.4s
    b.ne  .-28
"""


class Recorder:
    def __init__(self, core, source=BODY, wanted=None, compiled=False):
        self.load(source)
        self.timing = Timing(load_core(core), lambda pc: self.words[(pc - CODE) // 4], compiled)
        self.timing.keep_history(wanted)

    def load(self, source):
        self.words = array("I", optab.assemble(source).text)

    def feed(self, path, address=lambda: DATA):
        trace = []
        for index in path:
            trace += [CODE + 4 * index | 1 << 48] + ([address()] if effects(self.words[index]).access else [])
        self.timing.consume(memoryview(array("Q", trace)))

    def loop(self, iterations, seed=0):
        """With misses and mispredicts, a piece of trace for each iteration."""
        rng = random.Random(seed)
        for _ in range(iterations):
            self.feed([0, 1, 2, 3, 4, 5] + [6] * rng.randrange(2) + [7], lambda: DATA + 4 * rng.randrange(1 << 10))
        return self

    def everything(self):
        return self.timing.timeline().from_cycle(0, 10**6)


def straight(core, source):
    recorder = Recorder(core, source)
    for _ in range(2):
        recorder.timing.restart()
        recorder.feed(range(len(recorder.words)))
    return recorder.everything()


def cycles_of(observed):
    return [(each.pc, each.dispatch, each.issue, each.result, each.retire, each.stalls) for each in observed]


def assert_is_part_of(part, whole):
    start = cycles_of(whole).index(cycles_of(part)[0])
    assert cycles_of(part[:-1]) == cycles_of(whole[start : start + len(part) - 1])


@pytest.fixture
def small_samples(monkeypatch):
    return lambda: monkeypatch.setattr(history, "_SAMPLE_LENGTH", 150)


@pytest.mark.parametrize("core", CORES)
def test_the_observed_charges_are_the_runs_accounts(core):
    recorder = Recorder(core).loop(60)
    recorder.load(BODY + "nop\n" * 40)
    recorder.feed(range(8, 48))  # so that no result is still on its way at the end
    charged = Counter()
    for each in recorder.everything():
        charged.update({(each.pc, cause): cycles for cause, cycles in each.charged.items()})
    accounts = recorder.timing.accounts().items()
    assert charged == Counter({(pc, cause): n for pc, account in accounts for cause, n in account.breakdown.items()})


@pytest.mark.parametrize("core", CORES)
def test_an_instruction_finishes_after_its_inputs_and_stalls_after_its_dispatch(core):
    seen = Recorder(core).loop(60).everything()
    for each in seen:
        assert each.dispatch <= each.issue < each.result
        assert all(seen[value.index].pc == value.pc and seen[value.index].issue <= each.result for value in each.inputs)
        waited = sum(stall.cycles for stall in each.stalls if each.dispatch <= stall.start < each.issue)
        assert waited == each.issue - each.dispatch
    assert any(each.awaited for each in seen)


def test_the_manuals_example():
    seen = straight("cortex-a53", "ldr s0, [x0]\nadd x0, x0, #4\nfmul s0, s0, s1\nfneg v2.4s, v2.4s")
    assert [(each.issue, each.result) for each in seen] == [(0, 3), (0, 1), (3, 7), (4, 8)]
    assert seen[2].stalls == [Stall("operand", 1, 2)]
    assert seen[2].awaited == Input(registers.V0, CODE, 0)
    assert seen[3].pipes == ("fp0", "fp1")


def test_out_of_order_a_later_instruction_starts_first_and_retires_in_order():
    first, second, third = straight("neoverse-n1", "fdiv d0, d0, d1\nfadd d2, d0, d0\nadd x0, x0, #1")
    assert second.stalls == [Stall("operand", 0, first.result)]
    assert (second.issue, second.awaited.pc) == (first.result, CODE)
    assert (third.issue, third.retire) == (0, second.retire)


@pytest.mark.parametrize("core", ["cortex-a53", "neoverse-n1", "simple"])
def test_a_second_divide_waits_for_the_pipe(core):
    _, second = straight(core, "fdiv d0, d1, d1\nfdiv d2, d1, d1")
    assert [stall.cause for stall in second.stalls] == ["unit"]


def test_a_load_waits_for_a_store():
    *_, load = straight("neoverse-n1", "fdiv d0, d1, d1\nstr d0, [x0]\nldr x1, [x0]")
    assert load.awaits_store and load.awaited is None


@pytest.mark.parametrize("core", ["cortex-a53", "cortex-a72"])
def test_samples_of_a_long_run_match_the_whole(core, small_samples):
    whole = Recorder(core).loop(200).everything()
    small_samples()
    sampled = Recorder(core).loop(200).timing.timeline()
    part = sampled.around(CODE + 8, 10)
    assert part[0].pc == CODE + 8 and part[0].issue > whole[-1].issue // 4
    assert_is_part_of(part, whole)
    assert sampled.around(CODE + 400) == []


@pytest.mark.parametrize("core", ["cortex-a53", "neoverse-n1"])
def test_samples_of_a_native_run_show_what_plain_python_does(core, small_samples):
    """The native model passes over runs that it knows, and must leave a state from which a sample can start."""
    source = "ldr s1, [x0], #4\nfmul s1, s1, s2\nfadd s0, s0, s1\nsubs x2, x2, #1\nb.ne .-16"
    small_samples()
    ends = []
    for compiled in (False, True):
        timing = Recorder(core, source, compiled=compiled).timing
        for piece in range(4):
            trace = [entry for at in range(1500) for entry in (CODE | 5 << 48, DATA + 4 * (1500 * piece + at))]
            timing.consume(memoryview(array("Q", trace)))
        ends.append(cycles_of(timing.timeline().around(CODE, 30)))
    assert ends[0] == ends[1] != []


@pytest.mark.parametrize("share", [0, 0.37, 0.61, 0.98])
def test_the_wanted_cycle_is_kept(share, small_samples):
    whole = Recorder("cortex-a53").loop(200).everything()
    cycle = int(share * whole[-1].issue)
    small_samples()
    part = Recorder("cortex-a53", wanted=cycle).loop(200).timing.timeline().from_cycle(cycle, 12)
    assert cycles_of(part) == cycles_of([each for each in whole if each.issue >= cycle][:12])


def test_a_timeline_outlives_later_calls_and_sees_the_caches_that_its_call_saw():
    recorder, timelines = Recorder("cortex-a53", "ldr x1, [x0]\nadd x1, x1, #1"), []
    for _ in range(3):
        recorder.timing.restart()
        recorder.feed([0, 1])
        timelines.append((recorder.timing.timeline(), recorder.timing.cycles))
    assert timelines[0][1] > 10 * timelines[1][1]
    for timeline, cycles in timelines:
        assert timeline.from_cycle(0, 9)[-1].result in (cycles - 1, cycles)  # the add may run a stage early


def test_rewritten_code_is_timed_as_it_was():
    recorder = Recorder("simple", "mul x0, x0, x0")
    recorder.feed([0])
    recorder.timing.forget_code()
    recorder.load("sdiv x0, x0, x0")
    recorder.feed([0])
    assert [each.result - each.issue for each in recorder.everything()] == [3, 10]


def test_memory_does_not_grow_with_the_run(small_samples):
    small_samples()
    recorder = Recorder("simple", "nop")
    tracemalloc.start()
    peaks = []
    for pieces in (200, 2000):
        for _ in range(pieces):
            recorder.feed([0])
        peaks.append(tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_pipe_uses():
    timeline = Recorder("neoverse-n1").loop(1).timing.timeline()
    assert timeline.pipe_uses(CODE) == [PipeUse("integer", 3, 1), PipeUse("memory", 2, 1)]
