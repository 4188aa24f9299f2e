"""Hints, barriers, caches and system registers."""

from isa.go.classes import CACHEOP, CON, PRFOP, READSPR, TARGETS, UOREG, WRITESPR, ZREG, ZREG0
from isa.go.row import Row
from isa.go.shapes import X

HINTS = "YIELD WFE WFI SEV SEVL PACIASP AUTIASP PACIBSP AUTIBSP AUTIA1716 AUTIB1716"

# fmt: off
ROWS = (
    #   opcodes              shapes operand classes    names  size base rows
    Row(HINTS,               X,     (),                "",    4,   "op"),
    Row("BTI",               X,     (TARGETS,),        "k",   4,   "op k"),
    Row("HINT",              X,     (CON,),            "c",   4,   "op c"),
    Row("DMB DSB ISB CLREX", X,     (CON,),            "c",   4,   "op c"),
    Row("CLREX",             X,     (),                "",    4,   "op"),
    Row("UNDEF",             X,     (),                "",    4,   "udf #0"),

    Row("PRFM",              X,     (UOREG, PRFOP),    "a k", 4,   "op k, a"),
    Row("PRFM",              X,     (UOREG, CON),      "a c", 4,   "op c, a"),
    Row("DC",                X,     (CACHEOP, ZREG),   "k t", 4,   "op k, Xt"),

    Row("MRS MOVD=mrs",      X,     (READSPR, ZREG),   "k d", 4,   "op Xd, k"),
    Row("MSR MOVD=msr",      X,     (ZREG0, WRITESPR), "t k", 4,   "op k, Xt"),
)
# fmt: on
