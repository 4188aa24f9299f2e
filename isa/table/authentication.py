"""Pointer authentication. Each instruction has a pointer, a modifier and a key."""

# fmt: off
from isa.operands.authentication import SP, X16, X17, X30, Check, Field, GetX30, Signed, Xdn, XmSP, XnSP, Zero
from isa.operands.control import LR, PC, Return
from isa.operands.general import Rt, Xd, Xn
from isa.row import Entry, Row
from isa.semantics.authentication import DA, DB, IA, IB, authenticate, authenticate_call, pacga, sign, strip
from isa.semantics.integer import copy
from isa.shapes import NONE, X

ROWS: list[Entry] = [
    # These are hints, so any core runs them. Without the feature, `Field` is zero and they do nothing.
    Row("xpaclri",   NONE, (X30, Field),              4, "1101010100 0 00 011 0010 0000 111 11111", "pac_strip", strip),
    Row("pacia1716", NONE, (X17, X16, Field),         4, "1101010100 0 00 011 0010 0001 000 11111", "pac", sign(IA)),
    Row("pacib1716", NONE, (X17, X16, Field),         4, "1101010100 0 00 011 0010 0001 010 11111", "pac", sign(IB)),
    Row("autia1716", NONE, (X17, X16, Field, Check),  4, "1101010100 0 00 011 0010 0001 100 11111", "pac", authenticate(IA)),
    Row("autib1716", NONE, (X17, X16, Field, Check),  4, "1101010100 0 00 011 0010 0001 110 11111", "pac", authenticate(IB)),
    Row("paciaz",    NONE, (X30, Zero, Field),        4, "1101010100 0 00 011 0010 0011 000 11111", "pac", sign(IA)),
    Row("paciasp",   NONE, (X30, SP, Field),          4, "1101010100 0 00 011 0010 0011 001 11111", "pac", sign(IA)),
    Row("pacibz",    NONE, (X30, Zero, Field),        4, "1101010100 0 00 011 0010 0011 010 11111", "pac", sign(IB)),
    Row("pacibsp",   NONE, (X30, SP, Field),          4, "1101010100 0 00 011 0010 0011 011 11111", "pac", sign(IB)),
    Row("autiaz",    NONE, (X30, Zero, Field, Check), 4, "1101010100 0 00 011 0010 0011 100 11111", "pac", authenticate(IA)),
    Row("autiasp",   NONE, (X30, SP, Field, Check),   4, "1101010100 0 00 011 0010 0011 101 11111", "pac", authenticate(IA)),
    Row("autibz",    NONE, (X30, Zero, Field, Check), 4, "1101010100 0 00 011 0010 0011 110 11111", "pac", authenticate(IB)),
    Row("autibsp",   NONE, (X30, SP, Field, Check),   4, "1101010100 0 00 011 0010 0011 111 11111", "pac", authenticate(IB)),

    Row("pacia",  NONE, (Xdn, XnSP, Field),        4, "1 1 0 11010110 00001 00 0 000 n d",     "pac", sign(IA), "pauth"),
    Row("pacib",  NONE, (Xdn, XnSP, Field),        4, "1 1 0 11010110 00001 00 0 001 n d",     "pac", sign(IB), "pauth"),
    Row("pacda",  NONE, (Xdn, XnSP, Field),        4, "1 1 0 11010110 00001 00 0 010 n d",     "pac", sign(DA), "pauth"),
    Row("pacdb",  NONE, (Xdn, XnSP, Field),        4, "1 1 0 11010110 00001 00 0 011 n d",     "pac", sign(DB), "pauth"),
    Row("autia",  NONE, (Xdn, XnSP, Field, Check), 4, "1 1 0 11010110 00001 00 0 100 n d",     "pac", authenticate(IA), "pauth"),
    Row("autib",  NONE, (Xdn, XnSP, Field, Check), 4, "1 1 0 11010110 00001 00 0 101 n d",     "pac", authenticate(IB), "pauth"),
    Row("autda",  NONE, (Xdn, XnSP, Field, Check), 4, "1 1 0 11010110 00001 00 0 110 n d",     "pac", authenticate(DA), "pauth"),
    Row("autdb",  NONE, (Xdn, XnSP, Field, Check), 4, "1 1 0 11010110 00001 00 0 111 n d",     "pac", authenticate(DB), "pauth"),
    Row("paciza", NONE, (Xdn, Zero, Field),        4, "1 1 0 11010110 00001 00 1 000 11111 d", "pac", sign(IA), "pauth"),
    Row("pacizb", NONE, (Xdn, Zero, Field),        4, "1 1 0 11010110 00001 00 1 001 11111 d", "pac", sign(IB), "pauth"),
    Row("pacdza", NONE, (Xdn, Zero, Field),        4, "1 1 0 11010110 00001 00 1 010 11111 d", "pac", sign(DA), "pauth"),
    Row("pacdzb", NONE, (Xdn, Zero, Field),        4, "1 1 0 11010110 00001 00 1 011 11111 d", "pac", sign(DB), "pauth"),
    Row("autiza", NONE, (Xdn, Zero, Field, Check), 4, "1 1 0 11010110 00001 00 1 100 11111 d", "pac", authenticate(IA), "pauth"),
    Row("autizb", NONE, (Xdn, Zero, Field, Check), 4, "1 1 0 11010110 00001 00 1 101 11111 d", "pac", authenticate(IB), "pauth"),
    Row("autdza", NONE, (Xdn, Zero, Field, Check), 4, "1 1 0 11010110 00001 00 1 110 11111 d", "pac", authenticate(DA), "pauth"),
    Row("autdzb", NONE, (Xdn, Zero, Field, Check), 4, "1 1 0 11010110 00001 00 1 111 11111 d", "pac", authenticate(DB), "pauth"),
    Row("xpaci",  NONE, (Xdn, Field),              4, "1 1 0 11010110 00001 01 0 000 11111 d", "pac_strip", strip, "pauth"),
    Row("xpacd",  NONE, (Xdn, Field),              4, "1 1 0 11010110 00001 01 0 001 11111 d", "pac_strip", strip, "pauth"),
    Row("pacga",  NONE, (Xd, Xn, XmSP),            4, "1 0 0 11010110 m 001100 n d",           "pac", pacga, "pauth"),

    Row("braaz",  NONE, (Xn, Zero, Field, PC, Check),       4, "1101011 0 000 11111 00001 0 n 11111",     "pac_branch", authenticate(IA), "pauth"),
    Row("brabz",  NONE, (Xn, Zero, Field, PC, Check),       4, "1101011 0 000 11111 00001 1 n 11111",     "pac_branch", authenticate(IB), "pauth"),
    Row("braa",   NONE, (Xn, XmSP, Field, PC, Check),       4, "1101011 1 000 11111 00001 0 n m",         "pac_branch", authenticate(IA), "pauth"),
    Row("brab",   NONE, (Xn, XmSP, Field, PC, Check),       4, "1101011 1 000 11111 00001 1 n m",         "pac_branch", authenticate(IB), "pauth"),
    Row("blraaz", NONE, (Xn, Zero, Field, LR, PC, Check),   4, "1101011 0 001 11111 00001 0 n 11111",     "pac_branch", authenticate_call(IA), "pauth"),
    Row("blrabz", NONE, (Xn, Zero, Field, LR, PC, Check),   4, "1101011 0 001 11111 00001 1 n 11111",     "pac_branch", authenticate_call(IB), "pauth"),
    Row("blraa",  NONE, (Xn, XmSP, Field, LR, PC, Check),   4, "1101011 1 001 11111 00001 0 n m",         "pac_branch", authenticate_call(IA), "pauth"),
    Row("blrab",  NONE, (Xn, XmSP, Field, LR, PC, Check),   4, "1101011 1 001 11111 00001 1 n m",         "pac_branch", authenticate_call(IB), "pauth"),
    Row("retaa",  NONE, (GetX30, SP, Field, Return, Check), 4, "1101011 0 010 11111 00001 0 11111 11111", "pac_branch", authenticate(IA), "pauth"),
    Row("retab",  NONE, (GetX30, SP, Field, Return, Check), 4, "1101011 0 010 11111 00001 1 11111 11111", "pac_branch", authenticate(IB), "pauth"),

    Row("ldraa", X, (Rt, Signed(DA).load()), 4, "11 111 0 00 0 S 1 imm9 W 1 n t; imm10=S:imm9", "pac_load", copy, "pauth"),
    Row("ldrab", X, (Rt, Signed(DB).load()), 4, "11 111 0 00 1 S 1 imm9 W 1 n t; imm10=S:imm9", "pac_load", copy, "pauth"),
]
