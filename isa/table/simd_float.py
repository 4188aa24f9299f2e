"""Advanced SIMD floating point. A shape's `scalar` bit lets one row cover the scalar form too.

As in the manual, half precision mostly has diagrams of its own, which come first. Its shapes need the fp16 feature.
"""

# fmt: off
from isa.operands.vector_immediates import FImm, FZero, VdBits
from isa.operands.vectors import Vacc, Vd, VdScalar, Vm, VmLane, Vn, VnPair
from isa.operands.widths import RightShift, VdHalf, VdWide, VnHalf, VnWide
from isa.row import Entry, Row
from isa.semantics.estimates import frecpe, frecps, frecpx, frsqrte, frsqrts, urecpe, ursqrte
from isa.semantics.floating import fabd, fabs, fadd, fcmeq, fcmge, fcmgt, fcmle, fcmlt, fcvt, fdiv, fmax, fmaxnm, fmin, fminnm, fmla, fmls, fmul, fmulx, fneg, frint, from_integer, fsqrt, fsub, of_magnitudes, to_integer
from isa.semantics.integer import copy, signed
from isa.semantics.vector import across, pairwise
from isa.shapes import F4S, FH, FSD, HSD, IS, SD, VH, VS, H

ROWS: list[Entry] = [
    # Three registers
    Row("fmaxnm",  FH, (Vd, Vn, Vm),   4, "0 Q 0 01110 0 10 m 00 000 1 n d", "fminmax",  fmaxnm),
    Row("fminnm",  FH, (Vd, Vn, Vm),   4, "0 Q 0 01110 1 10 m 00 000 1 n d", "fminmax",  fminnm),
    Row("fmla",    FH, (Vacc, Vn, Vm), 4, "0 Q 0 01110 0 10 m 00 001 1 n d", "fma",      fmla),
    Row("fmls",    FH, (Vacc, Vn, Vm), 4, "0 Q 0 01110 1 10 m 00 001 1 n d", "fma",      fmls),
    Row("fadd",    FH, (Vd, Vn, Vm),   4, "0 Q 0 01110 0 10 m 00 010 1 n d", "fadd",     fadd),
    Row("fsub",    FH, (Vd, Vn, Vm),   4, "0 Q 0 01110 1 10 m 00 010 1 n d", "fadd",     fsub),
    Row("fmax",    FH, (Vd, Vn, Vm),   4, "0 Q 0 01110 0 10 m 00 110 1 n d", "fminmax",  fmax),
    Row("fmin",    FH, (Vd, Vn, Vm),   4, "0 Q 0 01110 1 10 m 00 110 1 n d", "fminmax",  fmin),
    Row("fmul",    FH, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 10 m 00 011 1 n d", "fmul",     fmul),
    Row("fdiv",    FH, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 10 m 00 111 1 n d", "fdiv",     fdiv),
    Row("fmaxnmp", FH, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 10 m 00 000 1 n d", "fminmaxp", pairwise(fmaxnm)),
    Row("fminnmp", FH, (Vd, Vn, Vm),   4, "0 Q 1 01110 1 10 m 00 000 1 n d", "fminmaxp", pairwise(fminnm)),
    Row("faddp",   FH, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 10 m 00 010 1 n d", "faddp",    pairwise(fadd)),
    Row("fmaxp",   FH, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 10 m 00 110 1 n d", "fminmaxp", pairwise(fmax)),
    Row("fminp",   FH, (Vd, Vn, Vm),   4, "0 Q 1 01110 1 10 m 00 110 1 n d", "fminmaxp", pairwise(fmin)),

    Row("fmaxnm",  FSD, (Vd, Vn, Vm),   4, "0 Q 0 01110 0 sz 1 m 11000 1 n d", "fminmax",  fmaxnm),
    Row("fminnm",  FSD, (Vd, Vn, Vm),   4, "0 Q 0 01110 1 sz 1 m 11000 1 n d", "fminmax",  fminnm),
    Row("fmla",    FSD, (Vacc, Vn, Vm), 4, "0 Q 0 01110 0 sz 1 m 11001 1 n d", "fma",      fmla),
    Row("fmls",    FSD, (Vacc, Vn, Vm), 4, "0 Q 0 01110 1 sz 1 m 11001 1 n d", "fma",      fmls),
    Row("fadd",    FSD, (Vd, Vn, Vm),   4, "0 Q 0 01110 0 sz 1 m 11010 1 n d", "fadd",     fadd),
    Row("fsub",    FSD, (Vd, Vn, Vm),   4, "0 Q 0 01110 1 sz 1 m 11010 1 n d", "fadd",     fsub),
    Row("fmax",    FSD, (Vd, Vn, Vm),   4, "0 Q 0 01110 0 sz 1 m 11110 1 n d", "fminmax",  fmax),
    Row("fmin",    FSD, (Vd, Vn, Vm),   4, "0 Q 0 01110 1 sz 1 m 11110 1 n d", "fminmax",  fmin),
    Row("fmul",    FSD, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 sz 1 m 11011 1 n d", "fmul",     fmul),
    Row("fdiv",    FSD, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 sz 1 m 11111 1 n d", "fdiv",     fdiv),
    Row("fmaxnmp", FSD, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 sz 1 m 11000 1 n d", "fminmaxp", pairwise(fmaxnm)),
    Row("fminnmp", FSD, (Vd, Vn, Vm),   4, "0 Q 1 01110 1 sz 1 m 11000 1 n d", "fminmaxp", pairwise(fminnm)),
    Row("faddp",   FSD, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 sz 1 m 11010 1 n d", "faddp",    pairwise(fadd)),
    Row("fmaxp",   FSD, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 sz 1 m 11110 1 n d", "fminmaxp", pairwise(fmax)),
    Row("fminp",   FSD, (Vd, Vn, Vm),   4, "0 Q 1 01110 1 sz 1 m 11110 1 n d", "fminmaxp", pairwise(fmin)),

    # Three registers, vector or scalar
    Row("fmulx",   FH + H, (Vd, Vn, Vm), 4, "0 Q 0 scalar 1110 0 10 m 00 011 1 n d", "fmul", fmulx),
    Row("frecps",  FH + H, (Vd, Vn, Vm), 4, "0 Q 0 scalar 1110 0 10 m 00 111 1 n d", "fma",  frecps),
    Row("frsqrts", FH + H, (Vd, Vn, Vm), 4, "0 Q 0 scalar 1110 1 10 m 00 111 1 n d", "fma",  frsqrts),
    Row("fabd",    FH + H, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 1 10 m 00 010 1 n d", "fadd", fabd),
    Row("fcmeq",   FH + H, (Vd, Vn, Vm), 4, "0 Q 0 scalar 1110 0 10 m 00 100 1 n d", "valu", fcmeq),
    Row("fcmge",   FH + H, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 0 10 m 00 100 1 n d", "valu", fcmge),
    Row("fcmgt",   FH + H, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 1 10 m 00 100 1 n d", "valu", fcmgt),
    Row("facge",   FH + H, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 0 10 m 00 101 1 n d", "valu", of_magnitudes(fcmge)),
    Row("facgt",   FH + H, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 1 10 m 00 101 1 n d", "valu", of_magnitudes(fcmgt)),

    Row("fmulx",   FSD + SD, (Vd, Vn, Vm), 4, "0 Q 0 scalar 1110 0 sz 1 m 11011 1 n d", "fmul", fmulx),
    Row("frecps",  FSD + SD, (Vd, Vn, Vm), 4, "0 Q 0 scalar 1110 0 sz 1 m 11111 1 n d", "fma",  frecps),
    Row("frsqrts", FSD + SD, (Vd, Vn, Vm), 4, "0 Q 0 scalar 1110 1 sz 1 m 11111 1 n d", "fma",  frsqrts),
    Row("fabd",    FSD + SD, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 1 sz 1 m 11010 1 n d", "fadd", fabd),
    Row("fcmeq",   FSD + SD, (Vd, Vn, Vm), 4, "0 Q 0 scalar 1110 0 sz 1 m 11100 1 n d", "valu", fcmeq),
    Row("fcmge",   FSD + SD, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 0 sz 1 m 11100 1 n d", "valu", fcmge),
    Row("fcmgt",   FSD + SD, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 1 sz 1 m 11100 1 n d", "valu", fcmgt),
    Row("facge",   FSD + SD, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 0 sz 1 m 11101 1 n d", "valu", of_magnitudes(fcmge)),
    Row("facgt",   FSD + SD, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 1 sz 1 m 11101 1 n d", "valu", of_magnitudes(fcmgt)),

    # Comparison with zero
    Row("fcmgt", FH + H, (Vd, Vn, FZero), 4, "0 Q 0 scalar 1110 1 1 11100 01100 10 n d", "valu", fcmgt),
    Row("fcmge", FH + H, (Vd, Vn, FZero), 4, "0 Q 1 scalar 1110 1 1 11100 01100 10 n d", "valu", fcmge),
    Row("fcmeq", FH + H, (Vd, Vn, FZero), 4, "0 Q 0 scalar 1110 1 1 11100 01101 10 n d", "valu", fcmeq),
    Row("fcmle", FH + H, (Vd, Vn, FZero), 4, "0 Q 1 scalar 1110 1 1 11100 01101 10 n d", "valu", fcmle),
    Row("fcmlt", FH + H, (Vd, Vn, FZero), 4, "0 Q 0 scalar 1110 1 1 11100 01110 10 n d", "valu", fcmlt),

    Row("fcmgt", FSD + SD, (Vd, Vn, FZero), 4, "0 Q 0 scalar 1110 1 sz 10000 01100 10 n d", "valu", fcmgt),
    Row("fcmge", FSD + SD, (Vd, Vn, FZero), 4, "0 Q 1 scalar 1110 1 sz 10000 01100 10 n d", "valu", fcmge),
    Row("fcmeq", FSD + SD, (Vd, Vn, FZero), 4, "0 Q 0 scalar 1110 1 sz 10000 01101 10 n d", "valu", fcmeq),
    Row("fcmle", FSD + SD, (Vd, Vn, FZero), 4, "0 Q 1 scalar 1110 1 sz 10000 01101 10 n d", "valu", fcmle),
    Row("fcmlt", FSD + SD, (Vd, Vn, FZero), 4, "0 Q 0 scalar 1110 1 sz 10000 01110 10 n d", "valu", fcmlt),

    # Two registers
    Row("fabs",   FH, (Vd, Vn), 4, "0 Q 0 01110 1 1 11100 01111 10 n d", "fminmax", fabs),
    Row("fneg",   FH, (Vd, Vn), 4, "0 Q 1 01110 1 1 11100 01111 10 n d", "fminmax", fneg),
    Row("fsqrt",  FH, (Vd, Vn), 4, "0 Q 1 01110 1 1 11100 11111 10 n d", "fsqrt",   fsqrt),
    Row("frintn", FH, (Vd, Vn), 4, "0 Q 0 01110 0 1 11100 11000 10 n d", "fcvt",    frint("even")),
    Row("frintp", FH, (Vd, Vn), 4, "0 Q 0 01110 1 1 11100 11000 10 n d", "fcvt",    frint("up")),
    Row("frintm", FH, (Vd, Vn), 4, "0 Q 0 01110 0 1 11100 11001 10 n d", "fcvt",    frint("down")),
    Row("frintz", FH, (Vd, Vn), 4, "0 Q 0 01110 1 1 11100 11001 10 n d", "fcvt",    frint("zero")),
    Row("frinta", FH, (Vd, Vn), 4, "0 Q 1 01110 0 1 11100 11000 10 n d", "fcvt",    frint("away")),
    Row("frintx", FH, (Vd, Vn), 4, "0 Q 1 01110 0 1 11100 11001 10 n d", "fcvt",    frint("current", raises_inexact=True)),
    Row("frinti", FH, (Vd, Vn), 4, "0 Q 1 01110 1 1 11100 11001 10 n d", "fcvt",    frint("current")),

    Row("fabs",   FSD, (Vd, Vn), 4, "0 Q 0 01110 1 sz 10000 01111 10 n d", "fminmax", fabs),
    Row("fneg",   FSD, (Vd, Vn), 4, "0 Q 1 01110 1 sz 10000 01111 10 n d", "fminmax", fneg),
    Row("fsqrt",  FSD, (Vd, Vn), 4, "0 Q 1 01110 1 sz 10000 11111 10 n d", "fsqrt",   fsqrt),
    Row("frintn", FSD, (Vd, Vn), 4, "0 Q 0 01110 0 sz 10000 11000 10 n d", "fcvt",    frint("even")),
    Row("frintp", FSD, (Vd, Vn), 4, "0 Q 0 01110 1 sz 10000 11000 10 n d", "fcvt",    frint("up")),
    Row("frintm", FSD, (Vd, Vn), 4, "0 Q 0 01110 0 sz 10000 11001 10 n d", "fcvt",    frint("down")),
    Row("frintz", FSD, (Vd, Vn), 4, "0 Q 0 01110 1 sz 10000 11001 10 n d", "fcvt",    frint("zero")),
    Row("frinta", FSD, (Vd, Vn), 4, "0 Q 1 01110 0 sz 10000 11000 10 n d", "fcvt",    frint("away")),
    Row("frintx", FSD, (Vd, Vn), 4, "0 Q 1 01110 0 sz 10000 11001 10 n d", "fcvt",    frint("current", raises_inexact=True)),
    Row("frinti", FSD, (Vd, Vn), 4, "0 Q 1 01110 1 sz 10000 11001 10 n d", "fcvt",    frint("current")),

    # Estimates
    Row("frecpe",  FH + H, (Vd, Vn), 4, "0 Q 0 scalar 1110 1 1 11100 11101 10 n d", "festimate", frecpe),
    Row("frsqrte", FH + H, (Vd, Vn), 4, "0 Q 1 scalar 1110 1 1 11100 11101 10 n d", "festimate", frsqrte),
    Row("frecpx",  H,      (Vd, Vn), 4, "0 Q 0 scalar 1110 1 1 11100 11111 10 n d", "festimate", frecpx),

    Row("frecpe",  FSD + SD, (Vd, Vn), 4, "0 Q 0 scalar 1110 1 sz 10000 11101 10 n d", "festimate", frecpe),
    Row("frsqrte", FSD + SD, (Vd, Vn), 4, "0 Q 1 scalar 1110 1 sz 10000 11101 10 n d", "festimate", frsqrte),
    Row("frecpx",  SD,       (Vd, Vn), 4, "0 Q 0 scalar 1110 1 sz 10000 11111 10 n d", "festimate", frecpx),
    Row("urecpe",  VS,       (Vd, Vn), 4, "0 Q 0 01110 1 0 10000 11100 10 n d",        "festimate", urecpe),
    Row("ursqrte", VS,       (Vd, Vn), 4, "0 Q 1 01110 1 0 10000 11100 10 n d",        "festimate", ursqrte),

    # To and from integers
    Row("fcvtns", FH + H, (Vd, Vn), 4, "0 Q 0 scalar 1110 0 1 11100 11010 10 n d", "fcvt", signed(to_integer("even"))),
    Row("fcvtnu", FH + H, (Vd, Vn), 4, "0 Q 1 scalar 1110 0 1 11100 11010 10 n d", "fcvt", to_integer("even")),
    Row("fcvtps", FH + H, (Vd, Vn), 4, "0 Q 0 scalar 1110 1 1 11100 11010 10 n d", "fcvt", signed(to_integer("up"))),
    Row("fcvtpu", FH + H, (Vd, Vn), 4, "0 Q 1 scalar 1110 1 1 11100 11010 10 n d", "fcvt", to_integer("up")),
    Row("fcvtms", FH + H, (Vd, Vn), 4, "0 Q 0 scalar 1110 0 1 11100 11011 10 n d", "fcvt", signed(to_integer("down"))),
    Row("fcvtmu", FH + H, (Vd, Vn), 4, "0 Q 1 scalar 1110 0 1 11100 11011 10 n d", "fcvt", to_integer("down")),
    Row("fcvtzs", FH + H, (Vd, Vn), 4, "0 Q 0 scalar 1110 1 1 11100 11011 10 n d", "fcvt", signed(to_integer("zero"))),
    Row("fcvtzu", FH + H, (Vd, Vn), 4, "0 Q 1 scalar 1110 1 1 11100 11011 10 n d", "fcvt", to_integer("zero")),
    Row("fcvtas", FH + H, (Vd, Vn), 4, "0 Q 0 scalar 1110 0 1 11100 11100 10 n d", "fcvt", signed(to_integer("away"))),
    Row("fcvtau", FH + H, (Vd, Vn), 4, "0 Q 1 scalar 1110 0 1 11100 11100 10 n d", "fcvt", to_integer("away")),
    Row("scvtf",  FH + H, (Vd, Vn), 4, "0 Q 0 scalar 1110 0 1 11100 11101 10 n d", "fcvt", signed(from_integer)),
    Row("ucvtf",  FH + H, (Vd, Vn), 4, "0 Q 1 scalar 1110 0 1 11100 11101 10 n d", "fcvt", from_integer),

    Row("fcvtns", FSD + SD, (Vd, Vn), 4, "0 Q 0 scalar 1110 0 sz 10000 11010 10 n d", "fcvt", signed(to_integer("even"))),
    Row("fcvtnu", FSD + SD, (Vd, Vn), 4, "0 Q 1 scalar 1110 0 sz 10000 11010 10 n d", "fcvt", to_integer("even")),
    Row("fcvtps", FSD + SD, (Vd, Vn), 4, "0 Q 0 scalar 1110 1 sz 10000 11010 10 n d", "fcvt", signed(to_integer("up"))),
    Row("fcvtpu", FSD + SD, (Vd, Vn), 4, "0 Q 1 scalar 1110 1 sz 10000 11010 10 n d", "fcvt", to_integer("up")),
    Row("fcvtms", FSD + SD, (Vd, Vn), 4, "0 Q 0 scalar 1110 0 sz 10000 11011 10 n d", "fcvt", signed(to_integer("down"))),
    Row("fcvtmu", FSD + SD, (Vd, Vn), 4, "0 Q 1 scalar 1110 0 sz 10000 11011 10 n d", "fcvt", to_integer("down")),
    Row("fcvtzs", FSD + SD, (Vd, Vn), 4, "0 Q 0 scalar 1110 1 sz 10000 11011 10 n d", "fcvt", signed(to_integer("zero"))),
    Row("fcvtzu", FSD + SD, (Vd, Vn), 4, "0 Q 1 scalar 1110 1 sz 10000 11011 10 n d", "fcvt", to_integer("zero")),
    Row("fcvtas", FSD + SD, (Vd, Vn), 4, "0 Q 0 scalar 1110 0 sz 10000 11100 10 n d", "fcvt", signed(to_integer("away"))),
    Row("fcvtau", FSD + SD, (Vd, Vn), 4, "0 Q 1 scalar 1110 0 sz 10000 11100 10 n d", "fcvt", to_integer("away")),
    Row("scvtf",  FSD + SD, (Vd, Vn), 4, "0 Q 0 scalar 1110 0 sz 10000 11101 10 n d", "fcvt", signed(from_integer)),
    Row("ucvtf",  FSD + SD, (Vd, Vn), 4, "0 Q 1 scalar 1110 0 sz 10000 11101 10 n d", "fcvt", from_integer),

    # To and from fixed point
    Row("fcvtzs", FH + FSD + HSD, (Vd, Vn, VdBits, RightShift), 4, "0 Q 0 scalar 11110 imm7 11111 1 n d", "fcvt", signed(to_integer("zero"))),
    Row("fcvtzu", FH + FSD + HSD, (Vd, Vn, VdBits, RightShift), 4, "0 Q 1 scalar 11110 imm7 11111 1 n d", "fcvt", to_integer("zero")),
    Row("scvtf",  FH + FSD + HSD, (Vd, Vn, VdBits, RightShift), 4, "0 Q 0 scalar 11110 imm7 11100 1 n d", "fcvt", signed(from_integer)),
    Row("ucvtf",  FH + FSD + HSD, (Vd, Vn, VdBits, RightShift), 4, "0 Q 1 scalar 11110 imm7 11100 1 n d", "fcvt", from_integer),

    # Converting to and from half precision does not need the fp16 feature, so these take the integer shapes.
    Row("fcvtl*",  VH,      (VdWide, VnHalf), 4, "0 Q 0 01110 0 0 10000 10111 10 n d",       "fcvt_width", fcvt(32)),
    Row("fcvtl*",  VS,      (VdWide, VnHalf), 4, "0 Q 0 01110 0 1 10000 10111 10 n d",       "fcvt_width", fcvt(64)),
    Row("fcvtn*",  VH,      (VdHalf, VnWide), 4, "0 Q 0 01110 0 0 10000 10110 10 n d",       "fcvt_width", fcvt(16)),
    Row("fcvtn*",  VS,      (VdHalf, VnWide), 4, "0 Q 0 01110 0 1 10000 10110 10 n d",       "fcvt_width", fcvt(32)),
    Row("fcvtxn*", VS + IS, (VdHalf, VnWide), 4, "0 Q 1 scalar 1110 0 1 10000 10110 10 n d", "fcvt_width", fcvt(32, "odd")),

    # Across lanes
    Row("faddp",   H,  (Vd, VnPair),   4, "01 0 11110 0 0 11000 01101 10 n d",  "faddp",    pairwise(fadd)),
    Row("fmaxnmp", H,  (Vd, VnPair),   4, "01 0 11110 0 0 11000 01100 10 n d",  "fminmaxp", pairwise(fmaxnm)),
    Row("fminnmp", H,  (Vd, VnPair),   4, "01 0 11110 1 0 11000 01100 10 n d",  "fminmaxp", pairwise(fminnm)),
    Row("fmaxp",   H,  (Vd, VnPair),   4, "01 0 11110 0 0 11000 01111 10 n d",  "fminmaxp", pairwise(fmax)),
    Row("fminp",   H,  (Vd, VnPair),   4, "01 0 11110 1 0 11000 01111 10 n d",  "fminmaxp", pairwise(fmin)),
    Row("fmaxnmv", FH, (VdScalar, Vn), 4, "0 Q 0 01110 0 0 11000 01100 10 n d", "freduce",  across(fmaxnm)),
    Row("fminnmv", FH, (VdScalar, Vn), 4, "0 Q 0 01110 1 0 11000 01100 10 n d", "freduce",  across(fminnm)),
    Row("fmaxv",   FH, (VdScalar, Vn), 4, "0 Q 0 01110 0 0 11000 01111 10 n d", "freduce",  across(fmax)),
    Row("fminv",   FH, (VdScalar, Vn), 4, "0 Q 0 01110 1 0 11000 01111 10 n d", "freduce",  across(fmin)),

    Row("faddp",   SD,  (Vd, VnPair),   4, "01 1 11110 0 sz 11000 01101 10 n d",  "faddp",    pairwise(fadd)),
    Row("fmaxnmp", SD,  (Vd, VnPair),   4, "01 1 11110 0 sz 11000 01100 10 n d",  "fminmaxp", pairwise(fmaxnm)),
    Row("fminnmp", SD,  (Vd, VnPair),   4, "01 1 11110 1 sz 11000 01100 10 n d",  "fminmaxp", pairwise(fminnm)),
    Row("fmaxp",   SD,  (Vd, VnPair),   4, "01 1 11110 0 sz 11000 01111 10 n d",  "fminmaxp", pairwise(fmax)),
    Row("fminp",   SD,  (Vd, VnPair),   4, "01 1 11110 1 sz 11000 01111 10 n d",  "fminmaxp", pairwise(fmin)),
    Row("fmaxnmv", F4S, (VdScalar, Vn), 4, "0 Q 1 01110 0 sz 11000 01100 10 n d", "freduce",  across(fmaxnm)),
    Row("fminnmv", F4S, (VdScalar, Vn), 4, "0 Q 1 01110 1 sz 11000 01100 10 n d", "freduce",  across(fminnm)),
    Row("fmaxv",   F4S, (VdScalar, Vn), 4, "0 Q 1 01110 0 sz 11000 01111 10 n d", "freduce",  across(fmax)),
    Row("fminv",   F4S, (VdScalar, Vn), 4, "0 Q 1 01110 1 sz 11000 01111 10 n d", "freduce",  across(fmin)),

    # By element
    Row("fmla",  FH + H, (Vacc, Vn, VmLane), 4, "0 Q 0 scalar 1111 00 L M m4 0001 H 0 n d; index=H:L:M", "fma",  fmla),
    Row("fmls",  FH + H, (Vacc, Vn, VmLane), 4, "0 Q 0 scalar 1111 00 L M m4 0101 H 0 n d; index=H:L:M", "fma",  fmls),
    Row("fmul",  FH + H, (Vd, Vn, VmLane),   4, "0 Q 0 scalar 1111 00 L M m4 1001 H 0 n d; index=H:L:M", "fmul", fmul),
    Row("fmulx", FH + H, (Vd, Vn, VmLane),   4, "0 Q 1 scalar 1111 00 L M m4 1001 H 0 n d; index=H:L:M", "fmul", fmulx),

    Row("fmla",  FSD + SD, (Vacc, Vn, VmLane), 4, "0 Q 0 scalar 1111 1 sz L M m4 0001 H 0 n d; index=H:L:M", "fma",  fmla),
    Row("fmls",  FSD + SD, (Vacc, Vn, VmLane), 4, "0 Q 0 scalar 1111 1 sz L M m4 0101 H 0 n d; index=H:L:M", "fma",  fmls),
    Row("fmul",  FSD + SD, (Vd, Vn, VmLane),   4, "0 Q 0 scalar 1111 1 sz L M m4 1001 H 0 n d; index=H:L:M", "fmul", fmul),
    Row("fmulx", FSD + SD, (Vd, Vn, VmLane),   4, "0 Q 1 scalar 1111 1 sz L M m4 1001 H 0 n d; index=H:L:M", "fmul", fmulx),

    # Constants
    Row("fmov", FH,  (Vd, FImm), 4, "0 Q sz 0111100000 abc:3 1111 11 defgh:5 d; imm8=abc:defgh", "vmove", copy),
    Row("fmov", FSD, (Vd, FImm), 4, "0 Q sz 0111100000 abc:3 1111 01 defgh:5 d; imm8=abc:defgh", "vmove", copy),
]
