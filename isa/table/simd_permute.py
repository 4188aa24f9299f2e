"""Advanced SIMD permutes, extraction and table lookup."""

# fmt: off
from isa.operands.lanes import FirstByte, Table1, Table2, Table3, Table4
from isa.operands.vectors import Vd, Vdn, Vm, Vn
from isa.row import Entry, Row
from isa.semantics.vector import ext, tbl, tbx, transposed, unzipped, zipped
from isa.shapes import VB, VEC

ROWS: list[Entry] = [
    Row("uzp1", VEC, (Vd, Vn, Vm), 4, "0 Q 001110 size:2 0 m 0 001 10 n d", "vpermute", unzipped(0)),
    Row("uzp2", VEC, (Vd, Vn, Vm), 4, "0 Q 001110 size:2 0 m 0 101 10 n d", "vpermute", unzipped(1)),
    Row("trn1", VEC, (Vd, Vn, Vm), 4, "0 Q 001110 size:2 0 m 0 010 10 n d", "vpermute", transposed(0)),
    Row("trn2", VEC, (Vd, Vn, Vm), 4, "0 Q 001110 size:2 0 m 0 110 10 n d", "vpermute", transposed(1)),
    Row("zip1", VEC, (Vd, Vn, Vm), 4, "0 Q 001110 size:2 0 m 0 011 10 n d", "vpermute", zipped(0)),
    Row("zip2", VEC, (Vd, Vn, Vm), 4, "0 Q 001110 size:2 0 m 0 111 10 n d", "vpermute", zipped(1)),

    Row("ext", VB, (Vd, Vn, Vm, FirstByte), 4, "0 Q 101110 000 m 0 imm4 0 n d", "vpermute", ext),

    Row("tbl", VB, (Vd, Table1, Vm),  4, "0 Q 001110 000 m 0 00 0 00 n d", "vtable", tbl),
    Row("tbl", VB, (Vd, Table2, Vm),  4, "0 Q 001110 000 m 0 01 0 00 n d", "vtable", tbl),
    Row("tbl", VB, (Vd, Table3, Vm),  4, "0 Q 001110 000 m 0 10 0 00 n d", "vtable", tbl),
    Row("tbl", VB, (Vd, Table4, Vm),  4, "0 Q 001110 000 m 0 11 0 00 n d", "vtable", tbl),
    Row("tbx", VB, (Vdn, Table1, Vm), 4, "0 Q 001110 000 m 0 00 1 00 n d", "vtable_merge", tbx),
    Row("tbx", VB, (Vdn, Table2, Vm), 4, "0 Q 001110 000 m 0 01 1 00 n d", "vtable_merge", tbx),
    Row("tbx", VB, (Vdn, Table3, Vm), 4, "0 Q 001110 000 m 0 10 1 00 n d", "vtable_merge", tbx),
    Row("tbx", VB, (Vdn, Table4, Vm), 4, "0 Q 001110 000 m 0 11 1 00 n d", "vtable_merge", tbx),
]
