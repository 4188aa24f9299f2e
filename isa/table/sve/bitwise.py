"""SVE logic on vectors, and the instructions that count or permute the bits of each element."""

# fmt: off
from operator import and_, invert, or_, xor

from isa.operands.sve.immediates import ZMask, ZNotMask
from isa.operands.sve.predication import PgM, PgRead
from isa.operands.sve.vectors import Zd, Zdn, ZdInPlace, Zk, Zm, Zn, Znm
from isa.operands.vectors import VdScalar
from isa.operands.widths import RightShift
from isa.row import Alias, Entry, Row, Spelling
from isa.semantics.bit_permutes import bdep, bext, bgrp
from isa.semantics.integer import cls
from isa.semantics.lanewise import blend
from isa.semantics.sve_integer import bitwise_across, eor_into, xar
from isa.shapes import ZBHSD, ZD
from isa.values import Value

ROWS: list[Entry] = [
    # Unpredicated
    Row("and",   ZD, (Zd, Zn, Zm), 4, "00000100 00 1 m 001100 n d", "vlogic", and_),
    Row("orr",   ZD, (Zd, Zn, Zm), 4, "00000100 01 1 m 001100 n d", "vlogic", or_),
    Row("eor",   ZD, (Zd, Zn, Zm), 4, "00000100 10 1 m 001100 n d", "vlogic", xor),
    Row("bic",   ZD, (Zd, Zn, Zm), 4, "00000100 11 1 m 001100 n d", "vlogic", lambda n, m: n & ~m),
    Alias("mov", ZD, (Zd, Znm),    4, "orr"),

    Row("eor3",  ZD, (Zd, Zdn, Zm, Zk), 4, "00000100 00 1 m 00111 0 k d", "sha3_logic", lambda n, m, k: n ^ m ^ k, "sve2"),
    Row("bcax",  ZD, (Zd, Zdn, Zm, Zk), 4, "00000100 01 1 m 00111 0 k d", "sha3_logic", lambda n, m, k: n ^ m & ~k, "sve2"),
    Row("bsl",   ZD, (Zd, Zdn, Zm, Zk), 4, "00000100 00 1 m 00111 1 k d", "vselect",    lambda n, m, k: blend(k, n, m), "sve2"),
    Row("bsl1n", ZD, (Zd, Zdn, Zm, Zk), 4, "00000100 01 1 m 00111 1 k d", "vselect",    lambda n, m, k: blend(k, ~n, m), "sve2"),
    Row("bsl2n", ZD, (Zd, Zdn, Zm, Zk), 4, "00000100 10 1 m 00111 1 k d", "vselect",    lambda n, m, k: blend(k, n, ~m), "sve2"),
    Row("nbsl",  ZD, (Zd, Zdn, Zm, Zk), 4, "00000100 11 1 m 00111 1 k d", "vselect",    lambda n, m, k: ~blend(k, n, m), "sve2"),

    Row("xar",   ZBHSD, (Zd, Zdn, Zm, RightShift), 4, "00000100 tszh:2 1 low:5 001101 m d; imm7=tszh:low", "sha3_rotate", xar, "sve2"),
    Row("eorbt", ZBHSD, (ZdInPlace, Zn, Zm),       4, "01000101 size:2 0 m 10010 0 n d",                   "vlogic",      eor_into(0), "sve2"),
    Row("eortb", ZBHSD, (ZdInPlace, Zn, Zm),       4, "01000101 size:2 0 m 10010 1 n d",                   "vlogic",      eor_into(1), "sve2"),

    # With an immediate
    Row("orr", ZBHSD, (Zd, Zdn, ZMask), 4, "00000101 00 0000 N immr:6 imms:6 d", "vlogic", or_),
    Row("eor", ZBHSD, (Zd, Zdn, ZMask), 4, "00000101 01 0000 N immr:6 imms:6 d", "vlogic", xor),
    Row("and", ZBHSD, (Zd, Zdn, ZMask), 4, "00000101 10 0000 N immr:6 imms:6 d", "vlogic", and_),

    Spelling("orn", ZBHSD, (Zd, Zdn, ZNotMask), 4, "orr"),
    Spelling("eon", ZBHSD, (Zd, Zdn, ZNotMask), 4, "eor"),
    Spelling("bic", ZBHSD, (Zd, Zdn, ZNotMask), 4, "and"),

    # Predicated
    Row("orr", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 011 000 000 g3 m d", "vlogic", or_),
    Row("eor", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 011 001 000 g3 m d", "vlogic", xor),
    Row("and", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 011 010 000 g3 m d", "vlogic", and_),
    Row("bic", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 011 011 000 g3 m d", "vlogic", lambda n, m: n & ~m),

    Row("cls",  ZBHSD, (Zd, PgM, Zn), 4, "00000100 size:2 011 000 101 g3 n d", "vpair_long", cls),
    Row("clz",  ZBHSD, (Zd, PgM, Zn), 4, "00000100 size:2 011 001 101 g3 n d", "vselect",    Value.leading_zeros),
    Row("cnt",  ZBHSD, (Zd, PgM, Zn), 4, "00000100 size:2 011 010 101 g3 n d", "vselect",    Value.count_ones),
    Row("cnot", ZBHSD, (Zd, PgM, Zn), 4, "00000100 size:2 011 011 101 g3 n d", "valu",       lambda n: (n == 0).resize(n.bits)),
    Row("not",  ZBHSD, (Zd, PgM, Zn), 4, "00000100 size:2 011 110 101 g3 n d", "vlogic",     invert),

    # Across lanes
    Row("orv",  ZBHSD, (VdScalar, PgRead, Zn), 4, "00000100 size:2 011 000 001 g3 n d", "vreduce_logic", bitwise_across(or_, 0)),
    Row("eorv", ZBHSD, (VdScalar, PgRead, Zn), 4, "00000100 size:2 011 001 001 g3 n d", "vreduce_logic", bitwise_across(xor, 0)),
    Row("andv", ZBHSD, (VdScalar, PgRead, Zn), 4, "00000100 size:2 011 010 001 g3 n d", "vreduce_logic", bitwise_across(and_, -1)),

    # Bit permutes
    Row("bext", ZBHSD, (Zd, Zn, Zm), 4, "01000101 size:2 0 m 1011 00 n d", "vbit_permute", bext, "sve_bitperm"),
    Row("bdep", ZBHSD, (Zd, Zn, Zm), 4, "01000101 size:2 0 m 1011 01 n d", "vbit_permute", bdep, "sve_bitperm"),
    Row("bgrp", ZBHSD, (Zd, Zn, Zm), 4, "01000101 size:2 0 m 1011 10 n d", "vbit_permute", bgrp, "sve_bitperm"),
]
