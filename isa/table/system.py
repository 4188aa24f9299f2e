"""Exceptions, hints, barriers, cache operations and system registers."""

# fmt: off
from isa.operands.control import NZCV, Breakpoint, GetNZCV, SystemCall, Undefined
from isa.operands.general import Rt, Wn, Xn, Xt
from isa.operands.immediates import Imm16, Number
from isa.operands.system import Barrier, BranchKinds, Clean, Cleared, Cvadp, Cvap, FullSystem, GetDIT, GetFlags, GetFPCR, GetFPSR, GetOther, GetSSBS, GetThread, GetZvaLength, IdleHint, Ivau, Probed, ProfileSync, Rndr, Rndrrs, SetDIT, SetFlags, SetFPCR, SetFPSR, SetMonitor, SetOther, SetSSBS, SetThread, TraceSync, Zva
from isa.registers import DIT_BIT, FPCR_BITS, FPSR_BITS, SSBS_BIT
from isa.row import Alias, Entry, Row
from isa.semantics.flags import C, axflag, rmif, setf, succeed, xaflag
from isa.semantics.integer import copy, nothing
from isa.semantics.memory import zero
from isa.shapes import NONE, X
from isa.values import constant

Imm1, Imm4 = Number("#imm1", "imm1"), Number("#imm4", "imm4", use="")
Imm6, Mask = Number("#shift", "imm6"), Number("#mask", "mask:4")

