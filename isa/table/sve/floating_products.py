"""SVE floating point: fused, indexed, complex and long products, and BFloat16's."""

# fmt: off
from isa.operands.rotations import Rotation
from isa.operands.sve.elements import ZmD, ZmH, ZmHalf, ZmHalfS, ZmS, ZnHalf
from isa.operands.sve.floating import ZmPairLane, ZmPairs
from isa.operands.sve.predication import PgM
from isa.operands.sve.vectors import Za, Zd, Zda, ZdInPlace, Zm, Zn, ZnPairs
from isa.row import Entry, Row
from isa.semantics.bfloat import bfdot, bfmlal, bfmmla
from isa.semantics.floating import addend_last, fmla, fmlal, fmls, fmlsl, fmul, fnmla, fnmls
from isa.semantics.floating_complex import fcmla
from isa.shapes import BTS, ZD, ZH, ZHSD, ZS

ROWS: list[Entry] = [
    # Fused, into the addend or into a factor
    Row("fmla",  ZHSD, (Zda, PgM, Zn, Zm),       4, "01100101 size:2 1 m 000 g3 n d", "fma", fmla),
    Row("fmls",  ZHSD, (Zda, PgM, Zn, Zm),       4, "01100101 size:2 1 m 001 g3 n d", "fma", fmls),
    Row("fnmla", ZHSD, (Zda, PgM, Zn, Zm),       4, "01100101 size:2 1 m 010 g3 n d", "fma", fnmla),
    Row("fnmls", ZHSD, (Zda, PgM, Zn, Zm),       4, "01100101 size:2 1 m 011 g3 n d", "fma", fnmls),
    Row("fmad",  ZHSD, (ZdInPlace, PgM, Zm, Za), 4, "01100101 size:2 1 a 100 g3 m d", "fma", addend_last(fmla)),
    Row("fmsb",  ZHSD, (ZdInPlace, PgM, Zm, Za), 4, "01100101 size:2 1 a 101 g3 m d", "fma", addend_last(fmls)),
    Row("fnmad", ZHSD, (ZdInPlace, PgM, Zm, Za), 4, "01100101 size:2 1 a 110 g3 m d", "fma", addend_last(fnmla)),
    Row("fnmsb", ZHSD, (ZdInPlace, PgM, Zm, Za), 4, "01100101 size:2 1 a 111 g3 m d", "fma", addend_last(fnmls)),

    # Indexed
    Row("fmla", ZH, (Zda, Zn, ZmH), 4, "01100100 0 i3h 1 i3l:2 m3 000000 n d; i3=i3h:i3l", "fma",  fmla),
    Row("fmla", ZS, (Zda, Zn, ZmS), 4, "01100100 10 1 i2 m3 000000 n d",                   "fma",  fmla),
    Row("fmla", ZD, (Zda, Zn, ZmD), 4, "01100100 11 1 i1 m4 000000 n d",                   "fma",  fmla),
    Row("fmls", ZH, (Zda, Zn, ZmH), 4, "01100100 0 i3h 1 i3l:2 m3 000001 n d; i3=i3h:i3l", "fma",  fmls),
    Row("fmls", ZS, (Zda, Zn, ZmS), 4, "01100100 10 1 i2 m3 000001 n d",                   "fma",  fmls),
    Row("fmls", ZD, (Zda, Zn, ZmD), 4, "01100100 11 1 i1 m4 000001 n d",                   "fma",  fmls),
    Row("fmul", ZH, (Zd, Zn, ZmH),  4, "01100100 0 i3h 1 i3l:2 m3 001000 n d; i3=i3h:i3l", "fmul", fmul),
    Row("fmul", ZS, (Zd, Zn, ZmS),  4, "01100100 10 1 i2 m3 001000 n d",                   "fmul", fmul),
    Row("fmul", ZD, (Zd, Zn, ZmD),  4, "01100100 11 1 i1 m4 001000 n d",                   "fmul", fmul),

    # Complex. An index counts pairs of elements.
    Row("fcmla", ZHSD, (Zda, PgM, Zn, Zm, Rotation), 4, "01100100 size:2 0 m 0 rot:2 g3 n d", "fma_complex", fcmla),
    Row("fcmla", ZH,   (Zda, Zn, ZmS, Rotation),     4, "01100100 10 1 i2 m3 0001 rot:2 n d", "fma_complex", fcmla),
    Row("fcmla", ZS,   (Zda, Zn, ZmD, Rotation),     4, "01100100 11 1 i1 m4 0001 rot:2 n d", "fma_complex", fcmla),

    # Long, of the bottom or the top halves
    Row("fmlal*",  BTS, (Zda, ZnHalf, ZmHalf),  4, "01100100 10 1 m 10 0 00 T n d",                       "fma_long", fmlal,  "sve2"),
    Row("fmlsl*",  BTS, (Zda, ZnHalf, ZmHalf),  4, "01100100 10 1 m 10 1 00 T n d",                       "fma_long", fmlsl,  "sve2"),
    Row("bfmlal*", BTS, (Zda, ZnHalf, ZmHalf),  4, "01100100 11 1 m 10 0 00 T n d",                       "bfmlal",   bfmlal, "sve_bf16"),
    Row("fmlal*",  BTS, (Zda, ZnHalf, ZmHalfS), 4, "01100100 10 1 i3h:2 m3 01 0 0 i3l T n d; i3=i3h:i3l", "fma_long", fmlal,  "sve2"),
    Row("fmlsl*",  BTS, (Zda, ZnHalf, ZmHalfS), 4, "01100100 10 1 i3h:2 m3 01 1 0 i3l T n d; i3=i3h:i3l", "fma_long", fmlsl,  "sve2"),
    Row("bfmlal*", BTS, (Zda, ZnHalf, ZmHalfS), 4, "01100100 11 1 i3h:2 m3 01 0 0 i3l T n d; i3=i3h:i3l", "bfmlal",   bfmlal, "sve_bf16"),

    # Dot and matrix products
    Row("bfdot",  ZS, (Zda, ZnPairs, ZmPairs),    4, "01100100 01 1 m 100000 n d",     "bfdot",  bfdot,  "sve_bf16"),
    Row("bfdot",  ZS, (Zda, ZnPairs, ZmPairLane), 4, "01100100 01 1 i2 m3 010000 n d", "bfdot",  bfdot,  "sve_bf16"),
    Row("bfmmla", ZS, (Zda, ZnPairs, ZmPairs),    4, "01100100 01 1 m 111001 n d",     "bfmmla", bfmmla, "sve_bf16"),
]
