"""Go's rows, by instruction group. `isa.go.row` explains the columns."""

from isa.go.table import atomics, branches, floating, integer, memory, pairs, system, vectors

ROWS = (
    *integer.ROWS,
    *branches.ROWS,
    *floating.ROWS,
    *memory.ROWS,
    *pairs.ROWS,
    *atomics.ROWS,
    *system.ROWS,
    *vectors.ROWS,
)
