"""SVE instructions that make, test and count predicates."""

# fmt: off
from operator import eq

from isa.operands.sve.predicates import PdTested
from isa.operands.sve.predication import PgZ
from isa.operands.sve.vectors import Zm, Zn
from isa.row import Entry, Row
from isa.shapes import ZBHSD

ROWS: list[Entry] = [
    Row("cmpeq", ZBHSD, (PdTested, PgZ, Zn, Zm), 4, "00100100 size:2 0 m 101 g3 n 0 d4", "valu", eq),
]
