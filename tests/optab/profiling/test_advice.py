"""Textbook loops: the named limit is the true one, and the top hint keeps its promise.

A limit is shown to be true by experiment on the core. With every other limit taken out of the core, a loop that is at
a bound is hardly faster. With perfect memory or free branches, a loop that is limited by those loses most of its
excess, and for `schedule` neither does that.

A hint is followed by rewriting the source, which shares no code with the promise.
"""

import re
from random import Random
from typing import NamedTuple

import pytest

import optab
from simulator.timing.cores import load_core
from tests.optab.profiling.experiments import WITHOUT, cycles_on, with_only
from tests.strategies import QUICK

ELEMENTS = 768
CORES = ("cortex-a53", "neoverse-n1")


class Kernel(NamedTuple):
    """In a body, {a} to {c} are a copy's own registers, {s} one that is carried, and {at} its offset from x0 and x1."""

    body: str
    limits: tuple[str, str]  # on each of CORES
    step: int = 4  # bytes
    pointers: int = 2
    instead: dict[str, dict[str, object]] | None = None  # for some words of a hint, the fields that do as they say


def products(count):
    return "; ".join(f"fmla v{each}.4s, v30.4s, v31.4s" for each in range(count))


def mixes(count):
    return "; ".join(f"eor x{3 + each}, x27, x29; fadd s{each}, s30, s31" for each in range(count))


KERNELS = {
    "dot product": Kernel(
        "ldr s{a}, [x0, {at}]; ldr s{b}, [x1, {at}]; fmadd s{s}, s{a}, s{b}, s{s}", ("schedule", "chain")
    ),
    "vector dot product": Kernel(
        "ldr q{a}, [x0, {at}]; ldr q{b}, [x1, {at}]; fmla v{s}.4s, v{a}.4s, v{b}.4s", ("schedule", "chain"), 16
    ),
    "sum": Kernel("ldr s{a}, [x0, {at}]; fadd s{s}, s{s}, s{a}", ("schedule", "chain"), pointers=1),
    "Horner's rule": Kernel("ldr s{a}, [x0, {at}]; fmadd s{s}, s{s}, s31, s{a}", ("chain", "chain"), pointers=1),
    "hash": Kernel("ldrb w{a}, [x0, {at}]; eor x{s}, x{s}, x{a}; mul x{s}, x{s}, x29", ("chain", "chain"), 1, 1),
    "linked list": Kernel("ldr x{s}, [x{s}]", ("chain", "chain"), pointers=0),
    "sum in memory": Kernel(
        "ldr s{a}, [x0, {at}]; ldr s{b}, [x2]; fadd s{b}, s{b}, s{a}; str s{b}, [x2]",
        ("schedule", "chain"),
        pointers=1,
        instead={"in a register": {"body": "ldr s{a}, [x0, {at}]; fadd s{s}, s{s}, s{a}"}},
    ),
    "saxpy": Kernel(
        "ldr s{a}, [x0, {at}]; ldr s{b}, [x1, {at}]; fmadd s{b}, s{a}, s31, s{b}; str s{b}, [x1, {at}]",
        ("schedule", "width"),
    ),
    "copy": Kernel("ldr x{a}, [x0, {at}]; str x{a}, [x1, {at}]", ("width", "schedule"), 8),
    "prefix sum": Kernel("ldr w{a}, [x0, {at}]; add w{s}, w{s}, w{a}; str w{s}, [x1, {at}]", ("schedule", "width")),
    "polynomial": Kernel(
        "ldr s{a}, [x0, {at}]; fmul s{b}, s{a}, s31; " + "fmadd s{b}, s{b}, s{a}, s30; " * 7 + "str s{b}, [x1, {at}]",
        ("schedule", "schedule"),
    ),
    "divisions": Kernel(
        "fdiv d1, d30, d31; fdiv d2, d31, d30",
        ("pipes", "pipes"),
        pointers=0,
        instead={"Halving": {"body": "fdiv d1, d30, d31"}},
    ),
    "matrix tile": Kernel(products(24), ("pipes", "pipes"), 0, 0, {"Halving": {"body": products(12)}}),
    "mixed arithmetic": Kernel(
        mixes(12) + "; nop" * 12, ("width", "width"), 0, 0, {"Halving": {"body": mixes(6) + "; nop" * 6}}
    ),
    "count of odd bytes": Kernel(
        "ldrb w3, [x0]; tbz w3, #0, 1f; add x4, x4, #1; 1:",
        ("branches", "branches"),
        1,
        1,
        {"conditional select": {"body": "ldrb w3, [x0]; tst w3, #1; cinc x4, x4, ne"}},
    ),
    "column sum": Kernel(
        "ldr x{a}, [x0]; add x{s}, x{s}, x{a}", ("memory", "memory"), 4096, 1, {"memory in order": {"step": 8}}
    ),
    "unaligned copy": Kernel(
        "ldr x3, [x0, #4]; ldr x4, [x0, #60]; str x5, [x1, #12]; str x6, [x1, #28]",
        ("memory", "memory"),
        0,
        0,
        {"Align": {"body": "ldr x3, [x0]; ldr x4, [x0, #56]; str x5, [x1, #8]; str x6, [x1, #24]"}},
    ),
}
FEW = ["vector dot product", "matrix tile", "saxpy"]


