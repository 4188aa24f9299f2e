"""SVE moves between lanes and registers."""

# fmt: off
from isa.operands.general import Rd, Rm, RnSP
from isa.operands.sve.permutes import Position, Zdm, ZnElement, ZnFirst, ZnList, ZnNarrow, ZnPair
from isa.operands.sve.predicates import PdBits, PmBits, PnBits, PnBytes
from isa.operands.sve.predication import Pg4M, Pg4Read, PgM, PgRead
from isa.operands.sve.scalars import RdAgain, VdAgain, VScalar
from isa.operands.sve.vectors import Zd, ZdInPlace, Zdn, ZdWhole, Zm, Zn
from isa.operands.vectors import VdScalar
from isa.row import Alias, Entry, Row, Spelling
from isa.semantics.integer import copy, reversed_elements, signed
from isa.semantics.permutes import (
    compact, ext_or_first, if_any_active, insr, lasta, lastb, reversed_lanes, splice, unpacked,
)
from isa.semantics.vector import tbl, tbx, transposed, unzipped, zipped
from isa.shapes import ZB, ZBHSD, ZD, ZH, ZHSD, ZQ, ZSD
from isa.values import Value, concatenate, where

ROWS: list[Entry] = [
    # Broadcast, insert and select
    Row("dup",   ZBHSD,      (Zd, RnSP),                 4, "00000101 size:2 1 00000 001110 n d",                 "from_gpr", copy),
    Row("dup",   ZBHSD + ZQ, (Zd, ZnElement),            4, "00000101 imm2 1 tsz:5 001000 n d; imm7=imm2:tsz",    "vpermute", copy),
    Row("cpy",   ZBHSD,      (Zd, PgM, RnSP),            4, "00000101 size:2 101000 101 g3 n d",                  "from_gpr", copy),
    Row("cpy",   ZBHSD,      (Zd, PgM, VScalar),         4, "00000101 size:2 100000 100 g3 v d",                  "vpermute", copy),
    Row("insr",  ZBHSD,      (ZdInPlace, Rm),            4, "00000101 size:2 1 00100 001110 m d",                 "vextract", insr),
    Row("insr",  ZBHSD,      (ZdInPlace, VScalar),       4, "00000101 size:2 1 10100 001110 v d",                 "vextract", insr),
    Row("sel",   ZBHSD,      (ZdWhole, Pg4Read, Zn, Zm), 4, "00000101 size:2 1 m 11 g4 n d",                      "vselect",  where),
    Alias("mov", ZBHSD,      (Zd, RnSP),                 4, "dup"),
    Alias("mov", ZBHSD + ZQ, (Zd, ZnFirst),              4, "dup"),
    Alias("mov", ZBHSD + ZQ, (Zd, ZnElement),            4, "dup"),
    Alias("mov", ZBHSD,      (Zd, PgM, RnSP),            4, "cpy"),
    Alias("mov", ZBHSD,      (Zd, PgM, VScalar),         4, "cpy"),
    Alias("mov", ZBHSD,      (Zdm, Pg4M, Zn),            4, "sel"),

    # Interleave, unpack and reverse vectors
    Row("zip1",    ZBHSD, (Zd, Zn, Zm),   4, "00000101 size:2 1 m 011 000 n d",       "vpermute", zipped(0)),
    Row("zip2",    ZBHSD, (Zd, Zn, Zm),   4, "00000101 size:2 1 m 011 001 n d",       "vpermute", zipped(1)),
    Row("uzp1",    ZBHSD, (Zd, Zn, Zm),   4, "00000101 size:2 1 m 011 010 n d",       "vpermute", unzipped(0)),
    Row("uzp2",    ZBHSD, (Zd, Zn, Zm),   4, "00000101 size:2 1 m 011 011 n d",       "vpermute", unzipped(1)),
    Row("trn1",    ZBHSD, (Zd, Zn, Zm),   4, "00000101 size:2 1 m 011 100 n d",       "vpermute", transposed(0)),
    Row("trn2",    ZBHSD, (Zd, Zn, Zm),   4, "00000101 size:2 1 m 011 101 n d",       "vpermute", transposed(1)),
    Row("sunpklo", ZHSD,  (Zd, ZnNarrow), 4, "00000101 size:2 1 100 0 0 001110 n d",  "vpermute", signed(unpacked(0))),
    Row("sunpkhi", ZHSD,  (Zd, ZnNarrow), 4, "00000101 size:2 1 100 0 1 001110 n d",  "vpermute", signed(unpacked(1))),
    Row("uunpklo", ZHSD,  (Zd, ZnNarrow), 4, "00000101 size:2 1 100 1 0 001110 n d",  "vpermute", unpacked(0)),
    Row("uunpkhi", ZHSD,  (Zd, ZnNarrow), 4, "00000101 size:2 1 100 1 1 001110 n d",  "vpermute", unpacked(1)),
    Row("rev",     ZBHSD, (Zd, Zn),       4, "00000101 size:2 1 11000 001110 n d",    "vpermute", reversed_lanes),

    # The same for predicates
    Row("zip1",    ZBHSD, (PdBits, PnBits, PmBits), 4, "00000101 size:2 10 m4 010 00 0 0 n4 0 d4", "pred_permute", zipped(0)),
    Row("zip2",    ZBHSD, (PdBits, PnBits, PmBits), 4, "00000101 size:2 10 m4 010 00 1 0 n4 0 d4", "pred_permute", zipped(1)),
    Row("uzp1",    ZBHSD, (PdBits, PnBits, PmBits), 4, "00000101 size:2 10 m4 010 01 0 0 n4 0 d4", "pred_permute", unzipped(0)),
    Row("uzp2",    ZBHSD, (PdBits, PnBits, PmBits), 4, "00000101 size:2 10 m4 010 01 1 0 n4 0 d4", "pred_permute", unzipped(1)),
    Row("trn1",    ZBHSD, (PdBits, PnBits, PmBits), 4, "00000101 size:2 10 m4 010 10 0 0 n4 0 d4", "pred_permute", transposed(0)),
    Row("trn2",    ZBHSD, (PdBits, PnBits, PmBits), 4, "00000101 size:2 10 m4 010 10 1 0 n4 0 d4", "pred_permute", transposed(1)),
    Row("punpklo", ZH,    (PdBits, PnBytes),        4, "00000101 00 11 000 0 010000 0 n4 0 d4",    "pred_permute", unpacked(0)),
    Row("punpkhi", ZH,    (PdBits, PnBytes),        4, "00000101 00 11 000 1 010000 0 n4 0 d4",    "pred_permute", unpacked(1)),
    Row("rev",     ZBHSD, (PdBits, PnBits),         4, "00000101 size:2 11 0100 010000 0 n4 0 d4", "pred_permute", reversed_lanes),

    # Reverse within elements
    Row("revb", ZHSD,  (Zd, PgM, Zn), 4, "00000101 size:2 1001 00 100 g3 n d", "vpermute", reversed_elements(8)),
    Row("revh", ZSD,   (Zd, PgM, Zn), 4, "00000101 size:2 1001 01 100 g3 n d", "vpermute", reversed_elements(16)),
    Row("revw", ZD,    (Zd, PgM, Zn), 4, "00000101 size:2 1001 10 100 g3 n d", "vpermute", reversed_elements(32)),
    Row("rbit", ZBHSD, (Zd, PgM, Zn), 4, "00000101 size:2 1001 11 100 g3 n d", "vpermute", Value.reverse_bits),

    # Table lookup
    Row("tbl",      ZBHSD, (Zd, ZnList, Zm),    4, "00000101 size:2 1 m 001100 n d",  "vtable",       lambda table, m: tbl(table[0], m)),
    Row("tbl",      ZBHSD, (Zd, ZnPair, Zm),    4, "00000101 size:2 1 m 00101 0 n d", "vtable",       lambda table, m: tbl(concatenate(*table), m), "sve2"),
    Row("tbx",      ZBHSD, (ZdInPlace, Zn, Zm), 4, "00000101 size:2 1 m 00101 1 n d", "vtable_merge", tbx,                                          "sve2"),
    Spelling("tbl", ZBHSD, (Zd, Zn, Zm),        4, "tbl"),

    # Runs of lanes
    Row("ext",     ZB,    (Zd, Zdn, Zm, Position),     4, "00000101 0 0 1 high:5 000 low:3 m d; imm8=high:low", "vpermute", ext_or_first),
    Row("ext",     ZB,    (Zd, ZnPair, Position),      4, "00000101 0 1 1 high:5 000 low:3 n d; imm8=high:low", "vpermute", lambda pair, first: ext_or_first(pair[0], pair[1], first), "sve2"),
    Row("splice",  ZBHSD, (ZdWhole, PgRead, Zdn, Zm),  4, "00000101 size:2 101100 100 g3 m d",                  "vextract", splice),
    Row("splice",  ZBHSD, (ZdWhole, PgRead, ZnPair),   4, "00000101 size:2 101101 100 g3 n d",                  "vextract", lambda active, pair: splice(active, *pair),            "sve2"),
    Row("compact", ZSD,   (ZdWhole, PgRead, Zn),       4, "00000101 size:2 100001 100 g3 n d",                  "vextract", compact),

    # The last active element, or the one after it
    Row("lasta",  ZBHSD, (Rd, PgRead, Zn),                4, "00000101 size:2 10000 0 101 g3 n d", "vextract", lasta),
    Row("lastb",  ZBHSD, (Rd, PgRead, Zn),                4, "00000101 size:2 10000 1 101 g3 n d", "vextract", lastb),
    Row("lasta",  ZBHSD, (VdScalar, PgRead, Zn),          4, "00000101 size:2 10001 0 100 g3 n d", "vextract", lasta),
    Row("lastb",  ZBHSD, (VdScalar, PgRead, Zn),          4, "00000101 size:2 10001 1 100 g3 n d", "vextract", lastb),
    Row("clasta", ZBHSD, (Rd, PgRead, RdAgain, Zm),       4, "00000101 size:2 11000 0 101 g3 m d", "vextract", if_any_active(lasta)),
    Row("clastb", ZBHSD, (Rd, PgRead, RdAgain, Zm),       4, "00000101 size:2 11000 1 101 g3 m d", "vextract", if_any_active(lastb)),
    Row("clasta", ZBHSD, (VdScalar, PgRead, VdAgain, Zm), 4, "00000101 size:2 10101 0 100 g3 m d", "vextract", if_any_active(lasta)),
    Row("clastb", ZBHSD, (VdScalar, PgRead, VdAgain, Zm), 4, "00000101 size:2 10101 1 100 g3 m d", "vextract", if_any_active(lastb)),
    Row("clasta", ZBHSD, (ZdWhole, PgRead, Zdn, Zm),      4, "00000101 size:2 10100 0 100 g3 m d", "vextract", if_any_active(lasta)),
    Row("clastb", ZBHSD, (ZdWhole, PgRead, Zdn, Zm),      4, "00000101 size:2 10100 1 100 g3 m d", "vextract", if_any_active(lastb)),
]
