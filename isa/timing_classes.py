"""The timing classes: what a row names and a core file gives figures for.

Instructions share a class when the measured cores treat them alike. Differences of
size or addressing inside a class are traits (`isa.traits`), not classes.

A core file that lacks a class takes the figures of its parent, so a stored file still opens when a class is added.
A new class's parent is the class that its instructions had before, or else the one that is most like it.
"""

from typing import NamedTuple


class ClassEntry(NamedTuple):
    parent: str | None
    members: str


# fmt: off
TIMING_CLASSES = {
    # name                         parent          members
    # Integer
    "alu":              ClassEntry(None,           "add, subtract, compare, ands, bics, adr, clz, cls, ccmp"),
    "logic":            ClassEntry("alu",          "and, bic, orr, orn, eor, eon"),
    "move":             ClassEntry("alu",          "movz, movn, movk"),
    "select":           ClassEntry("alu",          "csel, csinc, csinv, csneg"),
    "shift":            ClassEntry("alu",          "shift or rotate by a register"),
    "bitfield":         ClassEntry("shift",        "sbfm and ubfm (shifts by a constant, extensions), extr"),
    "insert":           ClassEntry("bitfield",     "bfm (bfi, bfxil, bfc)"),
    "reverse":          ClassEntry("shift",        "rbit, rev, rev16, rev32"),
    "crc":              ClassEntry("mul",          "crc32 and crc32c"),
    "mul":              ClassEntry("alu",          "madd, msub (mul, mneg)"),
    "mull":             ClassEntry("mul",          "32 by 32 to 64-bit multiply, with or without accumulation"),
    "mulh":             ClassEntry("mul",          "smulh, umulh"),
    "div":              ClassEntry("mul",          "sdiv, udiv"),
    # Control
    "nop":              ClassEntry("alu",          "nop and the other hints"),
    "branch":           ClassEntry("alu",          "every branch, call and return"),
    "system":           ClassEntry("alu",          "svc, brk, mrs, msr, clrex, cache maintenance"),
    "barrier":          ClassEntry("system",       "dmb, dsb"),
    "isb":              ClassEntry("barrier",      "isb"),
    # Memory
    "load":             ClassEntry("alu",          "loads of one register or a pair, integer or FP; acquire, exclusive"),
    "store":            ClassEntry("alu",          "stores of one register or a pair, integer or FP; release, exclusive"),
    "prefetch":         ClassEntry("load",         "prfm, prfum"),
    "atomic":           ClassEntry("load",         "cas, casp, swp, ldadd and the other read-modify-writes"),
    "vload":            ClassEntry("load",         "ld1 of whole registers"),
    "vload_struct":     ClassEntry("vload",        "ld2, ld3, ld4 of whole registers"),
    "vload_lane":       ClassEntry("vload",        "ld1 to ld4 of one lane, ld1r to ld4r"),
    "vstore":           ClassEntry("store",        "st1 of whole registers"),
    "vstore_struct":    ClassEntry("vstore",       "st2, st3, st4 of whole registers"),
    "vstore_lane":      ClassEntry("vstore",       "st1 to st4 of one lane"),
    # Floating point, scalar and vector
    "fadd":             ClassEntry("alu",          "fadd, fsub, fabd"),
    "faddp":            ClassEntry("fadd",         "faddp"),
    "fminmax":          ClassEntry("fadd",         "fmax, fmin, fmaxnm, fminnm, fabs, fneg"),
    "fminmaxp":         ClassEntry("fminmax",      "fmaxp, fminp, fmaxnmp, fminnmp"),
    "freduce":          ClassEntry("fminmaxp",     "fmaxv, fminv, fmaxnmv, fminnmv"),
    "fmul":             ClassEntry("fadd",         "fmul, fmulx, fnmul"),
    "fma":              ClassEntry("fmul",         "fmadd and its kin, fmla, fmls, frecps, frsqrts"),
    "fdiv":             ClassEntry("div",          "fdiv"),
    "fsqrt":            ClassEntry("fdiv",         "fsqrt"),
    "fcmp":             ClassEntry("fadd",         "fcmp, fcmpe, fccmp, fccmpe"),
    "fselect":          ClassEntry("fmov",         "fcsel"),
    "fcvt":             ClassEntry("fadd",         "conversions within the FP registers, frint"),
    "festimate":        ClassEntry("fcvt",         "frecpe, frsqrte, frecpx, urecpe, ursqrte"),
    "fcvt_width":       ClassEntry("fcvt",         "fcvtl, fcvtn, fcvtxn"),
    "fmov":             ClassEntry("fadd",         "fmov between FP registers or of a constant"),
    "to_gpr":           ClassEntry("fmov",         "fmov, umov, smov to a general register"),
    "from_gpr":         ClassEntry("fmov",         "fmov, ins, dup from a general register"),
    "fcvt_to_gpr":      ClassEntry("fcvt",         "fcvtzs and its kin to a general register"),
    "fcvt_from_gpr":    ClassEntry("fcvt",         "scvtf, ucvtf from a general register"),
    # Advanced SIMD integer, vector and scalar
    "vmove":            ClassEntry("valu",         "movi, mvni"),
    "vlogic":           ClassEntry("valu",         "and, orr (mov), orn, eor, bic, not"),
    "sha3_logic":       ClassEntry("vlogic",       "eor3, bcax"),
    "vselect":          ClassEntry("vlogic",       "bsl, bit, bif, clz, cnt"),
    "valu":             ClassEntry("fadd",         "add, sub, neg, halving add, min, max (pairwise too), cmeq, fcmeq and kin"),
    "valu_long":        ClassEntry("valu",         "long and wide add and subtract, addp, cmtst"),
    "valu_sat":         ClassEntry("valu_long",    "saturating add and subtract, sqneg, sqabs, addhn, subhn"),
    "vround_narrow":    ClassEntry("valu_long",    "raddhn, rsubhn"),
    "vabs":             ClassEntry("valu",         "abs, sabd, uabd, sabdl, uabdl"),
    "vpair_long":       ClassEntry("vabs",         "saddlp, uaddlp, cls"),
    "vabs_acc":         ClassEntry("vabs",         "saba, uaba"),
    "vacc":             ClassEntry("vabs_acc",     "sabal, uabal, sadalp, uadalp, srsra, ursra"),
    "vreduce":          ClassEntry("valu",         "addv, saddlv, uaddlv"),
    "vreduce_minmax":   ClassEntry("vreduce",      "smaxv, sminv, umaxv, uminv"),
    "vmul":             ClassEntry("fmul",         "mul, mla, mls"),
    "vmulh":            ClassEntry("vmul",         "sqdmulh, sqrdmulh, sqrdmlah, sqrdmlsh"),
    "vmull":            ClassEntry("vmul",         "smull, umull, smlal, umlal, smlsl, umlsl"),
    "vmull_sat":        ClassEntry("vmull",        "sqdmull, sqdmlal, sqdmlsl"),
    "vdot":             ClassEntry("vmul",         "sdot, udot"),
    "pmul":             ClassEntry("vmul",         "pmul, pmull"),
    "vshift":           ClassEntry("valu",         "shl, sshr, ushr, shll, sshll, ushll, shrn"),
    "sha3_rotate":      ClassEntry("vshift",       "rax1, xar"),
    "vshift_reg":       ClassEntry("vshift",       "sshl, ushl, sli, sri"),
    "vshift_round":     ClassEntry("vshift",       "srshr, urshr, rshrn, ssra, usra"),
    "vshift_sat":       ClassEntry("vshift_round", "saturating shifts by a constant, sqxtn, uqxtn, sqxtun"),
    "vshift_reg_sat":   ClassEntry("vshift_sat",   "sqshl, uqshl by a register"),
    "vshift_reg_both":  ClassEntry("vshift_reg_sat","sqrshl, uqrshl"),
    "vshift_reg_round": ClassEntry("vshift_round", "srshl, urshl"),
    "vpermute":         ClassEntry("valu",         "zip, uzp, trn, ext, rev, rbit, xtn, dup and ins of an element"),
    "vtable":           ClassEntry("vpermute",     "tbl"),
    "vtable_merge":     ClassEntry("vtable",       "tbx"),
    # Cryptography
    "aes":              ClassEntry("valu",         "aese, aesd"),
    "aes_mix":          ClassEntry("aes",          "aesmc, aesimc"),
    "sha_hash":         ClassEntry("sha_simple",   "sha256h, sha256h2"),
    "sha1_hash":        ClassEntry("sha_hash",     "sha1c, sha1m, sha1p"),
    "sha_schedule":     ClassEntry("sha_simple",   "sha1su0, sha256su1"),
    "sha_simple":       ClassEntry("valu",         "sha1h, sha1su1, sha256su0"),
}
# fmt: on

