"""SVE integer arithmetic that widens or narrows."""

# fmt: off
from isa.row import Entry

ROWS: list[Entry] = [
]