def program_of(kernel, copies=1, interleaves=False, splits=False, elements=ELEMENTS):
    def copy(number):
        own = 3 * number * interleaves
        registers = {"a": 3 + own, "b": 4 + own, "s": 5 + own * splits}
        return kernel.body.format(**registers, at=number * kernel.step).split(";")

    bodies = [copy(number) for number in range(copies)]
    lines = [line for group in (zip(*bodies, strict=True) if interleaves else bodies) for line in group]
    lines += [f"add x{pointer}, x{pointer}, #{copies * kernel.step}" for pointer in range(kernel.pointers)]
    noise = ", ".join(map(str, Random(0).randbytes(8 * ELEMENTS * (kernel.step == 1)) or [0]))
    return optab.assemble(
        "\n".join([
            "f: adr x0, first; adr x1, second; adr x2, node; str x2, [x2]",
            *(f"mov x{5 + 3 * number}, x2" for number in range(copies)),
            f"mov x28, #{elements // copies}",
            "0:", *lines, "subs x28, x28, #1; b.ne 0b; ret",
            ".data; .balign 64; node: .space 64; second: .space 12352",
            f"first: .byte {noise}; .space {elements * kernel.step + 64}",
        ])
    )  # fmt: skip


def following(hint, kernel):
    for words, fields in (kernel.instead or {}).items():
        if words in hint:
            return {"kernel": kernel._replace(**fields)}
    copies = re.search(r"Unroll (\d) times|(\d) independent", hint)
    assert copies, hint
    splits = "separate accumulators" in hint or "independent" in hint
    interleaves = splits or "interleave" in hint
    return {"kernel": kernel, "copies": int(copies[1] or copies[2]), "interleaves": interleaves, "splits": splits}


def profile_of(program, core):
    machine = optab.Machine(program, core)
    machine.call("f")
    return machine.call("f").profile


@pytest.mark.parametrize("core_name", CORES)
@pytest.mark.parametrize("name", FEW if QUICK else KERNELS)
def test_the_limit_is_true_and_the_top_hint_keeps_its_promise(name, core_name):
    kernel, core = KERNELS[name], load_core(core_name)
    # A predictor would learn a short run of random bytes by heart.
    elements = ELEMENTS * (8 if kernel.limits[0] == "branches" else 1)
    program = program_of(kernel, elements=elements)
    profile = profile_of(program, core_name)
    (loop,), top = profile.loops, profile.findings[0]
    assert loop.limit == kernel.limits[CORES.index(core_name)], str(profile)

    if loop.limit in loop.bounds:
        assert cycles_on(with_only(loop.limit, core), program) >= profile.cycles / 1.15
        assert "at the limit" in top.text
    else:
        excess = profile.cycles - max(loop.bounds.values()) * elements
        gains = {each: profile.cycles - cycles_on(WITHOUT[each](core), program) for each in ("memory", "branches")}
        gains["schedule"] = excess - sum(gains.values())
        assert max(gains, key=gains.get) == loop.limit, gains

    promised = float(re.search(r"to about ([\d.]+) cycle", top.hint)[1])
    after = profile_of(program_of(**following(top.hint, kernel), elements=elements), core_name).cycles / elements
    assert after < 0.92 * loop.cycles_per_iteration, top.hint
    assert after == pytest.approx(promised, rel=0.15), top.hint


