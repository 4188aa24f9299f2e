"""Go's arguments and their spelling.

They are the arguments of `isa.arguments`, except that Go puts the width in the opcode and not in the register's
name. So every R register is in bank x and every F register in bank d, until a row gives it its width. A V register
with no arrangement is in bank v.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from isa.arguments import SP, ZR, Argument, Float, Imm, Lane, Mem, Name, Reg, Rel, Shifted, Vec, VecList
from isa.operands.general import SCRATCH

TMP = Reg("x", SCRATCH)  # Go's REGTMP, the scratch register of multi-word rows.

# R18 belongs to the platform and R28 holds the goroutine, so Go hides both behind other names.
_SPECIAL_NAMES = {18: "R18_PLATFORM", 28: "g", ZR: "ZR", SP: "RSP"}
_REGISTER_NAMES = {
    **{Reg("x", number): _SPECIAL_NAMES.get(number, f"R{number}") for number in range(SP + 1)},
    **{Reg("d", number): f"F{number}" for number in range(32)},
    **{Reg("v", number): f"V{number}" for number in range(32)},
}
REGISTERS = {name: register for register, name in _REGISTER_NAMES.items()} | {"LR": Reg("x", 30)}
SHIFT_OPERATORS = {"lsl": "<<", "lsr": ">>", "asr": "->", "ror": "@>"}
ARRANGEMENTS = {
    "B8": "8b",
    "B16": "16b",
    "H4": "4h",
    "H8": "8h",
    "S2": "2s",
    "S4": "4s",
    "D1": "1d",
    "D2": "2d",
    "Q1": "1q",
}
MODE_SUFFIXES = {"offset": "", "pre": ".W", "post": ".P"}

# The keywords besides conditions. The base rows know which system registers a program may use.
SYSTEM_REGISTER = re.compile(r"[A-Z][A-Z0-9_]*_EL[0-3]|NZCV|FPCR|FPSR|DAIF|DIT|SSBS|RNDR|RNDRRS")
PREFETCH = re.compile(r"P(?:LD|LI|ST)L[123](?:KEEP|STRM)")
CACHE_OPERATION = re.compile(r"ZVA|CVAC|CVAU|CIVAC|CVAP|CVADP")
BRANCH_TARGETS = re.compile(r"C|J|JC")
KEYWORDS = (SYSTEM_REGISTER, PREFETCH, CACHE_OPERATION, BRANCH_TARGETS)


@dataclass(frozen=True, slots=True)
class Address:
    """`$8(R1)`: the address itself, not what it holds."""

    base: Reg
    offset: Imm


@dataclass(frozen=True, slots=True)
class Pair:
    """`(R1, R2)`."""

    first: Reg
    second: Reg


GoArgument = Argument | Address | Pair


def render(opcode: str, arguments: Sequence[GoArgument]) -> str:
    suffix = "".join(MODE_SUFFIXES[argument.mode] for argument in arguments if isinstance(argument, Mem))
    return f"{opcode}{suffix} {', '.join(map(spell, arguments))}".rstrip()


def spell(argument: GoArgument) -> str:
    """The argument as Go writes it. An address's write-back mode is not shown: it is a suffix of the opcode."""
    match argument:
        case Reg():
            return _REGISTER_NAMES[argument]
        case Imm(value) if abs(value) > 0xFFFF:
            return f"${value:#x}"
        case Imm(value) | Float(value):
            return f"${value!r}"
        case Vec(number, arrangement):
            return f"V{number}.{arrangement[-1].upper()}{arrangement[:-1]}"
        case Lane(number, element, index):
            return f"V{number}.{element.upper()}[{index}]"
        case VecList(first, count, arrangement):
            return f"[{', '.join(spell(Vec((first + i) % 32, arrangement)) for i in range(count))}]"
        case Pair(first, second):
            return f"({spell(first)}, {spell(second)})"
        case Name(text):
            return text.upper()
        case Rel(offset):
            return f"{offset // 4}(PC)"
        case Shifted(register, how, amount) if how in SHIFT_OPERATORS:
            return f"{spell(register)}{SHIFT_OPERATORS[how]}{amount}"
        case Shifted(register, how, amount):
            return f"{spell(register)}.{how.upper()}" + (f"<<{amount}" if amount else "")
        case Mem(base, Reg() | Shifted() as index):
            return f"({spell(base)})({spell(index)})"
        case Mem(base):
            return f"{displacement(argument) or ''}({spell(base)})"
        case Address(base, step):
            return f"${step.value}({spell(base)})"
    return str(argument)


def displacement(address: Mem | Address) -> int:
    return address.offset.value if isinstance(address.offset, Imm) else 0
