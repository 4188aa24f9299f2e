"""Go's operand classes, by the names in its assembler. A class picks the row; the base row checks the fields."""

import re
from collections.abc import Callable
from typing import NamedTuple

from isa.arguments import (
    CONDITIONS,
    ELEMENT_BITS,
    EXTENDS,
    SHIFTS,
    SP,
    ZR,
    Float,
    Imm,
    Lane,
    Mem,
    Name,
    Reg,
    Rel,
    Shifted,
    Vec,
    VecList,
)
from isa.go.arguments import (
    BRANCH_TARGETS,
    CACHE_OPERATION,
    PREFETCH,
    SYSTEM_REGISTER,
    TMP,
    Address,
    GoArgument,
    Pair,
    displacement,
)
from isa.go.constants import build, halves_unlike, is_addcon, is_bitcon, is_movcon, unsigned
from isa.go.shapes import Shape
from isa.operands.vector_immediates import float_bytes

# Go refuses to read a write-only register and to write a read-only one. It has no name for ID_AA64ISAR2_EL1.
_READABLE = re.compile(rf"(?!PMSWINC_|ID_AA64ISAR2_)(?:{SYSTEM_REGISTER.pattern})")
_WRITABLE = re.compile(rf"(?!(?:CNT[PV]CT|CTR|DCZID|PMCEID[01])_|RNDR)(?:{SYSTEM_REGISTER.pattern})")
_LARGEST_FLOAT = {32: float.fromhex("0x1.fffffep127"), 64: float.fromhex("0x1.fffffffffffffp1023")}


class OperandClass(NamedTuple):
    name: str
    meaning: str
    accepts: Callable[[GoArgument, Shape], bool]


def _register(name: str, meaning: str, bank: str, *excluded: int) -> OperandClass:
    return OperandClass(name, meaning, lambda a, _: isinstance(a, Reg) and a.bank == bank and a.number not in excluded)


def _pair(meaning: str, member: OperandClass) -> OperandClass:
    def accepts(argument: GoArgument, shape: Shape) -> bool:
        return isinstance(argument, Pair) and all(member.accepts(r, shape) for r in (argument.first, argument.second))

    return OperandClass("PAIR", meaning, accepts)


def _vector(meaning: str, test: Callable[[str, Shape], bool]) -> OperandClass:
    """`test` sees the arrangement, in GNU's spelling."""
    return OperandClass("ARNG", meaning, lambda a, shape: isinstance(a, Vec) and test(a.arrangement, shape))


def _keyword(name: str, meaning: str, words: re.Pattern[str]) -> OperandClass:
    return OperandClass(name, meaning, lambda a, _: isinstance(a, Name) and bool(words.fullmatch(a.text.upper())))


def _float(meaning: str, test: Callable[[float, Shape], bool]) -> OperandClass:
    return OperandClass("FCON", meaning, lambda a, shape: isinstance(a, Float) and test(a.value, shape))


def _is_short_float(value: float, _shape: Shape) -> bool:
    # 2.0 has the encoding 0, which Go takes to mean that it has none.
    return value != 2.0 and value in float_bytes()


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
        if not isinstance(argument, Mem) or isinstance(argument.offset, Reg | Shifted):
            return False
        return argument.mode == mode and test(displacement(argument), shape.access)

    return OperandClass(name, meaning, accepts)


def _address(name: str, meaning: str, test: Callable[[int], bool]) -> OperandClass:
    return OperandClass(name, meaning, lambda a, _: isinstance(a, Address) and test(displacement(a)))


def _is_element(argument: GoArgument, shape: Shape) -> bool:
    return isinstance(argument, Lane) and argument.element == shape.bank


def _is_indexed(argument: GoArgument) -> bool:
    match argument:
        case Mem(_, Reg(), "offset"):
            return True
        case Mem(_, Shifted(amount=amount), "offset"):
            return amount != 0  # Go cannot say "shifted, by nothing", which the encoding can.
    return False


def _is_stepped_by_register(argument: GoArgument) -> bool:
    return isinstance(argument, Mem) and argument.mode == "post" and isinstance(argument.offset, Reg)


def _scaled(offset: int, size: int, beyond: int = 0) -> bool:
    return offset % size == 0 and 0 <= offset <= beyond + 0xFFF * size


def _seven_bits(offset: int, size: int) -> bool:
    return offset % size == 0 and -64 <= offset // size < 64


def _32_bits(offset: int, _size: int = 1) -> bool:
    return offset >> 31 in (0, -1)


def _nine_bits(offset: int, _size: int) -> bool:
    return -256 <= offset <= 255


# fmt: off
REG       = _register("REG",  "R0-R30",        "x", ZR, SP)
ZREG      = _register("ZREG", "R0-R30 or ZR",  "x", SP)
RSP       = _register("RSP",  "R0-R30 or RSP", "x", ZR)
FREG      = _register("FREG", "F0-F31",        "d")
VREG      = _register("VREG", "V0-V31",        "v")
PAIR      = _pair("(Rt1, Rt2)", ZREG)
FPAIR     = _pair("(Ft1, Ft2)", FREG)
SHIFT     = _modified("SHIFT",  "a shifted register",   SHIFTS)
EXTREG    = _modified("EXTREG", "an extended register", EXTENDS)
ZERO      = OperandClass("ZCON", "$0 or ZR",         lambda a, _: a in (Imm(0), Reg("x", ZR)))
ZEROREG   = OperandClass("ZR",   "ZR",               lambda a, _: a == Reg("x", ZR))
ZREG0     = OperandClass("ZREG", "R0-R30, ZR or $0", lambda a, shape: a == Imm(0) or ZREG.accepts(a, shape))

