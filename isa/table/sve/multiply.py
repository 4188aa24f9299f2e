"""SVE integer multiplication that keeps the size of its elements, and the dot and matrix products."""

# fmt: off
from operator import mul

from isa.operands.sve.elements import ZmD, ZmH, ZmQuadD, ZmQuadS, ZmS
from isa.operands.sve.immediates import SImm8
from isa.operands.sve.predication import PgM
from isa.operands.rotations import Rotation
from isa.operands.sve.vectors import Za, Zd, Zda, Zdn, ZdInPlace, Zm, ZmQuads, Zn, ZnQuads
from isa.row import Entry, Row
from isa.semantics.complex_integers import cdot, cmla
from isa.semantics.dot_products import dot, mmla, signed_first, signed_second
from isa.semantics.integer import madd, msub, mulh, signed
from isa.semantics.lanewise import added, pmul, subtracted
from isa.semantics.saturating import sqdmulh, sqrdmlah, sqrdmlsh, sqrdmulh
from isa.semantics.sve_integer import no_qc
from isa.shapes import ZB, ZBHSD, ZD, ZH, ZS, ZSD

_cmla, _sqrdcmlah = cmla(added(mul), subtracted(mul)), cmla(no_qc(sqrdmlah), no_qc(sqrdmlsh))

