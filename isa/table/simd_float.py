"""Advanced SIMD floating point. A shape's `scalar` bit lets one row cover the scalar form too."""

# fmt: off
from isa.operands.vector_immediates import FZero, VdBits, VFImm
from isa.operands.vectors import Vacc, Vd, VdScalar, Vm, VmLane, Vn, VnPair
from isa.operands.widths import RightShift, VdHalf, VdWide, VnHalf, VnWide
from isa.row import Entry, Row
from isa.semantics.estimates import frecpe, frecps, frecpx, frsqrte, frsqrts, urecpe, ursqrte
from isa.semantics.floating import fabd, fabs, fadd, fcmeq, fcmge, fcmgt, fcmle, fcmlt, fcvt, fdiv, fmax, fmaxnm, fmin, fminnm, fmla, fmls, fmul, fmulx, fneg, frint, from_integer, fsqrt, fsub, to_integer
from isa.semantics.integer import copy, signed
from isa.semantics.vector import across, pairwise
from isa.shapes import F2D, F2S, F4H, F4S, F8H, FVEC, HSD, IS, VH, VS

FALL = FVEC + HSD

ROWS: list[Entry] = [
    Row("fmaxnm",  FVEC, (Vd, Vn, Vm),   4, "0 Q 0 01110 0 same_sz m same_op 000 1 n d", "fminmax",  fmaxnm),
    Row("fminnm",  FVEC, (Vd, Vn, Vm),   4, "0 Q 0 01110 1 same_sz m same_op 000 1 n d", "fminmax",  fminnm),
    Row("fmla",    FVEC, (Vacc, Vn, Vm), 4, "0 Q 0 01110 0 same_sz m same_op 001 1 n d", "fma",      fmla),
    Row("fmls",    FVEC, (Vacc, Vn, Vm), 4, "0 Q 0 01110 1 same_sz m same_op 001 1 n d", "fma",      fmls),
    Row("fadd",    FVEC, (Vd, Vn, Vm),   4, "0 Q 0 01110 0 same_sz m same_op 010 1 n d", "fadd",     fadd),
    Row("fsub",    FVEC, (Vd, Vn, Vm),   4, "0 Q 0 01110 1 same_sz m same_op 010 1 n d", "fadd",     fsub),
    Row("fmax",    FVEC, (Vd, Vn, Vm),   4, "0 Q 0 01110 0 same_sz m same_op 110 1 n d", "fminmax",  fmax),
    Row("fmin",    FVEC, (Vd, Vn, Vm),   4, "0 Q 0 01110 1 same_sz m same_op 110 1 n d", "fminmax",  fmin),
    Row("fmul",    FVEC, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 same_sz m same_op 011 1 n d", "fmul",     fmul),
    Row("fdiv",    FVEC, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 same_sz m same_op 111 1 n d", "fdiv",     fdiv),
    Row("fmaxnmp", FVEC, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 same_sz m same_op 000 1 n d", "fminmaxp", pairwise(fmaxnm)),
    Row("fminnmp", FVEC, (Vd, Vn, Vm),   4, "0 Q 1 01110 1 same_sz m same_op 000 1 n d", "fminmaxp", pairwise(fminnm)),
    Row("faddp",   FVEC, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 same_sz m same_op 010 1 n d", "faddp",    pairwise(fadd)),
    Row("fmaxp",   FVEC, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 same_sz m same_op 110 1 n d", "fminmaxp", pairwise(fmax)),
    Row("fminp",   FVEC, (Vd, Vn, Vm),   4, "0 Q 1 01110 1 same_sz m same_op 110 1 n d", "fminmaxp", pairwise(fmin)),

    Row("fmulx",   FALL, (Vd, Vn, Vm), 4, "0 Q 0 scalar 1110 0 same_sz m same_op 011 1 n d", "fmul", fmulx),
    Row("frecps",  FALL, (Vd, Vn, Vm), 4, "0 Q 0 scalar 1110 0 same_sz m same_op 111 1 n d", "fma",  frecps),
    Row("frsqrts", FALL, (Vd, Vn, Vm), 4, "0 Q 0 scalar 1110 1 same_sz m same_op 111 1 n d", "fma",  frsqrts),
    Row("fabd",    FALL, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 1 same_sz m same_op 010 1 n d", "fadd", fabd),
    Row("fcmeq",   FALL, (Vd, Vn, Vm), 4, "0 Q 0 scalar 1110 0 same_sz m same_op 100 1 n d", "valu", fcmeq),
    Row("fcmge",   FALL, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 0 same_sz m same_op 100 1 n d", "valu", fcmge),
    Row("fcmgt",   FALL, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 1 same_sz m same_op 100 1 n d", "valu", fcmgt),
    Row("facge",   FALL, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 0 same_sz m same_op 101 1 n d", "valu", lambda n, m: fcmge(fabs(n), fabs(m))),
    Row("facgt",   FALL, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 1 same_sz m same_op 101 1 n d", "valu", lambda n, m: fcmgt(fabs(n), fabs(m))),

    Row("fcmgt", FALL, (Vd, Vn, FZero), 4, "0 Q 0 scalar 1110 1 misc_sz 01100 10 n d", "valu", fcmgt),
    Row("fcmge", FALL, (Vd, Vn, FZero), 4, "0 Q 1 scalar 1110 1 misc_sz 01100 10 n d", "valu", fcmge),
    Row("fcmeq", FALL, (Vd, Vn, FZero), 4, "0 Q 0 scalar 1110 1 misc_sz 01101 10 n d", "valu", fcmeq),
    Row("fcmle", FALL, (Vd, Vn, FZero), 4, "0 Q 1 scalar 1110 1 misc_sz 01101 10 n d", "valu", fcmle),
    Row("fcmlt", FALL, (Vd, Vn, FZero), 4, "0 Q 0 scalar 1110 1 misc_sz 01110 10 n d", "valu", fcmlt),

    Row("fabs",   FVEC, (Vd, Vn), 4, "0 Q 0 01110 1 misc_sz 01111 10 n d", "fminmax", fabs),
    Row("fneg",   FVEC, (Vd, Vn), 4, "0 Q 1 01110 1 misc_sz 01111 10 n d", "fminmax", fneg),
    Row("fsqrt",  FVEC, (Vd, Vn), 4, "0 Q 1 01110 1 misc_sz 11111 10 n d", "fsqrt",   fsqrt),
    Row("frintn", FVEC, (Vd, Vn), 4, "0 Q 0 01110 0 misc_sz 11000 10 n d", "fcvt",    frint("even")),
    Row("frintp", FVEC, (Vd, Vn), 4, "0 Q 0 01110 1 misc_sz 11000 10 n d", "fcvt",    frint("up")),
    Row("frintm", FVEC, (Vd, Vn), 4, "0 Q 0 01110 0 misc_sz 11001 10 n d", "fcvt",    frint("down")),
    Row("frintz", FVEC, (Vd, Vn), 4, "0 Q 0 01110 1 misc_sz 11001 10 n d", "fcvt",    frint("zero")),
    Row("frinta", FVEC, (Vd, Vn), 4, "0 Q 1 01110 0 misc_sz 11000 10 n d", "fcvt",    frint("away")),
    Row("frintx", FVEC, (Vd, Vn), 4, "0 Q 1 01110 0 misc_sz 11001 10 n d", "fcvt",    frint("current")),
    Row("frinti", FVEC, (Vd, Vn), 4, "0 Q 1 01110 1 misc_sz 11001 10 n d", "fcvt",    frint("current")),

    Row("frecpe",  FALL, (Vd, Vn), 4, "0 Q 0 scalar 1110 1 misc_sz 11101 10 n d", "fcvt", frecpe),
    Row("frsqrte", FALL, (Vd, Vn), 4, "0 Q 1 scalar 1110 1 misc_sz 11101 10 n d", "fcvt", frsqrte),
    Row("frecpx",  HSD,  (Vd, Vn), 4, "0 Q 0 scalar 1110 1 misc_sz 11111 10 n d", "fcvt", frecpx),
    Row("urecpe",  VS,   (Vd, Vn), 4, "0 Q 0 01110 1 0 10000 11100 10 n d",       "fcvt", urecpe),
    Row("ursqrte", VS,   (Vd, Vn), 4, "0 Q 1 01110 1 0 10000 11100 10 n d",       "fcvt", ursqrte),

    Row("fcvtns", FALL, (Vd, Vn), 4, "0 Q 0 scalar 1110 0 misc_sz 11010 10 n d", "fcvt", signed(to_integer("even"))),
    Row("fcvtnu", FALL, (Vd, Vn), 4, "0 Q 1 scalar 1110 0 misc_sz 11010 10 n d", "fcvt", to_integer("even")),
    Row("fcvtps", FALL, (Vd, Vn), 4, "0 Q 0 scalar 1110 1 misc_sz 11010 10 n d", "fcvt", signed(to_integer("up"))),
    Row("fcvtpu", FALL, (Vd, Vn), 4, "0 Q 1 scalar 1110 1 misc_sz 11010 10 n d", "fcvt", to_integer("up")),
    Row("fcvtms", FALL, (Vd, Vn), 4, "0 Q 0 scalar 1110 0 misc_sz 11011 10 n d", "fcvt", signed(to_integer("down"))),
    Row("fcvtmu", FALL, (Vd, Vn), 4, "0 Q 1 scalar 1110 0 misc_sz 11011 10 n d", "fcvt", to_integer("down")),
    Row("fcvtzs", FALL, (Vd, Vn), 4, "0 Q 0 scalar 1110 1 misc_sz 11011 10 n d", "fcvt", signed(to_integer("zero"))),
    Row("fcvtzu", FALL, (Vd, Vn), 4, "0 Q 1 scalar 1110 1 misc_sz 11011 10 n d", "fcvt", to_integer("zero")),
    Row("fcvtas", FALL, (Vd, Vn), 4, "0 Q 0 scalar 1110 0 misc_sz 11100 10 n d", "fcvt", signed(to_integer("away"))),
    Row("fcvtau", FALL, (Vd, Vn), 4, "0 Q 1 scalar 1110 0 misc_sz 11100 10 n d", "fcvt", to_integer("away")),
    Row("scvtf",  FALL, (Vd, Vn), 4, "0 Q 0 scalar 1110 0 misc_sz 11101 10 n d", "fcvt", signed(from_integer)),
    Row("ucvtf",  FALL, (Vd, Vn), 4, "0 Q 1 scalar 1110 0 misc_sz 11101 10 n d", "fcvt", from_integer),

    # Fixed point.
    Row("fcvtzs", FALL, (Vd, Vn, VdBits, RightShift), 4, "0 Q 0 scalar 11110 imm7 11111 1 n d", "fcvt", signed(to_integer("zero"))),
    Row("fcvtzu", FALL, (Vd, Vn, VdBits, RightShift), 4, "0 Q 1 scalar 11110 imm7 11111 1 n d", "fcvt", to_integer("zero")),
    Row("scvtf",  FALL, (Vd, Vn, VdBits, RightShift), 4, "0 Q 0 scalar 11110 imm7 11100 1 n d", "fcvt", signed(from_integer)),
    Row("ucvtf",  FALL, (Vd, Vn, VdBits, RightShift), 4, "0 Q 1 scalar 11110 imm7 11100 1 n d", "fcvt", from_integer),

    # Converting to and from half precision does not need the fp16 feature, so these take the integer shapes.
    Row("fcvtl*",  VH,      (VdWide, VnHalf), 4, "0 Q 0 01110 0 0 10000 10111 10 n d",       "fcvt_width", fcvt(32)),
    Row("fcvtl*",  VS,      (VdWide, VnHalf), 4, "0 Q 0 01110 0 1 10000 10111 10 n d",       "fcvt_width", fcvt(64)),
    Row("fcvtn*",  VH,      (VdHalf, VnWide), 4, "0 Q 0 01110 0 0 10000 10110 10 n d",       "fcvt_width", fcvt(16)),
    Row("fcvtn*",  VS,      (VdHalf, VnWide), 4, "0 Q 0 01110 0 1 10000 10110 10 n d",       "fcvt_width", fcvt(32)),
    Row("fcvtxn*", VS + IS, (VdHalf, VnWide), 4, "0 Q 1 scalar 1110 0 1 10000 10110 10 n d", "fcvt_width", fcvt(32, "odd")),

    Row("faddp",   HSD,             (Vd, VnPair),   4, "01 not_half 11110 0 sz 11000 01101 10 n d",  "faddp",    pairwise(fadd)),
    Row("fmaxnmp", HSD,             (Vd, VnPair),   4, "01 not_half 11110 0 sz 11000 01100 10 n d",  "fminmaxp", pairwise(fmaxnm)),
    Row("fminnmp", HSD,             (Vd, VnPair),   4, "01 not_half 11110 1 sz 11000 01100 10 n d",  "fminmaxp", pairwise(fminnm)),
    Row("fmaxp",   HSD,             (Vd, VnPair),   4, "01 not_half 11110 0 sz 11000 01111 10 n d",  "fminmaxp", pairwise(fmax)),
    Row("fminp",   HSD,             (Vd, VnPair),   4, "01 not_half 11110 1 sz 11000 01111 10 n d",  "fminmaxp", pairwise(fmin)),
    Row("fmaxnmv", F4H + F8H + F4S, (VdScalar, Vn), 4, "0 Q not_half 01110 0 sz 11000 01100 10 n d", "freduce",  across(fmaxnm)),
    Row("fminnmv", F4H + F8H + F4S, (VdScalar, Vn), 4, "0 Q not_half 01110 1 sz 11000 01100 10 n d", "freduce",  across(fminnm)),
    Row("fmaxv",   F4H + F8H + F4S, (VdScalar, Vn), 4, "0 Q not_half 01110 0 sz 11000 01111 10 n d", "freduce",  across(fmax)),
    Row("fminv",   F4H + F8H + F4S, (VdScalar, Vn), 4, "0 Q not_half 01110 1 sz 11000 01111 10 n d", "freduce",  across(fmin)),

    Row("fmla",  FALL, (Vacc, Vn, VmLane), 4, "0 Q 0 scalar 1111 lane_sz L M m4 0001 H 0 n d", "fma",  fmla),
    Row("fmls",  FALL, (Vacc, Vn, VmLane), 4, "0 Q 0 scalar 1111 lane_sz L M m4 0101 H 0 n d", "fma",  fmls),
    Row("fmul",  FALL, (Vd, Vn, VmLane),   4, "0 Q 0 scalar 1111 lane_sz L M m4 1001 H 0 n d", "fmul", fmul),
    Row("fmulx", FALL, (Vd, Vn, VmLane),   4, "0 Q 1 scalar 1111 lane_sz L M m4 1001 H 0 n d", "fmul", fmulx),

    Row("fmov", F4H + F8H,       (Vd, VFImm), 4, "0 Q sz 0111100000 abc 1111 11 defgh d", "vmove", copy),
    Row("fmov", F2S + F4S + F2D, (Vd, VFImm), 4, "0 Q sz 0111100000 abc 1111 01 defgh d", "vmove", copy),
]
