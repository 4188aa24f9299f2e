"""SVE floating point: arithmetic, comparisons, reductions and constants."""

# fmt: off
from isa.operands.rotations import OddRotation
from isa.operands.sve.floating import HalfOrOne, HalfOrTwo, SeriesTerm, ZeroOrOne
from isa.operands.sve.predicates import Pd
from isa.operands.sve.predication import Pg4M, PgM, PgRead, PgZ
from isa.operands.sve.scalars import VdAgain
from isa.operands.sve.vectors import Zd, Zdn, Zm, Zn
from isa.operands.vector_immediates import FImm, FZero
from isa.operands.vectors import VdScalar
from isa.row import Alias, Entry, Row, Spelling
from isa.semantics.elementary import fexpa, flogb, fscale, ftmad, ftsmul, ftssel
from isa.semantics.estimates import frecpe, frecps, frecpx, frsqrte, frsqrts
from isa.semantics.floating import fabd, fabs, fadd, fdiv, feq, fge, fgt, fle, flt, fmax, fmaxnm, fmin, fminnm, fmul, fmulx, fne, fneg, fsqrt, fsub, of_magnitudes, unordered
from isa.semantics.floating_complex import fcadd
from isa.semantics.floating_reductions import fadda, faddv, fmaxnmv, fmaxv, fminnmv, fminv
from isa.semantics.integer import copy
from isa.semantics.sve_integer import interleaved_pairs, swapped
from isa.shapes import ZHSD

