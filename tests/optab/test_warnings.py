"""`result.warnings`: exact in every tier and on every core, silent about right code, and with no effect on a run."""

import re
from random import Random

import numpy as np
import pytest

import optab
from optab.result import result_of
from simulator.process import overruns
from simulator.process.calling import Caller
from simulator.process.process import Process
from simulator.timing.cores import load_core
from tests.simulator.tiers import INTERPRETER, REGIONS, STENCILS, set_tier
from tests.strategies import QUICK, SCALE

LOADS = {1: "ldrb w4, [x3]", 4: "ld1r {v0.4s}, [x3]", 16: "ldp x4, x5, [x3]", 64: "ld4 {v0.16b-v3.16b}, [x3]"}
# Each reads at the x2 offsets from x0 that are listed at x1, and prefetches far outside.
WALKS = "".join(
    f"""
    walk{size}: ldr x3, [x1], #8
        add x3, x0, x3
        prfum pldl1keep, [x3, #-200]
        {load}
        prfm pldl1keep, [x3, #200]
        subs x2, x2, #1
        b.ne walk{size}
        ret"""
    for size, load in LOADS.items()
)
PROGRAM = optab.assemble(WALKS + "\ncopy: ldrb w2, [x0, x1]; strb w2, [x0, x1]; ret\npoke: strb wzr, [x0, x1]; ret")
TIERS = [STENCILS] if QUICK else [INTERPRETER, STENCILS, REGIONS]


def distances(result):
    """How far each warning says that a read of the first argument went, by its side."""
    found = [re.match(r"read (\d+) bytes? (past|before) the \w+ of argument 1,", each) for each in result.warnings]
    assert all(found), result.warnings
    return {each[2]: int(each[1]) for each in found}


@pytest.mark.parametrize("core", [None, "cortex-a53"])
@pytest.mark.parametrize("tier", TIERS)
def test_reads_are_exact_to_the_byte(core, tier, monkeypatch):
    monkeypatch.setattr(overruns, "_WORTH_COMPILING", 1 << 60 if QUICK else 2000)
    machine, random = optab.Machine(PROGRAM, core), Random(0)
    set_tier(machine._process.cpu.thresholds, tier)
    for _ in range(30 if QUICK else 150 * SCALE):
        size, length = random.choice(list(LOADS)), random.choice([64, 100, 3008, 4090, 4096, 4100, 8192, 9000])
        start = random.choice([0, 0, 3, 64, 4096])
        owner = np.zeros(start + length + 500, np.uint8)
        array = owner[start : start + length] if start else np.zeros(length, np.uint8)
        neighbours = random.choice([[], [owner[-100:]]])
        for _ in range(2):  # One call's overruns must not hide the next one's.
            low, high = (random.choice([0, 0, 1, 15, 100]) for _ in range(2))
            offsets = [-low, length - size + high, *(random.randint(-low, length - size + high) for _ in range(40))]
            random.shuffle(offsets)
            result = machine.call(f"walk{size}", array, np.array(offsets), len(offsets), *neighbours)
            assert distances(result) == {side: far for side, far in (("before", low), ("past", high)) if far}
            assert all(f"`{LOADS[size].split()[0]} " in each for each in result.warnings)


