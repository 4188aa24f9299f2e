"""Inputs on which other assemblers and emulators went wrong. Each case links to its report."""

import json
import struct
from pathlib import Path

import pytest

import optab
from isa.effects import effects

CASES = json.loads(Path(__file__).with_name("reported.json").read_text())


def cases(*kinds):
    return pytest.mark.parametrize("case", [c for c in CASES if c["kind"] in kinds], ids=lambda c: c["source"][:30])


def call(source, core="cortex-a53"):
    machine = optab.Machine(optab.assemble(f"f: {source}\nret\n"), core=core)
    machine.call("f")
    return machine.call("f")


@cases("encode")
def test_encodes(case):
    text = optab.assemble(case["source"], syntax=case["syntax"]).text
    assert [f"{word:08x}" for (word,) in struct.iter_unpack("<I", text)] == case["expect"]


@cases("reject")
def test_is_refused(case):
    with pytest.raises(optab.Error, match=r":1:\d+: error") as refusal:
        optab.assemble(case["source"], syntax=case["syntax"])
    assert "unknown" not in str(refusal.value)


@cases("execute", "timing")
def test_executes(case):
    found = call(case["source"]).registers
    assert {name: hex(found[name]) for name in case["expect"]} == case["expect"]


def test_a_register_of_the_wrong_width_gets_the_right_one_as_a_hint():
    with pytest.raises(optab.Error, match="did you mean w4"):
        optab.assemble("ldrb x4, [x5]")


def test_a_double_lane_past_the_second_does_not_decode():
    assert optab.disassemble(struct.pack("<I", 0x4FE21020)) == [".inst 0x4fe21020"]


def cycles_each(line):
    """What one more of these costs, in a run of them."""
    short, long = (call("sub x1, sp, #4096\nstr x1, [x1]\n" + f"{line}\n" * count).cycles for count in (20, 60))
    return (long - short) / 40


def test_a_post_indexed_load_does_not_wait_for_the_last_one_s_data():
    assert cycles_each("ldr x4, [x1], #8") == cycles_each("ldr x4, [x1]") < cycles_each("ldr x1, [x1]")


def test_a_written_back_base_is_a_result_that_later_instructions_depend_on():
    (word,) = struct.unpack("<I", optab.assemble("ldr x0, [x1], #8").text)
    assert [(write.register, write.role) for write in effects(word).writes] == [(0, "result"), (1, "base")]


def test_an_accumulating_instruction_reads_its_destination():
    assert cycles_each("sqdmlal v0.4s, v1.4h, v2.4h") > cycles_each("sqdmull v0.4s, v1.4h, v2.4h")
