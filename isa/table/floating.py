"""Scalar floating point."""

# fmt: off
from isa.operands.control import NZCV, Cond
from isa.operands.general import Rd, Rn, Wd, Wn, Xd, Xn
from isa.operands.immediates import Nzcv
from isa.operands.vector_immediates import FImm, Fbits, FZero, RdBits, VdBits
from isa.operands.vectors import Dd, Sd, Va, Vd, VdUpper, Vm, Vn, VnUpper
from isa.row import Entry, Row
from isa.semantics.floating import fabs, fadd, fccmp, fcmp, fcvt, fdiv, fmax, fmaxnm, fmin, fminnm, fmla, fmls, fmul, fneg, frint, from_integer, fsqrt, fsub, to_integer
from isa.semantics.integer import copy, select, signed
from isa.shapes import GPR_SD, SD, D, S

ROWS: list[Entry] = [
    Row("fmul",   SD, (Vd, Vn, Vm), 4, "00011110 ftype 1 m 0000 10 n d", "fmul",    fmul),
    Row("fdiv",   SD, (Vd, Vn, Vm), 4, "00011110 ftype 1 m 0001 10 n d", "fdiv",    fdiv),
    Row("fadd",   SD, (Vd, Vn, Vm), 4, "00011110 ftype 1 m 0010 10 n d", "fadd",    fadd),
    Row("fsub",   SD, (Vd, Vn, Vm), 4, "00011110 ftype 1 m 0011 10 n d", "fadd",    fsub),
    Row("fmax",   SD, (Vd, Vn, Vm), 4, "00011110 ftype 1 m 0100 10 n d", "fminmax", fmax),
    Row("fmin",   SD, (Vd, Vn, Vm), 4, "00011110 ftype 1 m 0101 10 n d", "fminmax", fmin),
    Row("fmaxnm", SD, (Vd, Vn, Vm), 4, "00011110 ftype 1 m 0110 10 n d", "fminmax", fmaxnm),
    Row("fminnm", SD, (Vd, Vn, Vm), 4, "00011110 ftype 1 m 0111 10 n d", "fminmax", fminnm),
    Row("fnmul",  SD, (Vd, Vn, Vm), 4, "00011110 ftype 1 m 1000 10 n d", "fmul",    lambda n, m: fneg(fmul(n, m))),

    Row("fmadd",  SD, (Vd, Vn, Vm, Va), 4, "00011111 ftype 0 m 0 a n d", "fma", lambda n, m, a: fmla(a, n, m)),
    Row("fmsub",  SD, (Vd, Vn, Vm, Va), 4, "00011111 ftype 0 m 1 a n d", "fma", lambda n, m, a: fmls(a, n, m)),
    Row("fnmadd", SD, (Vd, Vn, Vm, Va), 4, "00011111 ftype 1 m 0 a n d", "fma", lambda n, m, a: fmls(fneg(a), n, m)),
    Row("fnmsub", SD, (Vd, Vn, Vm, Va), 4, "00011111 ftype 1 m 1 a n d", "fma", lambda n, m, a: fmla(fneg(a), n, m)),

    Row("fmov",   SD, (Vd, Vn), 4, "00011110 ftype 1 000000 10000 n d", "fmov",    copy),
    Row("fabs",   SD, (Vd, Vn), 4, "00011110 ftype 1 000001 10000 n d", "fminmax", fabs),
    Row("fneg",   SD, (Vd, Vn), 4, "00011110 ftype 1 000010 10000 n d", "fminmax", fneg),
    Row("fsqrt",  SD, (Vd, Vn), 4, "00011110 ftype 1 000011 10000 n d", "fsqrt",   fsqrt),
    Row("fcvt",   D,  (Sd, Vn), 4, "00011110 ftype 1 000100 10000 n d", "fcvt",    fcvt(32)),
    Row("fcvt",   S,  (Dd, Vn), 4, "00011110 ftype 1 000101 10000 n d", "fcvt",    fcvt(64)),
    Row("frintn", SD, (Vd, Vn), 4, "00011110 ftype 1 001000 10000 n d", "fcvt",    frint("even")),
    Row("frintp", SD, (Vd, Vn), 4, "00011110 ftype 1 001001 10000 n d", "fcvt",    frint("up")),
    Row("frintm", SD, (Vd, Vn), 4, "00011110 ftype 1 001010 10000 n d", "fcvt",    frint("down")),
    Row("frintz", SD, (Vd, Vn), 4, "00011110 ftype 1 001011 10000 n d", "fcvt",    frint("zero")),
    Row("frinta", SD, (Vd, Vn), 4, "00011110 ftype 1 001100 10000 n d", "fcvt",    frint("away")),
    Row("frintx", SD, (Vd, Vn), 4, "00011110 ftype 1 001110 10000 n d", "fcvt",    frint("current")),
    Row("frinti", SD, (Vd, Vn), 4, "00011110 ftype 1 001111 10000 n d", "fcvt",    frint("current")),

    # The forms that end in e differ only in the exception flags, which are not modelled.
    Row("fcmp",   SD, (Vn, Vm, NZCV),             4, "00011110 ftype 1 m 001000 n 00000",       "fcmp",    fcmp),
    Row("fcmp",   SD, (Vn, FZero, NZCV),          4, "00011110 ftype 1 (00000) 001000 n 01000", "fcmp",    fcmp),
    Row("fcmpe",  SD, (Vn, Vm, NZCV),             4, "00011110 ftype 1 m 001000 n 10000",       "fcmp",    fcmp),
    Row("fcmpe",  SD, (Vn, FZero, NZCV),          4, "00011110 ftype 1 (00000) 001000 n 11000", "fcmp",    fcmp),
    Row("fccmp",  SD, (Vn, Vm, Nzcv, Cond, NZCV), 4, "00011110 ftype 1 m cond 01 n 0 nzcv",     "fcmp",    fccmp),
    Row("fccmpe", SD, (Vn, Vm, Nzcv, Cond, NZCV), 4, "00011110 ftype 1 m cond 01 n 1 nzcv",     "fcmp",    fccmp),
    Row("fcsel",  SD, (Vd, Vn, Vm, Cond),         4, "00011110 ftype 1 m cond 11 n d",          "fselect", select(copy)),

    Row("fmov", SD, (Vd, FImm),    4, "00011110 ftype 1 imm8 100 00000 d",   "fmov",     copy),
    Row("fmov", S,  (Wd, Vn),      4, "0 0011110 ftype 1 00 110 000000 n d", "to_gpr",   copy),
    Row("fmov", D,  (Xd, Vn),      4, "1 0011110 ftype 1 00 110 000000 n d", "to_gpr",   copy),
    Row("fmov", D,  (Xd, VnUpper), 4, "1 0011110 10 1 01 110 000000 n d",    "to_gpr",   copy),
    Row("fmov", S,  (Vd, Wn),      4, "0 0011110 ftype 1 00 111 000000 n d", "from_gpr", copy),
    Row("fmov", D,  (Vd, Xn),      4, "1 0011110 ftype 1 00 111 000000 n d", "from_gpr", copy),
    Row("fmov", D,  (VdUpper, Xn), 4, "1 0011110 10 1 01 111 000000 n d",    "from_gpr", copy),

    # Conversions come in every pairing of a w or x register with a precision.
    Row("fcvtns", GPR_SD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype 1 00 000 000000 n d", "fcvt_to_gpr",   signed(to_integer("even"))),
    Row("fcvtnu", GPR_SD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype 1 00 001 000000 n d", "fcvt_to_gpr",   to_integer("even")),
    Row("fcvtps", GPR_SD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype 1 01 000 000000 n d", "fcvt_to_gpr",   signed(to_integer("up"))),
    Row("fcvtpu", GPR_SD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype 1 01 001 000000 n d", "fcvt_to_gpr",   to_integer("up")),
    Row("fcvtms", GPR_SD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype 1 10 000 000000 n d", "fcvt_to_gpr",   signed(to_integer("down"))),
    Row("fcvtmu", GPR_SD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype 1 10 001 000000 n d", "fcvt_to_gpr",   to_integer("down")),
    Row("fcvtzs", GPR_SD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype 1 11 000 000000 n d", "fcvt_to_gpr",   signed(to_integer("zero"))),
    Row("fcvtzu", GPR_SD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype 1 11 001 000000 n d", "fcvt_to_gpr",   to_integer("zero")),
    Row("fcvtas", GPR_SD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype 1 00 100 000000 n d", "fcvt_to_gpr",   signed(to_integer("away"))),
    Row("fcvtau", GPR_SD, (Rd, Vn, RdBits),        4, "sf 0011110 ftype 1 00 101 000000 n d", "fcvt_to_gpr",   to_integer("away")),
    Row("scvtf",  GPR_SD, (Vd, Rn, VdBits),        4, "sf 0011110 ftype 1 00 010 000000 n d", "fcvt_from_gpr", signed(from_integer)),
    Row("ucvtf",  GPR_SD, (Vd, Rn, VdBits),        4, "sf 0011110 ftype 1 00 011 000000 n d", "fcvt_from_gpr", from_integer),
    Row("fcvtzs", GPR_SD, (Rd, Vn, RdBits, Fbits), 4, "sf 0011110 ftype 0 11 000 scale n d",  "fcvt_to_gpr",   signed(to_integer("zero"))),
    Row("fcvtzu", GPR_SD, (Rd, Vn, RdBits, Fbits), 4, "sf 0011110 ftype 0 11 001 scale n d",  "fcvt_to_gpr",   to_integer("zero")),
    Row("scvtf",  GPR_SD, (Vd, Rn, VdBits, Fbits), 4, "sf 0011110 ftype 0 00 010 scale n d",  "fcvt_from_gpr", signed(from_integer)),
    Row("ucvtf",  GPR_SD, (Vd, Rn, VdBits, Fbits), 4, "sf 0011110 ftype 0 00 011 scale n d",  "fcvt_from_gpr", from_integer),
]
