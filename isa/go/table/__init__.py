"""Go's rows, by instruction group. `isa.go.row` explains the columns."""

from isa.go.table import branches, floating, integer, memory

ROWS = (*integer.ROWS, *branches.ROWS, *floating.ROWS, *memory.ROWS)
