"""SVE and SVE2."""

from collections.abc import Sequence

from isa.row import Entry
from isa.table.sve import (
    bitwise,
    comparisons,
    counts,
    crypto,
    floating,
    floating_conversions,
    floating_products,
    integer,
    memory,
    moves,
    multiply,
    permute,
    predicates,
    shifts,
    widening,
)

GROUPS: dict[str, Sequence[Entry]] = {
    "sve_integer": integer.ROWS,
    "sve_multiply": multiply.ROWS,
    "sve_bitwise": bitwise.ROWS,
    "sve_shifts": shifts.ROWS,
    "sve_moves": moves.ROWS,
    "sve_widening": widening.ROWS,
    "sve_floating": floating.ROWS,
    "sve_floating_products": floating_products.ROWS,
    "sve_floating_conversions": floating_conversions.ROWS,
    "sve_predicates": predicates.ROWS,
    "sve_comparisons": comparisons.ROWS,
    "sve_counts": counts.ROWS,
    "sve_permute": permute.ROWS,
    "sve_memory": memory.ROWS,
    "sve_crypto": crypto.ROWS,
}