ROWS: list[Entry] = [
    # Predicated
    Row("mul",   ZBHSD, (Zd, PgM, Zdn, Zm),       4, "00000100 size:2 010 000 000 g3 m d", "vmul", mul),
    Row("smulh", ZBHSD, (Zd, PgM, Zdn, Zm),       4, "00000100 size:2 010 010 000 g3 m d", "vmul", signed(mulh)),
    Row("umulh", ZBHSD, (Zd, PgM, Zdn, Zm),       4, "00000100 size:2 010 011 000 g3 m d", "vmul", mulh),
    Row("mla",   ZBHSD, (Zda, PgM, Zn, Zm),       4, "00000100 size:2 0 m 010 g3 n d",     "vmul", added(mul)),
    Row("mls",   ZBHSD, (Zda, PgM, Zn, Zm),       4, "00000100 size:2 0 m 011 g3 n d",     "vmul", subtracted(mul)),
    Row("mad",   ZBHSD, (ZdInPlace, PgM, Zm, Za), 4, "00000100 size:2 0 m 110 g3 a d",     "vmul", madd),
    Row("msb",   ZBHSD, (ZdInPlace, PgM, Zm, Za), 4, "00000100 size:2 0 m 111 g3 a d",     "vmul", msub),

    # Unpredicated
    Row("mul",      ZBHSD, (Zd, Zdn, SImm8), 4, "00100101 size:2 110 000 110 imm8 d", "vmul",  mul),
    Row("mul",      ZBHSD, (Zd, Zn, Zm),     4, "00000100 size:2 1 m 0110 00 n d",    "vmul",  mul, "sve2"),
    Row("pmul",     ZB,    (Zd, Zn, Zm),     4, "00000100 size:2 1 m 0110 01 n d",    "pmul",  pmul, "sve2"),
    Row("smulh",    ZBHSD, (Zd, Zn, Zm),     4, "00000100 size:2 1 m 0110 10 n d",    "vmul",  signed(mulh), "sve2"),
    Row("umulh",    ZBHSD, (Zd, Zn, Zm),     4, "00000100 size:2 1 m 0110 11 n d",    "vmul",  mulh, "sve2"),
    Row("sqdmulh",  ZBHSD, (Zd, Zn, Zm),     4, "00000100 size:2 1 m 0111 00 n d",    "vmulh", no_qc(sqdmulh), "sve2"),
    Row("sqrdmulh", ZBHSD, (Zd, Zn, Zm),     4, "00000100 size:2 1 m 0111 01 n d",    "vmulh", no_qc(sqrdmulh), "sve2"),
    Row("sqrdmlah", ZBHSD, (Zda, Zn, Zm),    4, "01000100 size:2 0 m 0111 00 n d",    "vmulh", no_qc(sqrdmlah), "sve2"),
    Row("sqrdmlsh", ZBHSD, (Zda, Zn, Zm),    4, "01000100 size:2 0 m 0111 01 n d",    "vmulh", no_qc(sqrdmlsh), "sve2"),

    # Indexed
    Row("mla",      ZH, (Zda, Zn, ZmH), 4, "01000100 0 ih 1 il:2 m3 000010 n d; i3=ih:il", "vmul",  added(mul), "sve2"),
    Row("mls",      ZH, (Zda, Zn, ZmH), 4, "01000100 0 ih 1 il:2 m3 000011 n d; i3=ih:il", "vmul",  subtracted(mul), "sve2"),
    Row("sqrdmlah", ZH, (Zda, Zn, ZmH), 4, "01000100 0 ih 1 il:2 m3 000100 n d; i3=ih:il", "vmulh", no_qc(sqrdmlah), "sve2"),
    Row("sqrdmlsh", ZH, (Zda, Zn, ZmH), 4, "01000100 0 ih 1 il:2 m3 000101 n d; i3=ih:il", "vmulh", no_qc(sqrdmlsh), "sve2"),
    Row("sqdmulh",  ZH, (Zd, Zn, ZmH),  4, "01000100 0 ih 1 il:2 m3 111100 n d; i3=ih:il", "vmulh", no_qc(sqdmulh), "sve2"),
    Row("sqrdmulh", ZH, (Zd, Zn, ZmH),  4, "01000100 0 ih 1 il:2 m3 111101 n d; i3=ih:il", "vmulh", no_qc(sqrdmulh), "sve2"),
    Row("mul",      ZH, (Zd, Zn, ZmH),  4, "01000100 0 ih 1 il:2 m3 111110 n d; i3=ih:il", "vmul",  mul, "sve2"),

    Row("mla",      ZS, (Zda, Zn, ZmS), 4, "01000100 10 1 i2 m3 000010 n d", "vmul",  added(mul), "sve2"),
    Row("mls",      ZS, (Zda, Zn, ZmS), 4, "01000100 10 1 i2 m3 000011 n d", "vmul",  subtracted(mul), "sve2"),
    Row("sqrdmlah", ZS, (Zda, Zn, ZmS), 4, "01000100 10 1 i2 m3 000100 n d", "vmulh", no_qc(sqrdmlah), "sve2"),
    Row("sqrdmlsh", ZS, (Zda, Zn, ZmS), 4, "01000100 10 1 i2 m3 000101 n d", "vmulh", no_qc(sqrdmlsh), "sve2"),
    Row("sqdmulh",  ZS, (Zd, Zn, ZmS),  4, "01000100 10 1 i2 m3 111100 n d", "vmulh", no_qc(sqdmulh), "sve2"),
    Row("sqrdmulh", ZS, (Zd, Zn, ZmS),  4, "01000100 10 1 i2 m3 111101 n d", "vmulh", no_qc(sqrdmulh), "sve2"),
    Row("mul",      ZS, (Zd, Zn, ZmS),  4, "01000100 10 1 i2 m3 111110 n d", "vmul",  mul, "sve2"),

    Row("mla",      ZD, (Zda, Zn, ZmD), 4, "01000100 11 1 i1 m4 000010 n d", "vmul",  added(mul), "sve2"),
    Row("mls",      ZD, (Zda, Zn, ZmD), 4, "01000100 11 1 i1 m4 000011 n d", "vmul",  subtracted(mul), "sve2"),
    Row("sqrdmlah", ZD, (Zda, Zn, ZmD), 4, "01000100 11 1 i1 m4 000100 n d", "vmulh", no_qc(sqrdmlah), "sve2"),
    Row("sqrdmlsh", ZD, (Zda, Zn, ZmD), 4, "01000100 11 1 i1 m4 000101 n d", "vmulh", no_qc(sqrdmlsh), "sve2"),
    Row("sqdmulh",  ZD, (Zd, Zn, ZmD),  4, "01000100 11 1 i1 m4 111100 n d", "vmulh", no_qc(sqdmulh), "sve2"),
    Row("sqrdmulh", ZD, (Zd, Zn, ZmD),  4, "01000100 11 1 i1 m4 111101 n d", "vmulh", no_qc(sqrdmulh), "sve2"),
    Row("mul",      ZD, (Zd, Zn, ZmD),  4, "01000100 11 1 i1 m4 111110 n d", "vmul",  mul, "sve2"),

    # Complex. An index chooses a pair of elements.
    Row("cmla",      ZBHSD, (Zda, Zn, Zm, Rotation),  4, "01000100 size:2 0 m 0010 rot:2 n d", "vmul",  _cmla, "sve2"),
    Row("cmla",      ZH,    (Zda, Zn, ZmS, Rotation), 4, "01000100 10 1 i2 m3 0110 rot:2 n d", "vmul",  _cmla, "sve2"),
    Row("cmla",      ZS,    (Zda, Zn, ZmD, Rotation), 4, "01000100 11 1 i1 m4 0110 rot:2 n d", "vmul",  _cmla, "sve2"),
    Row("sqrdcmlah", ZBHSD, (Zda, Zn, Zm, Rotation),  4, "01000100 size:2 0 m 0011 rot:2 n d", "vmulh", _sqrdcmlah, "sve2"),
    Row("sqrdcmlah", ZH,    (Zda, Zn, ZmS, Rotation), 4, "01000100 10 1 i2 m3 0111 rot:2 n d", "vmulh", _sqrdcmlah, "sve2"),
    Row("sqrdcmlah", ZS,    (Zda, Zn, ZmD, Rotation), 4, "01000100 11 1 i1 m4 0111 rot:2 n d", "vmulh", _sqrdcmlah, "sve2"),

    # Dot products
    Row("sdot",  ZSD, (Zda, ZnQuads, ZmQuads), 4, "01000100 size:2 0 m 00000 0 n d", "vdot", signed(added(dot))),
    Row("udot",  ZSD, (Zda, ZnQuads, ZmQuads), 4, "01000100 size:2 0 m 00000 1 n d", "vdot", added(dot)),
    Row("sdot",  ZS,  (Zda, ZnQuads, ZmQuadS), 4, "01000100 10 1 i2 m3 00000 0 n d", "vdot", signed(added(dot))),
    Row("udot",  ZS,  (Zda, ZnQuads, ZmQuadS), 4, "01000100 10 1 i2 m3 00000 1 n d", "vdot", added(dot)),
    Row("sdot",  ZD,  (Zda, ZnQuads, ZmQuadD), 4, "01000100 11 1 i1 m4 00000 0 n d", "vdot", signed(added(dot))),
    Row("udot",  ZD,  (Zda, ZnQuads, ZmQuadD), 4, "01000100 11 1 i1 m4 00000 1 n d", "vdot", added(dot)),
    Row("usdot", ZS,  (Zda, ZnQuads, ZmQuads), 4, "01000100 size:2 0 m 01111 0 n d", "vdot", added(signed_second(dot)), "sve_i8mm"),
    Row("usdot", ZS,  (Zda, ZnQuads, ZmQuadS), 4, "01000100 10 1 i2 m3 00011 0 n d", "vdot", added(signed_second(dot)), "sve_i8mm"),
    Row("sudot", ZS,  (Zda, ZnQuads, ZmQuadS), 4, "01000100 10 1 i2 m3 00011 1 n d", "vdot", added(signed_first(dot)), "sve_i8mm"),

    Row("cdot", ZSD, (Zda, ZnQuads, ZmQuads, Rotation), 4, "01000100 size:2 0 m 0001 rot:2 n d", "vdot", added(cdot), "sve2"),
    Row("cdot", ZS,  (Zda, ZnQuads, ZmQuadS, Rotation), 4, "01000100 10 1 i2 m3 0100 rot:2 n d", "vdot", added(cdot), "sve2"),
    Row("cdot", ZD,  (Zda, ZnQuads, ZmQuadD, Rotation), 4, "01000100 11 1 i1 m4 0100 rot:2 n d", "vdot", added(cdot), "sve2"),

    # Matrix products
    Row("smmla",  ZS, (Zda, ZnQuads, ZmQuads), 4, "01000101 00 0 m 100110 n d", "vmatrix", signed(added(mmla)), "sve_i8mm"),
    Row("usmmla", ZS, (Zda, ZnQuads, ZmQuads), 4, "01000101 10 0 m 100110 n d", "vmatrix", added(signed_second(mmla)), "sve_i8mm"),
    Row("ummla",  ZS, (Zda, ZnQuads, ZmQuads), 4, "01000101 11 0 m 100110 n d", "vmatrix", added(mmla), "sve_i8mm"),
]
