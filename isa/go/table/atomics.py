"""Ordered, exclusive and atomic accesses."""

from isa.go.classes import PAIR, ZOREG, ZREG
from isa.go.row import GoRow
from isa.go.shapes import DW, DWHB, XW, XWHB

_STEMS = {"SWP": "swp", "LDADD": "ldadd", "LDCLR": "ldclr", "LDEOR": "ldeor", "LDOR": "ldset"}
UPDATES = " ".join(f"{go}{order.upper()}={gnu}{order}" for go, gnu in _STEMS.items() for order in ("", "a", "l", "al"))

# fmt: off
ROWS = (
    #     opcodes            shapes operand classes      names         size base rows
    GoRow("LDAR LDXR LDAXR", XWHB,  (ZOREG, ZREG),       "a d",        4,   "op* Rd, at(a)"),
    GoRow("STLR",            XWHB,  (ZREG, ZOREG),       "t a",        4,   "op* Rt, at(a)"),
    GoRow("STXR STLXR",      XWHB,  (ZREG, ZOREG, ZREG), "t a status", 4,   "op* Wstatus, Rt, at(a)"),
    GoRow("LDXP LDAXP",      XW,    (ZOREG, PAIR),       "a d",        4,   "op first(d), second(d), at(a)"),
    GoRow("STXP STLXP",      XW,    (PAIR, ZOREG, ZREG), "t a status", 4,   "op Wstatus, first(t), second(t), at(a)"),

    GoRow(UPDATES,           DWHB,  (ZREG, ZOREG, ZREG), "s a d",      4,   "op* Rs, Rd, at(a)"),
    GoRow("CAS CASAL",       DWHB,  (ZREG, ZOREG, ZREG), "s a t",      4,   "op* Rs, Rt, at(a)"),
    GoRow("CASA CASL",       DW,    (ZREG, ZOREG, ZREG), "s a t",      4,   "op Rs, Rt, at(a)"),
    GoRow("CASP",            DW,    (PAIR, ZOREG, PAIR), "s a t",      4,   "op first(s), second(s), first(t), second(t), at(a)"),
)
# fmt: on