# What a core file may tell apart inside a class.
TRAITS: dict[str, str] = {
    "8": "8-bit operands or elements",
    "16": "16-bit operands or elements",
    "32": "32-bit operands or elements",
    "64": "64-bit operands or elements",
    "vector": "any vector shape",
    "q": "a vector operation of 128 bits or more",
    "sve": "an instruction of SVE",
    "predicated": "a predicate governs it",
    "element": "an operand is one lane of a vector",
    "narrow": "the result's elements are half as wide as the operands'",
    "fp": "a load or store of FP/SIMD registers",
    "pair": "a load, store or table of two registers",
    "3_registers": "a load, store or table of three registers",
    "4_registers": "a load, store or table of four registers",
    "writeback": "pre- or post-indexed",
    "register_step": "post-indexed by a register",
    "indexed": "a register offset",
    "scaled": "a register offset that is shifted",
    "shifted": "an operand has a non-zero shift",
    "far_shift": "that shift is not lsl #1 to #4",
    "extended": "an operand is sign- or zero-extended",
    "zero": "a move of the constant 0",
    "constant": "a move of any constant",
    "copy": "a move of one register to another, unchanged",
    "pc": "the result is an address relative to the instruction's",
    "two_sources": "it reads exactly two different registers",
    "accumulates": "it adds to a register",
    "merges": "it keeps a part of the register that it writes",
    "sets_flags": "it writes NZCV",
    "reads_flags": "it reads NZCV",
    "compare": "it writes NZCV and nothing else",
    "conditional": "a branch that may not be taken",
    "indirect": "a branch to an address in a register",
    "call": "a branch that links",
    "return": "ret",
    "system_read": "mrs of a register that lives outside the program, such as a counter",
}
