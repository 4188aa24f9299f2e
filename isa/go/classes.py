"""Go's operand classes, by the names in its assembler. A class picks the row; the base row checks the fields."""

from collections.abc import Callable
from typing import NamedTuple

from isa.arguments import CONDITIONS, EXTENDS, SHIFTS, SP, ZR, Float, Imm, Mem, Name, Reg, Rel, Shifted
from isa.go.arguments import TMP, Address, GoArgument, displacement
from isa.go.constants import build, halves_unlike, is_addcon, is_bitcon, is_movcon, unsigned
from isa.go.shapes import Shape


class OperandClass(NamedTuple):
    name: str
    meaning: str
    accepts: Callable[[GoArgument, Shape], bool]


def _register(name: str, meaning: str, bank: str, *excluded: int) -> OperandClass:
    return OperandClass(name, meaning, lambda a, _: isinstance(a, Reg) and a.bank == bank and a.number not in excluded)


def _modified(name: str, meaning: str, hows: tuple[str, ...]) -> OperandClass:
    return OperandClass(name, meaning, lambda a, _: isinstance(a, Shifted) and a.how in hows)


def _constant(name: str, meaning: str, test: Callable[[int, int], bool]) -> OperandClass:
    """`test` sees the constant as unsigned, and the opcode's width. Go would cut a wider constant short; we refuse."""

    def accepts(argument: GoArgument, shape: Shape) -> bool:
        if not isinstance(argument, Imm) or argument.value >> shape.bits not in (0, -1):
            return False
        return test(unsigned(argument.value, shape.bits), shape.bits)

    return OperandClass(name, meaning, accepts)


def _is_movcon_class(value: int, bits: int) -> bool:
    # Go files a bitmask that is also a shifted ADDCON under BITCON alone.
    return is_movcon(value, bits) and not (value > 0xFFF and is_addcon(value) and is_bitcon(value, bits))


def _is_one_halfword(argument: GoArgument) -> bool:
    return isinstance(argument, Imm) and len(halves_unlike(0, argument.value, 64)) == 1


def _built_in(words: int) -> Callable[[int, int], bool]:
    return lambda value, bits: len(build(Reg("w" if bits == 32 else "x", TMP.number), value)) == words


def _memory(name: str, meaning: str, test: Callable[[int, int], bool], mode: str = "offset") -> OperandClass:
    """`test` sees the displacement, and the size of the access."""

    def accepts(argument: GoArgument, shape: Shape) -> bool:
        if not isinstance(argument, Mem) or _is_indexed(argument):
            return False
        return argument.mode == mode and test(displacement(argument), shape.access)

    return OperandClass(name, meaning, accepts)


def _address(name: str, meaning: str, test: Callable[[int], bool]) -> OperandClass:
    return OperandClass(name, meaning, lambda a, _: isinstance(a, Address) and test(displacement(a)))


def _is_indexed(argument: GoArgument) -> bool:
    return isinstance(argument, Mem) and argument.mode == "offset" and isinstance(argument.offset, Reg | Shifted)


def _scaled(offset: int, size: int, beyond: int = 0) -> bool:
    return offset % size == 0 and 0 <= offset <= beyond + 0xFFF * size


def _nine_bits(offset: int, _size: int) -> bool:
    return -256 <= offset <= 255


# fmt: off
REG      = _register("REG",  "R0-R30",              "x", ZR, SP)
ZREG     = _register("ZREG", "R0-R30 or ZR",        "x", SP)
RSP      = _register("RSP",  "R0-R30 or RSP",       "x", ZR)
FREG     = _register("FREG", "F0-F31",              "d")
SHIFT    = _modified("SHIFT",  "a shifted register",   SHIFTS)
EXTREG   = _modified("EXTREG", "an extended register", EXTENDS)
ZERO     = OperandClass("ZCON", "$0 or ZR",            lambda a, _: a in (Imm(0), Reg("x", ZR)))
ZEROREG  = OperandClass("ZR",   "ZR",                  lambda a, _: a == Reg("x", ZR))
ZREG0    = OperandClass("ZREG", "R0-R30, ZR or $0",    lambda a, shape: a == Imm(0) or ZREG.accepts(a, shape))

CON      = OperandClass("VCON", "a constant",          lambda a, _: isinstance(a, Imm))
ADDCON   = _constant("ADDCON",  "a 12-bit constant",   lambda v, _: is_addcon(v))
ADDCON2  = _constant("ADDCON2", "a 24-bit constant",   lambda v, _: v < 1 << 24)
BITCON   = _constant("BITCON",  "a bitmask",           is_bitcon)
MOVCON   = _constant("MOVCON",  "a 16-bit constant",   _is_movcon_class)
MOVCON2  = _constant("MOVCON2", "a 32-bit constant",   _built_in(2))
MOVCON3  = _constant("MOVCON3", "a 48-bit constant",   _built_in(3))
VCON     = _constant("VCON",    "a 64-bit constant",   _built_in(4))
HALFCON  = OperandClass("VCON", "one non-zero halfword", lambda a, _: _is_one_halfword(a))
FCON     = OperandClass("FCON", "a floating-point constant", lambda a, _: isinstance(a, Float))
FZERO    = OperandClass("FCON", "$0.0",                lambda a, _: isinstance(a, Float) and repr(a.value) == "0.0")

COND     = OperandClass("COND", "a condition",         lambda a, _: isinstance(a, Name) and a.text in CONDITIONS)
SBRA     = OperandClass("SBRA", "a label",             lambda a, _: isinstance(a, Rel))

ZOREG    = _memory("ZOREG",   "(Rn)",                         lambda offset, _: offset == 0)
UOREG    = _memory("UOREG",   "an aligned 12-bit offset(Rn)", _scaled)
SOREG    = _memory("SOREG",   "a 9-bit offset(Rn)",           _nine_bits)
OREG4K   = _memory("OREG4K",  "an offset(Rn) within 4095",    lambda offset, _: abs(offset) <= 0xFFF)
LOREG    = _memory("LOREG",   "an aligned 24-bit offset(Rn)", lambda offset, size: _scaled(offset, size, 0xFFF000))
PREOREG  = _memory("SOREG.W", "a 9-bit offset(Rn)",           _nine_bits, "pre")
POSTOREG = _memory("SOREG.P", "a 9-bit offset(Rn)",           _nine_bits, "post")
ROFF     = OperandClass("ROFF", "(Rn)(Rm)",                   lambda a, _: _is_indexed(a))
AACON    = _address("AACON",  "a 12-bit $offset(Rn)",         lambda offset: is_addcon(abs(offset)))
AACON2   = _address("AACON2", "a 24-bit $offset(Rn)",         lambda offset: 0 <= offset < 1 << 24)
# fmt: on
