"""`run --trace` and `run --regs`."""

import json
import re
from pathlib import Path

import pytest

from tests.optab.running import run

EXAMPLES = Path(__file__).parents[3] / "examples"
WIDE = """
    mov x0, #-1; dup v0.2d, x0; movi v1.16b, #0x85; fmul v2.8h, v1.8h, v1.8h; fneg v3.2d, v1.2d; fneg v4.4s, v1.4s
    fneg v5.8h, v1.8h; sub sp, sp, #128; mov x1, sp
    st4 {v0.16b-v3.16b}, [x1]; ld4 {v28.16b-v31.16b}, [x1], #64
"""


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def traced(source, *options):
    """Each instruction's cycle, and the rest of its lines after the address."""
    listing = re.split(r"(?m)^(?=\S)", run(source, "--trace", *options).stderr)[0]
    parts = re.split(r"(?m)^ *(\d+) 0x[0-9a-f]+  ", listing)[1:]
    return [(int(cycle), " ".join(rest.split())) for cycle, rest in zip(parts[::2], parts[1::2], strict=True)]


def test_a_trace_shows_what_changed():
    source = """
        mov x1, #300; mov x1, #300; cmp x1, x1; b.eq over; nop
    over:
        fmov d0, #1.5; fadd d0, d0, d0; strh w1, [sp, #-16]!; stxr w2, x1, [sp]; mov x8, #172; svc #0
    """
    cycles, lines = zip(*traced(source, "--core", "none"), strict=True)
    stack = re.search(r"sp=(\w+)", lines[6])[1]
    assert cycles == tuple(range(1, 11))
    assert lines == (
        "mov x1, #300 x1=0x12c (300)",
        "mov x1, #300",
        "cmp x1, x1 nzcv=-ZC-",
        "b.eq over",
        "fmov d0, #1.5 v0=0x3ff8000000000000 (1.5)",
        "fadd d0, d0, d0 v0=0x4008000000000000 (3.0)",
        f"strh w1, [sp, #-16]! sp={stack} [{stack}]=0x012c",
        "stxr w2, x1, [sp] x2=0x1",
        "mov x8, #172 x8=0xac (172)",
        "svc #0 x0=0x3e8 (1000)",
    )


def test_a_trace_shows_an_exception_when_it_is_first_raised():
    lines = [line for _, line in traced("fcvtzs wzr, d0; fmov d0, #1.5; fcvtzs wzr, d0; fcvtzs wzr, d0")]
    assert ["fpsr=0x10" in line for line in lines] == [False, False, True, False]


def test_the_cycles_show_a_wait_for_an_operand():
    cycles = [cycle for cycle, _ in traced("fadd d0, d0, d0\n" * 3, "--core", "cortex-a53")]
    assert [cycles[1] - cycles[0], cycles[2] - cycles[1]] == [4, 4]


@pytest.mark.parametrize("core", ["none", "cortex-a53", "neoverse-n1"])
@pytest.mark.parametrize(
    "source",
    [
        (EXAMPLES / "fibonacci.s").read_text(),
        "mov x1, #40; 1: str x1, [sp, #-64]!; ldr x2, [sp]; mrs x3, pmccntr_el0; subs x1, x1, #1; b.ne 1b; ret",
        "main: mov x0, #9; ret",
        "mov x0, #8; ldr x0, [x0]",
        "nop; brk #0",
        "mov x0, #2; br x0",
        "1: add x0, x0, #1; b 1b",
    ],
    ids=["example", "loop", "main", "fault", "brk", "jump", "limit"],
)
def test_a_traced_run_is_the_plain_run(source, core):
    plain, stepped = (
        run(source, "--core", core, "--max-instructions", "500", "--json", name, *options)
        for name, options in (("plain", []), ("stepped", ["--trace"]))
    )
    counts = json.loads(Path("plain").read_text())
    assert json.loads(Path("stepped").read_text()) == counts
    assert stepped.stdout == plain.stdout
    assert len(re.findall(r"(?m)^ *\d+ 0x\w+  ", stepped.stderr)) == counts["instructions"]


def test_the_programs_output_comes_in_its_place():
    source = 'mov x0, #2; adr x1, 1f; mov x2, #3; mov x8, #64; svc #0; ret; 1: .ascii "hi\\n"'
    assert re.search(r"mov x8, #64.*\nhi\n.*svc #0 +x0=0x3\n", run(source, "--trace").stderr)


def test_a_trace_shows_what_a_system_call_wrote():
    _, uname = traced("sub x0, sp, #512; mov x8, #160; svc #0")[-1]
    assert re.search(rf"x0=0x0 \[\w+\]=0x0+{b'Linux'[::-1].hex()} .* \(390 bytes in all\)$", uname)


def test_a_traced_loop_that_changes_nothing_ends():
    done = run("1: nop; b 1b", "--trace")
    assert done.exit_code == 124
    assert "an endless loop" in done.stderr


def test_output_fits_80_columns():
    done = run(WIDE, "--trace", "--regs", "--core", "neoverse-n1")
    assert done.exit_code == 0
    assert [line for line in done.stderr.splitlines() if len(line) > 80] == []


def test_registers_are_shown_as_numbers_after_a_fault():
    source = "mov x3, #-5; fmov s1, #0.125; fmov v2.2d, #-2.5; mvni v4.4s, #6; fmov h5, #3.0; cmp x3, #0; ldr x0, [x0]"
    done = run(source, "--regs", "--core", "none")
    shown = {entry.split()[0]: " ".join(entry.split()) for entry in re.split(r"\n(?=\S)", done.stderr)}
    assert (done.exit_code, done.stdout) == (139, "")
    assert shown["x3"] == "x3 0xfffffffffffffffb -5"
    assert shown["nzcv"] == "nzcv 0xa N-C-"
    assert shown["pc"] == "pc 0x0000000000400018"
    assert "f32 0.125 i64" in shown["v1"]
    assert "f64 -2.5 -2.5 f32" in shown["v2"]
    assert shown["v4"].endswith("i32 -7 -7 -7 -7")
    assert "f16 3.0 " in shown["v5"]
    assert shown["zero"].startswith("zero v0 v3 v6 ")
