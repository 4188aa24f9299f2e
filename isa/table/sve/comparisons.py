"""SVE integer comparisons: of vectors, and of a loop's counter or pointers."""

# fmt: off
from operator import eq, ge, gt, le, lt, ne

from isa.operands.control import NZCV, GetNZCV
from isa.operands.general import Rm, Rn, Xm, Xn
from isa.operands.sve.counts import ElementBytes
from isa.operands.sve.immediates import SImm5, UImm7
from isa.operands.sve.predicates import PdFirst, PdLast, PdTested
from isa.operands.sve.predication import PgZ
from isa.operands.sve.vectors import Zm, ZmWide, Zn
from isa.row import Entry, Row, Spelling
from isa.semantics.comparisons import (
    against_wide, match, steps_above, steps_below, steps_down_through, steps_through, terminating, whilerw, whilewr,
)
from isa.semantics.integer import signed
from isa.shapes import COUNT_WX, ZB, ZBHS, ZBHSD, ZH, ZSD

ROWS: list[Entry] = [
    # Two vectors
    Row("cmphs",      ZBHSD, (PdTested, PgZ, Zn, Zm), 4, "00100100 size:2 0 m 000 g3 n 0 d4", "vcompare", ge),
    Row("cmphi",      ZBHSD, (PdTested, PgZ, Zn, Zm), 4, "00100100 size:2 0 m 000 g3 n 1 d4", "vcompare", gt),
    Row("cmpge",      ZBHSD, (PdTested, PgZ, Zn, Zm), 4, "00100100 size:2 0 m 100 g3 n 0 d4", "vcompare", signed(ge)),
    Row("cmpgt",      ZBHSD, (PdTested, PgZ, Zn, Zm), 4, "00100100 size:2 0 m 100 g3 n 1 d4", "vcompare", signed(gt)),
    Row("cmpeq",      ZBHSD, (PdTested, PgZ, Zn, Zm), 4, "00100100 size:2 0 m 101 g3 n 0 d4", "vcompare", eq),
    Row("cmpne",      ZBHSD, (PdTested, PgZ, Zn, Zm), 4, "00100100 size:2 0 m 101 g3 n 1 d4", "vcompare", ne),
    Spelling("cmpls", ZBHSD, (PdTested, PgZ, Zm, Zn), 4, "cmphs"),
    Spelling("cmplo", ZBHSD, (PdTested, PgZ, Zm, Zn), 4, "cmphi"),
    Spelling("cmple", ZBHSD, (PdTested, PgZ, Zm, Zn), 4, "cmpge"),
    Spelling("cmplt", ZBHSD, (PdTested, PgZ, Zm, Zn), 4, "cmpgt"),

    # With wide elements
    Row("cmpeq", ZBHS, (PdTested, PgZ, Zn, ZmWide), 4, "00100100 size:2 0 m 001 g3 n 0 d4", "vcompare", signed(against_wide(eq))),
    Row("cmpne", ZBHS, (PdTested, PgZ, Zn, ZmWide), 4, "00100100 size:2 0 m 001 g3 n 1 d4", "vcompare", signed(against_wide(ne))),
    Row("cmpge", ZBHS, (PdTested, PgZ, Zn, ZmWide), 4, "00100100 size:2 0 m 010 g3 n 0 d4", "vcompare", signed(against_wide(ge))),
    Row("cmpgt", ZBHS, (PdTested, PgZ, Zn, ZmWide), 4, "00100100 size:2 0 m 010 g3 n 1 d4", "vcompare", signed(against_wide(gt))),
    Row("cmplt", ZBHS, (PdTested, PgZ, Zn, ZmWide), 4, "00100100 size:2 0 m 011 g3 n 0 d4", "vcompare", signed(against_wide(lt))),
    Row("cmple", ZBHS, (PdTested, PgZ, Zn, ZmWide), 4, "00100100 size:2 0 m 011 g3 n 1 d4", "vcompare", signed(against_wide(le))),
    Row("cmphs", ZBHS, (PdTested, PgZ, Zn, ZmWide), 4, "00100100 size:2 0 m 110 g3 n 0 d4", "vcompare", against_wide(ge)),
    Row("cmphi", ZBHS, (PdTested, PgZ, Zn, ZmWide), 4, "00100100 size:2 0 m 110 g3 n 1 d4", "vcompare", against_wide(gt)),
    Row("cmplo", ZBHS, (PdTested, PgZ, Zn, ZmWide), 4, "00100100 size:2 0 m 111 g3 n 0 d4", "vcompare", against_wide(lt)),
    Row("cmpls", ZBHS, (PdTested, PgZ, Zn, ZmWide), 4, "00100100 size:2 0 m 111 g3 n 1 d4", "vcompare", against_wide(le)),

    # With an immediate
    Row("cmphs", ZBHSD, (PdTested, PgZ, Zn, UImm7), 4, "00100100 size:2 1 imm7 0 g3 n 0 d4",   "vcompare", ge),
    Row("cmphi", ZBHSD, (PdTested, PgZ, Zn, UImm7), 4, "00100100 size:2 1 imm7 0 g3 n 1 d4",   "vcompare", gt),
    Row("cmplo", ZBHSD, (PdTested, PgZ, Zn, UImm7), 4, "00100100 size:2 1 imm7 1 g3 n 0 d4",   "vcompare", lt),
    Row("cmpls", ZBHSD, (PdTested, PgZ, Zn, UImm7), 4, "00100100 size:2 1 imm7 1 g3 n 1 d4",   "vcompare", le),
    Row("cmpge", ZBHSD, (PdTested, PgZ, Zn, SImm5), 4, "00100101 size:2 0 imm5 000 g3 n 0 d4", "vcompare", signed(ge)),
    Row("cmpgt", ZBHSD, (PdTested, PgZ, Zn, SImm5), 4, "00100101 size:2 0 imm5 000 g3 n 1 d4", "vcompare", signed(gt)),
    Row("cmplt", ZBHSD, (PdTested, PgZ, Zn, SImm5), 4, "00100101 size:2 0 imm5 001 g3 n 0 d4", "vcompare", signed(lt)),
    Row("cmple", ZBHSD, (PdTested, PgZ, Zn, SImm5), 4, "00100101 size:2 0 imm5 001 g3 n 1 d4", "vcompare", signed(le)),
    Row("cmpeq", ZBHSD, (PdTested, PgZ, Zn, SImm5), 4, "00100101 size:2 0 imm5 100 g3 n 0 d4", "vcompare", eq),
    Row("cmpne", ZBHSD, (PdTested, PgZ, Zn, SImm5), 4, "00100101 size:2 0 imm5 100 g3 n 1 d4", "vcompare", ne),

    # Characters in a set
    Row("match",  ZB + ZH, (PdTested, PgZ, Zn, Zm), 4, "01000101 size:2 1 m 100 g3 n 0 d4", "vmatch", match,                     "sve2"),
    Row("nmatch", ZB + ZH, (PdTested, PgZ, Zn, Zm), 4, "01000101 size:2 1 m 100 g3 n 1 d4", "vmatch", lambda n, m: ~match(n, m), "sve2"),

    # A counter and its limit
    Row("whilelt", COUNT_WX, (PdFirst, Rn, Rm), 4, "00100101 size:2 1 m 000 sf 0 1 n 0 d4", "pred_while", signed(steps_below)),
    Row("whilele", COUNT_WX, (PdFirst, Rn, Rm), 4, "00100101 size:2 1 m 000 sf 0 1 n 1 d4", "pred_while", signed(steps_through)),
    Row("whilelo", COUNT_WX, (PdFirst, Rn, Rm), 4, "00100101 size:2 1 m 000 sf 1 1 n 0 d4", "pred_while", steps_below),
    Row("whilels", COUNT_WX, (PdFirst, Rn, Rm), 4, "00100101 size:2 1 m 000 sf 1 1 n 1 d4", "pred_while", steps_through),
    Row("whilege", COUNT_WX, (PdLast, Rn, Rm),  4, "00100101 size:2 1 m 000 sf 0 0 n 0 d4", "pred_while", signed(steps_down_through), "sve2"),
    Row("whilegt", COUNT_WX, (PdLast, Rn, Rm),  4, "00100101 size:2 1 m 000 sf 0 0 n 1 d4", "pred_while", signed(steps_above),        "sve2"),
    Row("whilehs", COUNT_WX, (PdLast, Rn, Rm),  4, "00100101 size:2 1 m 000 sf 1 0 n 0 d4", "pred_while", steps_down_through,         "sve2"),
    Row("whilehi", COUNT_WX, (PdLast, Rn, Rm),  4, "00100101 size:2 1 m 000 sf 1 0 n 1 d4", "pred_while", steps_above,                "sve2"),

    # Two pointers that may conflict
    Row("whilewr", ZBHSD, (PdFirst, Xn, Xm, ElementBytes), 4, "00100101 size:2 1 m 001100 n 0 d4", "pred_while", whilewr, "sve2"),
    Row("whilerw", ZBHSD, (PdFirst, Xn, Xm, ElementBytes), 4, "00100101 size:2 1 m 001100 n 1 d4", "pred_while", whilerw, "sve2"),

    # The end of a serial loop
    Row("ctermeq", ZSD, (Rn, Rm, GetNZCV, NZCV), 4, "00100101 1 sz 1 m 001000 n 0 0000", "pred_while", terminating(eq)),
    Row("ctermne", ZSD, (Rn, Rm, GetNZCV, NZCV), 4, "00100101 1 sz 1 m 001000 n 1 0000", "pred_while", terminating(ne)),
]
