"""Ordered, exclusive and atomic accesses."""

from isa.go.classes import PAIR, ZOREG, ZREG
from isa.go.row import Row
from isa.go.shapes import DW, DWHB, XW, XWHB

_STEMS = {"SWP": "swp", "LDADD": "ldadd", "LDCLR": "ldclr", "LDEOR": "ldeor", "LDOR": "ldset"}
UPDATES = " ".join(f"{go}{order.upper()}={gnu}{order}" for go, gnu in _STEMS.items() for order in ("", "a", "l", "al"))

# fmt: off
ROWS = (
    #   opcodes            shapes operand classes      names         size base rows
    Row("LDAR LDXR LDAXR", XWHB,  (ZOREG, ZREG),       "a d",        4,   "op* Rd, at(a)"),
    Row("STLR",            XWHB,  (ZREG, ZOREG),       "t a",        4,   "op* Rt, at(a)"),
    Row("STXR STLXR",      XWHB,  (ZREG, ZOREG, ZREG), "t a status", 4,   "op* Wstatus, Rt, at(a)"),
    Row("LDXP LDAXP",      XW,    (ZOREG, PAIR),       "a d",        4,   "op first(d), second(d), at(a)"),
    Row("STXP STLXP",      XW,    (PAIR, ZOREG, ZREG), "t a status", 4,   "op Wstatus, first(t), second(t), at(a)"),

    Row(UPDATES,           DWHB,  (ZREG, ZOREG, ZREG), "s a d",      4,   "op* Rs, Rd, at(a)"),
    Row("CAS CASAL",       DWHB,  (ZREG, ZOREG, ZREG), "s a t",      4,   "op* Rs, Rt, at(a)"),
    Row("CASA CASL",       DW,    (ZREG, ZOREG, ZREG), "s a t",      4,   "op Rs, Rt, at(a)"),
    Row("CASP",            DW,    (PAIR, ZOREG, PAIR), "s a t",      4,   "op first(s), second(s), first(t), second(t), at(a)"),
)
# fmt: on