@pytest.mark.parametrize("core", [None, "neoverse-n1"])
def test_one_read_among_many_is_found_and_changes_no_count(core):
    offsets = np.arange(20_000 if QUICK else 600_000) % 1000
    offsets[len(offsets) // 2], offsets[-7] = -2, 1001
    array = np.zeros(1008, np.uint8)[4:]
    result = optab.Machine(PROGRAM, core).call("walk4", array, offsets, len(offsets))
    assert distances(result) == {"before": 2, "past": 1}
    unwatched = Process(PROGRAM.image, core and load_core(core))
    Caller(unwatched, 0, warns=False).call("walk4", [array, offsets, len(offsets)], None)
    for figure in ("instructions", "cycles", "breakdown", "caches", *["registers"] * bool(core)):
        assert getattr(result, figure) == getattr(result_of(unwatched), figure)


def test_a_warning_names_the_array_the_instruction_and_its_line(tmp_path):
    (tmp_path / "k.s").write_text("f: ldr x0, [x0, #8]\nldr x0, [x0]\nldr q0, [x0]\nret\n")
    result = optab.Machine(optab.load(tmp_path / "k.s")).call("f", optab.struct(0, [np.zeros(3, np.float32)]))
    array = "entry 1 of member 2 of argument 1"
    assert result.warnings == [
        f"read 4 bytes past the end of {array}, which has 12: `ldr q0, [x0]` at {tmp_path}/k.s:3"
    ]


def test_touching_views_and_the_gaps_of_a_strided_one_are_in_bounds():
    machine, x = optab.Machine(PROGRAM, None), np.zeros(64, np.uint8)
    assert machine.call("walk16", x[:8], np.array([0]), 1, x[8:]).warnings == []
    assert machine.call("walk16", x[::-8], np.array([-56, -15]), 2).warnings == []
    assert distances(machine.call("walk16", x[::-8], np.array([-57, -14]), 2)) == {"before": 1, "past": 1}


def test_an_empty_array_has_no_byte_to_read():
    assert distances(optab.Machine(PROGRAM).call("walk4", np.zeros(0), np.array([0]), 1)) == {"past": 4}


def test_a_tagged_pointer_is_watched():
    machine = optab.Machine(PROGRAM, None)
    set_tier(machine._process.cpu.thresholds, STENCILS)
    offsets = np.array([0] * 20 + [-1, 5]) + (1 << 56)
    assert distances(machine.call("walk4", np.zeros(12, np.uint8)[4:], offsets, 22)) == {"before": 1, "past": 1}


def test_the_built_in_library_is_named_and_reads_no_more_than_it_must():
    machine = optab.Machine(optab.assemble("copy: b memcpy\nlength: b strlen"), None)
    for size in range(40):
        assert machine.call("copy", np.zeros(size, np.uint8), np.ones(size, np.uint8), size).warnings == []
        assert machine.call("length", "x" * size).warnings == []
    (warning,) = machine.call("copy", np.zeros(9, np.uint8), np.ones(8, np.uint8), 9).warnings
    assert re.fullmatch("read 1 byte past the end of argument 2, .* in memcpy", warning)


@pytest.mark.parametrize(("offset", "where"), [(8, "past the end"), (-1, "before the start")])
def test_a_stray_write_is_an_error_at_its_instruction_or_a_warning_if_it_changes_nothing(offset, where):
    machine, array = optab.Machine(PROGRAM), np.zeros(16, np.uint8)[4:12]
    assert f"write 1 byte {where} of argument 1" in machine.call("copy", array, offset).warnings[1]
    with pytest.raises(optab.Error, match=rf"byte {offset} of argument 1, which has 8\)\n.*strb wzr"):
        machine.call("poke", array, offset)


@pytest.mark.parametrize("core", [None, "cortex-a53"])
@pytest.mark.parametrize(
    ("body", "clobbered"),
    [
        *((f"mov x{number}, #0", f"x{number}") for number in (19, 28, 29)),
        ("mov x20, #3; 1: subs x20, x20, #1; b.ne 1b", "x20"),
        ("add x21, x21, #1", "x21"),
        ("movi v8.4s, #0; eor v15.16b, v15.16b, v15.16b", "d8 d15"),
        ("stp x19, x20, [sp, #-16]!; ldp x20, x19, [sp], #16", "x19 x20"),
        ("str s9, [sp, #-16]!; ldr s9, [sp], #16", "d9"),
        ("sub sp, sp, #16", "sp"),
        ("stp x29, x30, [sp, #-16]!; bl 1f; ldp x29, x30, [sp], #16; ret; 1: mov w22, wzr", "x22"),
        ("stp d8, d9, [sp, #-16]!; movi v8.4s, #1; ldp d8, d9, [sp], #16", ""),
        ("mov x9, x19; mov x19, #1; mov x19, x9", ""),
        ("mov v8.d[1], x30; movi v7.4s, #1; movi v16.4s, #1; mov x18, #1", ""),
        ("cbz x0, 1f; mov x19, #1; 1:", ""),
    ],
)
def test_a_clobbered_register_is_named(body, clobbered, core):
    machine = optab.Machine(optab.assemble(f"f: {body}\nret\ng: ret"), core)
    assert re.findall(r"\b(?:[xd]\d+|sp)\b", " ".join(machine.call("f").warnings)) == clobbered.split()
    assert machine.call("g").warnings == []


def test_callee_saved_registers_still_start_and_end_as_zero():
    source = "f: cbz x0, 1f; ret; 1: add x0, x19, #5; b 2f; 2: fmov x1, d8; ret"
    registers = optab.Machine(optab.assemble(source)).call("f").registers
    assert {name for name, value in registers.items() if value} == {"x0", "x30", "sp"}
    assert registers["x0"] == 5
