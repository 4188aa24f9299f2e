"""Runs lowered functions with no help from our assembler or simulator."""

import numpy as np
import unicorn
from unicorn import arm64_const as arm64

from codegen.compiler import compile_expression
from optab.kernel import type_of
from tests.oracles import gnu_text

CODE, STACK, ARRAYS, SPACING = 0x10000, 0x800000, 0x10000000, 0x1000000
KEPT = [
    getattr(arm64, f"UC_ARM64_REG_{name}")
    for name in [f"X{n}" for n in range(18, 30)] + [f"D{n}" for n in range(8, 16)]
]


def compile_for(expression, inputs, opt, core=None):
    types = {name: type_of(name, array) for name, array in inputs.items()}
    return compile_expression(expression, types, opt, core=core)


def run_in_unicorn(expression, inputs, opt, core=None):
    """The result. Fails on a read outside the inputs, a write outside the output, or a register not kept."""
    function = compile_for(expression, inputs, opt, core)
    output = np.full(function.output.shape, np.nan, np.float32)
    cpu = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
    cpu.mem_map(CODE, STACK - CODE)
    cpu.mem_write(CODE, gnu_text(function.source))
    spans = []
    for index, array in enumerate([*inputs.values(), output]):
        start = ARRAYS + index * SPACING
        cpu.mem_map(start, SPACING)
        cpu.mem_write(start, array.tobytes())
        cpu.reg_write(arm64.UC_ARM64_REG_X0 + index, start)
        spans.append((start, start + array.nbytes))
    stack = (STACK - 4096, STACK)
    allowed = {unicorn.UC_MEM_READ: [*spans[:-1], stack], unicorn.UC_MEM_WRITE: [spans[-1], stack]}

    def watch(cpu, access, address, size, value, data):
        assert any(start <= address and address + size <= end for start, end in allowed[access]), hex(address)

    cpu.hook_add(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, watch)
    kept = {register: 0x1234500 + register for register in KEPT} | {arm64.UC_ARM64_REG_SP: STACK}
    for register, value in kept.items():
        cpu.reg_write(register, value)
    cpu.reg_write(arm64.UC_ARM64_REG_LR, STACK - 4)
    cpu.emu_start(CODE, STACK - 4, count=10_000_000)
    assert cpu.reg_read(arm64.UC_ARM64_REG_PC) == STACK - 4
    assert {register: cpu.reg_read(register) for register in kept} == kept
    return np.frombuffer(cpu.mem_read(spans[-1][0], output.nbytes), np.float32).reshape(output.shape)
