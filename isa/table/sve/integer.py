"""SVE integer arithmetic on elements of one width, other than multiplication."""

# fmt: off
from operator import add, neg, sub

from isa.operands.sve.immediates import SImm8, UByte, UImm8
from isa.operands.sve.predication import PgM, PgRead, PgZRead
from isa.operands.rotations import OddRotation
from isa.operands.sve.vectors import Zd, Zda, Zdn, Zm, Zn
from isa.operands.vectors import Dd, VdScalar
from isa.row import Entry, Row
from isa.semantics.complex_integers import cadd
from isa.semantics.estimates import urecpe, ursqrte
from isa.semantics.integer import sdiv, signed, udiv
from isa.semantics.lanewise import absolute, added, distance, hadd, hsub, maximum, minimum, rhadd
from isa.semantics.saturating import qadd, qadd_mixed, qsub, qsub_mixed, sqabs, sqneg
from isa.semantics.sve_integer import adcl, addv, extended, histcnt, histseg, interleaved_pairs, maxv, minv, no_qc, swapped
from isa.shapes import ZB, ZBHS, ZBHSD, ZD, ZHSD, ZS, ZSD

ROWS: list[Entry] = [
    # Unpredicated
    Row("add",   ZBHSD, (Zd, Zn, Zm), 4, "00000100 size:2 1 m 000 000 n d", "valu",     add),
    Row("sub",   ZBHSD, (Zd, Zn, Zm), 4, "00000100 size:2 1 m 000 001 n d", "valu",     sub),
    Row("sqadd", ZBHSD, (Zd, Zn, Zm), 4, "00000100 size:2 1 m 000 100 n d", "valu_sat", signed(no_qc(qadd))),
    Row("uqadd", ZBHSD, (Zd, Zn, Zm), 4, "00000100 size:2 1 m 000 101 n d", "valu_sat", no_qc(qadd)),
    Row("sqsub", ZBHSD, (Zd, Zn, Zm), 4, "00000100 size:2 1 m 000 110 n d", "valu_sat", signed(no_qc(qsub))),
    Row("uqsub", ZBHSD, (Zd, Zn, Zm), 4, "00000100 size:2 1 m 000 111 n d", "valu_sat", no_qc(qsub)),

    Row("saba", ZBHSD, (Zda, Zn, Zm), 4, "01000101 size:2 0 m 11111 0 n d", "vabs_acc", signed(added(distance)), "sve2"),
    Row("uaba", ZBHSD, (Zda, Zn, Zm), 4, "01000101 size:2 0 m 11111 1 n d", "vabs_acc", added(distance), "sve2"),

    # With an immediate. That of sqadd and sqsub is unsigned.
    Row("add",   ZBHSD, (Zd, Zdn, UByte), 4, "00100101 size:2 100 000 11 sh imm8 d", "valu",     add),
    Row("sub",   ZBHSD, (Zd, Zdn, UByte), 4, "00100101 size:2 100 001 11 sh imm8 d", "valu",     sub),
    Row("subr",  ZBHSD, (Zd, Zdn, UByte), 4, "00100101 size:2 100 011 11 sh imm8 d", "valu",     swapped(sub)),
    Row("sqadd", ZBHSD, (Zd, Zdn, UByte), 4, "00100101 size:2 100 100 11 sh imm8 d", "valu_sat", no_qc(qadd_mixed)),
    Row("uqadd", ZBHSD, (Zd, Zdn, UByte), 4, "00100101 size:2 100 101 11 sh imm8 d", "valu_sat", no_qc(qadd)),
    Row("sqsub", ZBHSD, (Zd, Zdn, UByte), 4, "00100101 size:2 100 110 11 sh imm8 d", "valu_sat", no_qc(qsub_mixed)),
    Row("uqsub", ZBHSD, (Zd, Zdn, UByte), 4, "00100101 size:2 100 111 11 sh imm8 d", "valu_sat", no_qc(qsub)),
    Row("smax",  ZBHSD, (Zd, Zdn, SImm8), 4, "00100101 size:2 101 000 11 0 imm8 d",  "valu",     signed(maximum)),
    Row("umax",  ZBHSD, (Zd, Zdn, UImm8), 4, "00100101 size:2 101 001 11 0 imm8 d",  "valu",     maximum),
    Row("smin",  ZBHSD, (Zd, Zdn, SImm8), 4, "00100101 size:2 101 010 11 0 imm8 d",  "valu",     signed(minimum)),
    Row("umin",  ZBHSD, (Zd, Zdn, UImm8), 4, "00100101 size:2 101 011 11 0 imm8 d",  "valu",     minimum),

    # Predicated
    Row("add",   ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 000 000 000 g3 m d", "valu", add),
    Row("sub",   ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 000 001 000 g3 m d", "valu", sub),
    Row("subr",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 000 011 000 g3 m d", "valu", swapped(sub)),
    Row("smax",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 001 000 000 g3 m d", "valu", signed(maximum)),
    Row("umax",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 001 001 000 g3 m d", "valu", maximum),
    Row("smin",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 001 010 000 g3 m d", "valu", signed(minimum)),
    Row("umin",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 001 011 000 g3 m d", "valu", minimum),
    Row("sabd",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 001 100 000 g3 m d", "vabs", signed(distance)),
    Row("uabd",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 001 101 000 g3 m d", "vabs", distance),
    Row("sdiv",  ZSD,   (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 010 100 000 g3 m d", "vdiv", sdiv),
    Row("udiv",  ZSD,   (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 010 101 000 g3 m d", "vdiv", udiv),
    Row("sdivr", ZSD,   (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 010 110 000 g3 m d", "vdiv", swapped(sdiv)),
    Row("udivr", ZSD,   (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 010 111 000 g3 m d", "vdiv", swapped(udiv)),

    Row("shadd",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 010 000 100 g3 m d", "valu", signed(hadd), "sve2"),
    Row("uhadd",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 010 001 100 g3 m d", "valu", hadd, "sve2"),
    Row("shsub",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 010 010 100 g3 m d", "valu", signed(hsub), "sve2"),
    Row("uhsub",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 010 011 100 g3 m d", "valu", hsub, "sve2"),
    Row("srhadd", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 010 100 100 g3 m d", "valu", signed(rhadd), "sve2"),
    Row("urhadd", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 010 101 100 g3 m d", "valu", rhadd, "sve2"),
    Row("shsubr", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 010 110 100 g3 m d", "valu", signed(swapped(hsub)), "sve2"),
    Row("uhsubr", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 010 111 100 g3 m d", "valu", swapped(hsub), "sve2"),

    Row("sqadd",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 011 000 100 g3 m d", "valu_sat", signed(no_qc(qadd)), "sve2"),
    Row("uqadd",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 011 001 100 g3 m d", "valu_sat", no_qc(qadd), "sve2"),
    Row("sqsub",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 011 010 100 g3 m d", "valu_sat", signed(no_qc(qsub)), "sve2"),
    Row("uqsub",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 011 011 100 g3 m d", "valu_sat", no_qc(qsub), "sve2"),
    Row("suqadd", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 011 100 100 g3 m d", "valu_sat", no_qc(qadd_mixed), "sve2"),
    Row("usqadd", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 011 101 100 g3 m d", "valu_sat", signed(no_qc(qadd_mixed)), "sve2"),
    Row("sqsubr", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 011 110 100 g3 m d", "valu_sat", signed(swapped(no_qc(qsub))), "sve2"),
    Row("uqsubr", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 011 111 100 g3 m d", "valu_sat", swapped(no_qc(qsub)), "sve2"),

    # Unary
    Row("sxtb", ZHSD,  (Zd, PgM, Zn), 4, "00000100 size:2 010 000 101 g3 n d", "vshift", extended("sxtb")),
    Row("uxtb", ZHSD,  (Zd, PgM, Zn), 4, "00000100 size:2 010 001 101 g3 n d", "vshift", extended("uxtb")),
    Row("sxth", ZSD,   (Zd, PgM, Zn), 4, "00000100 size:2 010 010 101 g3 n d", "vshift", extended("sxth")),
    Row("uxth", ZSD,   (Zd, PgM, Zn), 4, "00000100 size:2 010 011 101 g3 n d", "vshift", extended("uxth")),
    Row("sxtw", ZD,    (Zd, PgM, Zn), 4, "00000100 size:2 010 100 101 g3 n d", "vshift", extended("sxtw")),
    Row("uxtw", ZD,    (Zd, PgM, Zn), 4, "00000100 size:2 010 101 101 g3 n d", "vshift", extended("uxtw")),
    Row("abs",  ZBHSD, (Zd, PgM, Zn), 4, "00000100 size:2 010 110 101 g3 n d", "vabs",   absolute),
    Row("neg",  ZBHSD, (Zd, PgM, Zn), 4, "00000100 size:2 010 111 101 g3 n d", "valu",   neg),

    Row("urecpe",  ZS,    (Zd, PgM, Zn), 4, "01000100 size:2 000 000 101 g3 n d", "festimate", urecpe, "sve2"),
    Row("ursqrte", ZS,    (Zd, PgM, Zn), 4, "01000100 size:2 000 001 101 g3 n d", "festimate", ursqrte, "sve2"),
    Row("sqabs",   ZBHSD, (Zd, PgM, Zn), 4, "01000100 size:2 001 000 101 g3 n d", "valu_sat",  no_qc(sqabs), "sve2"),
    Row("sqneg",   ZBHSD, (Zd, PgM, Zn), 4, "01000100 size:2 001 001 101 g3 n d", "valu_sat",  no_qc(sqneg), "sve2"),

    # On pairs of lanes
    Row("addp",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 010 001 101 g3 m d", "valu_long", interleaved_pairs(add), "sve2"),
    Row("smaxp", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 010 100 101 g3 m d", "valu",      signed(interleaved_pairs(maximum)), "sve2"),
    Row("umaxp", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 010 101 101 g3 m d", "valu",      interleaved_pairs(maximum), "sve2"),
    Row("sminp", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 010 110 101 g3 m d", "valu",      signed(interleaved_pairs(minimum)), "sve2"),
    Row("uminp", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 010 111 101 g3 m d", "valu",      interleaved_pairs(minimum), "sve2"),

    Row("cadd",   ZBHSD, (Zd, Zdn, Zm, OddRotation), 4, "01000101 size:2 00000 0 11011 rot m d", "valu",     cadd(add, sub), "sve2"),
    Row("sqcadd", ZBHSD, (Zd, Zdn, Zm, OddRotation), 4, "01000101 size:2 00000 1 11011 rot m d", "valu_sat", signed(cadd(no_qc(qadd), no_qc(qsub))), "sve2"),

    Row("adclb", ZSD, (Zda, Zn, Zm), 4, "01000101 0 sz 0 m 11010 0 n d", "valu_long", adcl(0), "sve2"),
    Row("adclt", ZSD, (Zda, Zn, Zm), 4, "01000101 0 sz 0 m 11010 1 n d", "valu_long", adcl(1), "sve2"),
    Row("sbclb", ZSD, (Zda, Zn, Zm), 4, "01000101 1 sz 0 m 11010 0 n d", "valu_long", adcl(0, inverted=True), "sve2"),
    Row("sbclt", ZSD, (Zda, Zn, Zm), 4, "01000101 1 sz 0 m 11010 1 n d", "valu_long", adcl(1, inverted=True), "sve2"),

    # Across lanes
    Row("saddv", ZBHS,  (Dd, PgRead, Zn),       4, "00000100 size:2 000 000 001 g3 n d", "vreduce",        signed(addv)),
    Row("uaddv", ZBHSD, (Dd, PgRead, Zn),       4, "00000100 size:2 000 001 001 g3 n d", "vreduce",        addv),
    Row("smaxv", ZBHSD, (VdScalar, PgRead, Zn), 4, "00000100 size:2 001 000 001 g3 n d", "vreduce_minmax", signed(maxv)),
    Row("umaxv", ZBHSD, (VdScalar, PgRead, Zn), 4, "00000100 size:2 001 001 001 g3 n d", "vreduce_minmax", maxv),
    Row("sminv", ZBHSD, (VdScalar, PgRead, Zn), 4, "00000100 size:2 001 010 001 g3 n d", "vreduce_minmax", signed(minv)),
    Row("uminv", ZBHSD, (VdScalar, PgRead, Zn), 4, "00000100 size:2 001 011 001 g3 n d", "vreduce_minmax", minv),

    Row("histcnt", ZSD, (Zd, PgZRead, Zn, Zm), 4, "01000101 size:2 1 m 110 g3 n d",  "vhistogram", histcnt, "sve2"),
    Row("histseg", ZB,  (Zd, Zn, Zm),          4, "01000101 size:2 1 m 101 000 n d", "vhistogram", histseg, "sve2"),
]
