"""The out-of-order pipeline, one mechanism at a time. Expected cycles are worked out from the core files' figures."""

import numpy as np
import pytest

import optab
from common.errors import Error
from simulator.timing.cores import load_core

N1, A72 = "neoverse-n1", "cortex-a72"
TRIPS = 100
MEMORY_DELAY = 9 + 59 + 166  # the N1's misses in L1, L2 and L3


def loop(body, core=N1):
    """A function of a count of trips and a buffer. It has x2 point at the buffer too."""
    source = f".globl f\nf: mov x2, x1\n1:\n{body}\nsubs x0, x0, #1\nb.ne 1b\nret"
    return optab.Machine(optab.assemble(source), core=core)


def steady(body, core=N1):
    """The cycles of one more trip with warm caches, by cause."""
    machine, data = loop(body, core), np.zeros(8192, np.uint8)
    _, short, long = (machine.call("f", trips, data).breakdown for trips in (2 * TRIPS, TRIPS, 2 * TRIPS))
    return {cause: (long[cause] - short[cause]) / TRIPS for cause in long}


def cycles(body, core=N1):
    return pytest.approx(sum(steady(body, core).values()), rel=0.04)


def lines(template, count):
    return "".join(template.format(n=n) + "\n" for n in range(3, 3 + count))


def derived(tmp_path, text):
    path = tmp_path / "mine.toml"
    path.write_text(f'extends = "{N1}"\n{text}')
    return str(path)


def test_dispatch_is_as_wide_as_the_core():
    assert cycles("nop\n" * 14) == 4


@pytest.mark.parametrize(
    ("move", "expected"), [("movi v0.4s, #0", 4), ("movi v0.2d, #0", 4), ("mvni v0.4s, #0", 7), ("mov x3, #-1", 5)]
)
def test_only_a_move_of_zero_needs_no_pipe(move, expected):
    assert cycles(f"{move}\n" * 14) == expected


def test_a_taken_branch_ends_its_fetch_group(tmp_path):
    assert cycles("nop\n" * 15, derived(tmp_path, "branches.ends_group = true")) == 5
    assert cycles("nop\n" * 15) == 17 / 4
    assert cycles("", A72) == 2


def test_reusing_a_register_delays_nothing():
    reused = "fmul s0, s1, s1\nfadd s0, s0, s0\n" * 4
    assert steady(reused) == steady(lines("fmul s{n}, s1, s1\nfadd s2{n}, s{n}, s{n}", 4))


def test_younger_instructions_fill_the_gaps_of_a_chain():
    assert cycles("fmul s0, s0, s0\n" * 4 + lines("fadd s{n}, s1, s1", 8)) == 12


def test_adds_leave_the_only_multiplier_to_multiplies():
    assert cycles("mul v0.4s, v1.4s, v1.4s\nadd v2.4s, v0.4s, v0.4s\n" * 4) == 8


def test_the_divider_is_not_pipelined():
    assert cycles(lines("fdiv v{n}.2d, v1.2d, v1.2d", 2)) == 28


def test_an_accumulator_is_forwarded_only_between_multiplies():
    assert cycles("fmla v0.4s, v1.4s, v1.4s\n" * 2) == 2 + 2
    assert cycles("fmla v0.4s, v1.4s, v1.4s\nfneg v0.4s, v0.4s") == 4 + 2


def test_a_pair_is_two_micro_ops():
    assert cycles("ldp x3, x4, [x1]\n" * 4) == 4
    assert cycles("ldr x3, [x1]\n" * 6) == 3


def test_a_written_back_base_waits_for_no_data():
    assert cycles("ldr x3, [x2], #8\n" * 2) == 2
    assert cycles("ldr s0, [x1, #4096]\nfmul s0, s0, s0\nstr s0, [x2], #4") == 1.5


def test_updating_a_base_takes_an_integer_pipe(tmp_path):
    adds, core = lines("add x{n}, x1, x1", 13), tmp_path / "mine.toml"
    core.write_text(f'extends = "{A72}"\nout_of_order.dispatch_limits.integer = 3')  # so that only the pipes count
    assert cycles(adds + "ldr x20, [x2]\n" * 2, core) == 7
    assert cycles(adds + "ldr x20, [x2], #8\n" * 2, core) == 8


