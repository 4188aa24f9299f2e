"""Branches. A semantic function gives whether the branch is taken, or where it goes."""

# fmt: off
from isa.operands.control import LR, PC, If, Return, To14, To19, To26
from isa.operands.general import RtIn, Xn, Xt
from isa.operands.immediates import Bit
from isa.registers import LINK
from isa.row import Alias, Entry, Row, Spelling
from isa.semantics.integer import copy
from isa.shapes import COND_SYNONYMS, CONDS, NONE, SVE_CONDS, WX, W

ROWS: list[Entry] = [
    Row("b",         NONE,                       (To26,),           4, "000101 imm26",             "branch", lambda: True),
    Row("bl",        NONE,                       (LR, To26),        4, "100101 imm26",             "branch", lambda back: (back, True)),
    Row("b.*",       CONDS,                      (If, To19),        4, "01010100 imm19 0 cond:4",  "branch", copy),
    Row("cbz",       WX,                         (RtIn, To19),      4, "sf 011010 0 imm19 t",      "branch", lambda t: t == 0),
    Row("cbnz",      WX,                         (RtIn, To19),      4, "sf 011010 1 imm19 t",      "branch", lambda t: t != 0),
    Row("tbz",       WX,                         (RtIn, Bit, To14), 4, "sf 011011 0 bit5 imm14 t", "branch", lambda t, bit: t & 1 << bit == 0),
    Row("tbnz",      WX,                         (RtIn, Bit, To14), 4, "sf 011011 1 bit5 imm14 t", "branch", lambda t, bit: t & 1 << bit != 0),
    Spelling("b.*",  COND_SYNONYMS + SVE_CONDS,  (To19,),           4, "b.*"),
    Spelling("b*",   CONDS[:14] + COND_SYNONYMS, (To19,),           4, "b.*"),
    Spelling("tbz",  W,                          (Xt, Bit, To14),   4, "tbz"),
    Spelling("tbnz", W,                          (Xt, Bit, To14),   4, "tbnz"),

    Row("br",    NONE, (Xn, PC),     4, "1101011 0000 11111 000000 n 00000", "branch", copy),
    Row("blr",   NONE, (Xn, LR, PC), 4, "1101011 0001 11111 000000 n 00000", "branch", lambda n, back: (back, n)),
    Row("ret",   NONE, (Xn, Return), 4, "1101011 0010 11111 000000 n 00000", "branch", copy),
    Alias("ret", NONE, (),           4, "ret", n=LINK),
]
