"""Each mechanism against a published fact. The core files give the sources' keys.

Where a core with the mechanism turned off is timed too, that shows the mechanism to be what gives the figure.
"""

import json

import numpy as np
import pytest

import optab
from simulator.timing.cores import load_core
from tests.oracles import shared_data


@pytest.fixture
def changed(tmp_path):
    def core(base, *lines):
        path = tmp_path / f"changed{len(list(tmp_path.iterdir()))}.toml"
        path.write_text("\n".join([f'extends = "{base}"', *lines]))
        return path

    return core


def a_trip(core, body, copies=1):
    """Warm cycles for one copy of the body, in a loop with x1 to x4 at arrays."""
    source = f"f: .rept {copies}\n{body}\n.endr\nsubs x0, x0, #1\nb.ne f\nret"
    machine, arrays = optab.Machine(optab.assemble(source), core), np.zeros((4, 8192), np.uint8)
    _, long, short = (machine.call("f", trips, *arrays).cycles for trips in (60, 60, 30))
    return (long - short) / 30 / copies


def about(cycles):
    return pytest.approx(cycles, rel=0.1)


AES_ROUND = "aese v0.16b, v1.16b\naesmc v0.16b, v0.16b"


@pytest.mark.parametrize(("core", "cycles"), [("cortex-a53", 2), ("cortex-a76", 2), ("apple-m1", 3)])
def test_an_aes_round_is_fused(core, cycles, changed):
    """CBC encryption takes 1.32, 1.25 and 2.04 cycles a byte (cryptogams), for ten rounds of 16 bytes."""
    assert a_trip(core, AES_ROUND, 10) == about(cycles)
    assert a_trip(changed(core, 'classes.aes.starts_pair = ""'), AES_ROUND, 10) == about(cycles + 2)


@pytest.mark.parametrize("second", ["nop\naesmc v0.16b, v0.16b", "aesmc v2.16b, v0.16b\nmov v0.16b, v2.16b"])
def test_only_neighbours_on_one_register_fuse(second):
    assert a_trip("cortex-a76", f"aese v0.16b, v1.16b\n{second}", 10) >= 4


def test_a_compare_fuses_with_its_branch_unless_it_is_shifted(changed):
    """GV1. With one branch pipe left, a pair that does not fuse needs it."""
    core = changed("neoverse-v1", 'pipes.branch = ["b0"]', 'pipes.simple_or_branch = ["s0", "s1", "b0"]')
    assert a_trip(core, "cmp x1, xzr\nb.eq .+8\nnop", 24) < 0.6
    assert a_trip(core, "cmp x1, x2, lsl #1\nb.eq .+8\nnop", 24) >= 1


@pytest.mark.parametrize(
    ("move", "cycles"), [("mov x5, x5", 1 / 8), ("mov w5, w5", 1), ("mov v0.16b, v0.16b", 1 / 8), ("eor x5, x5, x5", 1)]
)
def test_which_moves_take_no_time_on_the_m1(move, cycles):
    """DJ: those of a whole register, and no idiom for zero."""
    assert a_trip("apple-m1", move, 96) == about(cycles)


def test_zeroing_needs_no_pipe():
    """OCX: the N1 has two vector pipes, and zeroes four registers a cycle."""
    assert a_trip("neoverse-n1", "movi v0.2d, #0", 96) == about(1 / 4)


def test_dispatch_limits_hold_the_v2_to_four_simple_micro_ops(changed):
    """GV2: four a cycle for the simple and the branch pipes together, though there are six such pipes."""
    body = "add x5, x1, #1\nadd x6, x1, #1\ncbz x1, .+4"
    only_simple = "classes.alu.uses = { simple = 1 }"
    assert a_trip(changed("neoverse-v2", only_simple), body, 32) == about(3 / 4)
    unlimited = changed("neoverse-v2", only_simple, "out_of_order.dispatch_limits.simple_or_branch = 31")
    assert a_trip(unlimited, body, 32) == about(1 / 2)


def test_a_shared_queue_sends_a_micro_op_to_the_pipe_that_is_free():
    """OCX: the V1 starts two vector multiplies a cycle, and they share one queue."""
    assert a_trip("neoverse-v1", "mul v0.8h, v1.8h, v2.8h", 96) == about(1 / 2)


