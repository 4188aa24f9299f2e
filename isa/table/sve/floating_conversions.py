"""SVE floating point: roundings and conversions. Half precision is IEEE's here, whatever FPCR.AHP says."""

# fmt: off
from isa.operands.sve.elements import ZnTop
from isa.operands.sve.floating import ZdLowH, ZdLowS, ZdTop, ZnLowH, ZnLowS
from isa.operands.sve.predication import PgM
from isa.operands.sve.vectors import Zd, Zn
from isa.operands.vector_immediates import Bits16, Bits32, VdBits
from isa.row import Entry, Row
from isa.semantics.bfloat import bfcvt
from isa.semantics.floating import fcvt, frint, from_integer, to_integer
from isa.semantics.integer import signed
from isa.shapes import ZD, ZHSD, ZS, ZSD

ROWS: list[Entry] = [
    # To whole numbers
    Row("frintn", ZHSD, (Zd, PgM, Zn), 4, "01100101 size:2 000 000 101 g3 n d", "fcvt", frint("even")),
    Row("frintp", ZHSD, (Zd, PgM, Zn), 4, "01100101 size:2 000 001 101 g3 n d", "fcvt", frint("up")),
    Row("frintm", ZHSD, (Zd, PgM, Zn), 4, "01100101 size:2 000 010 101 g3 n d", "fcvt", frint("down")),
    Row("frintz", ZHSD, (Zd, PgM, Zn), 4, "01100101 size:2 000 011 101 g3 n d", "fcvt", frint("zero")),
    Row("frinta", ZHSD, (Zd, PgM, Zn), 4, "01100101 size:2 000 100 101 g3 n d", "fcvt", frint("away")),
    Row("frintx", ZHSD, (Zd, PgM, Zn), 4, "01100101 size:2 000 110 101 g3 n d", "fcvt", frint("current", raises_inexact=True)),
    Row("frinti", ZHSD, (Zd, PgM, Zn), 4, "01100101 size:2 000 111 101 g3 n d", "fcvt", frint("current")),

    # Between precisions, with the narrower numbers at the bottom of their lanes
    Row("fcvt",  ZSD, (ZdLowH, PgM, Zn), 4, "01100101 1 sz 0010 00 101 g3 n d", "fcvt_width", fcvt(16, half="ieee")),
    Row("fcvt",  ZS,  (Zd, PgM, ZnLowH), 4, "01100101 10 0010 01 101 g3 n d",   "fcvt_width", fcvt(32, half="ieee")),
    Row("fcvt",  ZD,  (Zd, PgM, ZnLowH), 4, "01100101 11 0010 01 101 g3 n d",   "fcvt_width", fcvt(64, half="ieee")),
    Row("fcvt",  ZD,  (ZdLowS, PgM, Zn), 4, "01100101 11 0010 10 101 g3 n d",   "fcvt_width", fcvt(32)),
    Row("fcvt",  ZD,  (Zd, PgM, ZnLowS), 4, "01100101 11 0010 11 101 g3 n d",   "fcvt_width", fcvt(64)),
    Row("fcvtx", ZD,  (ZdLowS, PgM, Zn), 4, "01100101 00 0010 10 101 g3 n d",   "fcvt_width", fcvt(32, "odd"), "sve2"),
    Row("bfcvt", ZS,  (ZdLowH, PgM, Zn), 4, "01100101 10 0010 10 101 g3 n d",   "fcvt_bf16",  bfcvt,           "sve_bf16"),

    # The same at the top
    Row("fcvtnt",  ZS, (ZdTop, PgM, Zn), 4, "01100100 10 0010 00 101 g3 n d", "fcvt_width", fcvt(16, half="ieee"), "sve2"),
    Row("fcvtlt",  ZS, (Zd, PgM, ZnTop), 4, "01100100 10 0010 01 101 g3 n d", "fcvt_width", fcvt(32, half="ieee"), "sve2"),
    Row("fcvtnt",  ZD, (ZdTop, PgM, Zn), 4, "01100100 11 0010 10 101 g3 n d", "fcvt_width", fcvt(32),              "sve2"),
    Row("fcvtlt",  ZD, (Zd, PgM, ZnTop), 4, "01100100 11 0010 11 101 g3 n d", "fcvt_width", fcvt(64),              "sve2"),
    Row("fcvtxnt", ZD, (ZdTop, PgM, Zn), 4, "01100100 00 0010 10 101 g3 n d", "fcvt_width", fcvt(32, "odd"),       "sve2"),
    Row("bfcvtnt", ZS, (ZdTop, PgM, Zn), 4, "01100100 10 0010 10 101 g3 n d", "fcvt_bf16",  bfcvt,                 "sve_bf16"),

    # To integers
    Row("fcvtzs", ZHSD, (Zd, PgM, Zn),             4, "01100101 size:2 011 size:2 0 101 g3 n d", "fcvt", signed(to_integer("zero"))),
    Row("fcvtzu", ZHSD, (Zd, PgM, Zn),             4, "01100101 size:2 011 size:2 1 101 g3 n d", "fcvt", to_integer("zero")),
    Row("fcvtzs", ZSD,  (Zd, PgM, ZnLowH, VdBits), 4, "01100101 01 011 size:2 0 101 g3 n d",     "fcvt", signed(to_integer("zero"))),
    Row("fcvtzu", ZSD,  (Zd, PgM, ZnLowH, VdBits), 4, "01100101 01 011 size:2 1 101 g3 n d",     "fcvt", to_integer("zero")),
    Row("fcvtzs", ZD,   (Zd, PgM, ZnLowS, VdBits), 4, "01100101 11 011 10 0 101 g3 n d",         "fcvt", signed(to_integer("zero"))),
    Row("fcvtzu", ZD,   (Zd, PgM, ZnLowS, VdBits), 4, "01100101 11 011 10 1 101 g3 n d",         "fcvt", to_integer("zero")),
    Row("fcvtzs", ZD,   (ZdLowS, PgM, Zn, Bits32), 4, "01100101 11 011 00 0 101 g3 n d",         "fcvt", signed(to_integer("zero"))),
    Row("fcvtzu", ZD,   (ZdLowS, PgM, Zn, Bits32), 4, "01100101 11 011 00 1 101 g3 n d",         "fcvt", to_integer("zero")),

    # From integers
    Row("scvtf", ZHSD, (Zd, PgM, Zn),             4, "01100101 size:2 010 size:2 0 101 g3 n d", "fcvt", signed(from_integer)),
    Row("ucvtf", ZHSD, (Zd, PgM, Zn),             4, "01100101 size:2 010 size:2 1 101 g3 n d", "fcvt", from_integer),
    Row("scvtf", ZSD,  (ZdLowH, PgM, Zn, Bits16), 4, "01100101 01 010 size:2 0 101 g3 n d",     "fcvt", signed(from_integer)),
    Row("ucvtf", ZSD,  (ZdLowH, PgM, Zn, Bits16), 4, "01100101 01 010 size:2 1 101 g3 n d",     "fcvt", from_integer),
    Row("scvtf", ZD,   (ZdLowS, PgM, Zn, Bits32), 4, "01100101 11 010 10 0 101 g3 n d",         "fcvt", signed(from_integer)),
    Row("ucvtf", ZD,   (ZdLowS, PgM, Zn, Bits32), 4, "01100101 11 010 10 1 101 g3 n d",         "fcvt", from_integer),
    Row("scvtf", ZD,   (Zd, PgM, ZnLowS, VdBits), 4, "01100101 11 010 00 0 101 g3 n d",         "fcvt", signed(from_integer)),
    Row("ucvtf", ZD,   (Zd, PgM, ZnLowS, VdBits), 4, "01100101 11 010 00 1 101 g3 n d",         "fcvt", from_integer),
]
