"""The table, in the Arm manual's groups. Where several rows of a mnemonic take a line, the first one encodes it."""

from isa.row import Entry
from isa.table import (
    atomics,
    branch,
    crypto,
    floating,
    integer,
    memory,
    simd_different,
    simd_element,
    simd_float,
    simd_memory,
    simd_misc,
    simd_move,
    simd_permute,
    simd_same,
    simd_shift,
    system,
)

ROWS: list[Entry] = [
    *integer.ROWS,
    *branch.ROWS,
    *system.ROWS,
    *memory.ROWS,
    *atomics.ROWS,
    *floating.ROWS,
    *simd_move.ROWS,
    *simd_same.ROWS,
    *simd_different.ROWS,
    *simd_misc.ROWS,
    *simd_shift.ROWS,
    *simd_element.ROWS,
    *simd_permute.ROWS,
    *simd_float.ROWS,
    *crypto.ROWS,
    *simd_memory.ROWS,
]