@pytest.mark.parametrize(
    ("filler", "limit"), [("ldr x6, [x1]", 130), ("str x1, [x2]", 60), ("add x6, x1, #1", 362), ("fmov d1, d2", 382)]
)
def test_what_is_in_flight_limits_how_far_the_m1_looks_ahead(filler, limit, changed):
    """As DJ and JB measure it: two slow instructions overlap only while what lies between them fits."""
    core = changed("apple-m1", "classes.fcmp = { latency = 600, uses = {} }")

    def overlap(count):
        source = f"f: fcmp d0, d0\n.rept {count}\n{filler}\n.endr\nfcmp d0, d0\nret"
        machine, arrays = optab.Machine(optab.assemble(source), core), np.zeros((2, 64), np.uint8)
        return [machine.call("f", 0, *arrays).cycles for _ in range(2)][1] < 1200

    assert overlap(limit) and not overlap(limit + 1)


def test_a_value_takes_a_cycle_more_between_forwarding_regions():
    """GV1. Each of these has a latency of 2."""
    integer, floating = "add v0.4s, v0.4s, v1.4s", "fadd v0.4s, v0.4s, v1.4s"
    assert [a_trip("neoverse-v1", f"{first}\n{floating}", 8) for first in (floating, integer)] == about([4, 6])


@pytest.mark.parametrize(
    ("core", "store", "load", "cycles"),
    [
        ("neoverse-n1", 0, 0, 5.5),
        ("neoverse-n1", 1, 1, 5.46),
        ("neoverse-n1", 0, 1, 10.56),
        ("neoverse-n1", 1, 0, 10.52),
        ("neoverse-v1", 0, 1, 11),
        ("apple-m1", 0, 1, 5.86),
    ],
)
def test_a_store_forwards_only_if_it_has_all_the_bytes(core, store, load, cycles):
    """OCX."""
    assert a_trip(core, f"stur x5, [x1, #{store}]\nldur x5, [x1, #{load}]", 8) == about(cycles)


@pytest.mark.parametrize(("suffix", "size"), [("", 4), ("h", 2), ("b", 1)])
def test_a_store_beside_another_does_not_hide_it(suffix, size):
    beside = "".join(f"str{suffix} wzr, [x1, #{at}]\n" for at in range(size, min(4 * size, 8), size))
    body = f"str{suffix} w5, [x1]\n{beside}ldr{suffix} w5, [x1]"
    assert a_trip("neoverse-n1", body, 8) == about(5.5)


@pytest.mark.parametrize(
    ("core", "body", "copies", "cycles"),
    [
        ("neoverse-n1", "b .+8\nnop", 8, 1),  # JG: the nearest targets
        ("neoverse-n1", "b .+8\nnop", 400, 1 / 0.362),  # OCX
        ("cortex-a72", "b .+8\nnop", 400, 3.02),  # OCX
        ("apple-m1", "b .+8\nnop", 400, 1),  # JB: within 1,024 targets
        ("apple-m1", "b .+8\nnop", 4000, 3),
    ],
)
def test_taken_branches(core, body, copies, cycles):
    assert a_trip(core, body, copies) == pytest.approx(cycles, rel=0.15)


@pytest.mark.parametrize(("core", "cycles"), [("cortex-a53", 8.04), ("cortex-a72", 11.98)])
def test_an_indirect_call_and_its_return(core, cycles):
    """OCX."""
    source = "f: mov x9, x30\nadr x8, 2f\n1: .rept 20\nblr x8\n.endr\nsubs x0, x0, #1\nb.ne 1b\nret x9\n2: ret"
    machine = optab.Machine(optab.assemble(source), core)
    _, long, short = (machine.call("f", trips).cycles for trips in (20, 20, 10))
    assert (long - short) / 200 == about(cycles)


@pytest.mark.parametrize(("core", "cycles"), [("cortex-a53", 3), ("cortex-a72", 1), ("neoverse-n1", 1)])
def test_from_a_write_back_to_the_next_address(core, cycles):
    """OCX, which undoes each step with a subtraction and leaves out a cycle for that."""
    assert a_trip(core, "ldr x5, [x1], #16\nsub x1, x1, #16", 24) - 1 == about(cycles)


def a_load_among_pages(core, pages):
    """Each is on a line of its own set, so that all stay in the first cache."""
    source = "at: ret\nf: ldr x0, [x0]\nsubs x1, x1, #1\nb.ne f\nret"
    machine, step = optab.Machine(optab.assemble(source), core), (16384 + 64) // 8
    memory = np.zeros(pages * step, np.int64)
    memory[::step] = machine.call("at", memory, returns=int).value + 8 * step * np.roll(np.arange(pages), -1)
    return [machine.call("f", memory, 8 * pages).cycles for _ in range(2)][1] / (8 * pages)


