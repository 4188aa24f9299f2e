"""Whole programs of random instructions: what single ones cannot show of regions, lazy flags and shared checks."""

import os
from functools import cache
from random import Random

import pytest
import unicorn
from unicorn import arm64_const as arm

import optab
from isa import registers
from isa.effects import effects
from isa.forms import forms_of
from simulator.cores import load_core
from simulator.process import Process
from tests.strategies import BASE_ROWS, SCALE, draw_word

DATA, FUEL, TARGET = 26, 27, 28  # The program's own registers, which the random instructions leave alone.
PAYLOAD = 8192
CONDITIONS = ["eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"]
FPCR_MODES = [0, 0, 1 << 24, 1 << 25, 3 << 24, 1 << 22, 3 << 22]


@cache
def computing_rows():
    """Rows that only compute: those on general registers, and then all."""

    def sample(row):
        return effects(draw_word(forms_of(row)[0], Random(0)))

    rows = [row for row in BASE_ROWS if row.timing not in ("system", "barrier", "branch") and not sample(row).access]
    return [row for row in rows if "sf" in row.bits and "ftype" not in row.bits], rows


def computation(random, core):
    while True:
        form = random.choice(forms_of(random.choice(random.choice(computing_rows()))))
        word = draw_word(form, random)
        for name, shift, _ in form.pattern.fields:
            if name in ("d", "n", "m", "a"):  # Few registers, so that results get used.
                word &= ~(0b11000 << shift)
        if form.feature in core.features and not any(w.register == registers.STACK for w in effects(word).writes):
            return f".inst {word:#x}"


def access(random):
    bank, op = random.choice("wxsdq"), random.choice(["ld", "st"])
    first, second = (f"{bank}{number}" for number in random.sample(range(8), 2))
    offset = 16 * random.randrange(-8, 8)
    return random.choice(
        [
            f"{op}ur {first}, [x{DATA}, #{random.randrange(-256, 256)}]",
            f"{op}p {first}, {second}, [x{DATA}, #{offset}]",
            f"{op}r {first}, [x{DATA}], #{offset}\n sub x{DATA}, x{DATA}, #{offset}",
            f"{op}p {first}, {second}, [sp, #-32]!\n add sp, sp, #32",
            f"and x{TARGET}, x{random.randrange(8)}, #0x7ff\n {op}r {first}, [x{DATA}, x{TARGET}]",
        ]
    )


def ending(random, here, count):
    label = f"block{random.choice([here, here, random.randrange(count)])}"
    register = f"x{random.randrange(8)}"
    return random.choice(
        [
            "",
            f"b.{random.choice(CONDITIONS)} {label}",
            f"b.{random.choice(CONDITIONS)} block{min(here + 2, count)}",
            f"tbnz x{FUEL}, #{random.randrange(4)}, {label}",
            f"cbz {register}, {label}",
            f"adr x{TARGET}, block{here + 1}\n br x{TARGET}",
            "bl leaf",
        ]
    )


def program(random, core):
    def body():
        count = random.randrange(8)
        return [access(random) if random.random() < 0.25 else computation(random, core) for _ in range(count)]

    count = random.randrange(1, 10)
    lines = [
        f"ldr x0, ={random.choice(FPCR_MODES)}",
        "msr fpcr, x0",
        f"ldr x{DATA}, =data + 4090",
        f"mov x{FUEL}, #600",
    ]
    lines += [f"ldr {bank}{i}, [x{DATA}, #{16 * i}]" for bank in "xq" for i in range(8)]
    lines += ["b block0", ".ltorg", "leaf:", *body(), "ret"]
    for index in range(count):
        lines += [f"block{index}: sub x{FUEL}, x{FUEL}, #1", f"tbnz x{FUEL}, #63, end", *body()]
        lines.append(ending(random, index, count))
    lines += [f"block{count}: b block0", "end: nop", ".data", ".balign 4096", "data:"]
    return "\n".join([*lines, ".byte " + ", ".join(map(str, random.randbytes(PAYLOAD))), ""])


def run_here(image, core, hot):
    process = Process(image, core)
    thresholds = process.cpu.thresholds
    thresholds.patience, thresholds.hot, thresholds.warm = (0, hot, 1 + hot // 8) if hot else (1 << 62, 1, 1)
    process.start()
    stack = process.cpu[registers.STACK]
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
    return state, bytes(cpu.mem_read(image.symbols["data"], PAYLOAD))


@pytest.mark.parametrize("seed", range(40 * SCALE))
def test_engines_and_unicorn_agree_on_a_random_program(seed):
    random, core = Random(f"{os.environ.get('OPTAB_SEED', '')}{seed}"), load_core("cortex-a53")
    image = optab.assemble(program(random, core)).image
    interpreted, stack = run_here(image, core, hot=0)
    compiled, _ = run_here(image, core, hot=random.choice([3, 16]))
    expected = run_in_unicorn(image, stack)
    for process in (interpreted, compiled):
        assert (process.registers(), process.memory.read(image.symbols["data"], PAYLOAD)) == expected
    assert compiled.cpu.interpreted < compiled.cpu.instructions == interpreted.cpu.instructions
    assert compiled.cpu.timing.accounts() == interpreted.cpu.timing.accounts()
