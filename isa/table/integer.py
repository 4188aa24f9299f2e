"""Data processing on general registers."""

# fmt: off
from operator import add, and_, invert, neg, or_, sub, xor

from isa.arguments import ZR, Reg
from isa.operands.control import NZCV, Cond, GetNZCV, Near, NotCond, Page
from isa.operands.general import SCRATCH, Ra, Rd, Rdn, RdSP, Rm, RmArith, RmExt, RmExtS, RmKept, RmLogic, Rn, RnKept, Rnm, RnSP, Wm, Wn, Xd
from isa.operands.immediates import AddImm, AtBit, ExtWidth, FromBit, Half, HalfAt, Imm5, Immr, Imms, InsWidth, LslAmount, Mask, MovImm, MovNotImm, NegImm, NotMask, Nzcv
from isa.row import Alias, Entry, Macro, Row, Spelling, Step
from isa.semantics.integer import adc, adcs, adds, ands, bfm, bitfield, ccmn, ccmp, cls, copy, extr, madd, movk, msub, mulh, reversed_elements, sdiv, select, shift_by_register, signed, subs, udiv
from isa.shapes import WX, W, X
from isa.values import Value


def remainder(divide: str, d: Reg, n: Reg, m: Reg) -> list[Step]:
    quotient = Reg(d.bank, SCRATCH)
    return [(divide, quotient, n, m), ("msub", d, quotient, m, n)]


