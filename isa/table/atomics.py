"""Exclusive, ordered and atomic accesses. There is one processor, so an ordering changes nothing but the name."""

# fmt: off
from isa.arguments import ZR
from isa.operands.atomics import Aligned, Desired, DesiredPair, Expected, ExpectedPair, IfReserved, Reserve, Rs, Status, Within16
from isa.operands.general import Rt, RtOut, Ru, RuOut
from isa.row import Alias, Entry, Row
from isa.semantics.integer import copy, signed
from isa.semantics.lanewise import maximum, minimum
from isa.semantics.memory import compare_and_swap, compare_and_swap_pair, fetch_and, store_exclusive
from isa.shapes import WX, Shape, Shapes, W, X, log2

_SIZES = {"b": 8, "h": 16, "w": 32, "x": 64}


def _ordered(sizes: str, *orderings: str) -> Shapes:
    """The suffix is the ordering (a for acquire, l for release), then b or h for a narrow access."""
    return tuple(
        Shape(
            f"{size}-{ordering}".strip("-"), _SIZES[size], 0, ordering + size.strip("wx"), "",
            size=log2(_SIZES[size] // 8), sf=int(size == "x"), A=int("a" in ordering), R=int("l" in ordering),
        )
        for ordering in orderings
        for size in sizes
    )


BHWX = _ordered("bhwx", "")
RELEASING = _ordered("bhwx", "", "l")
ORDERED = _ordered("bhwx", "", "a", "l", "al")
ORDERED_WX = _ordered("wx", "", "a", "l", "al")

ROWS: list[Entry] = [
    # Exclusive
    Row("ldxr*",  BHWX, (Rt, Reserve.load()),                         4, "size:2 001000 0 1 0 (11111) 0 (11111) n t", "load",  copy),
    Row("ldaxr*", BHWX, (Rt, Reserve.load()),                         4, "size:2 001000 0 1 0 (11111) 1 (11111) n t", "load",  copy),
    Row("ldxp",   WX,   (Rt, Ru, Reserve.load(count=2)),              4, "1 sf 001000 0 1 1 (11111) 0 u n t",         "load",  copy),
    Row("ldaxp",  WX,   (Rt, Ru, Reserve.load(count=2)),              4, "1 sf 001000 0 1 1 (11111) 1 u n t",         "load",  copy),
    Row("stxr*",  BHWX, (Status, RtOut, IfReserved.update()),         4, "size:2 001000 0 0 0 s 0 (11111) n t",       "store", store_exclusive),
    Row("stlxr*", BHWX, (Status, RtOut, IfReserved.update()),         4, "size:2 001000 0 0 0 s 1 (11111) n t",       "store", store_exclusive),
    Row("stxp",   WX,   (Status, RtOut, RuOut, IfReserved.update(2)), 4, "1 sf 001000 0 0 1 s 0 u n t",               "store", store_exclusive),
    Row("stlxp",  WX,   (Status, RtOut, RuOut, IfReserved.update(2)), 4, "1 sf 001000 0 0 1 s 1 u n t",               "store", store_exclusive),

    # Acquire and release.
    Row("ldar*",  BHWX, (Rt, Aligned.load()),     4, "size:2 001000 1 1 0 (11111) 1 (11111) n t", "load",  copy),
    Row("stlr*",  BHWX, (RtOut, Aligned.store()), 4, "size:2 001000 1 0 0 (11111) 1 (11111) n t", "store", copy),
    Row("ldapr*", BHWX, (Rt, Aligned.load()),     4, "size:2 111 0 00 1 0 1 11111 1 100 00 n t",  "load",  copy, "rcpc"),
    Row("ldlar*", BHWX, (Rt, Aligned.load()),     4, "size:2 001000 1 1 0 (11111) 0 (11111) n t", "load",  copy, "lor"),
    Row("stllr*", BHWX, (RtOut, Aligned.store()), 4, "size:2 001000 1 0 0 (11111) 0 (11111) n t", "store", copy, "lor"),

    # The same with an offset
    Row("stlur*",   BHWX, (RtOut, Within16.store()), 4, "size:2 011001 00 0 imm9 00 n t", "store", copy,         "rcpc2"),
    Row("ldapur*",  BHWX, (Rt, Within16.load()),     4, "size:2 011001 01 0 imm9 00 n t", "load",  copy,         "rcpc2"),
    Row("ldapursb", W,    (Rt, Within16.load(8)),    4, "00 011001 11 0 imm9 00 n t",     "load",  signed(copy), "rcpc2"),
    Row("ldapursb", X,    (Rt, Within16.load(8)),    4, "00 011001 10 0 imm9 00 n t",     "load",  signed(copy), "rcpc2"),
    Row("ldapursh", W,    (Rt, Within16.load(16)),   4, "01 011001 11 0 imm9 00 n t",     "load",  signed(copy), "rcpc2"),
    Row("ldapursh", X,    (Rt, Within16.load(16)),   4, "01 011001 10 0 imm9 00 n t",     "load",  signed(copy), "rcpc2"),
    Row("ldapursw", X,    (Rt, Within16.load(32)),   4, "10 011001 10 0 imm9 00 n t",     "load",  signed(copy), "rcpc2"),

    # Compare and swap
    Row("cas*",  ORDERED,    (Expected, Desired, Aligned.update()),            4, "size:2 001000 1 A 1 s R 11111 n t", "atomic", compare_and_swap, "lse"),
    Row("casp*", ORDERED_WX, (*ExpectedPair, *DesiredPair, Aligned.update(2)), 4, "0 sf 001000 0 A 1 s R 11111 n t",   "atomic", compare_and_swap_pair, "lse"),

    # Read, modify and write
    Row("ldadd*",  ORDERED, (Rs, Rt, Aligned.update()), 4, "size:2 111 0 00 A R 1 s 0 000 00 n t", "atomic", fetch_and(lambda old, s: old + s), "lse"),
    Row("ldclr*",  ORDERED, (Rs, Rt, Aligned.update()), 4, "size:2 111 0 00 A R 1 s 0 001 00 n t", "atomic", fetch_and(lambda old, s: old & ~s), "lse"),
    Row("ldeor*",  ORDERED, (Rs, Rt, Aligned.update()), 4, "size:2 111 0 00 A R 1 s 0 010 00 n t", "atomic", fetch_and(lambda old, s: old ^ s), "lse"),
    Row("ldset*",  ORDERED, (Rs, Rt, Aligned.update()), 4, "size:2 111 0 00 A R 1 s 0 011 00 n t", "atomic", fetch_and(lambda old, s: old | s), "lse"),
    Row("ldsmax*", ORDERED, (Rs, Rt, Aligned.update()), 4, "size:2 111 0 00 A R 1 s 0 100 00 n t", "atomic", fetch_and(signed(maximum)), "lse"),
    Row("ldsmin*", ORDERED, (Rs, Rt, Aligned.update()), 4, "size:2 111 0 00 A R 1 s 0 101 00 n t", "atomic", fetch_and(signed(minimum)), "lse"),
    Row("ldumax*", ORDERED, (Rs, Rt, Aligned.update()), 4, "size:2 111 0 00 A R 1 s 0 110 00 n t", "atomic", fetch_and(maximum), "lse"),
    Row("ldumin*", ORDERED, (Rs, Rt, Aligned.update()), 4, "size:2 111 0 00 A R 1 s 0 111 00 n t", "atomic", fetch_and(minimum), "lse"),
    Row("swp*",    ORDERED, (Rs, Rt, Aligned.update()), 4, "size:2 111 0 00 A R 1 s 1 000 00 n t", "atomic", fetch_and(lambda old, s: s), "lse"),

    Alias("stadd*",  RELEASING, (Rs, Aligned), 4, "ldadd*",  t=ZR),
    Alias("stclr*",  RELEASING, (Rs, Aligned), 4, "ldclr*",  t=ZR),
    Alias("steor*",  RELEASING, (Rs, Aligned), 4, "ldeor*",  t=ZR),
    Alias("stset*",  RELEASING, (Rs, Aligned), 4, "ldset*",  t=ZR),
    Alias("stsmax*", RELEASING, (Rs, Aligned), 4, "ldsmax*", t=ZR),
    Alias("stsmin*", RELEASING, (Rs, Aligned), 4, "ldsmin*", t=ZR),
    Alias("stumax*", RELEASING, (Rs, Aligned), 4, "ldumax*", t=ZR),
    Alias("stumin*", RELEASING, (Rs, Aligned), 4, "ldumin*", t=ZR),
]
