"""Constants that an instruction loads from memory. A row says what it needs, and the assembler says where that is."""

import struct
from typing import NamedTuple

from isa.go.constants import unsigned


class Literal(NamedTuple):
    data: bytes  # 4, 8 or 16 bytes.
    shared: bool = False  # Go keeps it in read-only data, reached by `adrp`, and not in the function's pool.


def integer_literal(value: int, size: int, shared: bool = False) -> Literal:
    return Literal(unsigned(value, 8 * size).to_bytes(size, "little"), shared)


def float_literal(value: float, size: int) -> Literal:
    return Literal(struct.pack("<f" if size == 4 else "<d", value), shared=True)
