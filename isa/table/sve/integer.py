"""SVE integer arithmetic on elements of one width."""

# fmt: off
from operator import add

from isa.operands.sve.predication import PgM
from isa.operands.sve.vectors import Zd, Zdn, Zm, Zn
from isa.row import Entry, Row
from isa.shapes import ZBHSD

ROWS: list[Entry] = [
    Row("add", ZBHSD, (Zd, Zn, Zm),       4, "00000100 size:2 1 m 000 000 n d",  "valu", add),
    Row("add", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 000 000 000 g3 m d", "valu", add),
]
