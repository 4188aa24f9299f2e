"""Hints, barriers, caches and system registers."""

from isa.go.classes import CACHEOP, CON, PRFOP, PSTATE, READSPR, TARGETS, UOREG, WRITESPR, ZREG, ZREG0
from isa.go.row import GoRow
from isa.go.shapes import X

HINTS = "YIELD WFE WFI SEV SEVL PACIASP AUTIASP PACIBSP AUTIBSP AUTIA1716 AUTIB1716"

# fmt: off
ROWS = (
    #     opcodes              shapes operand classes    names  size base rows
    GoRow(HINTS,               X,     (),                "",    4,   "op"),
    GoRow("BTI",               X,     (TARGETS,),        "k",   4,   "op k"),
    GoRow("HINT",              X,     (CON,),            "c",   4,   "op c"),
    GoRow("DMB DSB ISB CLREX", X,     (CON,),            "c",   4,   "op c"),
    GoRow("CLREX",             X,     (),                "",    4,   "op"),
    GoRow("UNDEF",             X,     (),                "",    4,   "udf #0"),

    GoRow("PRFM",              X,     (UOREG, PRFOP),    "a k", 4,   "op k, a"),
    GoRow("PRFM",              X,     (UOREG, CON),      "a c", 4,   "op c, a"),
    GoRow("DC",                X,     (CACHEOP, ZREG),   "k t", 4,   "op k, Xt"),

    GoRow("MRS MOVD=mrs",      X,     (READSPR, ZREG),   "k d", 4,   "op Xd, k"),
    GoRow("MSR MOVD=msr",      X,     (ZREG0, WRITESPR), "t k", 4,   "op k, Xt"),
    GoRow("MSR MOVD=msr",      X,     (CON, PSTATE),     "c k", 4,   "op k, c"),
)
# fmt: on
