"""Constants that an instruction loads from memory. A row says what it needs, and the assembler says where that is."""

from typing import NamedTuple


class Literal(NamedTuple):
    data: bytes  # 4, 8 or 16 bytes.
    shared: bool = False  # Go keeps it in read-only data, reached by `adrp`, and not in the function's pool.
