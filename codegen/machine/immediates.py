"""The constants that instructions can carry in themselves."""

import struct

from isa.operands.vector_immediates import float_bytes

IMMEDIATE_LIMIT = 1 << 12  # of `add`, and of a load's scaled offset


def integer_moves(value: int) -> list[tuple[str, ...]]:
    """The operands of a MOV, and then of each MOVK, that together give `value` modulo 2^64."""
    parts = {shift: value >> shift & 0xFFFF for shift in range(0, 64, 16)}
    filler = max(0, 0xFFFF, key=list(parts.values()).count)
    first, *rest = [shift for shift, part in parts.items() if part != filler] or [0]
    start = ~((parts[first] ^ 0xFFFF) << first) if filler else parts[first] << first
    return [(f"#{start}",), *((f"#{parts[shift]}", f"lsl #{shift}") for shift in rest)]


def vector_move(data: bytes) -> tuple[str, ...] | None:
    """The mnemonic, arrangement and operands of one instruction that gives these 16 bytes, if there is one."""
    if data == data[:1] * 16:
        return "movi", "16b", f"#{data[0]}"
    for size, arrangement in ((2, "8h"), (4, "4s")):
        if data == data[:size] * (16 // size):
            lane = int.from_bytes(data[:size], "little")
            for mnemonic, bits in (("movi", lane), ("mvni", lane ^ (1 << 8 * size) - 1)):
                for shift in range(0, 8 * size, 8):
                    if not bits & ~(0xFF << shift):
                        return mnemonic, arrangement, f"#{bits >> shift}", *[f"lsl #{shift}"] * (shift > 0)
    for layout, arrangement in (("<4f", "4s"), ("<2d", "2d")):
        value, *others = set(struct.unpack(layout, data))
        if not others and value in float_bytes():
            return "fmov", arrangement, f"#{value}"
    if data == data[:8] * 2 and set(data) == {0, 0xFF}:
        return "movi", "2d", f"#{int.from_bytes(data[:8], 'little'):#x}"
    return None
