"""SVE instructions that count elements, or step by such a count. A `*` is b, h, w or d."""

# fmt: off
from operator import add, sub

from isa.operands.general import Rd, Rdn, RdSP, RnSP, Xd
from isa.operands.sve.counts import ALL, Count, Registers
from isa.operands.sve.predicates import Pm, PmUnsized, Pn
from isa.operands.sve.predication import Pg4Read
from isa.operands.sve.scalars import RdAgain
from isa.operands.sve.vectors import ZdInPlace
from isa.row import Alias, Entry, Row, Spelling
from isa.semantics.counts import by_true_lanes, cntp, sqdec, sqinc, uqdec, uqinc
from isa.semantics.sve_integer import swapped
from isa.shapes import COUNT_W, COUNT_WX, COUNT_X, COUNT_Z, PREDICATE_LENGTH, VECTOR_LENGTH
from isa.values import constant

ROWS: list[Entry] = [
    # The lanes in a pattern
    Row("cnt*",   COUNT_X,  (Rd, Count),          4, "00000100 size:2 10 imm4 11100 0 pattern:5 d",     "element_count", lambda count: constant(count, 64)),
    Row("inc*",   COUNT_X,  (Rdn, Count),         4, "00000100 size:2 11 imm4 11100 0 pattern:5 d",     "element_step",  add),
    Row("dec*",   COUNT_X,  (Rdn, Count),         4, "00000100 size:2 11 imm4 11100 1 pattern:5 d",     "element_step",  sub),
    Row("sqinc*", COUNT_W,  (Xd, RdAgain, Count), 4, "00000100 size:2 1 0 imm4 1111 0 0 pattern:5 d",   "element_count", sqinc),
    Row("sqinc*", COUNT_X,  (Rdn, Count),         4, "00000100 size:2 1 1 imm4 1111 0 0 pattern:5 d",   "element_count", sqinc),
    Row("uqinc*", COUNT_WX, (Rdn, Count),         4, "00000100 size:2 1 sf imm4 1111 0 1 pattern:5 d",  "element_count", uqinc),
    Row("sqdec*", COUNT_W,  (Xd, RdAgain, Count), 4, "00000100 size:2 1 0 imm4 1111 1 0 pattern:5 d",   "element_count", sqdec),
    Row("sqdec*", COUNT_X,  (Rdn, Count),         4, "00000100 size:2 1 1 imm4 1111 1 0 pattern:5 d",   "element_count", sqdec),
    Row("uqdec*", COUNT_WX, (Rdn, Count),         4, "00000100 size:2 1 sf imm4 1111 1 1 pattern:5 d",  "element_count", uqdec),
    Row("inc*",   COUNT_Z,  (ZdInPlace, Count),   4, "00000100 size:2 11 imm4 11000 0 pattern:5 d",     "vector_step",   add),
    Row("dec*",   COUNT_Z,  (ZdInPlace, Count),   4, "00000100 size:2 11 imm4 11000 1 pattern:5 d",     "vector_step",   sub),
    Row("sqinc*", COUNT_Z,  (ZdInPlace, Count),   4, "00000100 size:2 10 imm4 1100 0 0 pattern:5 d",    "vector_step",   sqinc),
    Row("uqinc*", COUNT_Z,  (ZdInPlace, Count),   4, "00000100 size:2 10 imm4 1100 0 1 pattern:5 d",    "vector_step",   uqinc),
    Row("sqdec*", COUNT_Z,  (ZdInPlace, Count),   4, "00000100 size:2 10 imm4 1100 1 0 pattern:5 d",    "vector_step",   sqdec),
    Row("uqdec*", COUNT_Z,  (ZdInPlace, Count),   4, "00000100 size:2 10 imm4 1100 1 1 pattern:5 d",    "vector_step",   uqdec),

    # The same with the pattern left out
    Alias("cnt*",   COUNT_X,  (Rd,),         4, "cnt*",   pattern=ALL, imm4=0),
    Alias("inc*",   COUNT_X,  (Rdn,),        4, "inc*",   pattern=ALL, imm4=0),
    Alias("dec*",   COUNT_X,  (Rdn,),        4, "dec*",   pattern=ALL, imm4=0),
    Alias("sqinc*", COUNT_W,  (Xd, RdAgain), 4, "sqinc*", pattern=ALL, imm4=0),
    Alias("sqinc*", COUNT_X,  (Rdn,),        4, "sqinc*", pattern=ALL, imm4=0),
    Alias("uqinc*", COUNT_WX, (Rdn,),        4, "uqinc*", pattern=ALL, imm4=0),
    Alias("sqdec*", COUNT_W,  (Xd, RdAgain), 4, "sqdec*", pattern=ALL, imm4=0),
    Alias("sqdec*", COUNT_X,  (Rdn,),        4, "sqdec*", pattern=ALL, imm4=0),
    Alias("uqdec*", COUNT_WX, (Rdn,),        4, "uqdec*", pattern=ALL, imm4=0),
    Alias("inc*",   COUNT_Z,  (ZdInPlace,),  4, "inc*",   pattern=ALL, imm4=0),
    Alias("dec*",   COUNT_Z,  (ZdInPlace,),  4, "dec*",   pattern=ALL, imm4=0),
    Alias("sqinc*", COUNT_Z,  (ZdInPlace,),  4, "sqinc*", pattern=ALL, imm4=0),
    Alias("uqinc*", COUNT_Z,  (ZdInPlace,),  4, "uqinc*", pattern=ALL, imm4=0),
    Alias("sqdec*", COUNT_Z,  (ZdInPlace,),  4, "sqdec*", pattern=ALL, imm4=0),
    Alias("uqdec*", COUNT_Z,  (ZdInPlace,),  4, "uqdec*", pattern=ALL, imm4=0),

    # The true lanes of a predicate
    Row("cntp",   COUNT_X,  (Rd, Pg4Read, Pn), 4, "00100101 size:2 100 000 10 g4 0 n4 d",     "pred_count",        cntp),
    Row("incp",   COUNT_X,  (Rdn, Pm),         4, "00100101 size:2 1011 0 0 10001 00 m4 d",   "pred_count",        by_true_lanes(add)),
    Row("decp",   COUNT_X,  (Rdn, Pm),         4, "00100101 size:2 1011 0 1 10001 00 m4 d",   "pred_count",        by_true_lanes(sub)),
    Row("sqincp", COUNT_W,  (Xd, Pm, RdAgain), 4, "00100101 size:2 1010 0 0 10001 0 0 m4 d",  "pred_count",        swapped(by_true_lanes(sqinc))),
    Row("sqincp", COUNT_X,  (Rdn, Pm),         4, "00100101 size:2 1010 0 0 10001 1 0 m4 d",  "pred_count",        by_true_lanes(sqinc)),
    Row("uqincp", COUNT_WX, (Rdn, Pm),         4, "00100101 size:2 1010 0 1 10001 sf 0 m4 d", "pred_count",        by_true_lanes(uqinc)),
    Row("sqdecp", COUNT_W,  (Xd, Pm, RdAgain), 4, "00100101 size:2 1010 1 0 10001 0 0 m4 d",  "pred_count",        swapped(by_true_lanes(sqdec))),
    Row("sqdecp", COUNT_X,  (Rdn, Pm),         4, "00100101 size:2 1010 1 0 10001 1 0 m4 d",  "pred_count",        by_true_lanes(sqdec)),
    Row("uqdecp", COUNT_WX, (Rdn, Pm),         4, "00100101 size:2 1010 1 1 10001 sf 0 m4 d", "pred_count",        by_true_lanes(uqdec)),
    Row("incp",   COUNT_Z,  (ZdInPlace, Pm),   4, "00100101 size:2 1011 0 0 10000 00 m4 d",   "pred_count_vector", by_true_lanes(add)),
    Row("decp",   COUNT_Z,  (ZdInPlace, Pm),   4, "00100101 size:2 1011 0 1 10000 00 m4 d",   "pred_count_vector", by_true_lanes(sub)),
    Row("sqincp", COUNT_Z,  (ZdInPlace, Pm),   4, "00100101 size:2 1010 0 0 10000 00 m4 d",   "pred_count_vector", by_true_lanes(sqinc)),
    Row("uqincp", COUNT_Z,  (ZdInPlace, Pm),   4, "00100101 size:2 1010 0 1 10000 00 m4 d",   "pred_count_vector", by_true_lanes(uqinc)),
    Row("sqdecp", COUNT_Z,  (ZdInPlace, Pm),   4, "00100101 size:2 1010 1 0 10000 00 m4 d",   "pred_count_vector", by_true_lanes(sqdec)),
    Row("uqdecp", COUNT_Z,  (ZdInPlace, Pm),   4, "00100101 size:2 1010 1 1 10000 00 m4 d",   "pred_count_vector", by_true_lanes(uqdec)),

    # The same with the predicate's size left out
    Spelling("incp",   COUNT_Z, (ZdInPlace, PmUnsized), 4, "incp"),
    Spelling("decp",   COUNT_Z, (ZdInPlace, PmUnsized), 4, "decp"),
    Spelling("sqincp", COUNT_Z, (ZdInPlace, PmUnsized), 4, "sqincp"),
    Spelling("uqincp", COUNT_Z, (ZdInPlace, PmUnsized), 4, "uqincp"),
    Spelling("sqdecp", COUNT_Z, (ZdInPlace, PmUnsized), 4, "sqdecp"),
    Spelling("uqdecp", COUNT_Z, (ZdInPlace, PmUnsized), 4, "uqdecp"),

    # Room for registers in a stack frame
    Row("addvl", VECTOR_LENGTH,    (RdSP, RnSP, Registers), 4, "00000100 0 0 1 n 01010 imm6 d",     "element_count", add),
    Row("addpl", PREDICATE_LENGTH, (RdSP, RnSP, Registers), 4, "00000100 0 1 1 n 01010 imm6 d",     "element_count", add),
    Row("rdvl",  VECTOR_LENGTH,    (Rd, Registers),         4, "00000100 1 0 1 11111 01010 imm6 d", "element_count", lambda size: constant(size, 64)),
]
