"""Exceptions, hints, barriers, cache operations and system registers."""

# fmt: off
from isa.operands.control import Breakpoint, SystemCall, Undefined
from isa.operands.general import Rt, Xt
from isa.operands.immediates import Imm16, Number
from isa.operands.system import Barrier, BranchKinds, Clean, Cleared, FullSystem, GetFlags, GetFPCR, GetFPSR, GetOther, GetThread, GetZvaLength, Ivau, Probed, ProfileSync, SetFlags, SetFPCR, SetFPSR, SetMonitor, SetOther, SetThread, TraceSync, Zva
from isa.registers import FPCR_BITS, FPSR_BITS
from isa.row import Alias, Entry, Row
from isa.semantics.integer import copy, nothing
from isa.semantics.memory import zero
from isa.shapes import NONE, X

Imm4, Imm7 = Number("#imm4", "imm4", use=""), Number("#imm7", "imm7", use="")


ROWS: list[Entry] = [
    # The return from a system call, as from any exception, clears the exclusive monitor.
    Row("svc", NONE, (Imm16, SystemCall, SetMonitor), 4, "11010100 000 imm16 000 01", "system", lambda number: (number, zero())),

    Row("brk", NONE, (Imm16, Breakpoint), 4, "11010100 001 imm16 000 00", "system", copy),
    Row("udf", NONE, (Imm16, Undefined),  4, "00000000 00000000 imm16",   "system", copy),

    # A hint does nothing on a core without its extension, so code that is built with branch protection runs.
    Row("hint", NONE, (Imm7,), 4, "1101010100 0 00 011 0010 imm7 11111", "nop", nothing),

    Alias("nop",       NONE, (),             4, "hint", imm7=0),
    Alias("yield",     NONE, (),             4, "hint", imm7=1),
    Alias("wfe",       NONE, (),             4, "hint", imm7=2),
    Alias("wfi",       NONE, (),             4, "hint", imm7=3),
    Alias("sev",       NONE, (),             4, "hint", imm7=4),
    Alias("sevl",      NONE, (),             4, "hint", imm7=5),
    Alias("xpaclri",   NONE, (),             4, "hint", imm7=7),
    Alias("pacia1716", NONE, (),             4, "hint", imm7=8),
    Alias("pacib1716", NONE, (),             4, "hint", imm7=10),
    Alias("autia1716", NONE, (),             4, "hint", imm7=12),
    Alias("autib1716", NONE, (),             4, "hint", imm7=14),
    Alias("esb",       NONE, (),             4, "hint", imm7=16),
    Alias("csdb",      NONE, (),             4, "hint", imm7=20),
    Alias("clearbhb",  NONE, (),             4, "hint", imm7=22),
    Alias("paciaz",    NONE, (),             4, "hint", imm7=24),
    Alias("paciasp",   NONE, (),             4, "hint", imm7=25),
    Alias("pacibz",    NONE, (),             4, "hint", imm7=26),
    Alias("pacibsp",   NONE, (),             4, "hint", imm7=27),
    Alias("autiaz",    NONE, (),             4, "hint", imm7=28),
    Alias("autiasp",   NONE, (),             4, "hint", imm7=29),
    Alias("autibz",    NONE, (),             4, "hint", imm7=30),
    Alias("autibsp",   NONE, (),             4, "hint", imm7=31),
    Alias("bti",       NONE, (),             4, "hint", imm7=32),
    Alias("bti",       NONE, (BranchKinds,), 4, "hint"),
    Alias("psb",       NONE, (ProfileSync,), 4, "hint"),
    Alias("tsb",       NONE, (TraceSync,),   4, "hint"),

    # Barriers
    Row("clrex", NONE, (Imm4, SetMonitor), 4, "1101010100 0 00 011 0011 imm4 010 11111", "system",  zero),
    Row("dsb",   NONE, (Barrier,),         4, "1101010100 0 00 011 0011 imm4 100 11111", "barrier", nothing),
    Row("dmb",   NONE, (Barrier,),         4, "1101010100 0 00 011 0011 imm4 101 11111", "barrier", nothing),
    Row("isb",   NONE, (FullSystem,),      4, "1101010100 0 00 011 0011 imm4 110 11111", "isb",     nothing),

    Alias("clrex", NONE, (), 4, "clrex", imm4=15),
    Alias("ssbb",  NONE, (), 4, "dsb",   imm4=0),
    Alias("pssbb", NONE, (), 4, "dsb",   imm4=4),
    Alias("isb",   NONE, (), 4, "isb",   imm4=15),

    # The caches are coherent, and rewritten code is noticed anyway, so only zeroing changes anything.
    Row("dc", NONE, (Zva, Cleared),  4, "1101010100 0 01 011 0111 crm4 001 t", "store",  zero),
    Row("dc", NONE, (Clean, Probed), 4, "1101010100 0 01 011 0111 crm4 001 t", "system", nothing),
    Row("ic", NONE, (Ivau, Probed),  4, "1101010100 0 01 011 0111 crm4 001 t", "system", nothing),

    # System registers
    Row("mrs", X, (Rt, GetFlags),     4, "1101010100 1 11 011 0100 0010 000 t", "system", lambda flags: flags.resize(64) << 28),
    Row("mrs", X, (Rt, GetFPCR),      4, "1101010100 1 11 011 0100 0100 000 t", "system", copy),
    Row("mrs", X, (Rt, GetFPSR),      4, "1101010100 1 11 011 0100 0100 001 t", "system", copy),
    Row("mrs", X, (Rt, GetThread),    4, "1101010100 1 11 011 1101 0000 010 t", "system", copy),
    Row("mrs", X, (Rt, GetZvaLength), 4, "1101010100 1 11 011 0000 0000 111 t", "system", copy),
    Row("mrs", X, (Rt, GetOther),     4, "1101010100 1 1 sysreg15 t",           "system", copy),
    Row("msr", X, (SetFlags, Xt),     4, "1101010100 0 11 011 0100 0010 000 t", "system", lambda t: t >> 28),
    Row("msr", X, (SetFPCR, Xt),      4, "1101010100 0 11 011 0100 0100 000 t", "system", lambda t: t & FPCR_BITS),
    Row("msr", X, (SetFPSR, Xt),      4, "1101010100 0 11 011 0100 0100 001 t", "system", lambda t: t & FPSR_BITS),
    Row("msr", X, (SetThread, Xt),    4, "1101010100 0 11 011 1101 0000 010 t", "system", copy),
    Row("msr", X, (SetOther, Xt),     4, "1101010100 0 1 sysreg15 t",           "system", copy),
]
