"""SVE instructions that make, combine and scan predicates."""

# fmt: off
from operator import and_, or_, xor

from isa.operands.control import NZCV
from isa.operands.sve.counts import ALL, Pattern
from isa.operands.sve.predicates import (
    AllFalse, AllTrue, GetFFR, Pd, Pdm, Pdn, PdTested, PdWhole, PdWholeTested, PgmZ, Pgnm, Pm, Pn, Pnm, SetFFR,
)
from isa.operands.sve.predication import Pg4M, Pg4MRead, Pg4Read, Pg4Z, Pg4ZRead
from isa.row import Alias, Entry, Row
from isa.semantics.integer import copy
from isa.semantics.predicates import break_after, break_before, brkn, brkns, pfirst, pnext, propagating, ptrues, tested
from isa.shapes import ZB, ZBHSD
from isa.values import where

ROWS: list[Entry] = [
    # Initialise and test
    Row("ptrue",    ZBHSD, (Pd, Pattern),       4, "00100101 size:2 011 00 0 111000 pattern:5 0 d4", "pred_logic", copy),
    Row("ptrues",   ZBHSD, (Pd, Pattern, NZCV), 4, "00100101 size:2 011 00 1 111000 pattern:5 0 d4", "pred_logic", ptrues),
    Row("pfalse",   ZB,    (Pd, AllFalse),      4, "00100101 00 011000 111001 00000 0 d4",           "pred_logic", copy),
    Row("ptest",    ZB,    (Pg4Read, Pn, NZCV), 4, "00100101 01 010000 11 g4 0 n4 0 0000",           "pred_logic", tested),
    Alias("ptrue",  ZBHSD, (Pd,),               4, "ptrue",  pattern=ALL),
    Alias("ptrues", ZBHSD, (Pd,),               4, "ptrues", pattern=ALL),

    # Logic
    Row("and",    ZB, (Pd, Pg4Z, Pn, Pm),         4, "00100101 0 0 00 m4 01 g4 0 n4 0 d4", "pred_logic", and_),
    Row("bic",    ZB, (Pd, Pg4Z, Pn, Pm),         4, "00100101 0 0 00 m4 01 g4 0 n4 1 d4", "pred_logic", lambda n, m: n & ~m),
    Row("eor",    ZB, (Pd, Pg4Z, Pn, Pm),         4, "00100101 0 0 00 m4 01 g4 1 n4 0 d4", "pred_logic", xor),
    Row("sel",    ZB, (PdWhole, Pg4Read, Pn, Pm), 4, "00100101 0 0 00 m4 01 g4 1 n4 1 d4", "pred_logic", where),
    Row("ands",   ZB, (PdTested, Pg4Z, Pn, Pm),   4, "00100101 0 1 00 m4 01 g4 0 n4 0 d4", "pred_logic", and_),
    Row("bics",   ZB, (PdTested, Pg4Z, Pn, Pm),   4, "00100101 0 1 00 m4 01 g4 0 n4 1 d4", "pred_logic", lambda n, m: n & ~m),
    Row("eors",   ZB, (PdTested, Pg4Z, Pn, Pm),   4, "00100101 0 1 00 m4 01 g4 1 n4 0 d4", "pred_logic", xor),
    Row("orr",    ZB, (Pd, Pg4Z, Pn, Pm),         4, "00100101 1 0 00 m4 01 g4 0 n4 0 d4", "pred_logic", or_),
    Row("orn",    ZB, (Pd, Pg4Z, Pn, Pm),         4, "00100101 1 0 00 m4 01 g4 0 n4 1 d4", "pred_logic", lambda n, m: n | ~m),
    Row("nor",    ZB, (Pd, Pg4Z, Pn, Pm),         4, "00100101 1 0 00 m4 01 g4 1 n4 0 d4", "pred_logic", lambda n, m: ~(n | m)),
    Row("nand",   ZB, (Pd, Pg4Z, Pn, Pm),         4, "00100101 1 0 00 m4 01 g4 1 n4 1 d4", "pred_logic", lambda n, m: ~(n & m)),
    Row("orrs",   ZB, (PdTested, Pg4Z, Pn, Pm),   4, "00100101 1 1 00 m4 01 g4 0 n4 0 d4", "pred_logic", or_),
    Row("orns",   ZB, (PdTested, Pg4Z, Pn, Pm),   4, "00100101 1 1 00 m4 01 g4 0 n4 1 d4", "pred_logic", lambda n, m: n | ~m),
    Row("nors",   ZB, (PdTested, Pg4Z, Pn, Pm),   4, "00100101 1 1 00 m4 01 g4 1 n4 0 d4", "pred_logic", lambda n, m: ~(n | m)),
    Row("nands",  ZB, (PdTested, Pg4Z, Pn, Pm),   4, "00100101 1 1 00 m4 01 g4 1 n4 1 d4", "pred_logic", lambda n, m: ~(n & m)),
    Alias("mov",  ZB, (Pd, Pgnm),                 4, "orr"),
    Alias("movs", ZB, (Pd, Pgnm),                 4, "orrs"),
    Alias("mov",  ZB, (Pd, Pg4Z, Pnm),            4, "and"),
    Alias("movs", ZB, (Pd, Pg4Z, Pnm),            4, "ands"),
    Alias("mov",  ZB, (Pdm, Pg4M, Pn),            4, "sel"),
    Alias("not",  ZB, (Pd, PgmZ, Pn),             4, "eor"),
    Alias("nots", ZB, (Pd, PgmZ, Pn),             4, "eors"),

    # Break out of a loop's partition
    Row("brka",   ZB, (Pd, Pg4ZRead, Pn),                 4, "00100101 0 0 010000 01 g4 0 n4 0 d4", "pred_scan",  break_after),
    Row("brka",   ZB, (Pd, Pg4MRead, Pn),                 4, "00100101 0 0 010000 01 g4 0 n4 1 d4", "pred_scan",  break_after),
    Row("brkas",  ZB, (PdTested, Pg4ZRead, Pn),           4, "00100101 0 1 010000 01 g4 0 n4 0 d4", "pred_scan",  break_after),
    Row("brkb",   ZB, (Pd, Pg4ZRead, Pn),                 4, "00100101 1 0 010000 01 g4 0 n4 0 d4", "pred_scan",  break_before),
    Row("brkb",   ZB, (Pd, Pg4MRead, Pn),                 4, "00100101 1 0 010000 01 g4 0 n4 1 d4", "pred_scan",  break_before),
    Row("brkbs",  ZB, (PdTested, Pg4ZRead, Pn),           4, "00100101 1 1 010000 01 g4 0 n4 0 d4", "pred_scan",  break_before),
    Row("brkn",   ZB, (PdWhole, Pg4ZRead, Pn, Pdn),       4, "00100101 0 0 011000 01 g4 0 n4 0 d4", "pred_carry", brkn),
    Row("brkns",  ZB, (PdWhole, Pg4ZRead, Pn, Pdn, NZCV), 4, "00100101 0 1 011000 01 g4 0 n4 0 d4", "pred_carry", brkns),
    Row("brkpa",  ZB, (Pd, Pg4ZRead, Pn, Pm),             4, "00100101 0 0 00 m4 11 g4 0 n4 0 d4",  "pred_carry", propagating(break_after)),
    Row("brkpb",  ZB, (Pd, Pg4ZRead, Pn, Pm),             4, "00100101 0 0 00 m4 11 g4 0 n4 1 d4",  "pred_carry", propagating(break_before)),
    Row("brkpas", ZB, (PdTested, Pg4ZRead, Pn, Pm),       4, "00100101 0 1 00 m4 11 g4 0 n4 0 d4",  "pred_carry", propagating(break_after)),
    Row("brkpbs", ZB, (PdTested, Pg4ZRead, Pn, Pm),       4, "00100101 0 1 00 m4 11 g4 0 n4 1 d4",  "pred_carry", propagating(break_before)),

    # Step through the active lanes
    Row("pfirst", ZB,    (PdWholeTested, Pg4Read, Pdn), 4, "00100101 01 011000 11000 00 g4 0 d4",     "pred_next", pfirst),
    Row("pnext",  ZBHSD, (PdWholeTested, Pg4Read, Pdn), 4, "00100101 size:2 011001 11000 10 g4 0 d4", "pred_next", pnext),

    # The first-fault register
    Row("rdffr",  ZB, (Pd, GetFFR),             4, "00100101 0 0 011001 1111000 0000 0 d4",   "first_fault", copy),
    Row("rdffr",  ZB, (Pd, Pg4Z, GetFFR),       4, "00100101 0 0 011000 1111000 g4 0 d4",     "first_fault", copy),
    Row("rdffrs", ZB, (PdTested, Pg4Z, GetFFR), 4, "00100101 0 1 011000 1111000 g4 0 d4",     "first_fault", copy),
    Row("wrffr",  ZB, (SetFFR, Pn),             4, "00100101 00 101000 1001 000 n4 00000",    "first_fault", copy),
    Row("setffr", ZB, (SetFFR, AllTrue),        4, "00100101 00 101100 1001 000 0000 00000",  "first_fault", copy),
]
