"""The timing model, fed with traces made here. Expected figures are the measurements that the core file cites."""

import os
import random
import subprocess
import sys
from array import array
from collections import Counter
from pathlib import Path

import numpy
import pytest

import optab
from isa.effects import effects
from simulator.native import disk_cache
from simulator.timing import op_templates
from simulator.timing.cores import load_core
from simulator.timing.cores.core import MemoryFigures
from simulator.timing.timing import Timing
from tests.strategies import QUICK

A53 = load_core("cortex-a53")
CODE, DATA = 0x40_0000, 0x100_0000


class Bench:
    """A model and some code. A path is a list of (instruction index, data address)."""

    def __init__(self, source, compiled=False, core=A53):
        self.words = array("I", optab.assemble(source).text)
        self.timing = Timing(core, lambda pc: self.words[(pc - CODE) // 4], compiled)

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
    ("mul x{d}, x{n}, x1", 5, 1 / 3),  # with large operands, as madd was measured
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
        (f"str x0, [x1]; {WIDE}", 2),
        (f"ldr d2, [x1]; {WIDE}", 2),
        (f"str q2, [x1]; {WIDE}", 2),
        (f"mov x0, v2.d[0]; {WIDE}", 2),
        ("fadd v2.2s, v3.2s, v3.2s; ldr d0, [x1]", 1),
        ("ldr d0, [x1]; ins v1.d[1], x0", 1),
        ("ins v1.d[1], x0; ldr d0, [x1]", 1),
        ("ins v0.d[1], x0; ins v1.d[1], x1", 1),
        ("ld1 {v0.d}[0], [x1]; ins v1.d[1], x0", 2),
        ("ins v0.d[1], x0; str q1, [x1]", 2),
        ("ldr d0, [x1]; str d1, [x1, #64]", 2),
        ("xtn v0.8b, v1.8h; shrn v2.8b, v1.8h, #2", 1),
    ],
)
def test_pairing(source, cycles):
    assert straight(source).breakdown["issue"] == cycles


def issue_cycles(source):
    """Until the last instruction has issued, without the wait for results."""
    tail = "dmb sy; .rept 40; nop; .endr"
    return straight(f"{source}; b .+4; {tail}").cycles - straight(tail).cycles


@pytest.mark.parametrize("first", ["ldr d0, [x1]", "ins v0.d[0], x1"])
def test_ins_follows_a_write_of_its_register_in_the_next_cycle(first):
    assert issue_cycles(f"{first}; ins v0.d[1], x0") == 2


FMLAS = [f"fmla v{d}.4s, v30.4s, v31.4s" for d in range(8, 20)]


@pytest.mark.parametrize(("load", "beats"), [("ldr d0, [x1]", 1), ("ldr q0, [x1]", 2), ("ld1 {v0.s}[1], [x1]", 1)])
@pytest.mark.parametrize("before", [2, 3, 4])
def test_no_vector_load_issues_four_cycles_after_an_fmla(load, beats, before):
    wait = 4 if before + beats > 4 else 0
    others = straight(";".join([*[WIDE.replace("v0", "v2")] * before, load])).breakdown["unit"]
    assert straight(";".join([*FMLAS[:before], load])).breakdown["unit"] - others == wait


def test_a_load_after_every_third_fmla_costs_one_cycle_for_128_bits():
    load = "ldr d0, [x1]; ins v1.d[1], x2"
    blocks = [f"{load}; {a}; ldr x2, [x1, #8]; {b}; {c}" for a, b, c in zip(*[iter(FMLAS)] * 3, strict=True)]
    assert steady_cycles(";".join(blocks)) == 16


def test_the_measured_saxpy_loop():
    bench = Bench("""
        1: add x3, x0, x1; add x1, x1, #32; cmp x1, x2; ldp q0, q1, [x3]
        fmul v0.4s, v0.4s, v2.s[0]; fmul v1.4s, v1.4s, v2.s[0]; fadd v0.4s, v0.4s, v3.4s; fadd v1.4s, v1.4s, v3.4s
        stp q0, q1, [x3]; b.ne 1b""")
    bench.warm([*range(10)] * 20)
    assert bench.warm([*range(10)] * 20).cycles - bench.warm([*range(10)] * 10).cycles == 10 * 16


