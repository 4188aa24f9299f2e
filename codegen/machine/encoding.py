"""What the instruction table says of an instruction over virtual registers, learnt by assembling it."""

import re
from functools import lru_cache

from assembler.link.linker import link
from assembler.source import assemble_source
from codegen.machine.instructions import Area, Instruction, Operand, Placeholder, Register
from common.errors import Error
from isa.effects import effects_of

_DISPLACEMENT = re.compile(r", #-?\d+\]$")


@lru_cache(maxsize=1 << 14)
def word_of(text: str) -> int:
    return int.from_bytes(link([assemble_source(text, "<kernel>", "gnu", (), {})]).text, "little")


def mentions(instruction: Instruction) -> list[Register]:
    """The registers in the order of the text, with any repeats."""
    return [register for each in instruction.operands if isinstance(each, Operand) for register in each.registers]


@lru_cache(maxsize=1 << 14)  # Each pass asks again.
def sample_word(instruction: Instruction) -> int:
    """A word that is timed like the instruction. Each register's number is its index in `mentions`."""
    return word_of(_sample(instruction))


def feature_of(instruction: Instruction) -> str | None:
    """The feature that a core needs for it, or None if the table has no such instruction."""
    return effects_of(sample_word(instruction)).feature if _assembles(_sample(instruction)) else None


def low_registers(instruction: Instruction) -> list[Register]:
    """Those that must be among v0-v15, because a 16-bit lane's index takes the top bit of their field."""
    last = instruction.operands[-1] if instruction.operands else None
    if isinstance(last, Operand) and last.spelling.startswith("v#.h["):
        others = _sample(instruction).rpartition(",")[0]
        if not _assembles(f"{others}, {last.text(lambda _: 31)}"):
            return [last.register]
    return []


@lru_cache(maxsize=1 << 10)
def _assembles(text: str) -> bool:
    try:
        word_of(text)
    except Error:
        return False
    return True


def _sample(instruction: Instruction) -> str:
    # SVE's destructive instructions name a register twice.
    registers = mentions(instruction)
    numbers = iter([registers.index(each) if each.scalable else index for index, each in enumerate(registers)])
    operands = []
    for operand in instruction.operands:
        if isinstance(operand, Operand):
            operand = _DISPLACEMENT.sub("]", operand.text(lambda _: next(numbers)))
        elif isinstance(operand, Placeholder):
            operand = "." if operand.area in (Area.DATA, Area.STACK) else "[sp]"
        operands.append(operand)
    return f"{instruction.mnemonic} {', '.join(operands)}"
