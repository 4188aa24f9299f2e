"""Exceptions and hints."""

# fmt: off
from isa.operands.control import Breakpoint, SystemCall, Undefined
from isa.operands.immediates import Imm16
from isa.row import Entry, Row
from isa.semantics.integer import copy, nothing
from isa.shapes import NONE

ROWS: list[Entry] = [
    Row("svc", NONE, (Imm16, SystemCall), 4, "11010100 000 imm16 000 01",               "system", copy),
    Row("brk", NONE, (Imm16, Breakpoint), 4, "11010100 001 imm16 000 00",               "system", copy),
    Row("udf", NONE, (Imm16, Undefined),  4, "00000000 00000000 imm16",                 "system", copy),
    Row("nop", NONE, (),                  4, "1101010100 0 00 011 0010 0000 000 11111", "nop",    nothing),
]
