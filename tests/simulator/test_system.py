"""What one instruction against Unicorn cannot show: the monitor, alignment, counters, identity and refusals."""

import subprocess
from contextlib import nullcontext

import numpy as np
import pytest

import optab
from isa.features import FEATURES, id_bits
from simulator.timing.cores import core_names, load_core
from tests.oracles import gnu_link, tool

_DATA = "\n.data\n.balign 64\ncell: .quad 5, 6, 7, 8\n"


def program(body):
    """`f` starts with x9 at four doublewords."""
    return optab.assemble(f".global f\nf: adrp x9, cell; add x9, x9, :lo12:cell\n{body}\nret{_DATA}")


def result(body, core=None):
    return optab.Machine(program(body), core).call("f").registers["x0"]


def qemu_status(body, folder):
    source = f".global _start\n_start: adrp x9, cell; add x9, x9, :lo12:cell\n{body}\nmov x8, #93; svc #0{_DATA}"
    return subprocess.run([tool("qemu-aarch64"), gnu_link(source, folder)]).returncode


@pytest.mark.parametrize(
    "body",
    [
        *(f"ldxr{s} w1, [x9]; stxr{s} w0, w2, [x9]" for s in ("b", "h", "")),
        "ldaxr x1, [x9]; stlxr w0, x2, [x9]",
        "ldxp w1, w3, [x9]; stxp w0, w2, w1, [x9]",
        "ldaxp x1, x3, [x9]; stlxp w0, x3, x2, [x9]",
        "stxr w0, x2, [x9]",
        "ldxr x1, [x9]; clrex; stxr w0, x2, [x9]",
        "ldxr x1, [x9]; mov x8, #172; svc #0; stxr w0, x2, [x9]",
        "orr x3, x9, #1 << 60; ldxr x1, [x3]; stxr w0, x2, [x9]",
        "ldxr x1, [x9]; stxr w0, x2, [x9]; stxr w0, x1, [x9]",
        "add x3, x9, #16; ldxr x1, [x3]; stxr w0, x2, [x9]",
        "mov x0, #5; mov x1, #6; mov x3, #1; casp x0, x1, x2, x3, [x9]",
        "mov x0, #5; mov x1, #7; mov x3, #1; casp x0, x1, x2, x3, [x9]",
    ],
)
def test_conditional_stores_succeed_when_they_do_under_qemu(body, tmp_path):
    digest = f"mov x2, #9; {body}; ldp x4, x5, [x9]; add x0, x0, x4, lsl #1; add x0, x0, x5, lsl #4; and x0, x0, #255"
    assert result(digest) == qemu_status(digest, tmp_path)


@pytest.mark.parametrize(
    "body",
    [
        "ldr x0, [x9, #8]",
        "mov x1, #3; stp x1, x1, [x9], #16; ldur x0, [x9, #-8]; eor x0, x0, x9, lsr #56",
        "and x1, x9, #0xff << 56; eor x9, x9, x1; ldrb w0, [x9, x1]",
        "ld2 {v0.2d, v1.2d}, [x9]; mov x0, v1.d[1]",
        "mov x1, #3; ldadd x1, x2, [x9]; ldar x0, [x9]",
        "dc zva, x9; ldr x0, [x9]",
        "mov x1, sp; mov sp, x9; ldr x0, [sp, #16]; mov sp, x1",
        "adr x1, 1f; orr x1, x1, #1 << 62; br x1; 1: adr x0, 1b; lsr x0, x0, #56",
    ],
)
def test_the_top_byte_of_an_address_is_ignored_as_under_qemu(body, tmp_path):
    body = f"movk x9, #0xa500, lsl #48; {body}; and x0, x0, #255"
    assert result(body) == qemu_status(body, tmp_path)


@pytest.mark.parametrize("top", [0xA501, 0xA580, 0x0080])
def test_only_the_top_byte_is_ignored(top):
    with pytest.raises(optab.Error, match=f"read of 8 bytes at {top:#x}0000.*not mapped"):
        result(f"movk x9, #{top}, lsl #48; ldr x0, [x9]")