def test_a_miss_in_the_first_tlb():
    """JB: the M1 has 160 entries of 16 KiB, and its second level takes 6 cycles more."""
    assert a_load_among_pages("apple-m1", 128) == about(4)
    assert a_load_among_pages("apple-m1", 400) == about(10)


@pytest.mark.parametrize(("kib", "gigabytes"), [(512, 73), (8 << 10, 36), (96 << 10, 21)])
def test_streaming_bandwidth(kib, gigabytes):
    """ASCT: what one core of a Graviton2 reads in a second from L2, L3 and memory, at 2.5 GHz."""
    source = "f: ldp q0, q1, [x0, #32]\nldp q2, q3, [x0], #64\nsubs x1, x1, #64\nb.ne f\nret"
    machine, data = optab.Machine(optab.assemble(source), "graviton2"), np.zeros(kib << 10, np.uint8)
    data.flags.writeable = False
    cycles = [machine.call("f", data, len(data)).cycles for _ in range(2)][1]
    assert 2.5 * len(data) / cycles == about(gigabytes)


def between_counter_reads(core, body):
    source = f"f: mrs x1, pmccntr_el0\n{body}\nmrs x0, pmccntr_el0\nsub x0, x0, x1\nret"
    machine = optab.Machine(optab.assemble(source), core)
    return [machine.call("f", returns=int).value for _ in range(2)][1]


def test_a_counter_read_does_not_wait_for_results():
    """QSDR: an fadd adds one cycle between two reads, though its latency is 4."""
    assert (
        between_counter_reads("cortex-a53", "fadd v0.4s, v0.4s, v0.4s") - between_counter_reads("cortex-a53", "") == 1
    )


@pytest.mark.parametrize(("core", "latency"), [("cortex-a53", 22), ("neoverse-n1", 16)])
def test_an_isb_does_wait(core, latency):
    waited = between_counter_reads(core, "fsqrt d0, d1\nisb") - between_counter_reads(core, "isb")
    assert waited == pytest.approx(latency, abs=1)


def test_a_load_yields_to_an_fmla_in_each_of_its_beats(changed):
    """NCNN: no vector load can use the cycle in which an fmla enters the adder. Here that is the load's second."""
    body = "fmla v0.4s, v1.4s, v2.4s\nmovi v3.4s, #1\nmovi v4.4s, #1\nldr q5, [x1]\nmovi v6.4s, #1"
    assert a_trip("cortex-a53", body, 8) > a_trip(
        changed("cortex-a53", "classes.load.yields_every_beat = false"), body, 8
    )


def test_a_store_sends_its_address_before_its_data_has_come(changed):
    """SOG: a store is split into an address and a data micro-op. So 26 that wait leave the two queues of 12 free."""
    source = "at: ret\nf:\n" + "fsqrt d0, d0\n" * 2 + "str d0, [x0]\n" * 26 + "ldr x1, [x1]\n" * 20 + "ret"

    def cycles(core):
        machine, (stored, chased) = optab.Machine(optab.assemble(source), core), np.zeros((2, 8), np.int64)
        chased[0] = machine.call("at", chased, returns=int).value
        return [machine.call("f", stored, chased).cycles for _ in range(2)][1]

    assert cycles("cortex-a76") < cycles(changed("cortex-a76", "out_of_order.address_pipes = []")) - 16


def test_a_lane_is_merged_when_its_data_has_come(changed):
    """x264's ssd_4x16 takes 65.3 cycles on the N2, for 16 rows of this."""
    row = "ld1 {v16.s}[0], [x1]\nld1 {v17.s}[0], [x2]\nsmlal v0.4s, v2.4h, v2.4h\nusubl v2.8h, v16.8b, v17.8b"
    assert a_trip("neoverse-n2", row, 16) == about(65.3 / 16)
    # Only the vector pipe is taken later: the result comes when it would have.
    for core in "neoverse-n2", changed("neoverse-n2", "out_of_order.load_lag = 0"):
        assert a_trip(core, "ld1r {v0.2d}, [x1]\nfmov x5, d0\nadd x1, x1, x5", 8) == about(8 + 2 + 1)


def test_a_128_bit_multiply_leaves_its_pipe_free_for_a_cycle(changed):
    """FFmpeg's lumRangeFromJpeg takes 1104.8 cycles on the A76, for 240 trips of two such and seven other ops."""
    body = "mul v0.4s, v8.4s, v9.4s\nmul v1.4s, v8.4s, v9.4s\n" + "add v2.4s, v8.4s, v9.4s\n" * 7
    assert a_trip("cortex-a76", body, 8) == about(1104.8 / 240)
    assert a_trip(changed("cortex-a76", "classes.vmulh.when.q.uses = { v0 = 2 }"), body, 8) >= 5.5
    assert a_trip("cortex-a76", "mul v0.4s, v8.4s, v9.4s", 24) == about(2)  # SOG


