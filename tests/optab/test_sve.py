"""The vector length as a user chooses it, and what Linux does with SVE's registers where QEMU does otherwise."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import optab
from optab.cli import main
from simulator.process.process import Process
from tests.oracles import gnu_text

LENGTH = "length: cntb x0; ret\n"
PRCTL, GETPID = 167, 172
SET_VL, GET_VL, INHERIT = 50, 51, 1 << 17
EINVAL = 22


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(source, line):
        (tmp_path / "p.s").write_text(source)
        return CliRunner().invoke(main, line.split(), catch_exceptions=False)

    return invoke


def machine(source, core=None, **options):
    return optab.Machine(optab.assemble(source), core, **options)


@pytest.mark.parametrize(
    ("core", "asked", "bits"),
    [
        (None, None, 128),
        ("none", 2048, 2048),
        ("simple", None, 128),
        ("simple", np.int64(512), 512),
        ("neoverse-v1", None, 256),
        ("neoverse-v1", 256, 256),
        ("neoverse-v2", None, 128),
    ],
)
def test_a_machine_has_its_cores_length_or_the_one_asked_for(core, asked, bits):
    assert 8 * machine(LENGTH, core, vector_bits=asked).call("length", returns=int).value == bits


@pytest.mark.parametrize(
    ("core", "asked", "message"),
    [
        ("neoverse-v1", 128, "neoverse-v1 has vectors of 256 bits\nhint: for 128 bits, choose the core none or simple"),
        ("cortex-a53", 256, "cortex-a53 has no SVE"),
        *((None, bad, "a vector has 128, 256, 512, 1024 or 2048 bits") for bad in (0, 384, 4096, 256.0, "256", [128])),
    ],
)
def test_a_length_that_cannot_be_had_is_refused(core, asked, message):
    with pytest.raises(optab.Error, match=message):
        machine(LENGTH, core, vector_bits=asked)


@pytest.mark.parametrize("line", ["run p.s", "profile p.s", "exec"])
@pytest.mark.parametrize("core", ["none", "simple"])
def test_a_program_runs_at_the_length_asked_for(command, line, core):
    source = "_start: cntb x0; mov x8, #93; svc #0"
    assert command(source, f"{line} --core {core} --vector-bits 512{' p.s' * (line == 'exec')}").exit_code == 64


@pytest.mark.parametrize("line", ["run p.s", "bench p.s --call length()", "loop p.s", "check --lower a+a a=4xf32"])
def test_each_command_refuses_another_length_for_a_real_core(command, line):
    done = command(LENGTH, f"{line} --core neoverse-v2 --vector-bits 256")
    assert done.exit_code == 2
    assert "neoverse-v2 has vectors of 128 bits" in done.stderr


def test_a_benchmark_runs_at_the_length_asked_for():
    program = optab.assemble("f: 1: decb x0; cbnz x0, 1b; ret")
    rows = optab.bench(program, "f(256)", cores=[None, "simple"], vector_bits=1024)
    assert [row.instructions for row in rows] == [5, 5]


def test_a_baseline_holds_only_for_its_own_length(command):
    line = "bench p.s --call length() --core none"
    assert command(LENGTH, f"{line} --vector-bits 512 --json old.json").exit_code == 0
    assert command(LENGTH, f"{line} --vector-bits 512 --baseline old.json").exit_code == 0
    assert "saved with --vector-bits 512" in command(LENGTH, f"{line} --baseline old.json").stderr


def test_a_kernel_is_checked_at_the_length_asked_for(tmp_path):
    """It handles one vector."""
    kernel = tmp_path / "k.s"
    kernel.write_text("kernel: ptrue p0.s, vl8; ld1w z0.s, p0/z, [x0]; add z0.s, z0.s, z0.s; st1w z0.s, p0, [x1]; ret")
    options = {"lower": "a + a", "inputs": {"a": "8xi32"}, "kernel": kernel, "core": None}
    assert [optab.check(**options, vector_bits=bits).passed for bits in (128, 256)] == [0, 1]


def test_results_have_z_and_p_registers_if_the_core_does(command):
    source = "f: index z3.d, #1, #1; ptrue p2.s, vl3; setffr"
    shown = json.loads(command(source, "run p.s --core neoverse-v1 --json -").stdout)["registers"]
    assert int(shown["z3"], 16) == 4 << 192 | 3 << 128 | int(shown["v3"], 16)
    assert (shown["v3"], shown["p2"], shown["ffr"]) == (hex(2 << 64 | 1), "0x111", "0xffffffff")
    assert "z0" not in machine("f: ret", "neoverse-n1").call("f").registers


def test_a_trace_gives_lanes_and_the_active_lanes_stores(command):
    source = "ptrue p1.s, vl3; fmov z2.s, #1.5; fadd z2.s, p1/m, z2.s, z2.s; st1w z2.s, p1, [sp]\n"
    source += f"fmov s2, s2; mov z3.h, #7; mov x8, #{GETPID}; svc #0"
    trace = " ".join(command(source, "run p.s --core none --vector-bits 256 --trace").stderr.split())
    for change in ("p1.s=[11100000]", "z2.s=[3.0 3.0 3.0 1.5*5]", f"]=0x{'40400000' * 3} ", "v2=0x40400000 (3.0)"):
        assert change in trace
    assert "z3.h=[0x7*16]" in trace and "z3[255:128]=0x0 p1=0x0" in trace


def test_a_listing_is_the_same_with_and_without_sve_until_it_is_used(command):
    def listing(source, core):
        return command(source, f"run p.s --regs --core {core}").stderr.partition("nzcv")[2].partition("instruction")[0]

    assert listing("fmov d1, #2.0", "neoverse-v1") == listing("fmov d1, #2.0", "neoverse-n1")
    assert "p7   0x0101\n     .d   11\n" in listing("ptrue p7.d; mov x8, #93; svc #0", "neoverse-v2")


def test_a_system_call_keeps_only_the_v_registers():
    source = f"f: mov z7.b, #-1; ptrue p15.b; setffr; mov x8, #{GETPID}; svc #0; ret"
    after = machine(source, vector_bits=512).call("f").registers
    assert (after["z7"], after["p15"], after["ffr"]) == ((1 << 128) - 1, 0, 0)


def test_prctl_gives_the_one_length_that_there_is(capfd):
    def prctl(guest, *arguments):
        return guest.call("f", *arguments, returns=int).value

    source = f"f: mov x8, #{PRCTL}; svc #0; ret"
    guest = machine(source, vector_bits=256)
    assert [prctl(guest, SET_VL, asked) for asked in (32, 8192, 0, 24, 8208, 1 << 16 | 32)] == [32, 32, *[-EINVAL] * 4]
    assert capfd.readouterr().err == ""
    assert prctl(guest, SET_VL, 16 | INHERIT) == prctl(guest, GET_VL) == 32 | INHERIT
    assert "asks for vectors of 128 bits, and gets 256" in capfd.readouterr().err
    assert prctl(machine(source, "neoverse-n1"), GET_VL) == -EINVAL


HANDLED = """
f:      stp x0, x1, [sp, #-32]!
        adr x2, handler
        mov x3, #4                      // SA_SIGINFO
        stp x2, x3, [sp, #-32]!
        stp xzr, xzr, [sp, #16]
        mov x0, #5; mov x1, sp; mov x2, #0; mov x3, #8; mov x8, #134; svc #0
        ldp x9, x10, [sp, #32]
        add sp, sp, #64
        mov z1.b, #-1
        brk #0
        ret
handler: ldr x3, [x2, #440]             // pc
        add x3, x3, #4
        str x3, [x2, #440]
        add x2, x2, #464 + 528          // The record after the first.
        str w10, [x2, x9]
        ret
"""


@pytest.mark.parametrize(
    ("bits", "offset", "value", "message"),
    [
        (256, 8, 16, "cannot change the vector length"),
        (256, 0, 0x1234, "no signal frame"),
        (256, 0, 0x4650_8001, "no signal frame"),
        *((256, 4, size, "no signal frame") for size in (0, 24, 32, 8192)),
        *((2048, offset, 16, "no signal frame") for offset in (4, 8, 16, 32)),
    ],
)
def test_a_spoiled_record_in_a_signals_frame_is_a_fault(bits, offset, value, message):
    with pytest.raises(optab.Error, match=message):
        machine(HANDLED, vector_bits=bits).call("f", offset, value)


def test_a_handler_may_leave_the_registers_out_of_the_record():
    def z1(size):
        return machine(HANDLED, vector_bits=256).call("f", 4, size).registers["z1"]

    assert (z1(1120), z1(16)) == ((1 << 256) - 1, (1 << 128) - 1)


def test_a_program_is_told_if_a_signal_needs_more_stack_than_usual():
    def told(bits):
        process = Process(optab.assemble("nop").image, None, vector_bits=bits)
        process.start()
        start = process.registers()["sp"] + 24
        pairs = np.frombuffer(process.memory.read(start, process.stack_top - start & -16), "<u8").reshape(-1, 2)
        return dict(pairs.tolist()).get(51)

    assert told(512) is None
    assert 32 * 256 + 17 * 32 + 528 + 592 < told(2048) < 10_240


def test_conditions_have_sves_names_too():
    names = ["none", "any", "nlast", "last", "first", "nfrst", "pmore", "plast", "tcont", "tstop"]
    source = "".join(f"b.{name} .; csinc x0, x1, x2, {name}; cset w3, {name}\n" for name in names)
    assert optab.assemble(source).text == gnu_text(source)


def test_of_z8_a_function_must_keep_only_d8():
    def warnings(body):
        return machine(f"f: {body}; ret", vector_bits=256).call("f").warnings

    assert warnings("mov z8.s, #1") == [
        "f clobbers callee-saved d8 (the low half of v8); restore each before returning"
    ]
    assert warnings("str d8, [sp, #-16]!; mov z8.s, #1; ptrue p4.b; ldr d8, [sp], #16") == []
    assert warnings("addvl sp, sp, #-1; str z8, [sp]; mov z8.s, #1; ldr z8, [sp]; addvl sp, sp, #1") == []
