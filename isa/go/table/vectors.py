"""Advanced SIMD, as far as Go spells it, and the cryptographic instructions."""

from isa.go.classes import (
    ARNG,
    BARNG,
    BYTECON,
    CON,
    ELEM,
    FARNG,
    HALFARNG,
    LIST,
    POSTOREG,
    POSTROFF,
    SIZEDARNG,
    STEPOREG,
    VREG,
    WORDCON,
    ZOREG,
    ZREG,
)
from isa.go.row import GoRow
from isa.go.shapes import ELEMENTS, X


def prefixed(mnemonics: str) -> str:
    """Go puts a V before the manual's name."""
    return " ".join(f"V{mnemonic.upper()}={mnemonic}" for mnemonic in mnemonics.split())


ARITHMETIC = prefixed("add sub addp cmeq cmtst umax umin uaddw uaddw2 pmull pmull2")
LOGIC = prefixed("and orr eor bsl bit bif")
PERMUTES = prefixed("zip1 zip2 uzp1 uzp2 trn1 trn2")
UNARY = prefixed("cnt rbit rev16 rev32 rev64 uxtl uxtl2")
SHIFTS = prefixed("shl ushr usra sli sri ushll ushll2")
LOADS = prefixed("ld1 ld2 ld3 ld4")
REPLICATES = prefixed("ld1r ld2r ld3r ld4r")
STORES = prefixed("st1 st2 st3 st4")
AES = "AESD AESE AESIMC AESMC"
SHA_OF_TWO, SHA_OF_THREE = "SHA1SU1 SHA256SU0 SHA512SU0", "SHA1SU0 SHA256SU1 SHA512SU1"
SHA_ROUNDS = "SHA256H SHA256H2 SHA512H SHA512H2"