def test_a_load_waits_only_for_a_store_of_its_own_bytes():
    assert cycles("ldr x3, [x1]\nadd x3, x3, #1\nstr x3, [x1]") == 4 + 1 + 1
    assert cycles("ldr x3, [x1]\nadd x3, x3, #1\nstr x3, [x1, #8]") == 5 / 4


def cold_misses(core, between=0):
    """How many times the delay of memory eight independent loads from it add, with some nops after each."""
    loads = "".join(f"ldr x3, [x2, #{4096 * page}]\n" + "nop\n" * between for page in range(8))
    source = f".globl f\nf: add x2, x0, x1\n{loads}\nret"
    machine, data = optab.Machine(optab.assemble(source), core=core), np.zeros(1 << 16, np.uint8)
    _, warm, cold = (machine.call("f", data, offset) for offset in (0, 0, 1 << 15))
    assert cold.breakdown["cache"] >= MEMORY_DELAY
    return round((cold.cycles - warm.cycles) / MEMORY_DELAY)


def test_misses_overlap_as_far_as_the_window_and_the_buffers_reach(tmp_path):
    assert cold_misses(N1) == 1
    assert cold_misses(derived(tmp_path, "memory.misses = 2")) == 4
    assert cold_misses(derived(tmp_path, "out_of_order.window = 8"), between=8) == 8


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (lines("add x{n}, x1, x1", 7) + "nop\n" * 3, "issue"),
        ("fmul s0, s0, s0", "operand"),
        ("udiv x3, x1, x1", "unit"),
        ("mul v0.4s, v1.4s, v1.4s\nadd v2.4s, v0.4s, v0.4s\n" * 4, "unit"),
    ],
)
def test_most_cycles_go_to_the_bottleneck(body, cause):
    breakdown = steady(body)
    assert breakdown[cause] > sum(breakdown.values()) / 2


def test_close_taken_branches_are_charged_to_the_front_end():
    breakdown = steady("b 2f\nnop\n2: b 3f\nnop\n3:", A72)
    assert breakdown["frontend"] > sum(breakdown.values()) / 2


def test_a_mispredict_costs_more_the_later_its_branch_executes():
    def first_call(delay):
        source = f".globl f\nf:\n{delay}\ncbz x0, 1f\nnop\n1:\n" + "add x3, x3, #1\n" * 30 + "ret"
        machine = optab.Machine(optab.assemble(source), core=N1)
        machine.call("f", 1)  # warms the caches, and teaches that the branch is not taken
        return machine.call("f", 0)

    early, late = first_call("udiv x4, x0, x0"), first_call("udiv x0, x0, x0")
    assert late.cycles - early.cycles == 12
    assert late.breakdown["mispredict"] >= 11


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("out_of_order.window = 0", "out_of_order.window"),
        ("out_of_order.windw = 8", "did you mean 'window'"),
        ('out_of_order.writeback = "alu"', "out_of_order.writeback"),
        ("out_of_order.queues.vector = 64", "out_of_order.queues.vector"),
        ('pipes.store = ["s0", "s1"]', "out_of_order.queues.store: missing"),
        ("classes.alu.dispatch = 0", "classes.alu.dispatch"),
    ],
)
def test_a_nonsense_figure_is_named(tmp_path, text, key):
    with pytest.raises(Error, match=key):
        load_core(derived(tmp_path, text))


def test_a_pipe_can_be_busy_for_longer_than_the_calendar_reaches(tmp_path):
    core = derived(tmp_path, "classes.mulh = { latency = 1500, uses = { m = 1500 } }")
    result = loop("umulh x3, x1, x1", core).call("f", 4, 0)
    assert result.cycles - result.breakdown["cache"] == pytest.approx(4 * 1500, rel=0.01)


def test_the_a76_differs_from_the_n1_in_its_caches_alone():
    n1, a76 = load_core(N1), load_core("cortex-a76")
    different = {key for key in n1._fields if getattr(n1, key) != getattr(a76, key)}
    assert different == {"name", "description", "source", "validation", "midr", "caches"}