ROWS: list[Entry] = [
    Row("add",       WX, (RdSP, RnSP, AddImm),     4, "sf 00 100010 sh imm12 n d",          "alu", add),
    Row("adds",      WX, (Rd, RnSP, AddImm, NZCV), 4, "sf 01 100010 sh imm12 n d",          "alu", adds),
    Row("sub",       WX, (RdSP, RnSP, AddImm),     4, "sf 10 100010 sh imm12 n d",          "alu", sub),
    Row("subs",      WX, (Rd, RnSP, AddImm, NZCV), 4, "sf 11 100010 sh imm12 n d",          "alu", subs),
    Row("add",       WX, (Rd, Rn, RmArith),        4, "sf 00 01011 shift:2 0 m imm6 n d",   "alu", add),
    Row("adds",      WX, (Rd, Rn, RmArith, NZCV),  4, "sf 01 01011 shift:2 0 m imm6 n d",   "alu", adds),
    Row("sub",       WX, (Rd, Rn, RmArith),        4, "sf 10 01011 shift:2 0 m imm6 n d",   "alu", sub),
    Row("subs",      WX, (Rd, Rn, RmArith, NZCV),  4, "sf 11 01011 shift:2 0 m imm6 n d",   "alu", subs),
    Row("add",       WX, (RdSP, RnSP, RmExt),      4, "sf 00 01011001 m option:3 imm3 n d", "alu", add),
    Row("adds",      WX, (Rd, RnSP, RmExtS, NZCV), 4, "sf 01 01011001 m option:3 imm3 n d", "alu", adds),
    Row("sub",       WX, (RdSP, RnSP, RmExt),      4, "sf 10 01011001 m option:3 imm3 n d", "alu", sub),
    Row("subs",      WX, (Rd, RnSP, RmExtS, NZCV), 4, "sf 11 01011001 m option:3 imm3 n d", "alu", subs),
    Alias("cmn",     WX, (RnSP, AddImm),           4, "adds", d=ZR),
    Alias("cmn",     WX, (Rn, RmArith),            4, "adds", d=ZR),
    Alias("cmn",     WX, (RnSP, RmExtS),           4, "adds", d=ZR),
    Alias("cmp",     WX, (RnSP, AddImm),           4, "subs", d=ZR),
    Alias("cmp",     WX, (Rn, RmArith),            4, "subs", d=ZR),
    Alias("cmp",     WX, (RnSP, RmExtS),           4, "subs", d=ZR),
    Alias("neg",     WX, (Rd, RmArith),            4, "sub",  n=ZR),
    Alias("negs",    WX, (Rd, RmArith),            4, "subs", n=ZR),
    Spelling("add",  WX, (RdSP, RnSP, NegImm),     4, "sub"),
    Spelling("adds", WX, (Rd, RnSP, NegImm),       4, "subs"),
    Spelling("sub",  WX, (RdSP, RnSP, NegImm),     4, "add"),
    Spelling("subs", WX, (Rd, RnSP, NegImm),       4, "adds"),
    Spelling("cmn",  WX, (RnSP, NegImm),           4, "subs", d=ZR),
    Spelling("cmp",  WX, (RnSP, NegImm),           4, "adds", d=ZR),

    Row("adc",    WX, (Rd, Rn, Rm, GetNZCV),       4, "sf 00 11010000 m 000000 n d", "alu", adc),
    Row("adcs",   WX, (Rd, Rn, Rm, GetNZCV, NZCV), 4, "sf 01 11010000 m 000000 n d", "alu", adcs),
    Row("sbc",    WX, (Rd, Rn, Rm, GetNZCV),       4, "sf 10 11010000 m 000000 n d", "alu", lambda n, m, flags: adc(n, ~m, flags)),
    Row("sbcs",   WX, (Rd, Rn, Rm, GetNZCV, NZCV), 4, "sf 11 11010000 m 000000 n d", "alu", lambda n, m, flags: adcs(n, ~m, flags)),
    Alias("ngc",  WX, (Rd, Rm),                    4, "sbc",  n=ZR),
    Alias("ngcs", WX, (Rd, Rm),                    4, "sbcs", n=ZR),

    Row("adr",  X, (Rd, Near), 4, "0 immlo:2 10000 immhi:19 d; imm21=immhi:immlo", "alu", copy),
    Row("adrp", X, (Rd, Page), 4, "1 immlo:2 10000 immhi:19 d; imm21=immhi:immlo", "alu", copy),

    Row("and",      WX, (RdSP, Rn, Mask),        4, "sf 00 100100 N immr:6 imms:6 n d", "logic", and_),
    Row("orr",      WX, (RdSP, Rn, Mask),        4, "sf 01 100100 N immr:6 imms:6 n d", "logic", or_),
    Row("eor",      WX, (RdSP, Rn, Mask),        4, "sf 10 100100 N immr:6 imms:6 n d", "logic", xor),
    Row("ands",     WX, (Rd, Rn, Mask, NZCV),    4, "sf 11 100100 N immr:6 imms:6 n d", "alu",   ands),
    Row("and",      WX, (Rd, Rn, RmLogic),       4, "sf 00 01010 shift:2 0 m imm6 n d", "logic", and_),
    Row("bic",      WX, (Rd, Rn, RmLogic),       4, "sf 00 01010 shift:2 1 m imm6 n d", "logic", lambda n, m: n & ~m),
    Row("orr",      WX, (Rd, Rn, RmLogic),       4, "sf 01 01010 shift:2 0 m imm6 n d", "logic", or_),
    Row("orn",      WX, (Rd, Rn, RmLogic),       4, "sf 01 01010 shift:2 1 m imm6 n d", "logic", lambda n, m: n | ~m),
    Row("eor",      WX, (Rd, Rn, RmLogic),       4, "sf 10 01010 shift:2 0 m imm6 n d", "logic", xor),
    Row("eon",      WX, (Rd, Rn, RmLogic),       4, "sf 10 01010 shift:2 1 m imm6 n d", "logic", lambda n, m: n ^ ~m),
    Row("ands",     WX, (Rd, Rn, RmLogic, NZCV), 4, "sf 11 01010 shift:2 0 m imm6 n d", "alu",   ands),
    Row("bics",     WX, (Rd, Rn, RmLogic, NZCV), 4, "sf 11 01010 shift:2 1 m imm6 n d", "alu",   lambda n, m: ands(n, ~m)),
    Alias("tst",    WX, (Rn, Mask),              4, "ands", d=ZR),
    Alias("tst",    WX, (Rn, RmLogic),           4, "ands", d=ZR),
    Alias("mvn",    WX, (Rd, RmLogic),           4, "orn",  n=ZR),
    Spelling("bic", WX, (RdSP, Rn, NotMask),     4, "and"),

    Row("movn",     WX, (Rd, Half),      4, "sf 00 100101 hw:2 imm16 d", "move", invert),
    Row("movz",     WX, (Rd, Half),      4, "sf 10 100101 hw:2 imm16 d", "move", copy),
    Row("movk",     WX, (Rdn, HalfAt),   4, "sf 11 100101 hw:2 imm16 d", "move", movk),
    Alias("mov",    WX, (Rd, Rm),        4, "orr", n=ZR, shift=0, imm6=0),
    Alias("mov",    WX, (RdSP, RnSP),    4, "add", sh=0, imm12=0),
    Alias("mov",    WX, (Rd, MovImm),    4, "movz"),
    Alias("mov",    WX, (Rd, MovNotImm), 4, "movn"),
    Alias("mov",    WX, (RdSP, Mask),    4, "orr", n=ZR),
    Spelling("mov", WX, (Rd, RmLogic),   4, "orr", n=ZR),

    Row("sbfm",      WX, (Rd, Rn, Immr, Imms),        4, "sf 00 100110 sf immr:6 imms:6 n d", "bitfield", signed(bitfield)),
    Row("bfm",       WX, (Rdn, Rn, Immr, Imms),       4, "sf 01 100110 sf immr:6 imms:6 n d", "insert",   bfm),
    Row("ubfm",      WX, (Rd, Rn, Immr, Imms),        4, "sf 10 100110 sf immr:6 imms:6 n d", "bitfield", bitfield),
    Row("extr",      WX, (Rd, Rn, Rm, Imms),          4, "sf 00 100111 sf 0 m imms:6 n d",    "bitfield", extr),
    Alias("asr",     W,  (Rd, Rn, Immr),              4, "sbfm", imms=31),
    Alias("asr",     X,  (Rd, Rn, Immr),              4, "sbfm", imms=63),
    Alias("lsr",     W,  (Rd, Rn, Immr),              4, "ubfm", imms=31),
    Alias("lsr",     X,  (Rd, Rn, Immr),              4, "ubfm", imms=63),
    Alias("lsl",     WX, (Rd, Rn, LslAmount),         4, "ubfm"),
    Alias("ror",     WX, (Rd, Rnm, Imms),             4, "extr"),
    Alias("sxtb",    WX, (Rd, Wn),                    4, "sbfm", immr=0, imms=7),
    Alias("sxth",    WX, (Rd, Wn),                    4, "sbfm", immr=0, imms=15),
    Alias("sxtw",    X,  (Rd, Wn),                    4, "sbfm", immr=0, imms=31),
    Alias("uxtb",    W,  (Rd, Wn),                    4, "ubfm", immr=0, imms=7),
    Alias("uxth",    W,  (Rd, Wn),                    4, "ubfm", immr=0, imms=15),
    Alias("sbfiz",   WX, (Rd, Rn, AtBit, InsWidth),   4, "sbfm"),
    Alias("sbfx",    WX, (Rd, Rn, FromBit, ExtWidth), 4, "sbfm"),
    Alias("ubfiz",   WX, (Rd, Rn, AtBit, InsWidth),   4, "ubfm"),
    Alias("ubfx",    WX, (Rd, Rn, FromBit, ExtWidth), 4, "ubfm"),
    Alias("bfc",     WX, (Rd, AtBit, InsWidth),       4, "bfm",  n=ZR),
    Alias("bfi",     WX, (Rd, Rn, AtBit, InsWidth),   4, "bfm"),
    Alias("bfxil",   WX, (Rd, Rn, FromBit, ExtWidth), 4, "bfm"),
    Spelling("uxtb", W,  (Xd, Wn),                    4, "ubfm", immr=0, imms=7),
    Spelling("uxth", W,  (Xd, Wn),                    4, "ubfm", immr=0, imms=15),
    Spelling("uxtw", W,  (Xd, Wm),                    4, "orr",  n=ZR, shift=0, imm6=0),
    Spelling("uxtw", W,  (Rd, Wm),                    4, "orr",  n=ZR, shift=0, imm6=0),

    Row("lslv",  WX, (Rd, Rn, Rm), 4, "sf 0011010110 m 001000 n d", "shift", shift_by_register("lsl")),
    Row("lsrv",  WX, (Rd, Rn, Rm), 4, "sf 0011010110 m 001001 n d", "shift", shift_by_register("lsr")),
    Row("asrv",  WX, (Rd, Rn, Rm), 4, "sf 0011010110 m 001010 n d", "shift", shift_by_register("asr")),
    Row("rorv",  WX, (Rd, Rn, Rm), 4, "sf 0011010110 m 001011 n d", "shift", shift_by_register("ror")),
    Alias("lsl", WX, (Rd, Rn, Rm), 4, "lslv"),
    Alias("lsr", WX, (Rd, Rn, Rm), 4, "lsrv"),
    Alias("asr", WX, (Rd, Rn, Rm), 4, "asrv"),
    Alias("ror", WX, (Rd, Rn, Rm), 4, "rorv"),

    Row("rbit",       WX, (Rd, Rn), 4, "sf 1011010110 00000 000000 n d",   "reverse", Value.reverse_bits),
    Row("rev16",      WX, (Rd, Rn), 4, "sf 1011010110 00000 000001 n d",   "reverse", reversed_elements(8, 16)),
    Row("rev32",      X,  (Rd, Rn), 4, "sf 1011010110 00000 000010 n d",   "reverse", reversed_elements(8, 32)),
    Row("rev",        WX, (Rd, Rn), 4, "sf 1011010110 00000 00001 sf n d", "reverse", reversed_elements(8)),
    Row("clz",        WX, (Rd, Rn), 4, "sf 1011010110 00000 000100 n d",   "alu",     Value.leading_zeros),
    Row("cls",        WX, (Rd, Rn), 4, "sf 1011010110 00000 000101 n d",   "alu",     cls),
    Spelling("rev64", X,  (Rd, Rn), 4, "rev"),

    Row("madd",     WX, (Rd, Rn, Rm, Ra), 4, "sf 0011011 000 m 0 a n d",       "mul",  madd),
    Row("msub",     WX, (Rd, Rn, Rm, Ra), 4, "sf 0011011 000 m 1 a n d",       "mul",  msub),
    Row("smaddl",   X,  (Rd, Wn, Wm, Ra), 4, "sf 0011011 001 m 0 a n d",       "mull", signed(madd)),
    Row("smsubl",   X,  (Rd, Wn, Wm, Ra), 4, "sf 0011011 001 m 1 a n d",       "mull", signed(msub)),
    Row("umaddl",   X,  (Rd, Wn, Wm, Ra), 4, "sf 0011011 101 m 0 a n d",       "mull", madd),
    Row("umsubl",   X,  (Rd, Wn, Wm, Ra), 4, "sf 0011011 101 m 1 a n d",       "mull", msub),
    Row("smulh",    X,  (Rd, Rn, Rm),     4, "sf 0011011 010 m 0 (11111) n d", "mulh", signed(mulh)),
    Row("umulh",    X,  (Rd, Rn, Rm),     4, "sf 0011011 110 m 0 (11111) n d", "mulh", mulh),
    Alias("mul",    WX, (Rd, Rn, Rm),     4, "madd",   a=ZR),
    Alias("mneg",   WX, (Rd, Rn, Rm),     4, "msub",   a=ZR),
    Alias("smull",  X,  (Rd, Wn, Wm),     4, "smaddl", a=ZR),
    Alias("smnegl", X,  (Rd, Wn, Wm),     4, "smsubl", a=ZR),
    Alias("umull",  X,  (Rd, Wn, Wm),     4, "umaddl", a=ZR),
    Alias("umnegl", X,  (Rd, Wn, Wm),     4, "umsubl", a=ZR),

    Row("udiv",   WX, (Rd, Rn, Rm),         4, "sf 0011010110 m 000010 n d", "div", udiv),
    Row("sdiv",   WX, (Rd, Rn, Rm),         4, "sf 0011010110 m 000011 n d", "div", sdiv),
    Macro("urem", WX, (Rd, RnKept, RmKept), 8, lambda d, n, m: remainder("udiv", d, n, m)),
    Macro("rem",  WX, (Rd, RnKept, RmKept), 8, lambda d, n, m: remainder("sdiv", d, n, m)),

    Row("ccmn", WX, (Rn, Rm, Nzcv, Cond, NZCV),   4, "sf 0111010010 m cond:4 00 n 0 nzcv:4",    "alu", ccmn),
    Row("ccmp", WX, (Rn, Rm, Nzcv, Cond, NZCV),   4, "sf 1111010010 m cond:4 00 n 0 nzcv:4",    "alu", ccmp),
    Row("ccmn", WX, (Rn, Imm5, Nzcv, Cond, NZCV), 4, "sf 0111010010 imm5 cond:4 10 n 0 nzcv:4", "alu", ccmn),
    Row("ccmp", WX, (Rn, Imm5, Nzcv, Cond, NZCV), 4, "sf 1111010010 imm5 cond:4 10 n 0 nzcv:4", "alu", ccmp),

    Row("csel",    WX, (Rd, Rn, Rm, Cond), 4, "sf 0011010100 m cond:4 00 n d", "select", select(copy)),
    Row("csinc",   WX, (Rd, Rn, Rm, Cond), 4, "sf 0011010100 m cond:4 01 n d", "select", select(lambda m: m + 1)),
    Row("csinv",   WX, (Rd, Rn, Rm, Cond), 4, "sf 1011010100 m cond:4 00 n d", "select", select(invert)),
    Row("csneg",   WX, (Rd, Rn, Rm, Cond), 4, "sf 1011010100 m cond:4 01 n d", "select", select(neg)),
    Alias("cset",  WX, (Rd, NotCond),      4, "csinc", n=ZR, m=ZR),
    Alias("csetm", WX, (Rd, NotCond),      4, "csinv", n=ZR, m=ZR),
    Alias("cinc",  WX, (Rd, Rnm, NotCond), 4, "csinc"),
    Alias("cinv",  WX, (Rd, Rnm, NotCond), 4, "csinv"),
    Alias("cneg",  WX, (Rd, Rnm, NotCond), 4, "csneg"),
]
