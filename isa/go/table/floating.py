"""Scalar floating point."""

from isa.go.classes import CON, COND, FCON, FCON8, FREG, FZERO, ZREG, ZREG0
from isa.go.row import GoRow
from isa.go.shapes import SD, XW, X

ARITHMETIC = "FADD FSUB FMUL FNMUL FDIV FMAX FMIN FMAXNM FMINNM"
FUSED = "FMADD FMSUB FNMADD FNMSUB"
ROUNDINGS = "FRINTN FRINTP FRINTM FRINTZ FRINTA FRINTX FRINTI"

# fmt: off
ROWS = (
    #     opcodes                          shapes operand classes           names       size base rows
    GoRow(ARITHMETIC,                      SD,    (FREG, FREG, FREG),       "m n? d",   4,   "op Rd, Rn, Rm"),
    GoRow(FUSED,                           SD,    (FREG, FREG, FREG, FREG), "m a n d",  4,   "op Rd, Rn, Rm, Ra"),
    GoRow("FMOV FABS FNEG FSQRT",          SD,    (FREG, FREG),             "n d",      4,   "op Rd, Rn"),
    GoRow(ROUNDINGS,                       SD,    (FREG, FREG),             "n d",      4,   "op Rd, Rn"),

    GoRow("FCMP FCMPE",                    SD,    (FREG, FREG),             "m n",      4,   "op Rn, Rm"),
    GoRow("FCMP FCMPE",                    SD,    (FZERO, FREG),            "c n",      4,   "op Rn, c"),
    GoRow("FCCMP FCCMPE",                  SD,    (COND, FREG, FREG, CON),  "cc m n f", 4,   "op Rn, Rm, f, cc"),
    GoRow("FCSEL",                         SD,    (COND, FREG, FREG, FREG), "cc n m d", 4,   "op Rd, Rn, Rm, cc"),

    GoRow("FMOVS",                         X,     (FZERO, FREG),            "c d",      4,   "fmov Sd, Wzr"),
    GoRow("FMOVD",                         X,     (FZERO, FREG),            "c d",      4,   "fmov Dd, Xzr"),
    GoRow("FMOV",                          SD,    (FCON8, FREG),            "c d",      4,   "fmov Rd, c"),
    GoRow("FMOV",                          SD,    (FCON, FREG),             "c d",      8,   "adrp X27, float(c); ldr Rd, [X27]"),
    GoRow("FMOVS",                         X,     (ZREG0, FREG),            "n d",      4,   "fmov Sd, Wn"),
    GoRow("FMOVD",                         X,     (ZREG0, FREG),            "n d",      4,   "fmov Dd, Xn"),
    GoRow("FMOVS",                         X,     (FREG, ZREG),             "n d",      4,   "fmov Wd, Sn"),
    GoRow("FMOVD",                         X,     (FREG, ZREG),             "n d",      4,   "fmov Xd, Dn"),

    # A conversion's suffix is the type it reads, then the type it writes.
    GoRow("FCVTSD",                        X,     (FREG, FREG),             "n d",      4,   "fcvt Dd, Sn"),
    GoRow("FCVTDS",                        X,     (FREG, FREG),             "n d",      4,   "fcvt Sd, Dn"),
    GoRow("FCVTHS",                        X,     (FREG, FREG),             "n d",      4,   "fcvt Sd, Hn"),
    GoRow("FCVTHD",                        X,     (FREG, FREG),             "n d",      4,   "fcvt Dd, Hn"),
    GoRow("FCVTSH",                        X,     (FREG, FREG),             "n d",      4,   "fcvt Hd, Sn"),
    GoRow("FCVTDH",                        X,     (FREG, FREG),             "n d",      4,   "fcvt Hd, Dn"),
    GoRow("FCVTZSS=fcvtzs FCVTZUS=fcvtzu", XW,    (FREG, ZREG),             "n d",      4,   "op Rd, Sn"),
    GoRow("FCVTZSD=fcvtzs FCVTZUD=fcvtzu", XW,    (FREG, ZREG),             "n d",      4,   "op Rd, Dn"),
    GoRow("SCVTF UCVTF",                   SD,    (ZREG, FREG),             "n d",      4,   "op Rd, Xn"),
    GoRow("SCVTFW=scvtf UCVTFW=ucvtf",     SD,    (ZREG, FREG),             "n d",      4,   "op Rd, Wn"),
)
# fmt: on