CON       = OperandClass("VCON", "a constant", lambda a, _: isinstance(a, Imm))
BYTECON   = OperandClass("ADDCON", "a constant from 0 to 255", lambda a, _: isinstance(a, Imm) and 0 <= a.value < 256)
ADDCON    = _constant("ADDCON",  "a 12-bit constant", lambda v, _: is_addcon(v))
ADDCON2   = _constant("ADDCON2", "a 24-bit constant", lambda v, _: v < 1 << 24)
BITCON    = _constant("BITCON",  "a bitmask",         is_bitcon)
MOVCON    = _constant("MOVCON",  "a 16-bit constant", _is_movcon_class)
MOVCON2   = _constant("MOVCON2", "a 32-bit constant", _built_in(2))
MOVCON3   = _constant("MOVCON3", "a 48-bit constant", _built_in(3))
VCON      = _constant("VCON",    "a 64-bit constant", _built_in(4))
HALFCON   = OperandClass("VCON", "one non-zero halfword", lambda a, _: _is_one_halfword(a))
WORDCON   = _constant("LCON", "a 32-bit constant", lambda _v, _bits: True)
FCON      = _float("a floating-point constant in range", lambda v, shape: abs(v) <= _LARGEST_FLOAT[shape.bits])
FCON8     = _float("an 8-bit floating-point constant",   _is_short_float)
FZERO     = _float("$0.0",                               lambda v, _: repr(v) == "0.0")

ARNG      = _vector("a vector, like V1.S4",                    lambda _t, _shape: True)
BARNG     = _vector("a vector of B8 or B16",                   lambda t, _: t in ("8b", "16b"))
FARNG     = _vector("a vector of S2, S4 or D2",                lambda t, _: t in ("2s", "4s", "2d"))
SIZEDARNG = _vector("a vector with elements of the same size", lambda t, shape: t[-1] == shape.bank)
HALFARNG  = _vector("a vector of B, H or S",                   lambda t, shape: 2 * ELEMENT_BITS[t[-1]] == shape.bits)
ELEM      = OperandClass("ELEM", "an element of the same size, like V1.S[2]", _is_element)
LIST      = OperandClass("LIST", "a list, like [V1.S4, V2.S4]", lambda a, _: isinstance(a, VecList) and a.index is None)

READSPR   = _keyword("SPR",  "a system register that can be read",   _READABLE)
WRITESPR  = _keyword("SPR",  "a writable system register",           _WRITABLE)
PSTATE    = _keyword("SPR",  "DIT",                                  re.compile("DIT"))
PRFOP     = _keyword("SPOP", "a prefetch operation, like PLDL1KEEP", PREFETCH)
CACHEOP   = _keyword("SPOP", "a cache operation, like ZVA or CVAC",  CACHE_OPERATION)
TARGETS   = _keyword("SPOP", "C, J or JC",                           BRANCH_TARGETS)

COND      = OperandClass("COND", "a condition", lambda a, _: isinstance(a, Name) and a.text in CONDITIONS)
SBRA      = OperandClass("SBRA", "a label",     lambda a, _: isinstance(a, Rel))

ZOREG     = _memory("ZOREG",     "(Rn)",                         lambda offset, _: offset == 0)
UOREG     = _memory("UOREG",     "an aligned 12-bit offset(Rn)", _scaled)
SOREG     = _memory("SOREG",     "a 9-bit offset(Rn)",           _nine_bits)
OREG4K    = _memory("OREG4K",    "an offset(Rn) within 4095",    lambda offset, _: abs(offset) <= 0xFFF)
LOREG     = _memory("LOREG",     "an aligned 24-bit offset(Rn)", lambda offset, size: _scaled(offset, size, 0xFFF000))
PREOREG   = _memory("SOREG.W",   "a 9-bit offset(Rn)",           _nine_bits, "pre")
POSTOREG  = _memory("SOREG.P",   "a 9-bit offset(Rn)",           _nine_bits, "post")
POOLOREG  = _memory("LOREGPOOL", "a 32-bit offset(Rn)",          _32_bits)
OREG16M   = _memory("LOREG",     "a 24-bit offset(Rn)",          lambda offset, _: 0 <= offset < 1 << 24)
POREG     = _memory("POREG",     "an aligned 7-bit offset(Rn)",  _seven_bits)
PREPOREG  = _memory("POREG.W",   "an aligned 7-bit offset(Rn)",  _seven_bits, "pre")
POSTPOREG = _memory("POREG.P",   "an aligned 7-bit offset(Rn)",  _seven_bits, "post")
STEPOREG  = _memory("SOREG.P",   "the element's size(Rn)",       lambda offset, size: offset == size, "post")
POSTROFF  = OperandClass("ROFF.P", "(Rn)(Rm)", lambda a, _: _is_stepped_by_register(a))
ROFF      = OperandClass("ROFF",   "(Rn)(Rm)", lambda a, _: _is_indexed(a))
AACON     = _address("AACON",  "a 12-bit $offset(Rn)", lambda offset: is_addcon(abs(offset)))
AACON2    = _address("AACON2", "a 24-bit $offset(Rn)", lambda offset: 0 <= offset < 1 << 24)
LACON     = _address("LACON",  "a 32-bit $offset(Rn)", _32_bits)
# fmt: on
