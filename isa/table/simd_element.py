"""Advanced SIMD integer multiplication by one element of a vector."""

# fmt: off
from operator import mul

from isa.operands.lanes import QC, VmHalfLane, VmQuadLane, VnQuads
from isa.operands.vectors import Vacc, Vd, VmLane, Vn
from isa.operands.widths import VaccWide, VdWide, VnHalf
from isa.row import Entry, Row
from isa.semantics.dot_products import dot, signed_first, signed_second
from isa.semantics.integer import signed
from isa.semantics.lanewise import added, long, subtracted
from isa.semantics.saturating import qadd, qsub, sqdmulh, sqdmull, sqdmull_into, sqrdmlah, sqrdmlsh, sqrdmulh
from isa.shapes import IHS, VHS, VS

ROWS: list[Entry] = [
    Row("mla", VHS, (Vacc, Vn, VmLane), 4, "0 Q 1 01111 size:2 L M m4 0000 H 0 n d; index=H:L:M", "vmul", added(mul)),
    Row("mls", VHS, (Vacc, Vn, VmLane), 4, "0 Q 1 01111 size:2 L M m4 0100 H 0 n d; index=H:L:M", "vmul", subtracted(mul)),
    Row("mul", VHS, (Vd, Vn, VmLane),   4, "0 Q 0 01111 size:2 L M m4 1000 H 0 n d; index=H:L:M", "vmul", mul),

    Row("smlal*", VHS, (VaccWide, VnHalf, VmHalfLane), 4, "0 Q 0 01111 size:2 L M m4 0010 H 0 n d; index=H:L:M", "vmull", signed(added(long(mul)))),
    Row("umlal*", VHS, (VaccWide, VnHalf, VmHalfLane), 4, "0 Q 1 01111 size:2 L M m4 0010 H 0 n d; index=H:L:M", "vmull", added(long(mul))),
    Row("smlsl*", VHS, (VaccWide, VnHalf, VmHalfLane), 4, "0 Q 0 01111 size:2 L M m4 0110 H 0 n d; index=H:L:M", "vmull", signed(subtracted(long(mul)))),
    Row("umlsl*", VHS, (VaccWide, VnHalf, VmHalfLane), 4, "0 Q 1 01111 size:2 L M m4 0110 H 0 n d; index=H:L:M", "vmull", subtracted(long(mul))),
    Row("smull*", VHS, (VdWide, VnHalf, VmHalfLane),   4, "0 Q 0 01111 size:2 L M m4 1010 H 0 n d; index=H:L:M", "vmull", signed(long(mul))),
    Row("umull*", VHS, (VdWide, VnHalf, VmHalfLane),   4, "0 Q 1 01111 size:2 L M m4 1010 H 0 n d; index=H:L:M", "vmull", long(mul)),

    Row("sqdmlal*", VHS + IHS, (VaccWide, VnHalf, VmHalfLane, QC), 4, "0 Q 0 scalar 1111 size:2 L M m4 0011 H 0 n d; index=H:L:M", "vmull_sat", sqdmull_into(qadd)),
    Row("sqdmlsl*", VHS + IHS, (VaccWide, VnHalf, VmHalfLane, QC), 4, "0 Q 0 scalar 1111 size:2 L M m4 0111 H 0 n d; index=H:L:M", "vmull_sat", sqdmull_into(qsub)),
    Row("sqdmull*", VHS + IHS, (VdWide, VnHalf, VmHalfLane, QC),   4, "0 Q 0 scalar 1111 size:2 L M m4 1011 H 0 n d; index=H:L:M", "vmull_sat", sqdmull),

    Row("sqdmulh",  VHS + IHS, (Vd, Vn, VmLane, QC),   4, "0 Q 0 scalar 1111 size:2 L M m4 1100 H 0 n d; index=H:L:M", "vmulh", sqdmulh),
    Row("sqrdmulh", VHS + IHS, (Vd, Vn, VmLane, QC),   4, "0 Q 0 scalar 1111 size:2 L M m4 1101 H 0 n d; index=H:L:M", "vmulh", sqrdmulh),
    Row("sqrdmlah", VHS + IHS, (Vacc, Vn, VmLane, QC), 4, "0 Q 1 scalar 1111 size:2 L M m4 1101 H 0 n d; index=H:L:M", "vmulh", sqrdmlah, "rdm"),
    Row("sqrdmlsh", VHS + IHS, (Vacc, Vn, VmLane, QC), 4, "0 Q 1 scalar 1111 size:2 L M m4 1111 H 0 n d; index=H:L:M", "vmulh", sqrdmlsh, "rdm"),

    Row("sdot", VS, (Vacc, VnQuads, VmQuadLane), 4, "0 Q 0 01111 size:2 L M m4 1110 H 0 n d; index=H:L:M", "vdot", signed(added(dot)), "dotprod"),
    Row("udot", VS, (Vacc, VnQuads, VmQuadLane), 4, "0 Q 1 01111 size:2 L M m4 1110 H 0 n d; index=H:L:M", "vdot", added(dot), "dotprod"),

    Row("sudot", VS, (Vacc, VnQuads, VmQuadLane), 4, "0 Q 0 01111 00 L M m4 1111 H 0 n d; index=H:L:M", "vdot", added(signed_first(dot)), "i8mm"),
    Row("usdot", VS, (Vacc, VnQuads, VmQuadLane), 4, "0 Q 0 01111 10 L M m4 1111 H 0 n d; index=H:L:M", "vdot", added(signed_second(dot)), "i8mm"),
]