def test_full_pipes_are_not_told_to_mix_in_other_work():
    for core in ("cortex-a55", "cortex-a72", "neoverse-n1", "neoverse-v2", "apple-m1"):
        (finding,) = profile_of(program_of(KERNELS["matrix tile"]), core).findings
        assert "24 fmla keep" in finding.text
        assert "only less work" in finding.hint


@pytest.mark.parametrize(
    ("elements", "warm", "words"), [(256, False, "cold start"), (40_000, True, "in order already")]
)
def test_a_walk_in_order_is_not_told_to_walk_in_order(elements, warm, words):
    kernel = Kernel("ldr x3, [x0]; ldr x4, [x0, #8]", ("memory", "memory"), 32, 1)
    machine = optab.Machine(program_of(kernel, elements=elements), "cortex-a53")
    result = [machine.call("f") for _ in range(1 + warm)][-1]
    assert words in result.profile.findings[0].hint


def test_a_chain_that_is_level_with_the_width_is_split_as_well():
    kernel = KERNELS["vector dot product"]._replace(pointers=1)
    profile = profile_of(program_of(kernel), "cortex-a72")
    (loop,), (finding,) = profile.loops, profile.findings
    assert (loop.limit, loop.bounds["chain"]) == ("width", loop.bounds["width"])
    after = profile_of(program_of(**following(finding.hint, kernel)), "cortex-a72").cycles / ELEMENTS
    assert after == pytest.approx(finding.promise, rel=0.15)


def test_a_promise_does_not_count_the_steps_of_pointers_that_unrolling_removes():
    body = "ldr q3, [x0], #16; ldr q4, [x1], #16; fmla v5.4s, v3.4s, v4.4s"
    (finding,) = profile_of(program_of(Kernel(body, ("schedule", "chain"), 16, 0)), "neoverse-n1").findings
    assert "Address by offsets" in finding.hint
    after = profile_of(program_of(**following(finding.hint, KERNELS["vector dot product"])), "neoverse-n1")
    assert after.cycles / ELEMENTS == pytest.approx(finding.promise, rel=0.15)


def test_a_loop_is_not_told_to_unroll_past_its_end():
    inner = "mov x9, #4; 2: ldr s0, [x0]; " + "fmul s0, s0, s1; " * 6 + "str s0, [x1]; subs x9, x9, #1; b.ne 2b"
    program = program_of(Kernel(inner, ("schedule", "schedule"), 0, 0))
    assert "Unroll 4 times" in profile_of(program, "cortex-a53").findings[0].hint


@pytest.mark.parametrize(("elements", "core"), [(8, "neoverse-n1"), (32, "neoverse-v2")])
def test_a_short_run_is_not_promised_the_pace_of_a_long_one(elements, core):
    kernel = KERNELS["vector dot product"]
    top = profile_of(program_of(kernel, elements=elements), core).findings[0]
    (after,) = profile_of(program_of(**following(top.hint, kernel), elements=elements), core).loops
    assert after.cycles / elements == pytest.approx(top.promise, rel=0.2)


def test_the_start_of_a_short_run_is_not_put_down_to_unaligned_accesses():
    body = "ld3 {{v0.8b-v2.8b}}, [x0], #24; umull v3.8h, v0.8b, v9.8b; umlal v3.8h, v1.8b, v9.8b; str q3, [x1], #16"
    kernel = Kernel(body, ("schedule", "schedule"), 24, 0)
    short, long = (profile_of(program_of(kernel, elements=each), "apple-m1") for each in (8, ELEMENTS))
    assert short.loops[0].limit == "schedule"
    assert "too short" in short.findings[0].hint
    assert long.loops[0].cycles_per_iteration == pytest.approx(short.findings[0].promise, rel=0.15)


def test_a_warm_run_is_not_called_a_cold_start():
    (top, *_) = profile_of(program_of(KERNELS["column sum"], elements=32), "cortex-a55").findings
    assert "memory in order" in top.hint


def test_a_histogram_is_not_told_to_move_its_loads_past_its_stores():
    body = "ldrb w3, [x0]; ldr w4, [x1, x3, lsl #2]; add w4, w4, #1; str w4, [x1, x3, lsl #2]"
    (top, *_) = profile_of(program_of(Kernel(body, ("schedule", "width"), 1, 1)), "cortex-a55").findings
    assert "only if no two copies update one table" in top.hint
