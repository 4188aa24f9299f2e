"""SVE moves between lanes and registers."""

# fmt: off
from isa.row import Entry

ROWS: list[Entry] = [
]
