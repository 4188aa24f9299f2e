"""SVE shifts that keep the size of their elements. `low` is the manual's tszl:imm3."""

# fmt: off
from isa.operands.sve.predication import PgM
from isa.operands.sve.vectors import Zd, Zda, Zdn, ZdInPlace, Zm, ZmWide, Zn
from isa.operands.widths import LeftShift, RightShift
from isa.row import Entry, Row
from isa.semantics.integer import signed
from isa.semantics.lanewise import added
from isa.semantics.saturating import qshl, qshl_or, sqshlu
from isa.semantics.shifts import either_way, round_right, shift_left, shift_right, sli, sri
from isa.semantics.sve_integer import asr, asrd, by_element, by_wide, no_qc, swapped
from isa.shapes import ZBHS, ZBHSD

_rshl = by_element(either_way(round_right))
_qshl, _qrshl = (by_element(no_qc(qshl_or(right))) for right in (shift_right, round_right))

ROWS: list[Entry] = [
    # By an immediate
    Row("asr", ZBHSD, (Zd, Zn, RightShift), 4, "00000100 tszh:2 1 low:5 1001 00 n d; imm7=tszh:low", "vshift", asr),
    Row("lsr", ZBHSD, (Zd, Zn, RightShift), 4, "00000100 tszh:2 1 low:5 1001 01 n d; imm7=tszh:low", "vshift", shift_right),
    Row("lsl", ZBHSD, (Zd, Zn, LeftShift),  4, "00000100 tszh:2 1 low:5 1001 11 n d; imm7=tszh:low", "vshift", shift_left),

    Row("ssra",  ZBHSD, (Zda, Zn, RightShift),       4, "01000101 tszh:2 0 low:5 1110 00 n d; imm7=tszh:low", "vshift_round", added(asr), "sve2"),
    Row("usra",  ZBHSD, (Zda, Zn, RightShift),       4, "01000101 tszh:2 0 low:5 1110 01 n d; imm7=tszh:low", "vshift_round", added(shift_right), "sve2"),
    Row("srsra", ZBHSD, (Zda, Zn, RightShift),       4, "01000101 tszh:2 0 low:5 1110 10 n d; imm7=tszh:low", "vacc",         signed(added(round_right)), "sve2"),
    Row("ursra", ZBHSD, (Zda, Zn, RightShift),       4, "01000101 tszh:2 0 low:5 1110 11 n d; imm7=tszh:low", "vacc",         added(round_right), "sve2"),
    Row("sri",   ZBHSD, (ZdInPlace, Zn, RightShift), 4, "01000101 tszh:2 0 low:5 1111 00 n d; imm7=tszh:low", "vshift_reg",   sri, "sve2"),
    Row("sli",   ZBHSD, (ZdInPlace, Zn, LeftShift),  4, "01000101 tszh:2 0 low:5 1111 01 n d; imm7=tszh:low", "vshift_reg",   sli, "sve2"),

    Row("asr",    ZBHSD, (Zd, PgM, Zdn, RightShift), 4, "00000100 tszh:2 00 0000 100 g3 low:5 d; imm7=tszh:low", "vshift",       asr),
    Row("lsr",    ZBHSD, (Zd, PgM, Zdn, RightShift), 4, "00000100 tszh:2 00 0001 100 g3 low:5 d; imm7=tszh:low", "vshift",       shift_right),
    Row("lsl",    ZBHSD, (Zd, PgM, Zdn, LeftShift),  4, "00000100 tszh:2 00 0011 100 g3 low:5 d; imm7=tszh:low", "vshift",       shift_left),
    Row("asrd",   ZBHSD, (Zd, PgM, Zdn, RightShift), 4, "00000100 tszh:2 00 0100 100 g3 low:5 d; imm7=tszh:low", "vshift_round", asrd),
    Row("sqshl",  ZBHSD, (Zd, PgM, Zdn, LeftShift),  4, "00000100 tszh:2 00 0110 100 g3 low:5 d; imm7=tszh:low", "vshift_sat",   signed(no_qc(qshl)), "sve2"),
    Row("uqshl",  ZBHSD, (Zd, PgM, Zdn, LeftShift),  4, "00000100 tszh:2 00 0111 100 g3 low:5 d; imm7=tszh:low", "vshift_sat",   no_qc(qshl), "sve2"),
    Row("srshr",  ZBHSD, (Zd, PgM, Zdn, RightShift), 4, "00000100 tszh:2 00 1100 100 g3 low:5 d; imm7=tszh:low", "vshift_round", signed(round_right), "sve2"),
    Row("urshr",  ZBHSD, (Zd, PgM, Zdn, RightShift), 4, "00000100 tszh:2 00 1101 100 g3 low:5 d; imm7=tszh:low", "vshift_round", round_right, "sve2"),
    Row("sqshlu", ZBHSD, (Zd, PgM, Zdn, LeftShift),  4, "00000100 tszh:2 00 1111 100 g3 low:5 d; imm7=tszh:low", "vshift_sat",   no_qc(sqshlu), "sve2"),

    # By unsigned elements
    Row("asr",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 010 000 100 g3 m d", "vshift_reg", asr),
    Row("lsr",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 010 001 100 g3 m d", "vshift_reg", shift_right),
    Row("lsl",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 010 011 100 g3 m d", "vshift_reg", shift_left),
    Row("asrr", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 010 100 100 g3 m d", "vshift_reg", swapped(asr)),
    Row("lsrr", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 010 101 100 g3 m d", "vshift_reg", swapped(shift_right)),
    Row("lslr", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "00000100 size:2 010 111 100 g3 m d", "vshift_reg", swapped(shift_left)),

    # By 64-bit elements
    Row("asr", ZBHS, (Zd, PgM, Zdn, ZmWide), 4, "00000100 size:2 011 000 100 g3 m d", "vshift_reg", by_wide(asr)),
    Row("lsr", ZBHS, (Zd, PgM, Zdn, ZmWide), 4, "00000100 size:2 011 001 100 g3 m d", "vshift_reg", by_wide(shift_right)),
    Row("lsl", ZBHS, (Zd, PgM, Zdn, ZmWide), 4, "00000100 size:2 011 011 100 g3 m d", "vshift_reg", by_wide(shift_left)),
    Row("asr", ZBHS, (Zd, Zn, ZmWide),       4, "00000100 size:2 1 m 1000 00 n d",    "vshift_reg", by_wide(asr)),
    Row("lsr", ZBHS, (Zd, Zn, ZmWide),       4, "00000100 size:2 1 m 1000 01 n d",    "vshift_reg", by_wide(shift_right)),
    Row("lsl", ZBHS, (Zd, Zn, ZmWide),       4, "00000100 size:2 1 m 1000 11 n d",    "vshift_reg", by_wide(shift_left)),

    # By signed elements: left, or if negative right
    Row("srshl",   ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 00 0010 100 g3 m d", "vshift_reg_round", signed(_rshl), "sve2"),
    Row("urshl",   ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 00 0011 100 g3 m d", "vshift_reg_round", _rshl, "sve2"),
    Row("srshlr",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 00 0110 100 g3 m d", "vshift_reg_round", signed(swapped(_rshl)), "sve2"),
    Row("urshlr",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 00 0111 100 g3 m d", "vshift_reg_round", swapped(_rshl), "sve2"),
    Row("sqshl",   ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 00 1000 100 g3 m d", "vshift_reg_sat",   signed(_qshl), "sve2"),
    Row("uqshl",   ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 00 1001 100 g3 m d", "vshift_reg_sat",   _qshl, "sve2"),
    Row("sqrshl",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 00 1010 100 g3 m d", "vshift_reg_both",  signed(_qrshl), "sve2"),
    Row("uqrshl",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 00 1011 100 g3 m d", "vshift_reg_both",  _qrshl, "sve2"),
    Row("sqshlr",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 00 1100 100 g3 m d", "vshift_reg_sat",   signed(swapped(_qshl)), "sve2"),
    Row("uqshlr",  ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 00 1101 100 g3 m d", "vshift_reg_sat",   swapped(_qshl), "sve2"),
    Row("sqrshlr", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 00 1110 100 g3 m d", "vshift_reg_both",  signed(swapped(_qrshl)), "sve2"),
    Row("uqrshlr", ZBHSD, (Zd, PgM, Zdn, Zm), 4, "01000100 size:2 00 1111 100 g3 m d", "vshift_reg_both",  swapped(_qrshl), "sve2"),
]
