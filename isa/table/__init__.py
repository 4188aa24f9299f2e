"""The table, in the Arm manual's groups. Where several rows of a mnemonic take a line, the first one encodes it."""

from isa.row import Entry
from isa.table import branch, crypto, floating, integer, memory, simd_float, simd_memory, simd_move, system

ROWS: list[Entry] = [
    *integer.ROWS,
    *branch.ROWS,
    *system.ROWS,
    *memory.ROWS,
    *floating.ROWS,
    *simd_move.ROWS,
    *simd_float.ROWS,
    *crypto.ROWS,
    *simd_memory.ROWS,
]
