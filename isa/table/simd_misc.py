"""Advanced SIMD integer instructions on two registers, and those that work across lanes."""

# fmt: off
from operator import add, eq, ge, gt, invert, le, lt, neg

from isa.operands.lanes import QC, ElementSize, VaccPairs, VdPairs, VdWideScalar, Zero
from isa.operands.vectors import Vd, Vdn, VdScalar, Vn, VnPair
from isa.operands.widths import VdHalf, VdWide, VnHalf, VnWide
from isa.row import Alias, Entry, Row
from isa.semantics.integer import cls, signed
from isa.semantics.lanewise import absolute, added, mask_of, maximum, minimum, pair_sums, xtn
from isa.semantics.saturating import qadd_mixed, qxtn, qxtun, sqabs, sqneg
from isa.semantics.shifts import shll
from isa.semantics.vector import across, long_total, pairwise, reversed_within
from isa.shapes import IBHS, IBHSD, ID, V4S, VB, VBHS, VEC, VH
from isa.values import Value

ROWS: list[Entry] = [
    Row("rev64", VBHS,    (Vd, Vn), 4, "0 Q 0 01110 size:2 10000 00000 10 n d", "vpermute", reversed_within(64)),
    Row("rev32", VB + VH, (Vd, Vn), 4, "0 Q 1 01110 size:2 10000 00000 10 n d", "vpermute", reversed_within(32)),
    Row("rev16", VB,      (Vd, Vn), 4, "0 Q 0 01110 size:2 10000 00001 10 n d", "vpermute", reversed_within(16)),
    Row("cls",   VBHS,    (Vd, Vn), 4, "0 Q 0 01110 size:2 10000 00100 10 n d", "vpair_long", cls),
    Row("clz",   VBHS,    (Vd, Vn), 4, "0 Q 1 01110 size:2 10000 00100 10 n d", "vselect",  Value.leading_zeros),
    Row("cnt",   VB,      (Vd, Vn), 4, "0 Q 0 01110 00 10000 00101 10 n d",     "vselect",  Value.count_ones),
    Row("not",   VB,      (Vd, Vn), 4, "0 Q 1 01110 00 10000 00101 10 n d",     "vlogic",   invert),
    Row("rbit",  VB,      (Vd, Vn), 4, "0 Q 1 01110 01 10000 00101 10 n d",     "vpermute", Value.reverse_bits),
    Alias("mvn", VB,      (Vd, Vn), 4, "not"),

    Row("saddlp", VBHS, (VdPairs, Vn),   4, "0 Q 0 01110 size:2 10000 00010 10 n d", "vpair_long", signed(pair_sums)),
    Row("uaddlp", VBHS, (VdPairs, Vn),   4, "0 Q 1 01110 size:2 10000 00010 10 n d", "vpair_long", pair_sums),
    Row("sadalp", VBHS, (VaccPairs, Vn), 4, "0 Q 0 01110 size:2 10000 00110 10 n d", "vacc", signed(added(pair_sums))),
    Row("uadalp", VBHS, (VaccPairs, Vn), 4, "0 Q 1 01110 size:2 10000 00110 10 n d", "vacc", added(pair_sums)),

    Row("suqadd", VEC + IBHSD, (Vdn, Vn, QC), 4, "0 Q 0 scalar 1110 size:2 10000 00011 10 n d", "valu_sat",  qadd_mixed),
    Row("usqadd", VEC + IBHSD, (Vdn, Vn, QC), 4, "0 Q 1 scalar 1110 size:2 10000 00011 10 n d", "valu_sat",  signed(qadd_mixed)),
    Row("sqabs",  VEC + IBHSD, (Vd, Vn, QC),  4, "0 Q 0 scalar 1110 size:2 10000 00111 10 n d", "valu_sat",  sqabs),
    Row("sqneg",  VEC + IBHSD, (Vd, Vn, QC),  4, "0 Q 1 scalar 1110 size:2 10000 00111 10 n d", "valu_sat",  sqneg),
    Row("abs",    VEC + ID,    (Vd, Vn),      4, "0 Q 0 scalar 1110 size:2 10000 01011 10 n d", "vabs",      absolute),
    Row("neg",    VEC + ID,    (Vd, Vn),      4, "0 Q 1 scalar 1110 size:2 10000 01011 10 n d", "valu",      neg),

    Row("cmgt", VEC + ID, (Vd, Vn, Zero), 4, "0 Q 0 scalar 1110 size:2 10000 01000 10 n d", "valu", signed(mask_of(gt))),
    Row("cmge", VEC + ID, (Vd, Vn, Zero), 4, "0 Q 1 scalar 1110 size:2 10000 01000 10 n d", "valu", signed(mask_of(ge))),
    Row("cmeq", VEC + ID, (Vd, Vn, Zero), 4, "0 Q 0 scalar 1110 size:2 10000 01001 10 n d", "valu", mask_of(eq)),
    Row("cmle", VEC + ID, (Vd, Vn, Zero), 4, "0 Q 1 scalar 1110 size:2 10000 01001 10 n d", "valu", signed(mask_of(le))),
    Row("cmlt", VEC + ID, (Vd, Vn, Zero), 4, "0 Q 0 scalar 1110 size:2 10000 01010 10 n d", "valu", signed(mask_of(lt))),

    Row("xtn*",    VBHS,        (VdHalf, VnWide),              4, "0 Q 0 01110 size:2 10000 10010 10 n d",       "vpermute",   xtn),
    Row("sqxtun*", VBHS + IBHS, (VdHalf, VnWide, QC),          4, "0 Q 1 scalar 1110 size:2 10000 10010 10 n d", "vshift_sat", signed(qxtun)),
    Row("sqxtn*",  VBHS + IBHS, (VdHalf, VnWide, QC),          4, "0 Q 0 scalar 1110 size:2 10000 10100 10 n d", "vshift_sat", signed(qxtn)),
    Row("uqxtn*",  VBHS + IBHS, (VdHalf, VnWide, QC),          4, "0 Q 1 scalar 1110 size:2 10000 10100 10 n d", "vshift_sat", qxtn),
    Row("shll*",   VBHS,        (VdWide, VnHalf, ElementSize), 4, "0 Q 1 01110 size:2 10000 10011 10 n d",       "vshift",     shll),

    Row("saddlv", VB + VH + V4S, (VdWideScalar, Vn), 4, "0 Q 0 01110 size:2 11000 00011 10 n d", "vreduce",        signed(long_total)),
    Row("uaddlv", VB + VH + V4S, (VdWideScalar, Vn), 4, "0 Q 1 01110 size:2 11000 00011 10 n d", "vreduce",        long_total),
    Row("smaxv",  VB + VH + V4S, (VdScalar, Vn),     4, "0 Q 0 01110 size:2 11000 01010 10 n d", "vreduce_minmax", signed(across(maximum))),
    Row("umaxv",  VB + VH + V4S, (VdScalar, Vn),     4, "0 Q 1 01110 size:2 11000 01010 10 n d", "vreduce_minmax", across(maximum)),
    Row("sminv",  VB + VH + V4S, (VdScalar, Vn),     4, "0 Q 0 01110 size:2 11000 11010 10 n d", "vreduce_minmax", signed(across(minimum))),
    Row("uminv",  VB + VH + V4S, (VdScalar, Vn),     4, "0 Q 1 01110 size:2 11000 11010 10 n d", "vreduce_minmax", across(minimum)),
    Row("addv",   VB + VH + V4S, (VdScalar, Vn),     4, "0 Q 0 01110 size:2 11000 11011 10 n d", "vreduce",        across(add)),

    Row("addp", ID, (Vd, VnPair), 4, "01 0 11110 size:2 11000 11011 10 n d", "valu_long", pairwise(add)),
]