@pytest.mark.parametrize(
    ("body", "cycles"),
    [
        ("mla v0.4s, v1.4s, v1.4s", 1),
        ("mul v0.4s, v0.4s, v1.4s; mla v0.4s, v1.4s, v1.4s", 1 + 4),
        ("add v0.4s, v0.4s, v1.4s; mla v0.4s, v1.4s, v1.4s", 2 + 4),
        ("umaddl x0, w1, w1, x0", 1),
        ("add x0, x0, x1; umaddl x0, w1, w1, x0", 1 + 2),  # A product reaches an ALU as soon as a load's data does.
    ],
)
def test_an_accumulator_is_forwarded_only_within_its_unit(body, cycles):
    assert steady_cycles(body) == cycles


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
    ("body", "cycles"),
    [
        ("ldr x0, [x1], #8", 1),
        ("ldr d0, [x1]", 1),
        ("ldr q0, [x1]", 2),
        ("ldp q0, q1, [x1]", 4),
        ("str q0, [x1], #16", 1),
        ("stp d0, d1, [x1]", 2),
        ("st1 {v0.4s-v3.4s}, [x1]", 4),
    ],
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
    assert jumps.warm([0, 1, 0, 1]).mispredicts == 0
    changed = jumps.time([(0, 0), (2, 0)])
    assert (changed.mispredicts, changed.breakdown["mispredict"]) == (1, 7)


def test_an_interpreters_dispatch_is_learned_unless_its_program_is_random():
    rng = random.Random(0)

    def mispredicts(program):
        bench = Bench("1: br x0" + "; b 1b" * 8)
        return bench.warm([index for opcode in program for index in (0, 1 + opcode)]).mispredicts

    assert mispredicts([0, 1, 0, 2, 3, 0, 1, 4, 5, 0, 2, 7] * 50) <= 6
    assert mispredicts(rng.choices(range(8), k=600)) > 300


def test_a_lone_taken_branch_costs_nothing():
    adds = "add x0, x0, x1; add x2, x2, x1\n" * 4
    assert Bench(f"{adds} nop; b .+8; nop; {adds}").warm([*range(10), *range(11, 19)]).breakdown["frontend"] == 0


def test_taken_branches_in_a_row_take_three_cycles_each():
    bench = Bench("b .+8; nop\n" * 20)
    assert bench.warm(range(0, 40, 2)).cycles - bench.warm(range(0, 20, 2)).cycles == 30


def test_rewritten_code_is_read_again():
    bench = Bench("add x0, x0, x0; umulh x0, x0, x0")
    assert bench.warm([0]).cycles == 1
    bench.words[0] = bench.words[1]
    bench.timing.forget_code()
    assert bench.warm([0]).cycles == 5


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


def timed_in_a_new_process(segments, cache):
    """The cycles of issue, and whether the compiler and numpy were loaded."""
    script = f"""
import array, sys
from simulator.timing.cores import load_core
from simulator.timing.timing import Timing
timing = Timing(load_core("cortex-a53"), lambda pc: 0xD503201F)
timing.consume(memoryview(array.array("Q", [0x1000 | 4 << 48] * {segments})))
print(timing.breakdown["issue"], "simulator.native.subset.program" in sys.modules, "numpy" in sys.modules)
"""
    environment = os.environ | {"OPTAB_CACHE": str(cache)}
    return subprocess.check_output([sys.executable, "-c", script], env=environment, stderr=subprocess.STDOUT, text=True)


def test_a_short_trace_loads_neither_the_compiler_nor_numpy(tmp_path):
    assert timed_in_a_new_process(1, tmp_path / "cache") == "2 False False\n"


