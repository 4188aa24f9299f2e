"""SVE2 integer arithmetic that widens or narrows.

The shape is the wide one, and its `T` chooses the bottom or the top half of each lane. `low` is the manual's tszl:imm3.
"""

# fmt: off
from operator import add, mul, sub

from isa.operands.sve.elements import ZdHalf, ZmBottom, ZmHalf, ZmHalfD, ZmHalfS, ZmTop, ZnBottom, ZnHalf, ZnTop
from isa.operands.sve.immediates import HalfLeftShift, HalfRightShift
from isa.operands.sve.predication import PgM
from isa.operands.sve.vectors import Zd, Zda, Zm, Zn, ZnPairs
from isa.row import Entry, Row
from isa.semantics.integer import signed
from isa.semantics.lanewise import added, distance, high_half, long, pair_sums, pmull, subtracted, wide
from isa.semantics.saturating import after, qadd, qsub, qxtn, qxtun, sqdmull, sqdmull_into
from isa.semantics.shifts import narrowed, round_right, shift_right, shll
from isa.semantics.sve_integer import no_qc
from isa.shapes import BTD, BTH, BTHSD, BTS, ZHSD

ROWS: list[Entry] = [
    # Long and wide
    Row("saddl*", BTHSD, (Zd, ZnHalf, ZmHalf),  4, "01000101 size:2 0 m 0000 0 T n d", "valu_long", signed(long(add)), "sve2"),
    Row("uaddl*", BTHSD, (Zd, ZnHalf, ZmHalf),  4, "01000101 size:2 0 m 0000 1 T n d", "valu_long", long(add), "sve2"),
    Row("ssubl*", BTHSD, (Zd, ZnHalf, ZmHalf),  4, "01000101 size:2 0 m 0001 0 T n d", "valu_long", signed(long(sub)), "sve2"),
    Row("usubl*", BTHSD, (Zd, ZnHalf, ZmHalf),  4, "01000101 size:2 0 m 0001 1 T n d", "valu_long", long(sub), "sve2"),
    Row("sabdl*", BTHSD, (Zd, ZnHalf, ZmHalf),  4, "01000101 size:2 0 m 0011 0 T n d", "vabs",      signed(long(distance)), "sve2"),
    Row("uabdl*", BTHSD, (Zd, ZnHalf, ZmHalf),  4, "01000101 size:2 0 m 0011 1 T n d", "vabs",      long(distance), "sve2"),
    Row("saddw*", BTHSD, (Zd, Zn, ZmHalf),      4, "01000101 size:2 0 m 0100 0 T n d", "valu_long", signed(wide(add)), "sve2"),
    Row("uaddw*", BTHSD, (Zd, Zn, ZmHalf),      4, "01000101 size:2 0 m 0100 1 T n d", "valu_long", wide(add), "sve2"),
    Row("ssubw*", BTHSD, (Zd, Zn, ZmHalf),      4, "01000101 size:2 0 m 0101 0 T n d", "valu_long", signed(wide(sub)), "sve2"),
    Row("usubw*", BTHSD, (Zd, Zn, ZmHalf),      4, "01000101 size:2 0 m 0101 1 T n d", "valu_long", wide(sub), "sve2"),
    Row("sabal*", BTHSD, (Zda, ZnHalf, ZmHalf), 4, "01000101 size:2 0 m 1100 0 T n d", "vacc",      signed(added(long(distance))), "sve2"),
    Row("uabal*", BTHSD, (Zda, ZnHalf, ZmHalf), 4, "01000101 size:2 0 m 1100 1 T n d", "vacc",      added(long(distance)), "sve2"),

    Row("saddlbt", ZHSD, (Zd, ZnBottom, ZmTop), 4, "01000101 size:2 0 m 1000 00 n d", "valu_long", signed(long(add)), "sve2"),
    Row("ssublbt", ZHSD, (Zd, ZnBottom, ZmTop), 4, "01000101 size:2 0 m 1000 10 n d", "valu_long", signed(long(sub)), "sve2"),
    Row("ssubltb", ZHSD, (Zd, ZnTop, ZmBottom), 4, "01000101 size:2 0 m 1000 11 n d", "valu_long", signed(long(sub)), "sve2"),

    Row("sadalp", ZHSD, (Zda, PgM, ZnPairs), 4, "01000100 size:2 00010 0 101 g3 n d", "vacc", signed(added(pair_sums)), "sve2"),
    Row("uadalp", ZHSD, (Zda, PgM, ZnPairs), 4, "01000100 size:2 00010 1 101 g3 n d", "vacc", added(pair_sums), "sve2"),

    Row("sshll*", BTHSD, (Zd, ZnHalf, HalfLeftShift), 4, "01000101 0 tszh 0 low:5 1010 0 T n d; imm6=tszh:low", "vshift", signed(shll), "sve2"),
    Row("ushll*", BTHSD, (Zd, ZnHalf, HalfLeftShift), 4, "01000101 0 tszh 0 low:5 1010 1 T n d; imm6=tszh:low", "vshift", shll, "sve2"),

    # Long multiplication
    Row("sqdmull*", BTHSD,     (Zd, ZnHalf, ZmHalf),  4, "01000101 size:2 0 m 0110 0 T n d", "vmull_sat", no_qc(sqdmull), "sve2"),
    Row("pmull*",   BTH + BTD, (Zd, ZnHalf, ZmHalf),  4, "01000101 size:2 0 m 0110 1 T n d", "pmul",      pmull, "sve2"),
    Row("smull*",   BTHSD,     (Zd, ZnHalf, ZmHalf),  4, "01000101 size:2 0 m 0111 0 T n d", "vmull",     signed(long(mul)), "sve2"),
    Row("umull*",   BTHSD,     (Zd, ZnHalf, ZmHalf),  4, "01000101 size:2 0 m 0111 1 T n d", "vmull",     long(mul), "sve2"),
    Row("smlal*",   BTHSD,     (Zda, ZnHalf, ZmHalf), 4, "01000100 size:2 0 m 0100 0 T n d", "vmull",     signed(added(long(mul))), "sve2"),
    Row("umlal*",   BTHSD,     (Zda, ZnHalf, ZmHalf), 4, "01000100 size:2 0 m 0100 1 T n d", "vmull",     added(long(mul)), "sve2"),
    Row("smlsl*",   BTHSD,     (Zda, ZnHalf, ZmHalf), 4, "01000100 size:2 0 m 0101 0 T n d", "vmull",     signed(subtracted(long(mul))), "sve2"),
    Row("umlsl*",   BTHSD,     (Zda, ZnHalf, ZmHalf), 4, "01000100 size:2 0 m 0101 1 T n d", "vmull",     subtracted(long(mul)), "sve2"),
    Row("sqdmlal*", BTHSD,     (Zda, ZnHalf, ZmHalf), 4, "01000100 size:2 0 m 0110 0 T n d", "vmull_sat", no_qc(sqdmull_into(qadd)), "sve2"),
    Row("sqdmlsl*", BTHSD,     (Zda, ZnHalf, ZmHalf), 4, "01000100 size:2 0 m 0110 1 T n d", "vmull_sat", no_qc(sqdmull_into(qsub)), "sve2"),

    Row("sqdmlalbt", ZHSD, (Zda, ZnBottom, ZmTop), 4, "01000100 size:2 0 m 00001 0 n d", "vmull_sat", no_qc(sqdmull_into(qadd)), "sve2"),
    Row("sqdmlslbt", ZHSD, (Zda, ZnBottom, ZmTop), 4, "01000100 size:2 0 m 00001 1 n d", "vmull_sat", no_qc(sqdmull_into(qsub)), "sve2"),

    # Long multiplication, indexed
    Row("sqdmlal*", BTS, (Zda, ZnHalf, ZmHalfS), 4, "01000100 10 1 ih:2 m3 0010 il T n d; i3=ih:il", "vmull_sat", no_qc(sqdmull_into(qadd)), "sve2"),
    Row("sqdmlsl*", BTS, (Zda, ZnHalf, ZmHalfS), 4, "01000100 10 1 ih:2 m3 0011 il T n d; i3=ih:il", "vmull_sat", no_qc(sqdmull_into(qsub)), "sve2"),
    Row("smlal*",   BTS, (Zda, ZnHalf, ZmHalfS), 4, "01000100 10 1 ih:2 m3 1000 il T n d; i3=ih:il", "vmull",     signed(added(long(mul))), "sve2"),
    Row("umlal*",   BTS, (Zda, ZnHalf, ZmHalfS), 4, "01000100 10 1 ih:2 m3 1001 il T n d; i3=ih:il", "vmull",     added(long(mul)), "sve2"),
    Row("smlsl*",   BTS, (Zda, ZnHalf, ZmHalfS), 4, "01000100 10 1 ih:2 m3 1010 il T n d; i3=ih:il", "vmull",     signed(subtracted(long(mul))), "sve2"),
    Row("umlsl*",   BTS, (Zda, ZnHalf, ZmHalfS), 4, "01000100 10 1 ih:2 m3 1011 il T n d; i3=ih:il", "vmull",     subtracted(long(mul)), "sve2"),
    Row("smull*",   BTS, (Zd, ZnHalf, ZmHalfS),  4, "01000100 10 1 ih:2 m3 1100 il T n d; i3=ih:il", "vmull",     signed(long(mul)), "sve2"),
    Row("umull*",   BTS, (Zd, ZnHalf, ZmHalfS),  4, "01000100 10 1 ih:2 m3 1101 il T n d; i3=ih:il", "vmull",     long(mul), "sve2"),
    Row("sqdmull*", BTS, (Zd, ZnHalf, ZmHalfS),  4, "01000100 10 1 ih:2 m3 1110 il T n d; i3=ih:il", "vmull_sat", no_qc(sqdmull), "sve2"),

    Row("sqdmlal*", BTD, (Zda, ZnHalf, ZmHalfD), 4, "01000100 11 1 ih m4 0010 il T n d; i2=ih:il", "vmull_sat", no_qc(sqdmull_into(qadd)), "sve2"),
    Row("sqdmlsl*", BTD, (Zda, ZnHalf, ZmHalfD), 4, "01000100 11 1 ih m4 0011 il T n d; i2=ih:il", "vmull_sat", no_qc(sqdmull_into(qsub)), "sve2"),
    Row("smlal*",   BTD, (Zda, ZnHalf, ZmHalfD), 4, "01000100 11 1 ih m4 1000 il T n d; i2=ih:il", "vmull",     signed(added(long(mul))), "sve2"),
    Row("umlal*",   BTD, (Zda, ZnHalf, ZmHalfD), 4, "01000100 11 1 ih m4 1001 il T n d; i2=ih:il", "vmull",     added(long(mul)), "sve2"),
    Row("smlsl*",   BTD, (Zda, ZnHalf, ZmHalfD), 4, "01000100 11 1 ih m4 1010 il T n d; i2=ih:il", "vmull",     signed(subtracted(long(mul))), "sve2"),
    Row("umlsl*",   BTD, (Zda, ZnHalf, ZmHalfD), 4, "01000100 11 1 ih m4 1011 il T n d; i2=ih:il", "vmull",     subtracted(long(mul)), "sve2"),
    Row("smull*",   BTD, (Zd, ZnHalf, ZmHalfD),  4, "01000100 11 1 ih m4 1100 il T n d; i2=ih:il", "vmull",     signed(long(mul)), "sve2"),
    Row("umull*",   BTD, (Zd, ZnHalf, ZmHalfD),  4, "01000100 11 1 ih m4 1101 il T n d; i2=ih:il", "vmull",     long(mul), "sve2"),
    Row("sqdmull*", BTD, (Zd, ZnHalf, ZmHalfD),  4, "01000100 11 1 ih m4 1110 il T n d; i2=ih:il", "vmull_sat", no_qc(sqdmull), "sve2"),

    # Narrow
    Row("addhn*",  BTHSD, (ZdHalf, Zn, Zm), 4, "01000101 size:2 1 m 011 00 T n d", "valu_sat",      high_half(add), "sve2"),
    Row("raddhn*", BTHSD, (ZdHalf, Zn, Zm), 4, "01000101 size:2 1 m 011 01 T n d", "vround_narrow", high_half(add, rounded=True), "sve2"),
    Row("subhn*",  BTHSD, (ZdHalf, Zn, Zm), 4, "01000101 size:2 1 m 011 10 T n d", "valu_sat",      high_half(sub), "sve2"),
    Row("rsubhn*", BTHSD, (ZdHalf, Zn, Zm), 4, "01000101 size:2 1 m 011 11 T n d", "vround_narrow", high_half(sub, rounded=True), "sve2"),

    Row("sqxtn*",  BTHSD, (ZdHalf, Zn), 4, "01000101 0 tszh 1 tszl:2 000 010 00 T n d; tsz=tszh:tszl", "vshift_sat", signed(no_qc(qxtn)), "sve2"),
    Row("uqxtn*",  BTHSD, (ZdHalf, Zn), 4, "01000101 0 tszh 1 tszl:2 000 010 01 T n d; tsz=tszh:tszl", "vshift_sat", no_qc(qxtn), "sve2"),
    Row("sqxtun*", BTHSD, (ZdHalf, Zn), 4, "01000101 0 tszh 1 tszl:2 000 010 10 T n d; tsz=tszh:tszl", "vshift_sat", signed(no_qc(qxtun)), "sve2"),

    Row("sqshrun*",  BTHSD, (ZdHalf, Zn, HalfRightShift), 4, "01000101 0 tszh 1 low:5 00 000 T n d; imm6=tszh:low", "vshift_sat",   signed(no_qc(after(qxtun, shift_right))), "sve2"),
    Row("sqrshrun*", BTHSD, (ZdHalf, Zn, HalfRightShift), 4, "01000101 0 tszh 1 low:5 00 001 T n d; imm6=tszh:low", "vshift_sat",   signed(no_qc(after(qxtun, round_right))), "sve2"),
    Row("shrn*",     BTHSD, (ZdHalf, Zn, HalfRightShift), 4, "01000101 0 tszh 1 low:5 00 010 T n d; imm6=tszh:low", "vshift",       narrowed(shift_right), "sve2"),
    Row("rshrn*",    BTHSD, (ZdHalf, Zn, HalfRightShift), 4, "01000101 0 tszh 1 low:5 00 011 T n d; imm6=tszh:low", "vshift_round", narrowed(round_right), "sve2"),
    Row("sqshrn*",   BTHSD, (ZdHalf, Zn, HalfRightShift), 4, "01000101 0 tszh 1 low:5 00 100 T n d; imm6=tszh:low", "vshift_sat",   signed(no_qc(after(qxtn, shift_right))), "sve2"),
    Row("sqrshrn*",  BTHSD, (ZdHalf, Zn, HalfRightShift), 4, "01000101 0 tszh 1 low:5 00 101 T n d; imm6=tszh:low", "vshift_sat",   signed(no_qc(after(qxtn, round_right))), "sve2"),
    Row("uqshrn*",   BTHSD, (ZdHalf, Zn, HalfRightShift), 4, "01000101 0 tszh 1 low:5 00 110 T n d; imm6=tszh:low", "vshift_sat",   no_qc(after(qxtn, shift_right)), "sve2"),
    Row("uqrshrn*",  BTHSD, (ZdHalf, Zn, HalfRightShift), 4, "01000101 0 tszh 1 low:5 00 111 T n d; imm6=tszh:low", "vshift_sat",   no_qc(after(qxtn, round_right)), "sve2"),
]
