"""Advanced SIMD copies, constants and bitwise logic."""

# fmt: off
from operator import and_, invert, or_, xor

from isa.operands.general import Rd, Rn, Wd, Xd
from isa.operands.vector_immediates import ByteLsl, ByteMsl, Bytes
from isa.operands.vectors import Vd, VdFilled, VdLane, Vdn, Vm, Vn, VnInserted, VnLane, Vnm
from isa.row import Alias, Entry, Row
from isa.semantics.integer import copy, signed
from isa.semantics.lanewise import blend
from isa.shapes import IBHS, IBHSD, VBHS, VHS, IB, ID, IH, IS, V2D, VB, VEC, VS

ROWS: list[Entry] = [
    Row("dup",   VEC + IBHSD, (Vd, VnLane),         4, "0 Q 0 scalar 1110000 imm5 0 0000 1 n d", "vpermute", copy),
    Row("dup",   VEC,         (VdFilled, Rn),       4, "0 Q 0 01110000 imm5 0 0001 1 n d",       "from_gpr", copy),
    Row("ins",   IBHSD,       (VdLane, Rn),         4, "0 1 0 01110000 imm5 0 0011 1 n d",       "from_gpr", copy),
    Row("ins",   IBHSD,       (VdLane, VnInserted), 4, "0 1 1 01110000 imm5 0 imm4 1 n d",       "vpermute", copy),
    Row("smov",  IB + IH,     (Wd, VnLane),         4, "0 0 0 01110000 imm5 0 0101 1 n d",       "to_gpr",   signed(copy)),
    Row("smov",  IBHS,        (Xd, VnLane),         4, "0 1 0 01110000 imm5 0 0101 1 n d",       "to_gpr",   signed(copy)),
    Row("umov",  IBHS,        (Wd, VnLane),         4, "0 0 0 01110000 imm5 0 0111 1 n d",       "to_gpr",   copy),
    Row("umov",  ID,          (Xd, VnLane),         4, "0 1 0 01110000 imm5 0 0111 1 n d",       "to_gpr",   copy),
    Alias("mov", IBHSD,       (Vd, VnLane),         4, "dup"),
    Alias("mov", IBHSD,       (VdLane, Rn),         4, "ins"),
    Alias("mov", IBHSD,       (VdLane, VnInserted), 4, "ins"),
    Alias("mov", IS + ID,     (Rd, VnLane),         4, "umov"),

    Row("movi", VBHS, (Vd, ByteLsl),  4, "0 Q 0 0111100000 abc:3 cmode3 0 01 defgh:5 d; imm8=abc:defgh",   "vmove",  copy),
    Row("mvni", VHS,  (Vd, ByteLsl),  4, "0 Q 1 0111100000 abc:3 cmode3 0 01 defgh:5 d; imm8=abc:defgh",   "vmove",  invert),
    Row("orr",  VHS,  (Vdn, ByteLsl), 4, "0 Q 0 0111100000 abc:3 cmode3 1 01 defgh:5 d; imm8=abc:defgh",   "vlogic", or_),
    Row("bic",  VHS,  (Vdn, ByteLsl), 4, "0 Q 1 0111100000 abc:3 cmode3 1 01 defgh:5 d; imm8=abc:defgh",   "vlogic", lambda d, bits: d & ~bits),
    Row("movi", VS,   (Vd, ByteMsl),  4, "0 Q 0 0111100000 abc:3 110 cmode1 01 defgh:5 d; imm8=abc:defgh", "vmove",  copy),
    Row("mvni", VS,   (Vd, ByteMsl),  4, "0 Q 1 0111100000 abc:3 110 cmode1 01 defgh:5 d; imm8=abc:defgh", "vmove",  invert),
    Row("movi", ID,   (Vd, Bytes),    4, "0 0 1 0111100000 abc:3 1110 01 defgh:5 d; imm8=abc:defgh",       "vmove",  copy),
    Row("movi", V2D,  (Vd, Bytes),    4, "0 1 1 0111100000 abc:3 1110 01 defgh:5 d; imm8=abc:defgh",       "vmove",  copy),

    Row("and",   VB, (Vd, Vn, Vm),  4, "0 Q 0 01110 00 1 m 000111 n d", "vlogic",  and_),
    Row("bic",   VB, (Vd, Vn, Vm),  4, "0 Q 0 01110 01 1 m 000111 n d", "vlogic",  lambda n, m: n & ~m),
    Row("orr",   VB, (Vd, Vn, Vm),  4, "0 Q 0 01110 10 1 m 000111 n d", "vlogic",  or_),
    Row("orn",   VB, (Vd, Vn, Vm),  4, "0 Q 0 01110 11 1 m 000111 n d", "vlogic",  lambda n, m: n | ~m),
    Row("eor",   VB, (Vd, Vn, Vm),  4, "0 Q 1 01110 00 1 m 000111 n d", "vlogic",  xor),
    Row("bsl",   VB, (Vdn, Vn, Vm), 4, "0 Q 1 01110 01 1 m 000111 n d", "vselect", blend),
    Row("bit",   VB, (Vdn, Vn, Vm), 4, "0 Q 1 01110 10 1 m 000111 n d", "vselect", lambda d, n, m: blend(m, n, d)),
    Row("bif",   VB, (Vdn, Vn, Vm), 4, "0 Q 1 01110 11 1 m 000111 n d", "vselect", lambda d, n, m: blend(m, d, n)),
    Alias("mov", VB, (Vd, Vnm),     4, "orr"),
]