def test_the_model_is_compiled_once_and_then_only_linked(tmp_path):
    assert timed_in_a_new_process(30_000, tmp_path / "cache") == "60000 True False\n"
    assert timed_in_a_new_process(30_000, tmp_path / "cache") == "60000 False False\n"


@pytest.mark.parametrize("compiled", [False, True])
def test_a_trace_that_ends_before_a_data_address_is_refused(compiled):
    with pytest.raises(ValueError, match="lacks a data address"):
        Bench("ldr x0, [x1]", compiled).timing.consume(memoryview(array("Q", [CODE | 1 << 48])))


def test_a_long_run_leaves_its_templates_for_equal_cores_only(tmp_path, monkeypatch):
    def cycles(core, register):
        monkeypatch.setattr(op_templates, "_opened", {})
        products = f"mul x{register}, x{register}, x{register};" * 100
        source = f"mov x9, #2500; 1: {products} subs x9, x9, #1; b.ne 1b; ret"
        return optab.Machine(optab.assemble("f: " + source), core).call("f").cycles

    disk_cache.flush()  # Or the models of earlier tests would leave their templates in this cache.
    monkeypatch.setenv("OPTAB_CACHE", str(tmp_path / "cache"))
    (tmp_path / "slow.toml").write_text('extends = "cortex-a53"\nclasses.mul.when.64.latency = 20\n')
    first = cycles("cortex-a53", 0)
    disk_cache.flush()
    assert cycles(tmp_path / "slow.toml", 0) > first
    monkeypatch.delattr(op_templates.OpTemplates, "learn")
    assert cycles("cortex-a53", 5) == first


def test_the_manuals_example():
    timing = straight("ldr s0, [x0]; add x0, x0, #4; fmul s0, s0, s1; fneg v2.4s, v2.4s")
    assert Counter(timing.breakdown) == Counter(issue=3, operand=5)


def test_a_vector_list_loads_one_register_every_two_cycles():
    assert [straight(f"ld1 {{v0.4s-v{last}.4s}}, [x1]").cycles for last in (1, 2, 3)] == [6, 8, 10]


def test_the_manuals_example_on_the_simple_core():
    manual = (Path(__file__).parents[3] / "docs" / "timing.md").read_text()
    source = manual.split("## The simple core")[1].split("```")[1]
    result = optab.Machine(optab.assemble(source), "simple").call("sum", numpy.arange(3), 3)
    assert (result.registers["x0"], result.instructions, result.cycles) == (3, 15, 22)
    assert Counter(result.breakdown) == Counter(issue=15, operand=3, mispredict=4)


@pytest.mark.parametrize(
    ("source", "cycles"),
    [
        ("add x0, x0, x1; add x0, x0, x1", 2),
        ("ldr x0, [x1]; add x0, x0, x0", 3),
        ("ldr x0, [x1]; str x0, [x2]", 2),
        ("ld1 {v0.4s-v3.4s}, [x1]; add v0.4s, v3.4s, v3.4s", 3),
        ("mul x0, x0, x0; madd x0, x1, x1, x0", 6),
        ("fadd d0, d1, d1; fadd d2, d1, d1", 5),
        ("udiv x0, x1, x1; fdiv d0, d1, d1", 20),
    ],
)
def test_the_simple_core_is_the_same_cold_and_by_hand(source, cycles):
    bench = Bench(source, core=load_core("simple"))
    assert bench.time([(0, DATA + 3), (1, DATA + 3)]).cycles == cycles


CACHES_ONLY = A53._replace(tlbs={}, caches={name: each._replace(bandwidth=0) for name, each in A53.caches.items()})


def timed(source, addresses, warm=False, core=CACHES_ONLY):
    """Run the source's instructions in turn, one for each address, with its code in the cache."""
    bench = Bench(source, core=core)
    path = [(step % len(bench.words), address) for step, address in enumerate(addresses)]
    bench.time(path if warm else [(index, 0) for index in range(len(bench.words))])
    return bench.time(path)


