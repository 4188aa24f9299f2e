"""Advanced SIMD floating point. A shape's `scalar` bit lets one row cover the scalar form too."""

# fmt: off
from isa.operands.vectors import Vacc, Vd, Vm, VmLane, Vn, VnPair
from isa.row import Entry, Row
from isa.semantics.floating import fabs, fadd, fdiv, fmax, fmaxnm, fmin, fminnm, fmla, fmls, fmul, fneg, fsqrt, fsub
from isa.semantics.vector import pairwise
from isa.shapes import FVEC, SD

ROWS: list[Entry] = [
    Row("fmaxnm", FVEC, (Vd, Vn, Vm),   4, "0 Q 0 01110 0 same_sz m same_op 000 1 n d", "fminmax", fmaxnm),
    Row("fminnm", FVEC, (Vd, Vn, Vm),   4, "0 Q 0 01110 1 same_sz m same_op 000 1 n d", "fminmax", fminnm),
    Row("fmla",   FVEC, (Vacc, Vn, Vm), 4, "0 Q 0 01110 0 same_sz m same_op 001 1 n d", "fma",     fmla),
    Row("fmls",   FVEC, (Vacc, Vn, Vm), 4, "0 Q 0 01110 1 same_sz m same_op 001 1 n d", "fma",     fmls),
    Row("fadd",   FVEC, (Vd, Vn, Vm),   4, "0 Q 0 01110 0 same_sz m same_op 010 1 n d", "fadd",    fadd),
    Row("fsub",   FVEC, (Vd, Vn, Vm),   4, "0 Q 0 01110 1 same_sz m same_op 010 1 n d", "fadd",    fsub),
    Row("fmax",   FVEC, (Vd, Vn, Vm),   4, "0 Q 0 01110 0 same_sz m same_op 110 1 n d", "fminmax", fmax),
    Row("fmin",   FVEC, (Vd, Vn, Vm),   4, "0 Q 0 01110 1 same_sz m same_op 110 1 n d", "fminmax", fmin),
    Row("faddp",  FVEC, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 same_sz m same_op 010 1 n d", "faddp",   pairwise(fadd)),
    Row("fmul",   FVEC, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 same_sz m same_op 011 1 n d", "fmul",    fmul),
    Row("fdiv",   FVEC, (Vd, Vn, Vm),   4, "0 Q 1 01110 0 same_sz m same_op 111 1 n d", "fdiv",    fdiv),

    Row("fabs",  FVEC, (Vd, Vn),     4, "0 Q 0 01110 1 misc_sz 01111 10 n d", "fminmax", fabs),
    Row("fneg",  FVEC, (Vd, Vn),     4, "0 Q 1 01110 1 misc_sz 01111 10 n d", "fminmax", fneg),
    Row("fsqrt", FVEC, (Vd, Vn),     4, "0 Q 1 01110 1 misc_sz 11111 10 n d", "fsqrt",   fsqrt),
    Row("faddp", SD,   (Vd, VnPair), 4, "01 1 11110 0 sz 11000 01101 10 n d", "faddp",   pairwise(fadd)),

    Row("fmla", FVEC + SD, (Vacc, Vn, VmLane), 4, "0 Q 0 scalar 1111 lane_sz L M m4 0001 H 0 n d", "fma",  fmla),
    Row("fmls", FVEC + SD, (Vacc, Vn, VmLane), 4, "0 Q 0 scalar 1111 lane_sz L M m4 0101 H 0 n d", "fma",  fmls),
    Row("fmul", FVEC + SD, (Vd, Vn, VmLane),   4, "0 Q 0 scalar 1111 lane_sz L M m4 1001 H 0 n d", "fmul", fmul),
]
