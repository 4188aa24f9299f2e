"""Branches, calls and exceptions."""

from isa.go.classes import CON, REG, SBRA, ZOREG, ZREG
from isa.go.row import GoRow
from isa.go.shapes import XW, X

CONDITIONAL = (
    "BEQ=b.eq BNE=b.ne BCS=b.cs BHS=b.cs BCC=b.cc BLO=b.cc BMI=b.mi BPL=b.pl "
    "BVS=b.vs BVC=b.vc BHI=b.hi BLS=b.ls BGE=b.ge BLT=b.lt BGT=b.gt BLE=b.le"
)

# fmt: off
ROWS = (
    #     opcodes               shapes operand classes    names     size base rows
    GoRow("B JMP=b BL CALL=bl", X,     (SBRA,),           "to",     4,   "op to"),
    GoRow(CONDITIONAL,          X,     (SBRA,),           "to",     4,   "op to"),
    GoRow("CBZ CBNZ",           XW,    (ZREG, SBRA),      "t to",   4,   "op Rt, to"),
    GoRow("TBZ TBNZ",           X,     (CON, ZREG, SBRA), "c t to", 4,   "op Xt, c, to"),
    GoRow("B JMP",              X,     (ZOREG,),          "a",      4,   "br base(a)"),
    GoRow("BL CALL",            X,     (ZOREG,),          "a",      4,   "blr base(a)"),
    GoRow("BL CALL",            X,     (REG,),            "n",      4,   "blr Xn"),
    GoRow("RET",                X,     (),                "",       4,   "ret X30"),
    GoRow("RET",                X,     (REG,),            "n",      4,   "ret Xn"),
    GoRow("RET",                X,     (ZOREG,),          "a",      4,   "ret base(a)"),
    GoRow("ADR",                X,     (SBRA, ZREG),      "to d",   4,   "op Xd, to"),
    GoRow("SVC BRK",            X,     (CON,),            "c",      4,   "op c"),
    GoRow("SVC BRK",            X,     (),                "",       4,   "op #0"),
    GoRow("NOOP",               X,     (),                "",       4,   "nop"),
)
# fmt: on
