"""How Go builds a constant in a register. Many sequences would do; these are the ones that give Go 1.26's words."""

from isa.arguments import ZR, Argument, Imm, Reg, Shifted
from isa.operands.immediates import encode_bitmask

Step = tuple[str, tuple[Argument, ...]]  # A base mnemonic and its arguments.

HALF = 0xFFFF


def unsigned(value: int, bits: int) -> int:
    return value & ((1 << bits) - 1)


def is_addcon(value: int) -> bool:
    """Twelve bits, shifted left by 0 or 12."""
    return value & ~0xFFF == 0 or value & ~0xFFF000 == 0


def is_bitcon(value: int, bits: int) -> bool:
    return encode_bitmask(unsigned(value, bits), bits) is not None


def is_movcon(value: int, bits: int) -> bool:
    """One movz or movn makes it."""
    return any(len(halves_unlike(fill, value, bits)) <= 1 for fill in (0, HALF))


def halves_unlike(fill: int, value: int, bits: int) -> list[int]:
    """The bit positions of the halfwords that differ from `fill`."""
    return [shift for shift in range(0, bits, 16) if value >> shift & HALF != fill]


def halfword(value: int, shift: int) -> Shifted:
    return Shifted(Imm(value >> shift & HALF), "lsl", shift)


def build(target: Reg, value: int) -> list[Step]:
    """The one to four instructions that leave `value` in `target`."""
    bits = 32 if target.bank == "w" else 64
    value = unsigned(value, bits)
    prefers_orr = is_addcon(value) and target.number != ZR
    if is_bitcon(value, bits) and (prefers_orr or not is_movcon(value, bits)):
        return [_orr(target, value)]
    moves = min(_moves(target, value, bits, 0), _moves(target, value, bits, HALF), key=len)
    if len(moves) > 2 and (patched := _patched_bitmask(target, value)):
        return patched
    return moves


def _orr(target: Reg, mask: int) -> Step:
    return "orr", (target, Reg(target.bank, ZR), Imm(mask))


def _moves(target: Reg, value: int, bits: int, fill: int) -> list[Step]:
    """Set one halfword and fill the rest with zeros or ones, then correct those that differ."""
    first, *rest = halves_unlike(fill, value, bits) or [0]
    start = ("movn" if fill else "movz", (target, halfword(~value if fill else value, first)))
    return [start, *(("movk", (target, halfword(value, shift))) for shift in rest)]


def _patched_bitmask(target: Reg, value: int) -> list[Step] | None:
    """Two instructions for a repeating pattern that is wrong in one halfword."""
    for shift in range(0, 64, 16):
        for period in (16, 32):
            repeated = value >> (shift - period) % 64 & HALF
            mask = value & ~(HALF << shift) | repeated << shift
            if is_bitcon(mask, 64):
                return [_orr(target, mask), ("movk", (target, halfword(value, shift)))]
    return None
