"""Scalar floating point."""

# fmt: off
from isa.operands.control import NZCV, Cond
from isa.operands.general import Rd, Rn, Wd, Wn, Xd, Xn
from isa.operands.immediates import Nzcv
from isa.operands.vector_immediates import FImm, Fbits, FZero, RdBits, VdBits
from isa.operands.vectors import Dd, Hd, Hn, Sd, Va, Vd, VdUpper, Vm, Vn, VnUpper
from isa.row import Entry, Row
from isa.semantics.bfloat import bfcvt
from isa.semantics.floating import addend_last, fabs, fadd, fccmp, fcmp, fcvt, fdiv, fjcvtzs, fmax, fmaxnm, fmin, fminnm, fmla, fmls, fmul, fneg, fnmla, fnmls, frint, frint_within, from_integer, fsqrt, fsub, to_integer
from isa.semantics.integer import copy, select, signed
from isa.shapes import GPR_HSD, HSD, SD, D, H, S

ROWS: list[Entry] = [
    Row("fmul",   HSD, (Vd, Vn, Vm), 4, "00011110 ftype:2 1 m 0000 10 n d", "fmul",    fmul),
    Row("fdiv",   HSD, (Vd, Vn, Vm), 4, "00011110 ftype:2 1 m 0001 10 n d", "fdiv",    fdiv),
    Row("fadd",   HSD, (Vd, Vn, Vm), 4, "00011110 ftype:2 1 m 0010 10 n d", "fadd",    fadd),
    Row("fsub",   HSD, (Vd, Vn, Vm), 4, "00011110 ftype:2 1 m 0011 10 n d", "fadd",    fsub),
    Row("fmax",   HSD, (Vd, Vn, Vm), 4, "00011110 ftype:2 1 m 0100 10 n d", "fminmax", fmax),
    Row("fmin",   HSD, (Vd, Vn, Vm), 4, "00011110 ftype:2 1 m 0101 10 n d", "fminmax", fmin),
    Row("fmaxnm", HSD, (Vd, Vn, Vm), 4, "00011110 ftype:2 1 m 0110 10 n d", "fminmax", fmaxnm),
    Row("fminnm", HSD, (Vd, Vn, Vm), 4, "00011110 ftype:2 1 m 0111 10 n d", "fminmax", fminnm),
    Row("fnmul",  HSD, (Vd, Vn, Vm), 4, "00011110 ftype:2 1 m 1000 10 n d", "fmul",    lambda n, m: fneg(fmul(n, m))),

    Row("fmadd",  HSD, (Vd, Vn, Vm, Va), 4, "00011111 ftype:2 0 m 0 a n d", "fma", addend_last(fmla)),
    Row("fmsub",  HSD, (Vd, Vn, Vm, Va), 4, "00011111 ftype:2 0 m 1 a n d", "fma", addend_last(fmls)),
    Row("fnmadd", HSD, (Vd, Vn, Vm, Va), 4, "00011111 ftype:2 1 m 0 a n d", "fma", addend_last(fnmla)),
    Row("fnmsub", HSD, (Vd, Vn, Vm, Va), 4, "00011111 ftype:2 1 m 1 a n d", "fma", addend_last(fnmls)),

    Row("fmov",   HSD, (Vd, Vn),         4, "00011110 ftype:2 1 000000 10000 n d",  "fmov",    copy),
    Row("fabs",   HSD, (Vd, Vn),         4, "00011110 ftype:2 1 000001 10000 n d",  "fminmax", fabs),
    Row("fneg",   HSD, (Vd, Vn),         4, "00011110 ftype:2 1 000010 10000 n d",  "fminmax", fneg),
    Row("fsqrt",  HSD, (Vd, Vn),         4, "00011110 ftype:2 1 000011 10000 n d",  "fsqrt",   fsqrt),
    Row("fcvt",   D,   (Sd, Vn),         4, "00011110 ftype:2 1 000100 10000 n d",  "fcvt",    fcvt(32)),
    Row("fcvt",   S,   (Dd, Vn),         4, "00011110 ftype:2 1 000101 10000 n d",  "fcvt",    fcvt(64)),
    Row("fcvt",   SD,  (Hd, Vn),         4, "00011110 ftype:2 1 000111 10000 n d",  "fcvt",    fcvt(16)),
    Row("fcvt",   SD,  (Vd, Hn, VdBits), 4, "00011110 11 1 0001 ftype:2 10000 n d", "fcvt",    lambda n, bits: fcvt(bits)(n)),
    Row("frintn", HSD, (Vd, Vn),         4, "00011110 ftype:2 1 001000 10000 n d",  "fcvt",    frint("even")),
    Row("frintp", HSD, (Vd, Vn),         4, "00011110 ftype:2 1 001001 10000 n d",  "fcvt",    frint("up")),
    Row("frintm", HSD, (Vd, Vn),         4, "00011110 ftype:2 1 001010 10000 n d",  "fcvt",    frint("down")),
    Row("frintz", HSD, (Vd, Vn),         4, "00011110 ftype:2 1 001011 10000 n d",  "fcvt",    frint("zero")),
    Row("frinta", HSD, (Vd, Vn),         4, "00011110 ftype:2 1 001100 10000 n d",  "fcvt",    frint("away")),
    Row("frintx", HSD, (Vd, Vn),         4, "00011110 ftype:2 1 001110 10000 n d",  "fcvt",    frint("current", raises_inexact=True)),
    Row("frinti", HSD, (Vd, Vn),         4, "00011110 ftype:2 1 001111 10000 n d",  "fcvt",    frint("current")),

    Row("frint32z", SD, (Vd, Vn), 4, "00011110 ftype:2 1 010000 10000 n d", "fcvt", frint_within(32, "zero"),    "frintts"),
    Row("frint32x", SD, (Vd, Vn), 4, "00011110 ftype:2 1 010001 10000 n d", "fcvt", frint_within(32, "current"), "frintts"),
    Row("frint64z", SD, (Vd, Vn), 4, "00011110 ftype:2 1 010010 10000 n d", "fcvt", frint_within(64, "zero"),    "frintts"),
    Row("frint64x", SD, (Vd, Vn), 4, "00011110 ftype:2 1 010011 10000 n d", "fcvt", frint_within(64, "current"), "frintts"),
    Row("bfcvt",    S,  (Hd, Vn), 4, "00011110 01 1 000110 10000 n d",      "fcvt", bfcvt,                       "bf16"),

    Row("fcmp",   HSD, (Vn, Vm, NZCV),             4, "00011110 ftype:2 1 m 001000 n 00000",       "fcmp",    fcmp(signals=False)),
    Row("fcmp",   HSD, (Vn, FZero, NZCV),          4, "00011110 ftype:2 1 (00000) 001000 n 01000", "fcmp",    fcmp(signals=False)),
    Row("fcmpe",  HSD, (Vn, Vm, NZCV),             4, "00011110 ftype:2 1 m 001000 n 10000",       "fcmp",    fcmp(signals=True)),
    Row("fcmpe",  HSD, (Vn, FZero, NZCV),          4, "00011110 ftype:2 1 (00000) 001000 n 11000", "fcmp",    fcmp(signals=True)),
    Row("fccmp",  HSD, (Vn, Vm, Nzcv, Cond, NZCV), 4, "00011110 ftype:2 1 m cond:4 01 n 0 nzcv:4", "fcmp",    fccmp(signals=False)),
    Row("fccmpe", HSD, (Vn, Vm, Nzcv, Cond, NZCV), 4, "00011110 ftype:2 1 m cond:4 01 n 1 nzcv:4", "fcmp",    fccmp(signals=True)),
    Row("fcsel",  HSD, (Vd, Vn, Vm, Cond),         4, "00011110 ftype:2 1 m cond:4 11 n d",        "fselect", select(copy)),

    Row("fmov", HSD,   (Vd, FImm),    4, "00011110 ftype:2 1 imm8 100 00000 d",   "fmov",     copy),
    Row("fmov", H + S, (Wd, Vn),      4, "0 0011110 ftype:2 1 00 110 000000 n d", "to_gpr",   copy),
    Row("fmov", H + D, (Xd, Vn),      4, "1 0011110 ftype:2 1 00 110 000000 n d", "to_gpr",   copy),
    Row("fmov", D,     (Xd, VnUpper), 4, "1 0011110 10 1 01 110 000000 n d",      "to_gpr",   copy),
    Row("fmov", H + S, (Vd, Wn),      4, "0 0011110 ftype:2 1 00 111 000000 n d", "from_gpr", copy),
    Row("fmov", H + D, (Vd, Xn),      4, "1 0011110 ftype:2 1 00 111 000000 n d", "from_gpr", copy),
    Row("fmov", D,     (VdUpper, Xn), 4, "1 0011110 10 1 01 111 000000 n d",      "from_gpr", copy),

    # Conversions come in every pairing of a w or x register with a precision.
    Row("fcvtns", GPR_HSD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype:2 1 00 000 000000 n d",  "fcvt_to_gpr",   signed(to_integer("even"))),
    Row("fcvtnu", GPR_HSD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype:2 1 00 001 000000 n d",  "fcvt_to_gpr",   to_integer("even")),
    Row("fcvtps", GPR_HSD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype:2 1 01 000 000000 n d",  "fcvt_to_gpr",   signed(to_integer("up"))),
    Row("fcvtpu", GPR_HSD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype:2 1 01 001 000000 n d",  "fcvt_to_gpr",   to_integer("up")),
    Row("fcvtms", GPR_HSD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype:2 1 10 000 000000 n d",  "fcvt_to_gpr",   signed(to_integer("down"))),
    Row("fcvtmu", GPR_HSD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype:2 1 10 001 000000 n d",  "fcvt_to_gpr",   to_integer("down")),
    Row("fcvtzs", GPR_HSD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype:2 1 11 000 000000 n d",  "fcvt_to_gpr",   signed(to_integer("zero"))),
    Row("fcvtzu", GPR_HSD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype:2 1 11 001 000000 n d",  "fcvt_to_gpr",   to_integer("zero")),
    Row("fcvtas", GPR_HSD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype:2 1 00 100 000000 n d",  "fcvt_to_gpr",   signed(to_integer("away"))),
    Row("fcvtau", GPR_HSD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype:2 1 00 101 000000 n d",  "fcvt_to_gpr",   to_integer("away")),
    Row("scvtf",  GPR_HSD, (Vd, Rn, VdBits),        4, "sf 0011110 ftype:2 1 00 010 000000 n d",  "fcvt_from_gpr", signed(from_integer)),
    Row("ucvtf",  GPR_HSD, (Vd, Rn, VdBits),        4, "sf 0011110 ftype:2 1 00 011 000000 n d",  "fcvt_from_gpr", from_integer),
    Row("fcvtzs", GPR_HSD, (Rd, Vn, RdBits, Fbits), 4, "sf 0011110 ftype:2 0 11 000 scale:6 n d", "fcvt_to_gpr",   signed(to_integer("zero"))),
    Row("fcvtzu", GPR_HSD, (Rd, Vn, RdBits, Fbits), 4, "sf 0011110 ftype:2 0 11 001 scale:6 n d", "fcvt_to_gpr",   to_integer("zero")),
    Row("scvtf",  GPR_HSD, (Vd, Rn, VdBits, Fbits), 4, "sf 0011110 ftype:2 0 00 010 scale:6 n d", "fcvt_from_gpr", signed(from_integer)),
    Row("ucvtf",  GPR_HSD, (Vd, Rn, VdBits, Fbits), 4, "sf 0011110 ftype:2 0 00 011 scale:6 n d", "fcvt_from_gpr", from_integer),

    Row("fjcvtzs", D, (Wd, Vn, NZCV), 4, "0 0011110 01 1 11 110 000000 n d", "fcvt_to_gpr", fjcvtzs, "jscvt"),
]
