"""Whole programs of random instructions: what single ones cannot show of regions, lazy flags and shared checks."""

import os
from random import Random

import pytest
import unicorn
from unicorn import arm64_const as arm

import optab
from isa import registers
from simulator.process.process import Process
from simulator.timing.cores import core_names, load_core
from tests.simulator.random_programs import PAYLOAD, program
from tests.simulator.test_semantics import IN_UNICORN
from tests.simulator.tiers import INTERPRETER, NATIVE_TIERS, on_host_for, set_tier
from tests.strategies import scaled, thorough


def run_here(image, core, tier, hot=3):
    process = Process(image, core)
    set_tier(process.cpu.thresholds, tier, hot)
    process.start()
    stack = process.cpu[registers.STACK]
    with on_host_for(tier):
        process.run()
    return process, stack


def run_in_unicorn(image, stack):
    cpu = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
    cpu.ctl_set_cpu_model(arm.UC_CPU_ARM64_MAX)
    cpu.mem_map(image.text_address & -4096, 1 << 20)
    cpu.mem_map((stack & -4096) - 4096, 8192)
    for segment in image.segments:
        cpu.mem_write(segment.address, segment.data)
    cpu.reg_write(arm.UC_ARM64_REG_SP, stack)
    cpu.reg_write(arm.UC_ARM64_REG_NZCV, 0)
    cpu.emu_start(image.text_address, image.end)
    state = {f"x{i}": cpu.reg_read(getattr(arm, f"UC_ARM64_REG_X{i}")) for i in range(31)}
    state |= {f"v{i}": cpu.reg_read(getattr(arm, f"UC_ARM64_REG_Q{i}")) for i in range(32)}
    state |= {"sp": cpu.reg_read(arm.UC_ARM64_REG_SP), "nzcv": cpu.reg_read(arm.UC_ARM64_REG_NZCV) >> 28}
    return state, cpu.reg_read(arm.UC_ARM64_REG_FPSR), bytes(cpu.mem_read(image.symbols["data"], PAYLOAD))


@pytest.mark.parametrize("seed", range(scaled(40)))
def test_engines_and_unicorn_agree_on_a_random_program(seed):
    random = Random(f"{os.environ.get('OPTAB_SEED', '')}{seed}")
    core = load_core(core_names()[seed % len(core_names())])
    core = core._replace(features=core.features & IN_UNICORN)
    image = optab.assemble(program(random, core)).image
    interpreted, stack = run_here(image, core, INTERPRETER)
    native = [run_here(image, core, tier, hot=random.choice([3, 16]))[0] for tier in NATIVE_TIERS]
    expected = run_in_unicorn(image, stack)
    for process in (interpreted, *native):
        data = process.memory.read(image.symbols["data"], PAYLOAD)
        assert (process.registers(), process.cpu[registers.FPSR], data) == expected
    for process in native:
        assert process.cpu.interpreted < process.cpu.instructions == interpreted.cpu.instructions
        assert process.cpu.timing.accounts() == interpreted.cpu.timing.accounts()


@thorough
@pytest.mark.parametrize("seed", range(scaled(4)))
def test_engines_agree_on_a_random_program_with_sve(seed):
    random = Random(f"{os.environ.get('OPTAB_SEED', '')}{seed}")
    core = load_core(("neoverse-v1", "neoverse-v2")[seed % 2])
    image = optab.assemble(program(random, core)).image
    interpreted, *native = (run_here(image, core, tier)[0] for tier in (INTERPRETER, *NATIVE_TIERS))

    def ending(process):
        data = process.memory.read(image.symbols["data"], PAYLOAD)
        return process.registers(), process.cpu[registers.FPSR], data, process.cpu.timing.accounts()

    for process in native:
        assert process.cpu.interpreted < process.cpu.instructions
        assert ending(process) == ending(interpreted)