# fmt: off
ROWS = (
    #     opcodes                shapes         operand classes             names      size base rows
    GoRow(ARITHMETIC,            X,             (ARNG, ARNG, ARNG),         "m n d",   4,   "op d, n, m"),
    GoRow(PERMUTES,              X,             (ARNG, ARNG, ARNG),         "m n d",   4,   "op d, n, m"),
    GoRow(LOGIC,                 X,             (BARNG, BARNG, BARNG),      "m n d",   4,   "op d, n, m"),
    GoRow(prefixed("fmla fmls"), X,             (FARNG, FARNG, FARNG),      "m n d",   4,   "op d, n, m"),
    GoRow(prefixed("add sub"),   X,             (VREG, VREG, VREG),         "m n? d",  4,   "op Dd, Dn, Dm"),
    GoRow(UNARY,                 X,             (ARNG, ARNG),               "n d",     4,   "op d, n"),
    GoRow(SHIFTS,                X,             (CON, ARNG, ARNG),          "c n d",   4,   "op d, n, c"),
    GoRow("VADDV",               ELEMENTS[:3],  (SIZEDARNG, VREG),          "n d",     4,   "addv Rd, n"),
    GoRow("VUADDLV",             ELEMENTS[1:],  (HALFARNG, VREG),           "n d",     4,   "uaddlv Rd, n"),
    GoRow("VEXT",                X,             (CON, BARNG, BARNG, BARNG), "c m n d", 4,   "ext d, n, m, c"),
    GoRow(prefixed("tbl tbx"),   X,             (BARNG, LIST, BARNG),       "m n d",   4,   "op d, table(n), m"),

    GoRow("VMOV",                X,             (BARNG, BARNG),             "n d",     4,   "mov d, n"),
    GoRow("VMOV",                ELEMENTS,      (ELEM, ELEM),               "n d",     4,   "ins d, n"),
    GoRow("VMOV",                ELEMENTS,      (ZREG, ELEM),               "n d",     4,   "ins d, Gn"),
    GoRow("VMOV",                ELEMENTS,      (ELEM, ZREG),               "n d",     4,   "umov Gd, n"),
    GoRow("VDUP VMOV",           ELEMENTS,      (ELEM, VREG),               "n d",     4,   "dup Rd, n"),
    GoRow("VDUP VMOV",           ELEMENTS,      (ZREG, SIZEDARNG),          "n d",     4,   "dup d, Gn"),
    GoRow("VDUP",                ELEMENTS,      (ELEM, SIZEDARNG),          "n d",     4,   "dup d, n"),
    GoRow("VMOVI",               X,             (BYTECON, BARNG),           "c d",     4,   "movi d, c"),
    GoRow("VMOVS",               ELEMENTS[2:3], (WORDCON, VREG),            "c d",     12,  "adrp X27, bits(c); add X27, X27, #0; ldr Sd, [X27]"),
    GoRow("VMOVD",               X,             (CON, VREG),                "c d",     12,  "adrp X27, bits(c); add X27, X27, #0; ldr Dd, [X27]"),
    GoRow("VMOVQ",               X,             (CON, CON, VREG),           "lo hi d", 12,  "adrp X27, quad(lo, hi); add X27, X27, #0; ldr Qd, [X27]"),

    GoRow(LOADS,                 X,             (ZOREG, LIST),              "a d",     4,   "op d, at(a)"),
    GoRow(LOADS,                 X,             (POSTOREG, LIST),           "a d",     4,   "op d, stepped(a, d)"),
    GoRow(LOADS,                 X,             (POSTROFF, LIST),           "a d",     4,   "op d, a"),
    GoRow(REPLICATES,            X,             (ZOREG, LIST),              "a d",     4,   "op d, at(a)"),
    GoRow(REPLICATES,            X,             (POSTOREG, LIST),           "a d",     4,   "op d, nudged(a, d)"),
    GoRow(REPLICATES,            X,             (POSTROFF, LIST),           "a d",     4,   "op d, a"),
    GoRow("VLD1",                ELEMENTS,      (ZOREG, ELEM),              "a d",     4,   "ld1 lane(d), at(a)"),
    GoRow("VLD1",                ELEMENTS,      (STEPOREG, ELEM),           "a d",     4,   "ld1 lane(d), a"),
    GoRow("VLD1",                ELEMENTS,      (POSTROFF, ELEM),           "a d",     4,   "ld1 lane(d), a"),

    GoRow(STORES,                X,             (LIST, ZOREG),              "t a",     4,   "op t, at(a)"),
    GoRow(STORES,                X,             (LIST, POSTOREG),           "t a",     4,   "op t, stepped(a, t)"),
    GoRow(STORES,                X,             (LIST, POSTROFF),           "t a",     4,   "op t, a"),
    GoRow("VST1",                ELEMENTS,      (ELEM, ZOREG),              "t a",     4,   "st1 lane(t), at(a)"),
    GoRow("VST1",                ELEMENTS,      (ELEM, STEPOREG),           "t a",     4,   "st1 lane(t), a"),
    GoRow("VST1",                ELEMENTS,      (ELEM, POSTROFF),           "t a",     4,   "st1 lane(t), a"),

    GoRow(AES,                   X,             (ARNG, ARNG),               "n d",     4,   "op d, n"),
    GoRow(SHA_OF_TWO,            X,             (ARNG, ARNG),               "n d",     4,   "op d, n"),
    GoRow(SHA_OF_THREE,          X,             (ARNG, ARNG, ARNG),         "m n d",   4,   "op d, n, m"),
    GoRow("SHA1C SHA1M SHA1P",   X,             (ARNG, VREG, VREG),         "m n d",   4,   "op Qd, Sn, m"),
    GoRow(SHA_ROUNDS,            X,             (ARNG, VREG, VREG),         "m n d",   4,   "op Qd, Qn, m"),
    GoRow("SHA1H",               X,             (VREG, VREG),               "n d",     4,   "op Sd, Sn"),
    # Older code leaves out the arrangement, since there is only one.
    GoRow(AES,                   X,             (VREG, VREG),               "n d",     4,   "op Vd.16b, Vn.16b"),
    GoRow("SHA1SU1 SHA256SU0",   X,             (VREG, VREG),               "n d",     4,   "op Vd.4s, Vn.4s"),
    GoRow("SHA1C SHA1M SHA1P",   X,             (VREG, VREG, VREG),         "m n d",   4,   "op Qd, Sn, Vm.4s"),
    GoRow("SHA256H SHA256H2",    X,             (VREG, VREG, VREG),         "m n d",   4,   "op Qd, Qn, Vm.4s"),
    GoRow("SHA512SU0",           X,             (VREG, VREG),               "n d",     4,   "op Vd.2d, Vn.2d"),
    GoRow("SHA512H SHA512H2",    X,             (VREG, VREG, VREG),         "m n d",   4,   "op Qd, Qn, Vm.2d"),

    GoRow(prefixed("eor3 bcax"), X, (ARNG, ARNG, ARNG, ARNG), "a m n d", 4, "op d, n, m, a"),
    GoRow(prefixed("rax1"),      X, (ARNG, ARNG, ARNG),       "m n d",   4, "op d, n, m"),
    GoRow(prefixed("xar"),       X, (CON, ARNG, ARNG, ARNG),  "c m n d", 4, "op d, n, m, c"),
)
# fmt: on