@pytest.mark.parametrize(
    ("core", "load", "cycles"),
    [
        ("cortex-a55", "ldr x5, [x2]", 1 + 1),
        ("cortex-a55", "ldp x5, x6, [x2]", 2 + 2),
        ("cortex-a55", "ld1 {v0.4s, v1.4s}, [x2]", 4 + 2),
        ("cortex-a53", "ldp q0, q1, [x2]", 4 + 1),
    ],
)
def test_what_an_unaligned_load_loses_in_order(core, load, cycles):
    """SOG, section 3.3, for the A55; OCX for the A53."""
    assert a_trip(core, f"orr x2, x1, #4\n.rept 48\n{load}\n.endr") / 48 == about(cycles)


def test_the_multiplier_reads_a_stage_before_the_alus_in_order():
    """SOG, section 3.1.1: it takes its operands when an address is taken, and gives its result when a load does."""
    assert a_trip("cortex-a55", "mul w5, w5, w5", 24) == about(3)
    assert a_trip("cortex-a55", "ldr w5, [x1, x5]\nmul w5, w5, w5", 24) == about(3 + 3)


def test_the_a55_chases_a_pointer_in_two_cycles():
    """SOG, section 3.3: only to a base register. Any other use as an address takes a cycle more."""
    source = "at: ret\nbase: .rept 50\nldr x0, [x0]\n.endr\nret\nindex: .rept 50\nldr x1, [x0, x1]\n.endr\nret"
    machine, memory = optab.Machine(optab.assemble(source), "cortex-a55"), np.zeros(2, np.int64)
    memory[0] = machine.call("at", memory, returns=int).value
    assert [machine.call("base", memory).cycles for _ in range(2)][1] / 50 == about(2)
    memory[:] = 8
    assert [machine.call("index", memory, 8).cycles for _ in range(2)][1] / 50 == about(3)


@pytest.mark.parametrize(
    ("instruction", "cycles"),
    [
        ("ld1 {v0.s}[1], [x1]", 1),
        ("ld2 {v0.16b, v1.16b}, [x1]", 4),
        ("ld3 {v0.8b-v2.8b}, [x1]", 4),
        ("ld4 {v0.16b-v3.16b}, [x1]", 9),
        ("ld4 {v0.4s-v3.4s}, [x1]", 8),
        ("ld4r {v0.2d-v3.2d}, [x1]", 4),
        ("stp d0, d1, [x1]", 1),
        ("st1 {v0.8b-v3.8b}, [x1]", 2),
        ("st3 {v0.16b-v2.16b}, [x1]", 3),
        ("st4 {v0.8b-v3.8b}, [x1]", 3),
        ("st4 {v0.16b-v3.16b}, [x1]", 5),
        ("mul v0.4h, v1.4h, v2.h[0]", 1),
    ],
)
def test_the_a55s_rates(instruction, cycles):
    """SOG, sections 4.14 to 4.19."""
    assert a_trip("cortex-a55", instruction, 48) == about(cycles)


def test_the_published_loops():
    for case in json.loads(shared_data("cases/cycles.json").read_text()):
        assert a_trip(case["core"], case["source"]) == pytest.approx(case["expect"], rel=case["tolerance"])


@pytest.mark.parametrize(
    ("name", "core", "l2_kib", "has_aes"),
    [
        ("graviton2", "neoverse-n1", 1024, True),
        ("graviton3", "neoverse-v1", 1024, True),
        ("graviton4", "neoverse-v2", 2048, True),
        ("raspberry-pi-3", "cortex-a53", 512, False),
        ("raspberry-pi-4", "cortex-a72", 1024, False),
        ("raspberry-pi-5", "cortex-a76", 512, True),
    ],
)
def test_a_machine_is_its_core_with_its_own_caches_and_features(name, core, l2_kib, has_aes):
    machine = load_core(name)
    assert machine.classes == load_core(core).classes
    assert machine.caches["l2"].sets * machine.caches["l2"].ways * machine.line == l2_kib << 10
    assert ("aes" in machine.features) == has_aes


def test_a_changed_core_does_not_claim_its_bases_accuracy(changed):
    assert load_core("cortex-a53").validation and not load_core(changed("cortex-a53", "width = 3")).validation
