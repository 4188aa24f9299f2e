"""SVE loads, stores and prefetches."""

# fmt: off
from isa.operands.sve.memory import Gathered, Indexed, Zt, ZtOut
from isa.operands.sve.predication import Pg, PgZ
from isa.row import Entry, Row
from isa.semantics.integer import copy
from isa.shapes import ZD, ZS

ROWS: list[Entry] = [
    Row("ld1w", ZS, (Zt, PgZ, Indexed.load(32)),     4, "1010010 1010 m 010 g3 n t",    "vload",  copy),
    Row("st1w", ZS, (ZtOut, Pg, Indexed.store(32)),  4, "1110010 10 10 m 010 g3 n t",   "vstore", copy),
    Row("ld1d", ZD, (Zt, PgZ, Gathered.load(64)),    4, "1100010 11 10 m 110 g3 n t",   "vload",  copy),
    Row("st1d", ZD, (ZtOut, Pg, Gathered.store(64)), 4, "1110010 11 00 m 101 g3 n t",   "vstore", copy),
]
