"""The timing model, fed with traces made here. Expected figures are the measurements that the core file cites."""

import random
import subprocess
import sys
from array import array
from collections import Counter

import pytest

import optab
from isa.effects import effects
from simulator.cores import load_core
from simulator.timing import Timing

A53 = load_core("cortex-a53")
CODE, DATA = 0x40_0000, 0x100_0000


class Bench:
    """A model and some code. A path is a list of (instruction index, data address)."""

    def __init__(self, source, compiled=False):
        self.words = array("I", optab.assemble(source).text)
        self.timing = Timing(A53, lambda pc: self.words[(pc - CODE) // 4], compiled)

    def runs(self, path, longest=0xFFFF):
        runs, follows = [], None
        for index, address in path:
            if index != follows or runs[-1][0] >> 48 == longest:
                runs.append([CODE + 4 * index])
            runs[-1][0] += 1 << 48
            known = effects(self.words[index])
            runs[-1] += [address] if known.access else []
            follows = None if known.branch else index + 1
        return runs

    def feed(self, runs):
        self.timing.consume(memoryview(array("Q", [entry for run in runs for entry in run])))

    def time(self, path):
        self.timing.restart()
        self.feed(self.runs(path))
        return self.timing

    def warm(self, indices):
        path = [(index, DATA) for index in indices]
        self.time(path)
        return self.time(path)


def straight(source):
    bench = Bench(source)
    return bench.warm(range(len(bench.words)))


def steady_cycles(body):
    """Cycles for each repetition of the body, in a long sequence of them."""
    return (straight(f"{body}\n" * 24).cycles - straight(f"{body}\n" * 12).cycles) / 12


# (text with d for the destination and n for the chained source, latency, instructions a cycle)
MEASURED = [
    ("add x{d}, x{n}, x1", 1, 2),
    ("add x{d}, x1, x{n}, lsl #2", 2, 2),
    ("lsl x{d}, x{n}, #17", 2, 2),
    ("lsl x{d}, x{n}, x1", 1, 1),
    ("csinc x{d}, x{n}, x1, eq", 1, 2),
    ("mul x{d}, x{n}, x1", 4, 0.5),
    ("umull x{d}, w{n}, w1", 3, 1),
    ("umulh x{d}, x{n}, x1", 6, 0.25),
    ("ldr x{d}, [x{n}]", 3, 1),
    ("ldp x{d}, x2, [x{n}]", 3, 0.5),
    ("ldp x2, x{d}, [x{n}]", 4, 0.5),
    ("fadd d{d}, d{n}, d1", 4, 2),
    ("fadd v{d}.4s, v{n}.4s, v1.4s", 4, 1),
    ("fmul v{d}.4s, v{n}.4s, v1.4s", 4, 1),
    ("fmla v{d}.4s, v{n}.4s, v1.4s", 8, 1),
    ("fmla v{d}.4s, v1.4s, v1.4s", 4, 1),
    ("fmadd s{d}, s1, s1, s{n}", 4, 2),
    ("fsqrt s{d}, s{n}", 12, 1 / 9),
    ("fsqrt d{d}, d{n}", 22, 1 / 19),
    ("eor v{d}.16b, v{n}.16b, v1.16b", 1, 1),
]


@pytest.mark.parametrize(("form", "latency", "throughput"), MEASURED)
def test_measured_latency_and_throughput(form, latency, throughput):
    assert steady_cycles(form.format(d=0, n=0)) == latency
    independent = "\n".join(form.format(d=d, n=1) for d in range(8, 16))
    assert 8 / steady_cycles(independent) == pytest.approx(throughput)


WIDE = "fmul v0.4s, v1.4s, v1.4s"


@pytest.mark.parametrize(
    ("source", "cycles"),
    [
        (f"{WIDE}; ldr x0, [x1]", 1),
        (f"{WIDE}; str x0, [x1]", 1),
        (f"ldr x0, [x1]; {WIDE}", 2),
        (f"{WIDE}; b .+4", 1),
        (f"{WIDE}; ldr d2, [x1]", 2),
        (f"{WIDE}; str q2, [x1]", 2),
        (f"{WIDE}; fmov x0, d2", 2),
        ("ldr d0, [x1]; fadd d2, d3, d3", 1),
        ("ldr q0, [x1]; add x2, x2, x2", 3),
        ("add x2, x2, x2; ldr q0, [x1]", 3),
        ("cmp x0, x1; b.eq .+4", 1),
    ],
)
def test_pairing(source, cycles):
    assert straight(source).breakdown["issue"] == cycles


@pytest.mark.parametrize("length", [2, 3, 4, 5])
def test_the_first_two_adds_of_a_chain_pair(length):
    assert straight("add x0, x0, x1\n" * length).cycles == length - 1


@pytest.mark.parametrize(
    ("source", "cycles"),
    [("ldr d0, [x1]", 3), ("ldr q0, [x1]", 4), ("ldp q0, q1, [x1]", 6), ("ldr x0, [x1]; add x0, x0, x0", 3)],
)
def test_the_count_runs_until_the_last_result(source, cycles):
    assert straight(source).cycles == cycles


@pytest.mark.parametrize(
    ("body", "cycles"), [("ldr x0, [x1], #8", 1), ("str q0, [x1], #16", 1), ("stp d0, d1, [x1]", 2)]
)
def test_memory_throughput(body, cycles):
    assert steady_cycles(body) == cycles


def test_the_divider_is_not_pipelined_but_other_work_passes_it():
    divide = straight("sdiv x0, x1, x2").cycles
    assert straight("sdiv x0, x1, x2; add x3, x3, x3; fadd s0, s0, s0").cycles == divide
    two = straight("sdiv x0, x1, x2; sdiv x3, x1, x2")
    assert (two.cycles, two.breakdown["unit"]) == (2 * divide, divide - 1)


@pytest.mark.parametrize(("trips", "penalty"), [(2, 0), (8, 0), (9, 7), (50, 7)])
def test_loops_of_up_to_eight_trips_are_learned(trips, penalty):
    bench = Bench("1: subs x0, x0, #1; b.ne 1b; b 1b")
    path = ([0, 1] * trips + [2]) * 10
    bench.warm(path)
    assert bench.warm(path).breakdown["mispredict"] == 10 * penalty


def test_returns_are_predicted_and_a_changed_indirect_target_is_not():
    calls = Bench("bl 1f; bl 1f; nop; 1: ret")
    assert calls.warm([0, 3, 1, 3, 2]).breakdown["mispredict"] == 0
    jumps = Bench("br x0; b .-4; b .-8")
    assert jumps.warm([0, 1, 0, 1]).breakdown["mispredict"] == 0
    assert jumps.warm([0, 2, 0, 1]).breakdown["mispredict"] == 14


def test_taken_branches_in_a_row_take_three_cycles_each():
    bench = Bench("b .+8; nop\n" * 20)
    assert bench.warm(range(0, 40, 2)).cycles - bench.warm(range(0, 20, 2)).cycles == 30


@pytest.mark.parametrize(("kib", "latency"), [(32, 3), (128, 26), (2048, 156)])
def test_a_pointer_chase_costs_the_level_that_holds_it(kib, latency):
    bench = Bench("ldr x0, [x0]")
    path = [(0, DATA + 64 * line) for line in range(16 * kib)]
    bench.time(path)
    assert bench.time(path).cycles / len(path) == pytest.approx(latency, abs=0.01)


def test_a_load_across_two_lines_brings_in_both():
    bench = Bench("ldr x0, [x1]")
    assert bench.time([(0, DATA + 60)]).breakdown["cache"] > 0
    assert bench.time([(0, DATA), (0, DATA + 64)]).breakdown["cache"] == 0
    assert bench.time([(0, DATA + 128)]).breakdown["cache"] > 0


def test_rewritten_code_is_read_again():
    bench = Bench("add x0, x0, x0; umulh x0, x0, x0")
    assert bench.warm([0]).cycles == 1
    bench.words[0] = bench.words[1]
    bench.timing.forget_code()
    assert bench.warm([0]).cycles == 6


def random_program(seed):
    """Some source, and a path through it on which branches go anywhere."""
    rng = random.Random(seed)
    forms = [form for form, _, _ in MEASURED]
    forms += ["str q{d}, [x{n}], #16", "ldr q{d}, [x{n}]", "sdiv w{d}, w{n}, w1", "cmp x{d}, x{n}"]
    branches = ["b.ne .-8", "cbz x{d}, .+8", "bl .+8", "blr x{d}", "ret"]
    lines = [rng.choice(forms + branches) for _ in range(200)] + ["ret"]
    path, index = [], 0
    for _ in range(3000):
        path.append((index, DATA + rng.randrange(1 << rng.choice([10, 17, 22]))))
        jumps = lines[index] == "ret" or (lines[index] in branches and rng.random() < 0.5)
        index = rng.randrange(len(lines)) if jumps else index + 1
    return "\n".join(line.format(d=rng.randrange(3, 6), n=rng.choice([1, 6, 7])) for line in lines), path


@pytest.mark.parametrize("seed", range(3))
def test_every_cycle_has_one_cause_and_one_instruction(seed):
    source, path = random_program(seed)
    timing = Bench(source).time(path)
    accounts = timing.accounts()
    assert sum(timing.breakdown.values()) == timing.cycles >= len(path) / A53.width
    assert sum((Counter(account.breakdown) for account in accounts.values()), Counter()) == Counter(timing.breakdown)
    assert {pc: account.executed for pc, account in accounts.items()} == Counter(CODE + 4 * index for index, _ in path)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("compiled", "longest"), [(False, 1), (True, 3), (True, 0xFFFF)])
def test_neither_compiling_nor_cutting_the_trace_changes_a_count(seed, compiled, longest):
    source, path = random_program(seed)
    whole, cut = Bench(source).time(path), Bench(source, compiled)
    runs = cut.runs(path, longest)
    for start in range(0, len(runs), 7):
        cut.feed(runs[start : start + 7])
    assert cut.timing.accounts() == whole.accounts()
    assert cut.timing.breakdown == whole.breakdown


def test_a_short_trace_loads_neither_numba_nor_numpy():
    script = """
import array, sys
from simulator.cores import load_core
from simulator.timing import Timing
timing = Timing(load_core("cortex-a53"), lambda pc: 0xD503201F)
timing.consume(memoryview(array.array("Q", [0x1000 | 4 << 48])))
print(timing.breakdown["issue"], "numba" in sys.modules, "numpy" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "2 False False\n"


def test_the_manuals_example():
    timing = straight("ldr s0, [x0]; add x0, x0, #4; fmul s0, s0, s1; fneg v2.4s, v2.4s")
    assert Counter(timing.breakdown) == Counter(issue=3, operand=5)


def test_a_vector_list_loads_one_register_every_two_cycles():
    assert [straight(f"ld1 {{v0.4s-v{last}.4s}}, [x1]").cycles for last in (1, 2, 3)] == [6, 8, 10]