def lines(count, stride=1):
    return [DATA + 64 * stride * line for line in range(count)]


def scattered(count):
    return random.Random(0).sample(lines(count), count)


CHASE = "ldr x0, [x0]"
FROM_MEMORY = 3 + 22 + 130


@pytest.mark.parametrize(("kib", "latency"), [(16, 3), (128, 26), (2048, FROM_MEMORY + 2)][: 2 if QUICK else 3])
def test_a_pointer_chase_costs_the_level_that_holds_it(kib, latency):
    """With the misses of the first TLB, which the measurements include."""
    assert timed(CHASE, scattered(16 * kib), warm=True, core=A53).cycles / (16 * kib) == pytest.approx(
        latency, rel=0.02
    )


def test_a_load_across_two_lines_brings_in_both():
    caches = timed(CHASE, [DATA + 60, DATA, DATA + 64, DATA + 1024]).caches
    assert (caches["l1d"], caches["l2"]) == ({"hits": 2, "misses": 3}, {"hits": 0, "misses": 3})


def test_the_wait_for_a_last_miss_is_the_caches():
    assert Counter(timed(CHASE, [DATA]).breakdown) == Counter(issue=1, cache=FROM_MEMORY - 2)


def test_a_miss_holds_up_only_its_reader_and_is_charged_to_the_load():
    timing = timed("ldr x0, [x1], #8; ldr x2, [x1]; add x0, x0, x2", [*lines(2, stride=100), 0])
    assert timing.cycles == FROM_MEMORY + 1
    assert [account.breakdown["cache"] for account in timing.accounts().values()] == [FROM_MEMORY - 4, 1, 0]


@pytest.mark.parametrize("access", ["ldr x0, [x1]", "str x0, [x1]", "prfm pldl1keep, [x1]"])
def test_only_so_many_misses_overlap(access):
    cycles = timed(access, lines(100 * A53.memory.misses, stride=9)).cycles
    assert cycles == pytest.approx(100 * FROM_MEMORY, rel=0.05)


@pytest.mark.parametrize("stride", [1, -1, 4])
def test_a_stream_is_prefetched_but_its_lines_take_time(stride):
    timing = timed(CHASE, lines(1000, stride))
    assert timing.caches["l1d"]["misses"] == 3
    assert timing.cycles / 1000 == pytest.approx(FROM_MEMORY / (A53.memory.distance + 1), rel=0.1)


def test_interleaved_streams_are_told_apart():
    addresses = [line + (array << 20) for line in lines(100) for array in range(3)]
    assert timed(CHASE, addresses).caches["l1d"]["misses"] == 3 * 3


@pytest.mark.parametrize(("multiplies", "wait"), [(0, 151), (20, 76), (50, 0)])
def test_prfm_hides_as_much_of_a_miss_as_it_is_early(multiplies, wait):
    source = "prfm pldl1keep, [x1];" + "umulh x2, x3, x3;" * multiplies + "ldr x0, [x1]; add x0, x0, x0"
    assert timed(source, [DATA] * (multiplies + 3)).breakdown["cache"] == wait


def test_an_unaligned_load_takes_five_cycles_and_two_of_the_pipe():
    assert timed(CHASE, [DATA + 7] * 100, warm=True).cycles // 99 == 5
    assert timed("ldr x0, [x1]", [DATA + 7] * 100, warm=True).cycles // 99 == 2
    assert timed("ldr w0, [x1]", [DATA + 3] * 100, warm=True).cycles // 99 == 1


@pytest.mark.parametrize(("offset", "waits"), [(-4, False), (-3, True), (15, True), (16, False)])
def test_a_load_waits_for_a_store_of_its_own_bytes(offset, waits):
    bench = Bench("str q0, [x1]; ldr w0, [x1]", core=A53._replace(memory=MemoryFigures(forward=9)))
    path = [(0, DATA + 8), (1, DATA + 8 + offset)]
    bench.time(path)
    assert bench.time(path).cycles == (9 if waits else 1) + 2
