"""SVE instructions that fill a vector with constants, a sequence or addresses, and movprfx."""

# fmt: off
from isa.operands.general import Rm, Rn
from isa.operands.sve.immediates import SByte, SImm5, SImm5Step, ZMask, ZMovMask
from isa.operands.sve.predication import Pg4M, Pg4ZM, PgZM
from isa.operands.sve.sequences import LaneNumbers, SumLsl, SumSxtw, SumUxtw
from isa.operands.sve.vectors import Zd, ZdBare, Zn, ZnBare
from isa.operands.vector_immediates import FZero
from isa.row import Alias, Entry, Row, Spelling
from isa.semantics.integer import copy
from isa.semantics.sve_integer import index
from isa.shapes import ZBHSD, ZD, ZHSD, ZSD

ROWS: list[Entry] = [
    Row("dup",  ZBHSD, (Zd, SByte),        4, "00100101 size:2 111 00 011 sh imm8 d", "vmove", copy),
    Row("cpy",  ZBHSD, (Zd, Pg4ZM, SByte), 4, "00000101 size:2 01 g4 0 M sh imm8 d",  "vmove", copy),
    Row("dupm", ZBHSD, (Zd, ZMask),        4, "00000101 11 0000 N immr:6 imms:6 d",   "vmove", copy),

    Alias("mov",     ZBHSD, (Zd, SByte),        4, "dup"),
    Alias("mov",     ZBHSD, (Zd, Pg4ZM, SByte), 4, "cpy"),
    Alias("mov",     ZHSD,  (Zd, ZMovMask),     4, "dupm"),
    Spelling("fmov", ZHSD,  (Zd, FZero),        4, "dup", sh=0, imm8=0),
    Spelling("fmov", ZHSD,  (Zd, Pg4M, FZero),  4, "cpy", M=1,  sh=0, imm8=0),

    Row("index", ZBHSD, (Zd, SImm5, SImm5Step, LaneNumbers), 4, "00000100 size:2 1 step:5 0100 00 imm5 d", "vindex", index),
    Row("index", ZBHSD, (Zd, Rn, SImm5Step, LaneNumbers),    4, "00000100 size:2 1 step:5 0100 01 n d",    "vindex", index),
    Row("index", ZBHSD, (Zd, SImm5, Rm, LaneNumbers),        4, "00000100 size:2 1 m 0100 10 imm5 d",      "vindex", index),
    Row("index", ZBHSD, (Zd, Rn, Rm, LaneNumbers),           4, "00000100 size:2 1 m 0100 11 n d",         "vindex", index),

    Row("adr", ZSD, (Zd, SumLsl),  4, "00000100 1 sz 1 m 1010 msz:2 n d", "valu", copy),
    Row("adr", ZD,  (Zd, SumSxtw), 4, "00000100 0 0 1 m 1010 msz:2 n d",  "valu", copy),
    Row("adr", ZD,  (Zd, SumUxtw), 4, "00000100 0 1 1 m 1010 msz:2 n d",  "valu", copy),

    # A core may join movprfx to the next instruction, or run it as the move that it is here.
    Row("movprfx", ZD,    (ZdBare, ZnBare), 4, "00000100 00 1 00000 101111 n d",      "vprefix", copy),
    Row("movprfx", ZBHSD, (Zd, PgZM, Zn),   4, "00000100 size:2 010 00 M 001 g3 n d", "vprefix", copy),
]
