"""Go's arguments and their spelling.

They are the arguments of `isa.arguments`, except that Go puts the width in the opcode and not in the register's
name. So every R register is in bank x and every F register in bank d, until a row gives it its width.
"""

from dataclasses import dataclass

from isa.arguments import SP, ZR, Argument, Float, Imm, Mem, Name, Reg, Rel, Shifted

TMP = Reg("x", 27)  # Go's REGTMP, the scratch register of multi-word rows.

# R18 belongs to the platform and R28 holds the goroutine, so Go hides both behind other names.
_SPECIAL_NAMES = {18: "R18_PLATFORM", 28: "g", ZR: "ZR", SP: "RSP"}
_REGISTER_NAMES = {
    **{Reg("x", number): _SPECIAL_NAMES.get(number, f"R{number}") for number in range(SP + 1)},
    **{Reg("d", number): f"F{number}" for number in range(32)},
}
REGISTERS = {name: register for register, name in _REGISTER_NAMES.items()} | {"LR": Reg("x", 30)}
SHIFT_OPERATORS = {"lsl": "<<", "lsr": ">>", "asr": "->", "ror": "@>"}


@dataclass(frozen=True, slots=True)
class Address:
    """`$8(R1)`: the address itself, not what it holds."""

    base: Reg
    offset: Imm


GoArgument = Argument | Address


def spell(argument: GoArgument) -> str:
    """The argument as Go writes it. An address's write-back mode is not shown: it is a suffix of the opcode."""
    match argument:
        case Reg():
            return _REGISTER_NAMES[argument]
        case Imm(value) | Float(value):
            return f"${value!r}"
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