def test_a_hot_exclusive_loop_counts_every_trip():
    loop = "1: ldaxr x1, [x9]; add x1, x1, #1; stlxr w2, x1, [x9]; cbnz w2, 1b; subs x3, x3, #1; b.ne 1b"
    assert result(f"mov x3, #50000; {loop}; ldr x0, [x9]") == 50005


@pytest.mark.parametrize(("name", "operation"), [("ldsmax", np.maximum), ("ldsmin", np.minimum)])
@pytest.mark.parametrize(("suffix", "bank", "size"), [("b", "w", 1), ("h", "w", 2), ("", "w", 4), ("", "x", 8)])
def test_signed_atomics_agree_with_numpy(name, operation, suffix, bank, size):
    loop = f"1: ldr x3, [x1]; {name}{suffix} {bank}3, {bank}4, [x0]; str x4, [x1], #8; add x0, x0, #{size}"
    machine = optab.Machine(program(f"{loop}; subs x2, x2, #1; b.ne 1b"), None)
    random, count = np.random.default_rng(0), 10_000  # Enough for the JIT to take over.
    before, operands = (random.integers(-(1 << 63), 1 << 63, count) for _ in range(2))
    before = before.astype(f"i{size}")
    memory, returned = before.copy(), operands.copy()
    machine.call("f", memory, returned, count)
    assert np.array_equal(memory, operation(before, operands.astype(before.dtype)))
    assert np.array_equal(returned.view("u8"), before.view(f"u{size}"))


@pytest.mark.parametrize(
    ("offset", "access"),
    [
        (1, "ldxrh w0, [x9]"),
        (4, "stxr w0, x1, [x9]"),
        (8, "ldxp x0, x1, [x9]"),
        (2, "ldar w0, [x9]"),
        (4, "stlr x0, [x9]"),
        (2, "stadd w0, [x9]"),
        (8, "casp x0, x1, x2, x3, [x9]"),
    ],
)
def test_an_atomic_access_must_be_aligned(offset, access):
    with pytest.raises(optab.Error, match="alignment"):
        result(f"add x9, x9, #{offset}; {access}")


def test_a_prefetch_never_faults():
    assert result("sub sp, sp, #1; prfm pldl1keep, [sp]; add sp, sp, #1; prfm pstl2strm, [x0]; mov x0, #3") == 3


@pytest.mark.parametrize("counter", ["cntvct_el0", "pmccntr_el0", "s3_3_c14_c0_2"])
@pytest.mark.parametrize("trips", [10, 60_000])
def test_a_counter_gives_instructions_with_no_core(counter, trips):
    body = f"mov x2, #{trips}; mrs x1, {counter}; 1: subs x2, x2, #1; b.ne 1b; mrs x0, {counter}; sub x0, x0, x1"
    assert result(body) == 2 * trips + 1


@pytest.mark.parametrize("core", core_names())
def test_a_counter_gives_cycles_on_a_core(core):
    body = "mov x2, #100; 1: mul x3, x3, x3; mul x3, x3, x3; subs x2, x2, #1; b.ne 1b; mrs x0, pmccntr_el0"
    done = optab.Machine(program(body), core).call("f")
    assert done.instructions < done.registers["x0"] <= done.cycles < done.registers["x0"] + 20


# The Cortex-A53's values are those of its Technical Reference Manual, less the fields that Linux hides.
@pytest.mark.parametrize(
    ("register", "core", "value"),
    [
        ("midr_el1", "cortex-a53", 0x410F_D034),
        ("ctr_el0", "cortex-a53", 0x8444_8004),
        ("id_aa64isar0_el1", "cortex-a53", 0x1_1120),
        ("id_aa64pfr0_el1", "cortex-a53", 0x11),
        ("id_aa64isar1_el1", "cortex-a53", 0),
        ("id_aa64isar0_el1", "neoverse-n1", 0x1000_1021_1120),
        ("id_aa64isar1_el1", "neoverse-n1", 0x10_0001),
        ("id_aa64pfr0_el1", "neoverse-n1", 0x11_0011),
        ("s3_0_c0_c4_7", None, 0),
        ("cntfrq_el0", None, 10**9),
    ],
)
def test_identity_follows_the_core(register, core, value):
    assert result(f"mov x0, #-1; mrs xzr, {register}; mrs x0, {register}", core) == value


