"""Pointer authentication. Our codes are our own, so QEMU judges only what programs make of them."""

import subprocess
from random import Random

import numpy as np
import pytest
from click.testing import CliRunner

import optab
from isa import registers
from isa.effects import effects
from isa.forms import forms_of
from isa.table import authentication
from optab.cli import main
from simulator.execution.arena import slot
from tests.oracles import gnu_link, new_qemu, run
from tests.simulator.engines import CODE, SPACING, Optab
from tests.simulator.states import DATA, draw_state
from tests.simulator.tiers import NATIVE_TIERS, REGIONS, STENCILS
from tests.strategies import QUICK, thorough

SIGILL = 132
# Each starts with a pointer to code in x1, x17 and x30, one to data in x2, and a modifier in x3 and x16.
RIGHT = [
    *(f"pac{key} x2, x3; aut{key} x2, x3; ldr x0, [x2]" for key in ("ia", "ib", "da", "db")),
    *(f"pac{x}z{y} x2; aut{x}{y} x2, x4; pac{x}{y} x2, x4; aut{x}z{y} x2" for x in "id" for y in "ab"),
    "pacda x2, sp; xpacd x2; ldr x0, [x2]; pacib x1, x3; xpaci x1; br x1",
    "orr x2, x2, #0xf0 << 56; mov x5, x2; pacda x2, x3; autda x2, x3; cmp x2, x5; cset x0, eq",
    "mov x2, #-9; pacda x2, x3; autda x2, x3; pacdza x2; xpacd x2; mov x0, x2",
    "pacdza x2; ldraa x0, [x2, #8]!; ldr x5, [x2]; add x0, x0, x5; pacdzb x2; ldrab x5, [x2, #-8]; add x0, x0, x5",
    "pacga x5, x1, x3; pacga x6, x1, x3; pacga x7, x1, x4; cmp x5, x6; ccmp x5, x7, #4, eq; cset x0, ne",
    "pacga x5, x1, sp; mov w0, w5",
    "paciasp; xpaclri; ret",
    *(
        body.replace("#", key)
        for key in "ab"
        for body in (
            "paci#sp; reta#",
            "paci#sp; auti#sp; ret",
            "paci#z; autiz# x30; paciz# x30; auti#z; ret",
            "paci#1716; auti# x17, x3; paci# x17, x3; auti#1716; br x17",
            "paci# x1, x3; bra# x1, x3",
            "paciz# x1; bra#z x1",
            "paci# x30, sp; blra# x30, sp",
            "paciz# x1; blra#z x1",
        )
    ),
]
WRONG = {
    "retaa": "return address",
    "paciasp; retab": "return address",
    "paciasp; add x30, x30, #4; autiasp": "return address",
    "paciasp; sub sp, sp, #16; retaa": "sp is not what it was",
    "pacia x1, x3; autda x1, x3": "not signed with this key",
    "pacia x1, x3; blraa x1, x4": "not signed with this key",
    "pacdzb x2; ldraa x0, [x2]": "not signed with this key",
}
UNWINDING = """
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <execinfo.h>
static jmp_buf back;
struct Noisy { ~Noisy() { std::puts("unwound"); } };
template <class F> __attribute__((noinline)) int deep(int n, F f) { Noisy x; return n ? deep(n - 1, f) + 1 : (f(), 0); }
static void handler(int) { void *frames[32]; std::printf("%d frames\\n", backtrace(frames, 32)); }
int main() {
    try { deep(3, [] { throw 7; }); } catch (int n) { std::printf("caught %d\\n", n); }
    if (!setjmp(back)) deep(2, [] { std::longjmp(back, 1); });
    std::signal(SIGUSR1, handler);
    return deep(2, [] { std::raise(SIGUSR1); });
}
"""
LOOP = """
f:      paciasp; stp x19, x30, [sp, #-16]!; mov x19, #3000
1:      bl g; subs x19, x19, #1; b.ne 1b
        ldp x19, x30, [sp], #16; autiasp; ret
g:      paciasp; str x30, [sp, #-16]!; ldr x30, [sp], #16; autiasp; mov x0, x30; ret
"""


def process(*bodies):
    """It writes x0 as each body leaves it, plus 100 if that branches to its pointer."""
    steps = (
        f"mov x0, #0; adr x1, 1f; mov x17, x1; mov x30, x1; adr x2, cell; mov x3, #77; mov x16, x3; mov x4, #0\n"
        f"{body}\n"
        "b 2f; 1: add x0, x0, #100; 2: str x0, [sp]; mov x0, #1; mov x1, sp; mov x2, #8; mov x8, #64; svc #0"
        for body in bodies
    )
    return "\n".join([".globl _start; _start:", *steps, "mov x0, #0; mov x8, #93; svc #0; cell: .quad 5, 6\n"])


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def assert_runs_as_on_qemu(executable, status):
    theirs, ours = subprocess.run(new_qemu(executable), capture_output=True), command("exec", executable)
    assert (ours.exit_code, ours.stdout_bytes) == (theirs.returncode, theirs.stdout)
    assert ours.exit_code == status


