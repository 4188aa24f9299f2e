"""Scalar floating point."""

from isa.go.classes import CON, COND, FCON, FCON8, FREG, FZERO, ZREG, ZREG0
from isa.go.row import Row
from isa.go.shapes import SD, XW, X

ARITHMETIC = "FADD FSUB FMUL FNMUL FDIV FMAX FMIN FMAXNM FMINNM"
FUSED = "FMADD FMSUB FNMADD FNMSUB"
ROUNDINGS = "FRINTN FRINTP FRINTM FRINTZ FRINTA FRINTX FRINTI"

# fmt: off
ROWS = (
    #   opcodes                          shapes operand classes           names       size base rows
    Row(ARITHMETIC,                      SD,    (FREG, FREG, FREG),       "m n? d",   4,   "op Rd, Rn, Rm"),
    Row(FUSED,                           SD,    (FREG, FREG, FREG, FREG), "m a n d",  4,   "op Rd, Rn, Rm, Ra"),
    Row("FMOV FABS FNEG FSQRT",          SD,    (FREG, FREG),             "n d",      4,   "op Rd, Rn"),
    Row(ROUNDINGS,                       SD,    (FREG, FREG),             "n d",      4,   "op Rd, Rn"),

    Row("FCMP FCMPE",                    SD,    (FREG, FREG),             "m n",      4,   "op Rn, Rm"),
    Row("FCMP FCMPE",                    SD,    (FZERO, FREG),            "c n",      4,   "op Rn, c"),
    Row("FCCMP FCCMPE",                  SD,    (COND, FREG, FREG, CON),  "cc m n f", 4,   "op Rn, Rm, f, cc"),
    Row("FCSEL",                         SD,    (COND, FREG, FREG, FREG), "cc n m d", 4,   "op Rd, Rn, Rm, cc"),

    Row("FMOVS",                         X,     (FZERO, FREG),            "c d",      4,   "fmov Sd, Wzr"),
    Row("FMOVD",                         X,     (FZERO, FREG),            "c d",      4,   "fmov Dd, Xzr"),
    Row("FMOV",                          SD,    (FCON8, FREG),            "c d",      4,   "fmov Rd, c"),
    Row("FMOV",                          SD,    (FCON, FREG),             "c d",      8,   "adrp X27, float(c); ldr Rd, [X27]"),
    Row("FMOVS",                         X,     (ZREG0, FREG),            "n d",      4,   "fmov Sd, Wn"),
    Row("FMOVD",                         X,     (ZREG0, FREG),            "n d",      4,   "fmov Dd, Xn"),
    Row("FMOVS",                         X,     (FREG, ZREG),             "n d",      4,   "fmov Wd, Sn"),
    Row("FMOVD",                         X,     (FREG, ZREG),             "n d",      4,   "fmov Xd, Dn"),

    # A conversion's suffix is the type it reads, then the type it writes.
    Row("FCVTSD",                        X,     (FREG, FREG),             "n d",      4,   "fcvt Dd, Sn"),
    Row("FCVTDS",                        X,     (FREG, FREG),             "n d",      4,   "fcvt Sd, Dn"),
    Row("FCVTHS",                        X,     (FREG, FREG),             "n d",      4,   "fcvt Sd, Hn"),
    Row("FCVTHD",                        X,     (FREG, FREG),             "n d",      4,   "fcvt Dd, Hn"),
    Row("FCVTSH",                        X,     (FREG, FREG),             "n d",      4,   "fcvt Hd, Sn"),
    Row("FCVTDH",                        X,     (FREG, FREG),             "n d",      4,   "fcvt Hd, Dn"),
    Row("FCVTZSS=fcvtzs FCVTZUS=fcvtzu", XW,    (FREG, ZREG),             "n d",      4,   "op Rd, Sn"),
    Row("FCVTZSD=fcvtzs FCVTZUD=fcvtzu", XW,    (FREG, ZREG),             "n d",      4,   "op Rd, Dn"),
    Row("SCVTF UCVTF",                   SD,    (ZREG, FREG),             "n d",      4,   "op Rd, Xn"),
    Row("SCVTFW=scvtf UCVTFW=ucvtf",     SD,    (ZREG, FREG),             "n d",      4,   "op Rd, Wn"),
)
# fmt: on