ROWS: list[Entry] = [
    # The return from a system call, as from any exception, clears the exclusive monitor.
    Row("svc", NONE, (Imm16, SystemCall, SetMonitor), 4, "11010100 000 imm16 000 01", "system", lambda number: (number, zero())),

    Row("brk", NONE, (Imm16, Breakpoint), 4, "11010100 001 imm16 000 00", "system", copy),
    Row("udf", NONE, (Imm16, Undefined),  4, "00000000 00000000 imm16",   "system", copy),

    # These hints do nothing on any core. Those that sign pointers are in authentication.py.
    Row("hint", NONE, (IdleHint,), 4, "1101010100 0 00 011 0010 imm7 11111", "nop", nothing),

    Alias("nop",       NONE, (),             4, "hint", imm7=0),
    Alias("yield",     NONE, (),             4, "hint", imm7=1),
    Alias("wfe",       NONE, (),             4, "hint", imm7=2),
    Alias("wfi",       NONE, (),             4, "hint", imm7=3),
    Alias("sev",       NONE, (),             4, "hint", imm7=4),
    Alias("sevl",      NONE, (),             4, "hint", imm7=5),
    Alias("dgh",       NONE, (),             4, "hint", imm7=6),
    Alias("esb",       NONE, (),             4, "hint", imm7=16),
    Alias("csdb",      NONE, (),             4, "hint", imm7=20),
    Alias("clearbhb",  NONE, (),             4, "hint", imm7=22),
    Alias("bti",       NONE, (),             4, "hint", imm7=32),
    Alias("bti",       NONE, (BranchKinds,), 4, "hint"),
    Alias("psb",       NONE, (ProfileSync,), 4, "hint"),
    Alias("tsb",       NONE, (TraceSync,),   4, "hint"),

    # Barriers
    Row("clrex", NONE, (Imm4, SetMonitor), 4, "1101010100 0 00 011 0011 imm4 010 11111", "system",  zero),
    Row("dsb",   NONE, (Barrier,),         4, "1101010100 0 00 011 0011 imm4 100 11111", "barrier", nothing),
    Row("dmb",   NONE, (Barrier,),         4, "1101010100 0 00 011 0011 imm4 101 11111", "barrier", nothing),
    Row("isb",   NONE, (FullSystem,),      4, "1101010100 0 00 011 0011 imm4 110 11111", "isb",     nothing),
    Row("sb",    NONE, (),                 4, "1101010100 0 00 011 0011 0000 111 11111", "isb",     nothing, "sb"),

    Alias("clrex", NONE, (), 4, "clrex", imm4=15),
    Alias("ssbb",  NONE, (), 4, "dsb",   imm4=0),
    Alias("pssbb", NONE, (), 4, "dsb",   imm4=4),
    Alias("isb",   NONE, (), 4, "isb",   imm4=15),

    # The caches are coherent, and rewritten code is noticed anyway, so only zeroing changes anything.
    Row("dc", NONE, (Zva, Cleared),  4, "1101010100 0 01 011 0111 crm4 001 t", "store",  zero),
    Row("dc", NONE, (Clean, Probed), 4, "1101010100 0 01 011 0111 crm4 001 t", "system", nothing),
    Row("dc", NONE, (Cvap, Probed),  4, "1101010100 0 01 011 0111 crm4 001 t", "system", nothing, "dpb"),
    Row("dc", NONE, (Cvadp, Probed), 4, "1101010100 0 01 011 0111 crm4 001 t", "system", nothing, "dpb2"),
    Row("ic", NONE, (Ivau, Probed),  4, "1101010100 0 01 011 0111 crm4 001 t", "system", nothing),

    # System registers
    Row("mrs", X, (Rt, GetFlags),     4, "1101010100 1 11 011 0100 0010 000 t", "system", lambda flags: flags.resize(64) << 28),
    Row("mrs", X, (Rt, GetFPCR),      4, "1101010100 1 11 011 0100 0100 000 t", "system", copy),
    Row("mrs", X, (Rt, GetFPSR),      4, "1101010100 1 11 011 0100 0100 001 t", "system", copy),
    Row("mrs", X, (Rt, GetThread),    4, "1101010100 1 11 011 1101 0000 010 t", "system", copy),
    Row("mrs", X, (Rt, GetZvaLength), 4, "1101010100 1 11 011 0000 0000 111 t", "system", copy),
    Row("mrs", X, (Rt, GetDIT),       4, "1101010100 1 11 011 0100 0010 101 t", "system", copy, "dit"),
    Row("mrs", X, (Rt, GetSSBS),      4, "1101010100 1 11 011 0100 0010 110 t", "system", copy, "ssbs"),
    Row("mrs", X, (Rt, Rndr, NZCV),   4, "1101010100 1 11 011 0010 0100 000 t", "system", succeed, "rng"),
    Row("mrs", X, (Rt, Rndrrs, NZCV), 4, "1101010100 1 11 011 0010 0100 001 t", "system", succeed, "rng"),
    Row("mrs", X, (Rt, GetOther),     4, "1101010100 1 1 sysreg15 t",           "system", copy),
    Row("msr", X, (SetFlags, Xt),     4, "1101010100 0 11 011 0100 0010 000 t", "system", lambda t: t >> 28),
    Row("msr", X, (SetFPCR, Xt),      4, "1101010100 0 11 011 0100 0100 000 t", "system", lambda t: t & FPCR_BITS),
    Row("msr", X, (SetFPSR, Xt),      4, "1101010100 0 11 011 0100 0100 001 t", "system", lambda t: t & FPSR_BITS),
    Row("msr", X, (SetThread, Xt),    4, "1101010100 0 11 011 1101 0000 010 t", "system", copy),
    Row("msr", X, (SetDIT, Xt),       4, "1101010100 0 11 011 0100 0010 101 t", "system", lambda t: t & DIT_BIT, "dit"),
    Row("msr", X, (SetSSBS, Xt),      4, "1101010100 0 11 011 0100 0010 110 t", "system", lambda t: t & SSBS_BIT, "ssbs"),
    Row("msr", X, (SetOther, Xt),     4, "1101010100 0 1 sysreg15 t",           "system", copy),

    Row("msr", NONE, (SetDIT, Imm1),  4, "1101010100 0 00 011 0100 000 imm1 010 11111", "system", lambda on: constant(on * DIT_BIT, 64), "dit"),
    Row("msr", NONE, (SetSSBS, Imm1), 4, "1101010100 0 00 011 0100 000 imm1 001 11111", "system", lambda on: constant(on * SSBS_BIT, 64), "ssbs"),

    # Flag manipulation
    Row("cfinv",  NONE, (GetNZCV, NZCV),                 4, "1101010100 0 00 000 0100 0000 000 11111", "flag_edit", lambda flags: flags ^ C, "flagm"),
    Row("xaflag", NONE, (GetNZCV, NZCV),                 4, "1101010100 0 00 000 0100 0000 001 11111", "flag_edit", xaflag, "flagm2"),
    Row("axflag", NONE, (GetNZCV, NZCV),                 4, "1101010100 0 00 000 0100 0000 010 11111", "flag_edit", axflag, "flagm2"),
    Row("rmif",   NONE, (Xn, Imm6, Mask, GetNZCV, NZCV), 4, "1 0 1 11010000 imm6 00001 n 0 mask:4",    "flag_edit", rmif, "flagm"),
    Row("setf8",  NONE, (Wn, GetNZCV, NZCV),             4, "0 0 1 11010000 000000 0 0010 n 0 1101",   "flag_edit", setf(8), "flagm"),
    Row("setf16", NONE, (Wn, GetNZCV, NZCV),             4, "0 0 1 11010000 000000 1 0010 n 0 1101",   "flag_edit", setf(16), "flagm"),
]
