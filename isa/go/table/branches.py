"""Branches, calls and exceptions."""

from isa.go.classes import CON, REG, SBRA, ZOREG, ZREG
from isa.go.row import Row
from isa.go.shapes import XW, X

CONDITIONAL = (
    "BEQ=b.eq BNE=b.ne BCS=b.cs BHS=b.cs BCC=b.cc BLO=b.cc BMI=b.mi BPL=b.pl "
    "BVS=b.vs BVC=b.vc BHI=b.hi BLS=b.ls BGE=b.ge BLT=b.lt BGT=b.gt BLE=b.le"
)

# fmt: off
ROWS = (
    #   opcodes               shapes operand classes    names     size base rows
    Row("B JMP=b BL CALL=bl", X,     (SBRA,),           "to",     4,   "op to"),
    Row(CONDITIONAL,          X,     (SBRA,),           "to",     4,   "op to"),
    Row("CBZ CBNZ",           XW,    (ZREG, SBRA),      "t to",   4,   "op Rt, to"),
    Row("TBZ TBNZ",           X,     (CON, ZREG, SBRA), "c t to", 4,   "op Xt, c, to"),
    Row("B JMP",              X,     (ZOREG,),          "a",      4,   "br base(a)"),
    Row("BL CALL",            X,     (ZOREG,),          "a",      4,   "blr base(a)"),
    Row("BL CALL",            X,     (REG,),            "n",      4,   "blr Xn"),
    Row("RET",                X,     (),                "",       4,   "ret X30"),
    Row("RET",                X,     (REG,),            "n",      4,   "ret Xn"),
    Row("RET",                X,     (ZOREG,),          "a",      4,   "ret base(a)"),
    Row("ADR",                X,     (SBRA, ZREG),      "to d",   4,   "op Xd, to"),
    Row("SVC BRK",            X,     (CON,),            "c",      4,   "op c"),
    Row("SVC BRK",            X,     (),                "",       4,   "op #0"),
    Row("NOOP",               X,     (),                "",       4,   "nop"),
)
# fmt: on
