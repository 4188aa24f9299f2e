"""SVE integer arithmetic on elements of one width."""

# fmt: off
from operator import add, mul

from isa.operands.sve.elements import ZmD, ZmH, ZmS
from isa.operands.sve.predication import PgM, PgZ
from isa.operands.sve.vectors import Zd, ZdBare, Zdn, Zm, Zn, ZnBare
from isa.row import Entry, Row
from isa.semantics.integer import copy
from isa.shapes import ZBHSD, ZD, ZH, ZS

ROWS: list[Entry] = [
    Row("add", ZBHSD, (Zd, Zn, Zm),       4, "00000100 size:2 1 m 000 000 n d",  "valu", add),
    Row("add", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 000 000 000 g3 m d", "valu", add),

    Row("mul", ZH, (Zd, Zn, ZmH), 4, "01000100 0 ih 1 il:2 m3 111110 n d; i3=ih:il", "vmul", mul, "sve2"),
    Row("mul", ZS, (Zd, Zn, ZmS), 4, "01000100 1 0 1 i2 m3 111110 n d",              "vmul", mul, "sve2"),
    Row("mul", ZD, (Zd, Zn, ZmD), 4, "01000100 1 1 1 i1 m4 111110 n d",              "vmul", mul, "sve2"),

    Row("movprfx", ZD,    (ZdBare, ZnBare), 4, "00000100 00 1 00000 101111 n d",      "vprefix", copy),
    Row("movprfx", ZBHSD, (Zd, PgZ, Zn),    4, "00000100 size:2 010 00 0 001 g3 n d", "vprefix", copy),
    Row("movprfx", ZBHSD, (Zd, PgM, Zn),    4, "00000100 size:2 010 00 1 001 g3 n d", "vprefix", copy),
]
