"""SVE floating point."""

# fmt: off
from isa.operands.sve.predication import PgM
from isa.operands.sve.vectors import Zd, Zda, Zdn, Zm, Zn
from isa.row import Entry, Row
from isa.semantics.floating import fdiv, fmla
from isa.shapes import ZHSD

ROWS: list[Entry] = [
    Row("fdiv", ZHSD, (Zd, PgM, Zdn, Zm), 4, "01100101 size:2 00 1101 100 g3 m d", "fdiv", fdiv),
    Row("fmla", ZHSD, (Zda, PgM, Zn, Zm), 4, "01100101 size:2 1 m 000 g3 n d",     "fma",  fmla),
]
