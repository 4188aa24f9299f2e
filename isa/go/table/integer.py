"""Integer arithmetic, logic, moves and selects."""

from isa.go.classes import (
    AACON,
    AACON2,
    ADDCON,
    ADDCON2,
    BITCON,
    CON,
    COND,
    EXTREG,
    HALFCON,
    LACON,
    MOVCON,
    MOVCON2,
    MOVCON3,
    REG,
    RSP,
    SHIFT,
    VCON,
    ZERO,
    ZEROREG,
    ZREG,
    ZREG0,
)
from isa.go.row import GoRow
from isa.go.shapes import DW, XW, W, X

ADD_SUB = "ADD ADDS SUB SUBS"
LOGIC = "AND ANDS ORR EOR BIC BICS ORN EON"
SHIFTS = "LSL LSR ASR ROR"
LONG_MULTIPLIES = "SMULL UMULL SMNEGL UMNEGL"
LONG_ACCUMULATES = "SMADDL UMADDL SMSUBL UMSUBL"
CHECKSUMS = "CRC32B CRC32H CRC32W CRC32CB CRC32CH CRC32CW"
FIELD_MOVES = "BFM SBFM UBFM BFI BFXIL SBFIZ SBFX UBFIZ UBFX"

# fmt: off
ROWS = (
    #     opcodes                       shapes operand classes           names       size base rows
    GoRow("SDIV UDIV",                  XW,    (ZREG, ZREG, ZREG),       "m n? d",   4,   "op Rd, Rn, Rm"),
    GoRow("REM=sdiv UREM=udiv",         XW,    (ZREG, ZREG, ZREG),       "m n? d",   8,   "op R27, Rn, Rm; msub Rd, R27, Rm, Rn"),
    GoRow("MUL MNEG",                   XW,    (ZREG, ZREG, ZREG),       "m n? d",   4,   "op Rd, Rn, Rm"),
    GoRow("SMULH UMULH",                X,     (ZREG, ZREG, ZREG),       "m n? d",   4,   "op Xd, Xn, Xm"),
    GoRow(LONG_MULTIPLIES,              X,     (ZREG, ZREG, ZREG),       "m n? d",   4,   "op Xd, Wn, Wm"),
    GoRow("MADD MSUB",                  XW,    (ZREG, ZREG, ZREG, ZREG), "m a n d",  4,   "op Rd, Rn, Rm, Ra"),
    GoRow(LONG_ACCUMULATES,             X,     (ZREG, ZREG, ZREG, ZREG), "m a n d",  4,   "op Xd, Wn, Wm, Xa"),

    GoRow(ADD_SUB,                      XW,    (ZREG, ZREG, ZREG),       "m n? d",   4,   "op Rd, Rn, Rm"),
    GoRow("ADD SUB",                    XW,    (ZREG, RSP, RSP),         "m n? d",   4,   "op Rd, Rn, Rm"),
    GoRow("ADDS SUBS",                  XW,    (ZREG, RSP, REG),         "m n d",    4,   "op Rd, Rn, Rm"),
    GoRow(ADD_SUB,                      XW,    (SHIFT, ZREG, ZREG),      "m n? d",   4,   "op Rd, Rn, Rm"),
    GoRow("ADD SUB",                    XW,    (SHIFT, RSP, RSP),        "m n? d",   4,   "op Rd, Rn, Rm"),
    GoRow("ADDS SUBS",                  XW,    (SHIFT, RSP, REG),        "m n d",    4,   "op Rd, Rn, Rm"),
    GoRow(ADD_SUB,                      XW,    (EXTREG, RSP, RSP),       "m n? d",   4,   "op Rd, Rn, Rm"),
    GoRow(ADD_SUB,                      XW,    (ADDCON, RSP, RSP),       "c n? d",   4,   "op Rd, Rn, imm12(c)"),
    GoRow(ADD_SUB,                      XW,    (MOVCON, RSP, RSP),       "c n? d",   8,   "build R27, c; op Rd, Rn, R27"),
    GoRow(ADD_SUB,                      XW,    (BITCON, RSP, RSP),       "c n? d",   8,   "build R27, c; op Rd, Rn, R27"),
    # Two additions would leave the flags of the second alone, so ADDS and SUBS have no such row.
    GoRow("ADD SUB",                    XW,    (ADDCON2, RSP, RSP),      "c n? d",   8,   "op Rd, Rn, low(c); op Rd, Rd, high(c)"),
    GoRow(ADD_SUB,                      X,     (MOVCON2, RSP, RSP),      "c n? d",   12,  "build R27, c; op Rd, Rn, R27"),
    GoRow(ADD_SUB,                      W,     (MOVCON2, REG, REG),      "c n? d",   12,  "build R27, c; op Rd, Rn, R27"),
    GoRow(ADD_SUB,                      X,     (MOVCON3, RSP, RSP),      "c n? d",   16,  "build R27, c; op Rd, Rn, R27"),
    GoRow(ADD_SUB,                      X,     (VCON, RSP, RSP),         "c n? d",   20,  "build R27, c; op Rd, Rn, R27"),
    GoRow("ADC ADCS SBC SBCS",          XW,    (ZREG0, ZREG, ZREG),      "m n? d",   4,   "op Rd, Rn, Rm"),
    GoRow("NEG NEGS MVN",               XW,    (SHIFT, ZREG),            "m d",      4,   "op Rd, Rm"),
    GoRow("NEG NEGS MVN NGC NGCS",      XW,    (ZREG, ZREG),             "m d",      4,   "op Rd, Rm"),

    GoRow("CMP CMN TST",                XW,    (ZREG, ZREG),             "m n",      4,   "op Rn, Rm"),
    GoRow("CMP CMN TST",                XW,    (SHIFT, ZREG),            "m n",      4,   "op Rn, Rm"),
    GoRow("CMP CMN",                    XW,    (ZREG, RSP),              "m n",      4,   "op Rn, Rm"),
    GoRow("CMP CMN",                    XW,    (SHIFT, RSP),             "m n",      4,   "op Rn, Rm"),
    GoRow("CMP CMN",                    XW,    (EXTREG, RSP),            "m n",      4,   "op Rn, Rm"),
    GoRow("CMP CMN",                    XW,    (ADDCON, RSP),            "c n",      4,   "op Rn, imm12(c)"),
    GoRow("CMP CMN",                    XW,    (MOVCON, RSP),            "c n",      8,   "build R27, c; op Rn, R27"),
    GoRow("CMP CMN",                    XW,    (BITCON, RSP),            "c n",      8,   "build R27, c; op Rn, R27"),
    GoRow("TST",                        XW,    (BITCON, ZREG),           "c n",      4,   "op Rn, mask(c)"),
    GoRow("TST",                        XW,    (MOVCON, ZREG),           "c n",      8,   "build R27, c; op Rn, R27"),
    GoRow("CMP CMN TST",                XW,    (MOVCON2, ZREG),          "c n",      12,  "build R27, c; op Rn, R27"),
    GoRow("CMP CMN TST",                X,     (MOVCON3, ZREG),          "c n",      16,  "build R27, c; op Rn, R27"),
    GoRow("CMP CMN TST",                X,     (VCON, ZREG),             "c n",      20,  "build R27, c; op Rn, R27"),

    GoRow(LOGIC,                        XW,    (ZREG, ZREG, ZREG),       "m n? d",   4,   "op Rd, Rn, Rm"),
    GoRow(LOGIC,                        XW,    (SHIFT, ZREG, ZREG),      "m n? d",   4,   "op Rd, Rn, Rm"),
    GoRow("AND ORR EOR",                XW,    (BITCON, ZREG, RSP),      "c n? d",   4,   "op Rd, Rn, mask(c)"),
    GoRow("BIC=and ORN=orr EON=eor",    XW,    (BITCON, ZREG, RSP),      "c n? d",   4,   "op Rd, Rn, not(c)"),
    GoRow("ANDS",                       XW,    (BITCON, ZREG, ZREG),     "c n? d",   4,   "op Rd, Rn, mask(c)"),
    GoRow("BICS=ands",                  XW,    (BITCON, ZREG, ZREG),     "c n? d",   4,   "op Rd, Rn, not(c)"),
    GoRow(LOGIC,                        XW,    (MOVCON, ZREG, ZREG),     "c n? d",   8,   "build R27, c; op Rd, Rn, R27"),
    GoRow(LOGIC,                        XW,    (MOVCON2, ZREG, ZREG),    "c n? d",   12,  "build R27, c; op Rd, Rn, R27"),
    GoRow(LOGIC,                        X,     (MOVCON3, ZREG, ZREG),    "c n? d",   16,  "build R27, c; op Rd, Rn, R27"),
    GoRow(LOGIC,                        X,     (VCON, ZREG, ZREG),       "c n? d",   20,  "build R27, c; op Rd, Rn, R27"),

    GoRow(SHIFTS,                       XW,    (ZREG, ZREG, ZREG),       "m n? d",   4,   "op Rd, Rn, Rm"),
    GoRow(SHIFTS,                       XW,    (CON, ZREG, ZREG),        "c n? d",   4,   "op Rd, Rn, c"),
    GoRow(FIELD_MOVES,                  XW,    (CON, ZREG, CON, ZREG),   "r n s d",  4,   "op Rd, Rn, r, s"),
    GoRow("EXTR",                       XW,    (CON, ZREG, ZREG, ZREG),  "c m n d",  4,   "op Rd, Rn, Rm, c"),
    GoRow("CLS CLZ RBIT REV REV16",     XW,    (ZREG, ZREG),             "n d",      4,   "op Rd, Rn"),
    GoRow("REV32",                      X,     (ZREG, ZREG),             "n d",      4,   "op Rd, Rn"),
    GoRow(CHECKSUMS,                    X,     (ZREG, ZREG, ZREG),       "m n? d",   4,   "op Wd, Wn, Wm"),
    GoRow("CRC32X CRC32CX",             X,     (ZREG, ZREG, ZREG),       "m n? d",   4,   "op Wd, Wn, Xm"),

    GoRow("MOVWU",                      X,     (ZREG0, ZREG),            "n d",      4,   "mov Wd, Wn"),
    # Zero is the same at any width, and Go writes it as a plain move.
    GoRow("MOVB MOVBU MOVH MOVHU MOVW", X,     (ZERO, ZREG),             "n d",      4,   "mov Wd, Wn"),
    GoRow("SXTB SXTH UXTB UXTH",        XW,    (ZEROREG, ZREG),          "n d",      4,   "mov Wd, Wn"),
    GoRow("SXTW UXTW",                  X,     (ZEROREG, ZREG),          "n d",      4,   "mov Wd, Wn"),
    GoRow("SXTB=sbfm UXTB=ubfm",        XW,    (REG, ZREG),              "n d",      4,   "op Rd, Rn, #0, #7"),
    GoRow("SXTH=sbfm UXTH=ubfm",        XW,    (REG, ZREG),              "n d",      4,   "op Rd, Rn, #0, #15"),
    GoRow("SXTW=sbfm UXTW=ubfm",        X,     (REG, ZREG),              "n d",      4,   "op Rd, Rn, #0, #31"),
    GoRow("MOVB=sbfm MOVBU=ubfm",       X,     (REG, ZREG),              "n d",      4,   "op Rd, Rn, #0, #7"),
    GoRow("MOVH=sbfm MOVHU=ubfm",       X,     (REG, ZREG),              "n d",      4,   "op Rd, Rn, #0, #15"),
    GoRow("MOVW=sbfm",                  X,     (REG, ZREG),              "n d",      4,   "op Rd, Rn, #0, #31"),
    GoRow("MOVD",                       X,     (ZREG0, ZREG),            "n d",      4,   "mov Xd, Xn"),
    GoRow("MOVD",                       X,     (RSP, RSP),               "n d",      4,   "mov Xd, Xn"),

    GoRow("MOV",                        DW,    (MOVCON, ZREG),           "c d",      4,   "build Rd, c"),
    GoRow("MOV",                        DW,    (BITCON, RSP),            "c d",      4,   "orr Rd, Rzr, mask(c)"),
    GoRow("MOV",                        DW,    (MOVCON2, ZREG),          "c d",      8,   "build Rd, c"),
    GoRow("MOVD",                       X,     (MOVCON3, ZREG),          "c d",      12,  "build Rd, c"),
    GoRow("MOVD",                       X,     (VCON, ZREG),             "c d",      16,  "build Rd, c"),
    GoRow("MOVK MOVN MOVZ",             XW,    (HALFCON, ZREG),          "c d",      4,   "op Rd, half(c)"),
    GoRow("MOVD",                       X,     (AACON, RSP),             "a d",      4,   "add Xd, base(a), offset(a)"),
    GoRow("MOVD",                       X,     (AACON2, RSP),            "a d",      8,   "add Xd, base(a), page(a); add Xd, Xd, inpage(a)"),
    GoRow("MOVD",                       X,     (LACON, RSP),             "a d",      8,   "fetch distance(a); add Xd, base(a), X27.uxtx"),

    GoRow("CSEL CSINC CSINV CSNEG",     XW,    (COND, ZREG, ZREG, ZREG), "cc n m d", 4,   "op Rd, Rn, Rm, cc"),
    GoRow("CINC CINV CNEG",             XW,    (COND, ZREG, ZREG),       "cc n d",   4,   "op Rd, Rn, cc"),
    GoRow("CSET CSETM",                 XW,    (COND, ZREG),             "cc d",     4,   "op Rd, cc"),
    GoRow("CCMP CCMN",                  XW,    (COND, ZREG, ZREG, CON),  "cc n m f", 4,   "op Rn, Rm, f, cc"),
    GoRow("CCMP CCMN",                  XW,    (COND, ZREG, CON, CON),   "cc n c f", 4,   "op Rn, c, f, cc"),
)
# fmt: on
