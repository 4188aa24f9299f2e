"""Code as 32-bit words."""

import struct
from array import array
from collections.abc import Mapping, Sequence

NOP = (0xD503201F).to_bytes(4, "little")  # It fills gaps in code.
# mov x0, #0; mov x8, #93; svc #0; nop. Of 16 bytes, so that a pool after it stays aligned.
EXIT_CODE = (0xD2800000, 0xD2800BA8, 0xD4000001, 0xD503201F)


def code_of(words: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)


def words_of(code: bytes) -> tuple[int, ...]:
    return struct.unpack_from(f"<{len(code) // 4}I", code)


def to_hex(code: bytes) -> str:
    words = array("I", code + bytes(-len(code) % 4))
    words.byteswap()
    return words.tobytes().hex("\n", 4) + "\n" if code else ""


def names_by_offset(code: bytes, start: int, symbols: Mapping[str, int]) -> dict[int, list[str]]:
    """Those of `symbols` that fall on a word."""
    names: dict[int, list[str]] = {}
    for name, address in symbols.items():
        if address - start in range(0, len(code) - 3, 4):
            names.setdefault(address - start, []).append(name)
    return names
