"""Advanced SIMD integer instructions on three registers of the same width."""

# fmt: off
from operator import add, eq, ge, gt, mul, sub

from isa.operands.lanes import QC, VmQuads, VnQuads
from isa.operands.vectors import Vacc, Vd, Vm, Vn
from isa.row import Entry, Row
from isa.semantics.dot_products import dot, mmla, signed_second
from isa.semantics.integer import signed
from isa.semantics.lanewise import added, distance, hadd, hsub, mask_of, maximum, minimum, pmul, rhadd, shares_bits, subtracted
from isa.semantics.saturating import qadd, qshl_or, qsub, sqdmulh, sqrdmlah, sqrdmlsh, sqrdmulh
from isa.semantics.shifts import either_way, round_right, shift_right
from isa.semantics.vector import pairwise
from isa.shapes import IBHSD, ID, IHS, V4S, VB, VBHS, VEC, VHS, VS

ROWS: list[Entry] = [
    Row("add",   VEC + ID,    (Vd, Vn, Vm),     4, "0 Q 0 scalar 1110 size:2 1 m 10000 1 n d", "valu",      add),
    Row("sub",   VEC + ID,    (Vd, Vn, Vm),     4, "0 Q 1 scalar 1110 size:2 1 m 10000 1 n d", "valu",      sub),
    Row("sqadd", VEC + IBHSD, (Vd, Vn, Vm, QC), 4, "0 Q 0 scalar 1110 size:2 1 m 00001 1 n d", "valu_sat",  signed(qadd)),
    Row("uqadd", VEC + IBHSD, (Vd, Vn, Vm, QC), 4, "0 Q 1 scalar 1110 size:2 1 m 00001 1 n d", "valu_sat",  qadd),
    Row("sqsub", VEC + IBHSD, (Vd, Vn, Vm, QC), 4, "0 Q 0 scalar 1110 size:2 1 m 00101 1 n d", "valu_sat",  signed(qsub)),
    Row("uqsub", VEC + IBHSD, (Vd, Vn, Vm, QC), 4, "0 Q 1 scalar 1110 size:2 1 m 00101 1 n d", "valu_sat",  qsub),

    Row("shadd",  VBHS, (Vd, Vn, Vm),   4, "0 Q 0 01110 size:2 1 m 00000 1 n d", "valu",      signed(hadd)),
    Row("uhadd",  VBHS, (Vd, Vn, Vm),   4, "0 Q 1 01110 size:2 1 m 00000 1 n d", "valu",      hadd),
    Row("srhadd", VBHS, (Vd, Vn, Vm),   4, "0 Q 0 01110 size:2 1 m 00010 1 n d", "valu",      signed(rhadd)),
    Row("urhadd", VBHS, (Vd, Vn, Vm),   4, "0 Q 1 01110 size:2 1 m 00010 1 n d", "valu",      rhadd),
    Row("shsub",  VBHS, (Vd, Vn, Vm),   4, "0 Q 0 01110 size:2 1 m 00100 1 n d", "valu",      signed(hsub)),
    Row("uhsub",  VBHS, (Vd, Vn, Vm),   4, "0 Q 1 01110 size:2 1 m 00100 1 n d", "valu",      hsub),
    Row("smax",   VBHS, (Vd, Vn, Vm),   4, "0 Q 0 01110 size:2 1 m 01100 1 n d", "valu",      signed(maximum)),
    Row("umax",   VBHS, (Vd, Vn, Vm),   4, "0 Q 1 01110 size:2 1 m 01100 1 n d", "valu",      maximum),
    Row("smin",   VBHS, (Vd, Vn, Vm),   4, "0 Q 0 01110 size:2 1 m 01101 1 n d", "valu",      signed(minimum)),
    Row("umin",   VBHS, (Vd, Vn, Vm),   4, "0 Q 1 01110 size:2 1 m 01101 1 n d", "valu",      minimum),
    Row("sabd",   VBHS, (Vd, Vn, Vm),   4, "0 Q 0 01110 size:2 1 m 01110 1 n d", "vabs",      signed(distance)),
    Row("uabd",   VBHS, (Vd, Vn, Vm),   4, "0 Q 1 01110 size:2 1 m 01110 1 n d", "vabs",      distance),
    Row("saba",   VBHS, (Vacc, Vn, Vm), 4, "0 Q 0 01110 size:2 1 m 01111 1 n d", "vabs_acc",  signed(added(distance))),
    Row("uaba",   VBHS, (Vacc, Vn, Vm), 4, "0 Q 1 01110 size:2 1 m 01111 1 n d", "vabs_acc",  added(distance)),
    Row("smaxp",  VBHS, (Vd, Vn, Vm),   4, "0 Q 0 01110 size:2 1 m 10100 1 n d", "valu",      signed(pairwise(maximum))),
    Row("umaxp",  VBHS, (Vd, Vn, Vm),   4, "0 Q 1 01110 size:2 1 m 10100 1 n d", "valu",      pairwise(maximum)),
    Row("sminp",  VBHS, (Vd, Vn, Vm),   4, "0 Q 0 01110 size:2 1 m 10101 1 n d", "valu",      signed(pairwise(minimum))),
    Row("uminp",  VBHS, (Vd, Vn, Vm),   4, "0 Q 1 01110 size:2 1 m 10101 1 n d", "valu",      pairwise(minimum)),
    Row("addp",   VEC,  (Vd, Vn, Vm),   4, "0 Q 0 01110 size:2 1 m 10111 1 n d", "valu_long", pairwise(add)),

    Row("cmgt",  VEC + ID, (Vd, Vn, Vm), 4, "0 Q 0 scalar 1110 size:2 1 m 00110 1 n d", "valu",      signed(mask_of(gt))),
    Row("cmhi",  VEC + ID, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 size:2 1 m 00110 1 n d", "valu",      mask_of(gt)),
    Row("cmge",  VEC + ID, (Vd, Vn, Vm), 4, "0 Q 0 scalar 1110 size:2 1 m 00111 1 n d", "valu",      signed(mask_of(ge))),
    Row("cmhs",  VEC + ID, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 size:2 1 m 00111 1 n d", "valu",      mask_of(ge)),
    Row("cmtst", VEC + ID, (Vd, Vn, Vm), 4, "0 Q 0 scalar 1110 size:2 1 m 10001 1 n d", "valu_long", mask_of(shares_bits)),
    Row("cmeq",  VEC + ID, (Vd, Vn, Vm), 4, "0 Q 1 scalar 1110 size:2 1 m 10001 1 n d", "valu",      mask_of(eq)),

    Row("sshl",   VEC + ID,    (Vd, Vn, Vm),     4, "0 Q 0 scalar 1110 size:2 1 m 01000 1 n d", "vshift_reg",       signed(either_way(shift_right))),
    Row("ushl",   VEC + ID,    (Vd, Vn, Vm),     4, "0 Q 1 scalar 1110 size:2 1 m 01000 1 n d", "vshift_reg",       either_way(shift_right)),
    Row("sqshl",  VEC + IBHSD, (Vd, Vn, Vm, QC), 4, "0 Q 0 scalar 1110 size:2 1 m 01001 1 n d", "vshift_reg_sat",   signed(qshl_or(shift_right))),
    Row("uqshl",  VEC + IBHSD, (Vd, Vn, Vm, QC), 4, "0 Q 1 scalar 1110 size:2 1 m 01001 1 n d", "vshift_reg_sat",   qshl_or(shift_right)),
    Row("srshl",  VEC + ID,    (Vd, Vn, Vm),     4, "0 Q 0 scalar 1110 size:2 1 m 01010 1 n d", "vshift_reg_round", signed(either_way(round_right))),
    Row("urshl",  VEC + ID,    (Vd, Vn, Vm),     4, "0 Q 1 scalar 1110 size:2 1 m 01010 1 n d", "vshift_reg_round", either_way(round_right)),
    Row("sqrshl", VEC + IBHSD, (Vd, Vn, Vm, QC), 4, "0 Q 0 scalar 1110 size:2 1 m 01011 1 n d", "vshift_reg_both",  signed(qshl_or(round_right))),
    Row("uqrshl", VEC + IBHSD, (Vd, Vn, Vm, QC), 4, "0 Q 1 scalar 1110 size:2 1 m 01011 1 n d", "vshift_reg_both",  qshl_or(round_right)),

    Row("mla",  VBHS, (Vacc, Vn, Vm), 4, "0 Q 0 01110 size:2 1 m 10010 1 n d", "vmul", added(mul)),
    Row("mls",  VBHS, (Vacc, Vn, Vm), 4, "0 Q 1 01110 size:2 1 m 10010 1 n d", "vmul", subtracted(mul)),
    Row("mul",  VBHS, (Vd, Vn, Vm),   4, "0 Q 0 01110 size:2 1 m 10011 1 n d", "vmul", mul),
    Row("pmul", VB,   (Vd, Vn, Vm),   4, "0 Q 1 01110 size:2 1 m 10011 1 n d", "pmul", pmul),

    Row("sqdmulh",  VHS + IHS, (Vd, Vn, Vm, QC), 4, "0 Q 0 scalar 1110 size:2 1 m 10110 1 n d", "vmulh", sqdmulh),
    Row("sqrdmulh", VHS + IHS, (Vd, Vn, Vm, QC), 4, "0 Q 1 scalar 1110 size:2 1 m 10110 1 n d", "vmulh", sqrdmulh),

    Row("sqrdmlah", VHS + IHS, (Vacc, Vn, Vm, QC), 4, "0 Q 1 scalar 1110 size:2 0 m 10000 1 n d", "vmulh", sqrdmlah, "rdm"),
    Row("sqrdmlsh", VHS + IHS, (Vacc, Vn, Vm, QC), 4, "0 Q 1 scalar 1110 size:2 0 m 10001 1 n d", "vmulh", sqrdmlsh, "rdm"),

    Row("sdot", VS, (Vacc, VnQuads, VmQuads), 4, "0 Q 0 01110 size:2 0 m 10010 1 n d", "vdot", signed(added(dot)), "dotprod"),
    Row("udot", VS, (Vacc, VnQuads, VmQuads), 4, "0 Q 1 01110 size:2 0 m 10010 1 n d", "vdot", added(dot), "dotprod"),

    Row("usdot",  VS,  (Vacc, VnQuads, VmQuads), 4, "0 Q 0 01110 size:2 0 m 10011 1 n d", "vdot",    added(signed_second(dot)), "i8mm"),
    Row("smmla",  V4S, (Vacc, VnQuads, VmQuads), 4, "0 Q 0 01110 size:2 0 m 10100 1 n d", "vmatrix", signed(added(mmla)), "i8mm"),
    Row("ummla",  V4S, (Vacc, VnQuads, VmQuads), 4, "0 Q 1 01110 size:2 0 m 10100 1 n d", "vmatrix", added(mmla), "i8mm"),
    Row("usmmla", V4S, (Vacc, VnQuads, VmQuads), 4, "0 Q 0 01110 size:2 0 m 10101 1 n d", "vmatrix", added(signed_second(mmla)), "i8mm"),
]