@pytest.mark.parametrize("core", ["simple", None])
@pytest.mark.parametrize("register", ["id_aa64isar0_el1", "id_aa64isar1_el1", "id_aa64pfr0_el1"])
def test_the_cores_that_are_not_real_show_every_feature(register, core):
    line = f"mrs x0, {register}"
    beyond_n1 = FEATURES.keys() - load_core("neoverse-n1").features
    assert result(line, core) == result(line, "neoverse-n1") + id_bits(register, beyond_n1)


@pytest.mark.parametrize(
    ("register", "core", "bits"),
    [("fpcr", None, 0x7C8_0000), ("fpcr", "cortex-a53", 0x7C0_0000), ("fpsr", None, 0x800_009F)],
)
def test_only_implemented_bits_are_kept(register, core, bits):
    assert result(f"mov x0, #-1; msr {register}, x0; mrs x0, {register}", core) == bits


def test_random_numbers_differ_and_repeat_from_run_to_run():
    body = "cmp x0, x0; mrs x0, rndr; cset x3, ne; mrs x1, rndrrs; mrs x2, rndr"
    first, second = (optab.Machine(program(body), "graviton3").call("f").registers for _ in range(2))
    assert first == second
    assert first["x3"] == 1
    assert len({first[name] >> 32 for name in ("x0", "x1", "x2")}) == 3


@pytest.mark.parametrize(("offset", "faults"), [(1, False), (8, False), (9, True), (15, True)])
def test_an_ordered_access_with_an_offset_may_not_cross_16_bytes(offset, faults):
    with pytest.raises(optab.Error, match="alignment") if faults else nullcontext():
        assert result(f"ldapur x0, [x9, #{offset}]") == (6 << 64 | 5) >> 8 * offset & (1 << 64) - 1


def test_a_hot_loop_heeds_the_rounding_mode_that_it_sets():
    divide = "fdiv s2, s0, s1; fmov w4, s2"
    loop = f"1: msr fpcr, xzr; {divide}; add x0, x0, x4; msr fpcr, x3; {divide}; sub x0, x0, x4; msr fpcr, xzr"
    # A third rounds up to nearest, so it is one place less toward zero.
    start = "mov x2, #4000; mov x3, #3 << 22; fmov s0, #1.0; fmov s1, #3.0"
    assert result(f"{start}; {loop}; subs x2, x2, #1; b.ne 1b") == 4000


@pytest.mark.parametrize(
    ("line", "word", "why"),
    [
        ("rdsvl x0, #1", 0x04BF5820, "SME"),
        ("smstart", 0xD503477F, "SME"),
        ("eret", 0xD69F03E0, "privileged"),
        ("hvc #0", 0xD4000002, "privileged"),
        ("tlbi vmalle1", 0xD508871F, "privileged"),
        ("ic iallu", 0xD508751F, "privileged"),
        ("dc ivac, x0", 0xD5087620, "privileged"),
        ("mrs x0, sctlr_el1", 0xD5381000, "privileged"),
        ("msr midr_el1, x0", 0xD5180000, "privileged"),
        ("msr daifset, #2", 0xD50342DF, "privileged"),
        ("eretaa", 0xD69F0BFF, "privileged"),
        ("irg x0, x1", 0x9ADF1020, "MTE"),
        ("cpyfp [x0]!, [x1]!, x2!", 0x19010440, "MOPS"),
        ("fmmla z0.s, z1.s, z2.s", 0x64A2E420, "F32MM"),
        ("dc gva, x0", 0xD50B7460, "MTE"),
        ("msr tco, #1", 0xD503419F, "MTE"),
        ("mrs x0, svcr", 0xD53B4240, "SME"),
        ("wfet x0", 0xD5031000, "WFxT"),
    ],
)
def test_what_is_out_of_scope_says_so(line, word, why):
    for body in (line, f".inst {word:#x}"):
        with pytest.raises(optab.Error, match=f"{why}.* out of scope"):
            result(body)


@pytest.mark.parametrize("line", ["mrs x0, daif", "msr cntfrq_el0, x0", "mrs x0, s3_3_c15_c0_0"])
def test_a_register_that_linux_withholds_faults(line):
    with pytest.raises(optab.Error, match="illegal instruction: a program may not"):
        result(line)