def test_pointers_that_are_used_rightly_do_as_on_qemu(tmp_path):
    assert_runs_as_on_qemu(gnu_link(process(*RIGHT), tmp_path), 0)


@pytest.mark.parametrize("body", WRONG)
def test_a_wrong_code_is_an_illegal_instruction_that_says_so(body, tmp_path):
    (tmp_path / "a.s").write_text(process(body))
    done = command("run", tmp_path / "a.s", "--core", "none")
    assert done.exit_code == SIGILL
    assert "pointer authentication failed" in done.stderr
    assert WRONG[body] in done.stderr


def test_any_one_wrong_bit_is_found():
    machine = optab.Machine(optab.assemble("f: pacia x0, sp; eor x0, x0, x1; autia x0, sp; ret"), core=None)
    machine.call("f", 0x40_1234, 0)
    for bit in range(64):
        with pytest.raises(optab.Error, match="authentication failed"):
            machine.call("f", 0x40_1234, 1 << bit)


def test_the_use_of_a_signed_pointer_is_explained():
    with pytest.raises(optab.Error, match="signed and not yet authenticated"):
        optab.Machine(optab.assemble("f: sub x0, sp, #16; pacdza x0; ldr x0, [x0]"), core=None).call("f")


@pytest.mark.parametrize("tier", (STENCILS, REGIONS) if QUICK else NATIVE_TIERS)
def test_each_tier_agrees_with_the_interpreter(tier):
    """Of the 128 codes that a pointer is given in turn, one is right."""
    fields = {"d": 1, "n": 2, "m": 3, "t": 4, "imm10": 1, "W": 1}
    words = [forms_of(row)[0].pattern.pack(fields) for row in authentication.ROWS[:: 5 if QUICK else 1]]
    reference, native = Optab(words), Optab(words).compile(tier)
    for index, word in enumerate(words):
        pc, state = CODE + SPACING * index, draw_state(0xD503201F, CODE, Random(word), modes=False)
        state.slots[slot(registers.SIGNATURE)] = registers.SIGNATURE_BITS
        check, stayed_native = effects(word).authentication, 0
        for code in range(128 if check else 1):
            state.slots[check.pointer.detail if check else 1] = code << 48 | DATA
            before = native.processor.interpreted
            ours = native.run(pc, state)
            assert ours == reference.run(pc, state), f"{word:08x}"
            stayed_native += native.processor.interpreted == before and ours.ending.startswith("pc")
        assert stayed_native == 1, f"{word:08x}"


@pytest.mark.parametrize("core", ["cortex-a53"] if QUICK else ["cortex-a53", "neoverse-n1"])
def test_the_hints_are_nops_on_a_core_without_it(core):
    plain = LOOP.replace("paciasp", "nop").replace("autiasp", "nop")
    signing, idle = (optab.Machine(optab.assemble(each), core).call("f") for each in (LOOP, plain))
    assert (signing.cycles, signing.registers) == (idle.cycles, idle.registers)
    unchanged = optab.Machine(optab.assemble("f: mov x17, x0; pacia1716; autib1716; mov x0, x17; ret"), core)
    assert unchanged.call("f", -5, returns=np.int64).value == -5


@thorough
def test_a_signed_return_is_predicted_and_costs_its_latency():
    combined = LOOP.replace("autiasp; mov x0, x30; ret", "retaa")
    plain = LOOP.replace("paciasp", "nop").replace("autiasp", "nop")
    signing, idle = (optab.Machine(optab.assemble(each), "neoverse-v2").call("f") for each in (combined, plain))
    assert idle.cycles < signing.cycles < idle.cycles + 3000 * 8  # A mispredict alone takes 11.


@thorough
@pytest.mark.parametrize(
    "flags", ["-mbranch-protection=standard", "-march=armv8.3-a -mbranch-protection=pac-ret+leaf+b-key"]
)
def test_exceptions_longjmp_and_signal_handlers_unwind_as_on_qemu(flags, tmp_path):
    options = ["-O2", "-static", *flags.split(), "-xc++", "-", "-o", tmp_path / "a"]
    run("aarch64-linux-gnu-g++", *options, input=UNWINDING.encode())
    assert_runs_as_on_qemu(tmp_path / "a", 2)