ROWS: list[Entry] = [
    # Unpredicated arithmetic
    Row("fadd",    ZHSD, (Zd, Zn, Zm), 4, "01100101 size:2 0 m 000 000 n d", "fadd", fadd),
    Row("fsub",    ZHSD, (Zd, Zn, Zm), 4, "01100101 size:2 0 m 000 001 n d", "fadd", fsub),
    Row("fmul",    ZHSD, (Zd, Zn, Zm), 4, "01100101 size:2 0 m 000 010 n d", "fmul", fmul),
    Row("frecps",  ZHSD, (Zd, Zn, Zm), 4, "01100101 size:2 0 m 000 110 n d", "fma",  frecps),
    Row("frsqrts", ZHSD, (Zd, Zn, Zm), 4, "01100101 size:2 0 m 000 111 n d", "fma",  frsqrts),

    # Predicated arithmetic
    Row("fadd",   ZHSD, (Zd, PgM, Zdn, Zm), 4, "01100101 size:2 00 0000 100 g3 m d", "fadd",    fadd),
    Row("fsub",   ZHSD, (Zd, PgM, Zdn, Zm), 4, "01100101 size:2 00 0001 100 g3 m d", "fadd",    fsub),
    Row("fmul",   ZHSD, (Zd, PgM, Zdn, Zm), 4, "01100101 size:2 00 0010 100 g3 m d", "fmul",    fmul),
    Row("fsubr",  ZHSD, (Zd, PgM, Zdn, Zm), 4, "01100101 size:2 00 0011 100 g3 m d", "fadd",    swapped(fsub)),
    Row("fmaxnm", ZHSD, (Zd, PgM, Zdn, Zm), 4, "01100101 size:2 00 0100 100 g3 m d", "fminmax", fmaxnm),
    Row("fminnm", ZHSD, (Zd, PgM, Zdn, Zm), 4, "01100101 size:2 00 0101 100 g3 m d", "fminmax", fminnm),
    Row("fmax",   ZHSD, (Zd, PgM, Zdn, Zm), 4, "01100101 size:2 00 0110 100 g3 m d", "fminmax", fmax),
    Row("fmin",   ZHSD, (Zd, PgM, Zdn, Zm), 4, "01100101 size:2 00 0111 100 g3 m d", "fminmax", fmin),
    Row("fabd",   ZHSD, (Zd, PgM, Zdn, Zm), 4, "01100101 size:2 00 1000 100 g3 m d", "fadd",    fabd),
    Row("fscale", ZHSD, (Zd, PgM, Zdn, Zm), 4, "01100101 size:2 00 1001 100 g3 m d", "fmul",    fscale),
    Row("fmulx",  ZHSD, (Zd, PgM, Zdn, Zm), 4, "01100101 size:2 00 1010 100 g3 m d", "fmul",    fmulx),
    Row("fdivr",  ZHSD, (Zd, PgM, Zdn, Zm), 4, "01100101 size:2 00 1100 100 g3 m d", "fdiv",    swapped(fdiv)),
    Row("fdiv",   ZHSD, (Zd, PgM, Zdn, Zm), 4, "01100101 size:2 00 1101 100 g3 m d", "fdiv",    fdiv),

    # With a constant
    Row("fadd",   ZHSD, (Zd, PgM, Zdn, HalfOrOne), 4, "01100101 size:2 011 000 100 g3 0000 i1 d", "fadd",    fadd),
    Row("fsub",   ZHSD, (Zd, PgM, Zdn, HalfOrOne), 4, "01100101 size:2 011 001 100 g3 0000 i1 d", "fadd",    fsub),
    Row("fmul",   ZHSD, (Zd, PgM, Zdn, HalfOrTwo), 4, "01100101 size:2 011 010 100 g3 0000 i1 d", "fmul",    fmul),
    Row("fsubr",  ZHSD, (Zd, PgM, Zdn, HalfOrOne), 4, "01100101 size:2 011 011 100 g3 0000 i1 d", "fadd",    swapped(fsub)),
    Row("fmaxnm", ZHSD, (Zd, PgM, Zdn, ZeroOrOne), 4, "01100101 size:2 011 100 100 g3 0000 i1 d", "fminmax", fmaxnm),
    Row("fminnm", ZHSD, (Zd, PgM, Zdn, ZeroOrOne), 4, "01100101 size:2 011 101 100 g3 0000 i1 d", "fminmax", fminnm),
    Row("fmax",   ZHSD, (Zd, PgM, Zdn, ZeroOrOne), 4, "01100101 size:2 011 110 100 g3 0000 i1 d", "fminmax", fmax),
    Row("fmin",   ZHSD, (Zd, PgM, Zdn, ZeroOrOne), 4, "01100101 size:2 011 111 100 g3 0000 i1 d", "fminmax", fmin),

    # Of neighbouring lanes
    Row("faddp",   ZHSD, (Zd, PgM, Zdn, Zm),              4, "01100100 size:2 010 000 100 g3 m d",   "faddp",    interleaved_pairs(fadd),   "sve2"),
    Row("fmaxnmp", ZHSD, (Zd, PgM, Zdn, Zm),              4, "01100100 size:2 010 100 100 g3 m d",   "fminmaxp", interleaved_pairs(fmaxnm), "sve2"),
    Row("fminnmp", ZHSD, (Zd, PgM, Zdn, Zm),              4, "01100100 size:2 010 101 100 g3 m d",   "fminmaxp", interleaved_pairs(fminnm), "sve2"),
    Row("fmaxp",   ZHSD, (Zd, PgM, Zdn, Zm),              4, "01100100 size:2 010 110 100 g3 m d",   "fminmaxp", interleaved_pairs(fmax),   "sve2"),
    Row("fminp",   ZHSD, (Zd, PgM, Zdn, Zm),              4, "01100100 size:2 010 111 100 g3 m d",   "fminmaxp", interleaved_pairs(fmin),   "sve2"),
    Row("fcadd",   ZHSD, (Zd, PgM, Zdn, Zm, OddRotation), 4, "01100100 size:2 00000 rot 100 g3 m d", "fadd_complex", fcadd),

    # One source
    Row("fabs",    ZHSD, (Zd, PgM, Zn), 4, "00000100 size:2 011 100 101 g3 n d",  "fminmax",   fabs),
    Row("fneg",    ZHSD, (Zd, PgM, Zn), 4, "00000100 size:2 011 101 101 g3 n d",  "fminmax",   fneg),
    Row("frecpx",  ZHSD, (Zd, PgM, Zn), 4, "01100101 size:2 0011 00 101 g3 n d",  "festimate", frecpx),
    Row("fsqrt",   ZHSD, (Zd, PgM, Zn), 4, "01100101 size:2 0011 01 101 g3 n d",  "fsqrt",     fsqrt),
    Row("flogb",   ZHSD, (Zd, PgM, Zn), 4, "01100101 00 011 size:2 0 101 g3 n d", "fcvt",      flogb, "sve2"),
    Row("frecpe",  ZHSD, (Zd, Zn),      4, "01100101 size:2 001 110 001100 n d",  "festimate", frecpe),
    Row("frsqrte", ZHSD, (Zd, Zn),      4, "01100101 size:2 001 111 001100 n d",  "festimate", frsqrte),

    # Steps of the exponential, the sine and the cosine
    Row("fexpa",  ZHSD, (Zd, Zn),                  4, "00000100 size:2 1 00000 101110 n d",  "fexpa", fexpa),
    Row("ftssel", ZHSD, (Zd, Zn, Zm),              4, "00000100 size:2 1 m 101100 n d",      "fmul",  ftssel),
    Row("ftsmul", ZHSD, (Zd, Zn, Zm),              4, "01100101 size:2 0 m 000 011 n d",     "fmul",  ftsmul),
    Row("ftmad",  ZHSD, (Zd, Zdn, Zm, SeriesTerm), 4, "01100101 size:2 010 imm3 100000 m d", "fma",   ftmad),

    # Comparisons
    Row("fcmge", ZHSD, (Pd, PgZ, Zn, Zm), 4, "01100101 size:2 0 m 010 g3 n 0 d4", "fcompare", fge),
    Row("fcmgt", ZHSD, (Pd, PgZ, Zn, Zm), 4, "01100101 size:2 0 m 010 g3 n 1 d4", "fcompare", fgt),
    Row("fcmeq", ZHSD, (Pd, PgZ, Zn, Zm), 4, "01100101 size:2 0 m 011 g3 n 0 d4", "fcompare", feq),
    Row("fcmne", ZHSD, (Pd, PgZ, Zn, Zm), 4, "01100101 size:2 0 m 011 g3 n 1 d4", "fcompare", fne),
    Row("fcmuo", ZHSD, (Pd, PgZ, Zn, Zm), 4, "01100101 size:2 0 m 110 g3 n 0 d4", "fcompare", unordered),
    Row("facge", ZHSD, (Pd, PgZ, Zn, Zm), 4, "01100101 size:2 0 m 110 g3 n 1 d4", "fcompare", of_magnitudes(fge)),
    Row("facgt", ZHSD, (Pd, PgZ, Zn, Zm), 4, "01100101 size:2 0 m 111 g3 n 1 d4", "fcompare", of_magnitudes(fgt)),
    Spelling("fcmle", ZHSD, (Pd, PgZ, Zm, Zn), 4, "fcmge"),
    Spelling("fcmlt", ZHSD, (Pd, PgZ, Zm, Zn), 4, "fcmgt"),
    Spelling("facle", ZHSD, (Pd, PgZ, Zm, Zn), 4, "facge"),
    Spelling("faclt", ZHSD, (Pd, PgZ, Zm, Zn), 4, "facgt"),

    Row("fcmge", ZHSD, (Pd, PgZ, Zn, FZero), 4, "01100101 size:2 0100 00 001 g3 n 0 d4", "fcompare", fge),
    Row("fcmgt", ZHSD, (Pd, PgZ, Zn, FZero), 4, "01100101 size:2 0100 00 001 g3 n 1 d4", "fcompare", fgt),
    Row("fcmlt", ZHSD, (Pd, PgZ, Zn, FZero), 4, "01100101 size:2 0100 01 001 g3 n 0 d4", "fcompare", flt),
    Row("fcmle", ZHSD, (Pd, PgZ, Zn, FZero), 4, "01100101 size:2 0100 01 001 g3 n 1 d4", "fcompare", fle),
    Row("fcmeq", ZHSD, (Pd, PgZ, Zn, FZero), 4, "01100101 size:2 0100 10 001 g3 n 0 d4", "fcompare", feq),
    Row("fcmne", ZHSD, (Pd, PgZ, Zn, FZero), 4, "01100101 size:2 0100 11 001 g3 n 0 d4", "fcompare", fne),

    # Reductions
    Row("faddv",   ZHSD, (VdScalar, PgRead, Zn),          4, "01100101 size:2 000 000 001 g3 n d", "freduce_add",     faddv),
    Row("fmaxnmv", ZHSD, (VdScalar, PgRead, Zn),          4, "01100101 size:2 000 100 001 g3 n d", "freduce",         fmaxnmv),
    Row("fminnmv", ZHSD, (VdScalar, PgRead, Zn),          4, "01100101 size:2 000 101 001 g3 n d", "freduce",         fminnmv),
    Row("fmaxv",   ZHSD, (VdScalar, PgRead, Zn),          4, "01100101 size:2 000 110 001 g3 n d", "freduce",         fmaxv),
    Row("fminv",   ZHSD, (VdScalar, PgRead, Zn),          4, "01100101 size:2 000 111 001 g3 n d", "freduce",         fminv),
    Row("fadda",   ZHSD, (VdScalar, PgRead, VdAgain, Zm), 4, "01100101 size:2 011 000 001 g3 m d", "freduce_ordered", fadda),

    # Constants
    Row("fdup", ZHSD, (Zd, FImm),       4, "00100101 size:2 111 00 1 11 0 imm8 d", "vmove", copy),
    Row("fcpy", ZHSD, (Zd, Pg4M, FImm), 4, "00000101 size:2 01 g4 110 imm8 d",     "vmove", copy),
    Alias("fmov", ZHSD, (Zd, FImm),       4, "fdup"),
    Alias("fmov", ZHSD, (Zd, Pg4M, FImm), 4, "fcpy"),
]
