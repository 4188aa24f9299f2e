"""Advanced SIMD integer instructions on three registers of different widths. The shape is the narrow one."""

# fmt: off
from operator import add, mul, sub

from isa.operands.lanes import QC
from isa.operands.widths import VaccWide, VdHalf, VdWide, VmHalf, VmWide, VnHalf, VnWide
from isa.row import Entry, Row
from isa.semantics.integer import signed
from isa.semantics.lanewise import added, distance, high_half, long, pmull, subtracted, wide
from isa.semantics.saturating import qadd, qsub, sqdmull, sqdmull_into
from isa.shapes import IHS, VB, VBHS, VHS

ROWS: list[Entry] = [
    Row("saddl*", VBHS, (VdWide, VnHalf, VmHalf),   4, "0 Q 0 01110 size:2 1 m 0000 00 n d", "valu_long", signed(long(add))),
    Row("uaddl*", VBHS, (VdWide, VnHalf, VmHalf),   4, "0 Q 1 01110 size:2 1 m 0000 00 n d", "valu_long", long(add)),
    Row("saddw*", VBHS, (VdWide, VnWide, VmHalf),   4, "0 Q 0 01110 size:2 1 m 0001 00 n d", "valu_long", signed(wide(add))),
    Row("uaddw*", VBHS, (VdWide, VnWide, VmHalf),   4, "0 Q 1 01110 size:2 1 m 0001 00 n d", "valu_long", wide(add)),
    Row("ssubl*", VBHS, (VdWide, VnHalf, VmHalf),   4, "0 Q 0 01110 size:2 1 m 0010 00 n d", "valu_long", signed(long(sub))),
    Row("usubl*", VBHS, (VdWide, VnHalf, VmHalf),   4, "0 Q 1 01110 size:2 1 m 0010 00 n d", "valu_long", long(sub)),
    Row("ssubw*", VBHS, (VdWide, VnWide, VmHalf),   4, "0 Q 0 01110 size:2 1 m 0011 00 n d", "valu_long", signed(wide(sub))),
    Row("usubw*", VBHS, (VdWide, VnWide, VmHalf),   4, "0 Q 1 01110 size:2 1 m 0011 00 n d", "valu_long", wide(sub)),
    Row("sabal*", VBHS, (VaccWide, VnHalf, VmHalf), 4, "0 Q 0 01110 size:2 1 m 0101 00 n d", "vacc",      signed(added(long(distance)))),
    Row("uabal*", VBHS, (VaccWide, VnHalf, VmHalf), 4, "0 Q 1 01110 size:2 1 m 0101 00 n d", "vacc",      added(long(distance))),
    Row("sabdl*", VBHS, (VdWide, VnHalf, VmHalf),   4, "0 Q 0 01110 size:2 1 m 0111 00 n d", "vabs",      signed(long(distance))),
    Row("uabdl*", VBHS, (VdWide, VnHalf, VmHalf),   4, "0 Q 1 01110 size:2 1 m 0111 00 n d", "vabs",      long(distance)),

    Row("addhn*",  VBHS, (VdHalf, VnWide, VmWide), 4, "0 Q 0 01110 size:2 1 m 0100 00 n d", "valu_sat",      high_half(add)),
    Row("raddhn*", VBHS, (VdHalf, VnWide, VmWide), 4, "0 Q 1 01110 size:2 1 m 0100 00 n d", "vround_narrow", high_half(add, rounded=True)),
    Row("subhn*",  VBHS, (VdHalf, VnWide, VmWide), 4, "0 Q 0 01110 size:2 1 m 0110 00 n d", "valu_sat",      high_half(sub)),
    Row("rsubhn*", VBHS, (VdHalf, VnWide, VmWide), 4, "0 Q 1 01110 size:2 1 m 0110 00 n d", "vround_narrow", high_half(sub, rounded=True)),

    Row("smlal*", VBHS, (VaccWide, VnHalf, VmHalf), 4, "0 Q 0 01110 size:2 1 m 1000 00 n d", "vmull", signed(added(long(mul)))),
    Row("umlal*", VBHS, (VaccWide, VnHalf, VmHalf), 4, "0 Q 1 01110 size:2 1 m 1000 00 n d", "vmull", added(long(mul))),
    Row("smlsl*", VBHS, (VaccWide, VnHalf, VmHalf), 4, "0 Q 0 01110 size:2 1 m 1010 00 n d", "vmull", signed(subtracted(long(mul)))),
    Row("umlsl*", VBHS, (VaccWide, VnHalf, VmHalf), 4, "0 Q 1 01110 size:2 1 m 1010 00 n d", "vmull", subtracted(long(mul))),
    Row("smull*", VBHS, (VdWide, VnHalf, VmHalf),   4, "0 Q 0 01110 size:2 1 m 1100 00 n d", "vmull", signed(long(mul))),
    Row("umull*", VBHS, (VdWide, VnHalf, VmHalf),   4, "0 Q 1 01110 size:2 1 m 1100 00 n d", "vmull", long(mul)),
    Row("pmull*", VB,   (VdWide, VnHalf, VmHalf),   4, "0 Q 0 01110 size:2 1 m 1110 00 n d", "pmul",  pmull),

    Row("sqdmlal*", VHS + IHS, (VaccWide, VnHalf, VmHalf, QC), 4, "0 Q 0 scalar 1110 size:2 1 m 1001 00 n d", "vmull_sat", sqdmull_into(qadd)),
    Row("sqdmlsl*", VHS + IHS, (VaccWide, VnHalf, VmHalf, QC), 4, "0 Q 0 scalar 1110 size:2 1 m 1011 00 n d", "vmull_sat", sqdmull_into(qsub)),
    Row("sqdmull*", VHS + IHS, (VdWide, VnHalf, VmHalf, QC),   4, "0 Q 0 scalar 1110 size:2 1 m 1101 00 n d", "vmull_sat", sqdmull),
]
