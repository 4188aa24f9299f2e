"""Loads and stores of single registers and pairs, and prefetches."""

# fmt: off
from isa.operands.general import Rt, RtOut, Ru, RuOut
from isa.operands.memory import Indexed, Label, Offset, PairOffset, PairPrePost, PrePost, Unscaled
from isa.operands.system import PrefetchHint
from isa.operands.vectors import Vt, VtOut, Vu, VuOut
from isa.row import Entry, Row, Spelling
from isa.semantics.integer import both, copy, nothing, signed
from isa.shapes import BHSDQ, NONE, SDQ, WX, W, X

ROWS: list[Entry] = [
    # Unsigned, scaled offset
    Row("str",   WX,    (RtOut, Offset.store()),   4, "1 sf 111 0 01 00 imm12 n t",    "store", copy),
    Row("ldr",   WX,    (Rt, Offset.load()),       4, "1 sf 111 0 01 01 imm12 n t",    "load",  copy),
    Row("strb",  W,     (RtOut, Offset.store(8)),  4, "00 111 0 01 00 imm12 n t",      "store", copy),
    Row("ldrb",  W,     (Rt, Offset.load(8)),      4, "00 111 0 01 01 imm12 n t",      "load",  copy),
    Row("ldrsb", W,     (Rt, Offset.load(8)),      4, "00 111 0 01 11 imm12 n t",      "load",  signed(copy)),
    Row("ldrsb", X,     (Rt, Offset.load(8)),      4, "00 111 0 01 10 imm12 n t",      "load",  signed(copy)),
    Row("strh",  W,     (RtOut, Offset.store(16)), 4, "01 111 0 01 00 imm12 n t",      "store", copy),
    Row("ldrh",  W,     (Rt, Offset.load(16)),     4, "01 111 0 01 01 imm12 n t",      "load",  copy),
    Row("ldrsh", W,     (Rt, Offset.load(16)),     4, "01 111 0 01 11 imm12 n t",      "load",  signed(copy)),
    Row("ldrsh", X,     (Rt, Offset.load(16)),     4, "01 111 0 01 10 imm12 n t",      "load",  signed(copy)),
    Row("ldrsw", X,     (Rt, Offset.load(32)),     4, "10 111 0 01 10 imm12 n t",      "load",  signed(copy)),
    Row("str",   BHSDQ, (VtOut, Offset.store()),   4, "size:2 111 1 01 Q 0 imm12 n t", "store", copy),
    Row("ldr",   BHSDQ, (Vt, Offset.load()),       4, "size:2 111 1 01 Q 1 imm12 n t", "load",  copy),

    # Pre- and post-indexed
    Row("str",   WX,    (RtOut, PrePost.store()),   4, "1 sf 111 0 00 00 0 imm9 pre 1 n t",    "store", copy),
    Row("ldr",   WX,    (Rt, PrePost.load()),       4, "1 sf 111 0 00 01 0 imm9 pre 1 n t",    "load",  copy),
    Row("strb",  W,     (RtOut, PrePost.store(8)),  4, "00 111 0 00 00 0 imm9 pre 1 n t",      "store", copy),
    Row("ldrb",  W,     (Rt, PrePost.load(8)),      4, "00 111 0 00 01 0 imm9 pre 1 n t",      "load",  copy),
    Row("ldrsb", W,     (Rt, PrePost.load(8)),      4, "00 111 0 00 11 0 imm9 pre 1 n t",      "load",  signed(copy)),
    Row("ldrsb", X,     (Rt, PrePost.load(8)),      4, "00 111 0 00 10 0 imm9 pre 1 n t",      "load",  signed(copy)),
    Row("strh",  W,     (RtOut, PrePost.store(16)), 4, "01 111 0 00 00 0 imm9 pre 1 n t",      "store", copy),
    Row("ldrh",  W,     (Rt, PrePost.load(16)),     4, "01 111 0 00 01 0 imm9 pre 1 n t",      "load",  copy),
    Row("ldrsh", W,     (Rt, PrePost.load(16)),     4, "01 111 0 00 11 0 imm9 pre 1 n t",      "load",  signed(copy)),
    Row("ldrsh", X,     (Rt, PrePost.load(16)),     4, "01 111 0 00 10 0 imm9 pre 1 n t",      "load",  signed(copy)),
    Row("ldrsw", X,     (Rt, PrePost.load(32)),     4, "10 111 0 00 10 0 imm9 pre 1 n t",      "load",  signed(copy)),
    Row("str",   BHSDQ, (VtOut, PrePost.store()),   4, "size:2 111 1 00 Q 0 0 imm9 pre 1 n t", "store", copy),
    Row("ldr",   BHSDQ, (Vt, PrePost.load()),       4, "size:2 111 1 00 Q 1 0 imm9 pre 1 n t", "load",  copy),

    # Register offset
    Row("str",   WX,    (RtOut, Indexed.store()),   4, "1 sf 111 0 00 00 1 m option:3 S 10 n t",    "store", copy),
    Row("ldr",   WX,    (Rt, Indexed.load()),       4, "1 sf 111 0 00 01 1 m option:3 S 10 n t",    "load",  copy),
    Row("strb",  W,     (RtOut, Indexed.store(8)),  4, "00 111 0 00 00 1 m option:3 S 10 n t",      "store", copy),
    Row("ldrb",  W,     (Rt, Indexed.load(8)),      4, "00 111 0 00 01 1 m option:3 S 10 n t",      "load",  copy),
    Row("ldrsb", W,     (Rt, Indexed.load(8)),      4, "00 111 0 00 11 1 m option:3 S 10 n t",      "load",  signed(copy)),
    Row("ldrsb", X,     (Rt, Indexed.load(8)),      4, "00 111 0 00 10 1 m option:3 S 10 n t",      "load",  signed(copy)),
    Row("strh",  W,     (RtOut, Indexed.store(16)), 4, "01 111 0 00 00 1 m option:3 S 10 n t",      "store", copy),
    Row("ldrh",  W,     (Rt, Indexed.load(16)),     4, "01 111 0 00 01 1 m option:3 S 10 n t",      "load",  copy),
    Row("ldrsh", W,     (Rt, Indexed.load(16)),     4, "01 111 0 00 11 1 m option:3 S 10 n t",      "load",  signed(copy)),
    Row("ldrsh", X,     (Rt, Indexed.load(16)),     4, "01 111 0 00 10 1 m option:3 S 10 n t",      "load",  signed(copy)),
    Row("ldrsw", X,     (Rt, Indexed.load(32)),     4, "10 111 0 00 10 1 m option:3 S 10 n t",      "load",  signed(copy)),
    Row("str",   BHSDQ, (VtOut, Indexed.store()),   4, "size:2 111 1 00 Q 0 1 m option:3 S 10 n t", "store", copy),
    Row("ldr",   BHSDQ, (Vt, Indexed.load()),       4, "size:2 111 1 00 Q 1 1 m option:3 S 10 n t", "load",  copy),

    # Unscaled offset
    Row("stur",   WX,    (RtOut, Unscaled.store()),   4, "1 sf 111 0 00 00 0 imm9 00 n t",    "store", copy),
    Row("ldur",   WX,    (Rt, Unscaled.load()),       4, "1 sf 111 0 00 01 0 imm9 00 n t",    "load",  copy),
    Row("sturb",  W,     (RtOut, Unscaled.store(8)),  4, "00 111 0 00 00 0 imm9 00 n t",      "store", copy),
    Row("ldurb",  W,     (Rt, Unscaled.load(8)),      4, "00 111 0 00 01 0 imm9 00 n t",      "load",  copy),
    Row("ldursb", W,     (Rt, Unscaled.load(8)),      4, "00 111 0 00 11 0 imm9 00 n t",      "load",  signed(copy)),
    Row("ldursb", X,     (Rt, Unscaled.load(8)),      4, "00 111 0 00 10 0 imm9 00 n t",      "load",  signed(copy)),
    Row("sturh",  W,     (RtOut, Unscaled.store(16)), 4, "01 111 0 00 00 0 imm9 00 n t",      "store", copy),
    Row("ldurh",  W,     (Rt, Unscaled.load(16)),     4, "01 111 0 00 01 0 imm9 00 n t",      "load",  copy),
    Row("ldursh", W,     (Rt, Unscaled.load(16)),     4, "01 111 0 00 11 0 imm9 00 n t",      "load",  signed(copy)),
    Row("ldursh", X,     (Rt, Unscaled.load(16)),     4, "01 111 0 00 10 0 imm9 00 n t",      "load",  signed(copy)),
    Row("ldursw", X,     (Rt, Unscaled.load(32)),     4, "10 111 0 00 10 0 imm9 00 n t",      "load",  signed(copy)),
    Row("stur",   BHSDQ, (VtOut, Unscaled.store()),   4, "size:2 111 1 00 Q 0 0 imm9 00 n t", "store", copy),
    Row("ldur",   BHSDQ, (Vt, Unscaled.load()),       4, "size:2 111 1 00 Q 1 0 imm9 00 n t", "load",  copy),

    # An offset that cannot be scaled may still be written with the plain mnemonic.
    Spelling("str",   WX,    (RtOut, Unscaled), 4, "stur"),
    Spelling("ldr",   WX,    (Rt, Unscaled),    4, "ldur"),
    Spelling("strb",  W,     (RtOut, Unscaled), 4, "sturb"),
    Spelling("ldrb",  W,     (Rt, Unscaled),    4, "ldurb"),
    Spelling("ldrsb", WX,    (Rt, Unscaled),    4, "ldursb"),
    Spelling("strh",  W,     (RtOut, Unscaled), 4, "sturh"),
    Spelling("ldrh",  W,     (Rt, Unscaled),    4, "ldurh"),
    Spelling("ldrsh", WX,    (Rt, Unscaled),    4, "ldursh"),
    Spelling("ldrsw", X,     (Rt, Unscaled),    4, "ldursw"),
    Spelling("str",   BHSDQ, (VtOut, Unscaled), 4, "stur"),
    Spelling("ldr",   BHSDQ, (Vt, Unscaled),    4, "ldur"),

    # Unprivileged, which at EL0 is the same as unscaled
    Row("sttr",   WX, (RtOut, Unscaled.store()),   4, "1 sf 111 0 00 00 0 imm9 10 n t", "store", copy),
    Row("ldtr",   WX, (Rt, Unscaled.load()),       4, "1 sf 111 0 00 01 0 imm9 10 n t", "load",  copy),
    Row("sttrb",  W,  (RtOut, Unscaled.store(8)),  4, "00 111 0 00 00 0 imm9 10 n t",   "store", copy),
    Row("ldtrb",  W,  (Rt, Unscaled.load(8)),      4, "00 111 0 00 01 0 imm9 10 n t",   "load",  copy),
    Row("ldtrsb", W,  (Rt, Unscaled.load(8)),      4, "00 111 0 00 11 0 imm9 10 n t",   "load",  signed(copy)),
    Row("ldtrsb", X,  (Rt, Unscaled.load(8)),      4, "00 111 0 00 10 0 imm9 10 n t",   "load",  signed(copy)),
    Row("sttrh",  W,  (RtOut, Unscaled.store(16)), 4, "01 111 0 00 00 0 imm9 10 n t",   "store", copy),
    Row("ldtrh",  W,  (Rt, Unscaled.load(16)),     4, "01 111 0 00 01 0 imm9 10 n t",   "load",  copy),
    Row("ldtrsh", W,  (Rt, Unscaled.load(16)),     4, "01 111 0 00 11 0 imm9 10 n t",   "load",  signed(copy)),
    Row("ldtrsh", X,  (Rt, Unscaled.load(16)),     4, "01 111 0 00 10 0 imm9 10 n t",   "load",  signed(copy)),
    Row("ldtrsw", X,  (Rt, Unscaled.load(32)),     4, "10 111 0 00 10 0 imm9 10 n t",   "load",  signed(copy)),

    # Literal
    Row("ldr",   WX,  (Rt, Label.load()),   4, "0 sf 011 0 00 imm19 t",  "load", copy),
    Row("ldrsw", X,   (Rt, Label.load(32)), 4, "10 011 0 00 imm19 t",    "load", signed(copy)),
    Row("ldr",   SDQ, (Vt, Label.load()),   4, "opc:2 011 1 00 imm19 t", "load", copy),

    # Pairs
    Row("stp",   WX,  (RtOut, RuOut, PairOffset.store(count=2)),       4, "sf 0 101 0 010 0 imm7 u n t",      "store", both),
    Row("ldp",   WX,  (Rt, Ru, PairOffset.load(count=2)),              4, "sf 0 101 0 010 1 imm7 u n t",      "load",  copy),
    Row("ldpsw", X,   (Rt, Ru, PairOffset.load(32, count=2)),          4, "01 101 0 010 1 imm7 u n t",        "load",  signed(copy)),
    Row("stp",   SDQ, (VtOut, VuOut, PairOffset.store(count=2)),       4, "opc:2 101 1 010 0 imm7 u n t",     "store", both),
    Row("ldp",   SDQ, (Vt, Vu, PairOffset.load(count=2)),              4, "opc:2 101 1 010 1 imm7 u n t",     "load",  copy),
    Row("stp",   WX,  (RtOut, RuOut, PairPrePost.store(count=2)),      4, "sf 0 101 0 0 pre 1 0 imm7 u n t",  "store", both),
    Row("ldp",   WX,  (Rt, Ru, PairPrePost.load(count=2)),             4, "sf 0 101 0 0 pre 1 1 imm7 u n t",  "load",  copy),
    Row("ldpsw", X,   (Rt, Ru, PairPrePost.load(32, count=2)),         4, "01 101 0 0 pre 1 1 imm7 u n t",    "load",  signed(copy)),
    Row("stp",   SDQ, (VtOut, VuOut, PairPrePost.store(count=2)),      4, "opc:2 101 1 0 pre 1 0 imm7 u n t", "store", both),
    Row("ldp",   SDQ, (Vt, Vu, PairPrePost.load(count=2)),             4, "opc:2 101 1 0 pre 1 1 imm7 u n t", "load",  copy),

    # Pairs that are not expected to be used again soon
    Row("stnp", WX,  (RtOut, RuOut, PairOffset.store(count=2)), 4, "sf 0 101 0 000 0 imm7 u n t",  "store", both),
    Row("ldnp", WX,  (Rt, Ru, PairOffset.load(count=2)),        4, "sf 0 101 0 000 1 imm7 u n t",  "load",  copy),
    Row("stnp", SDQ, (VtOut, VuOut, PairOffset.store(count=2)), 4, "opc:2 101 1 000 0 imm7 u n t", "store", both),
    Row("ldnp", SDQ, (Vt, Vu, PairOffset.load(count=2)),        4, "opc:2 101 1 000 1 imm7 u n t", "load",  copy),

    # Prefetches
    Row("prfm",      NONE, (PrefetchHint, Offset.prefetch()),   4, "11 111 0 01 10 imm12 n t",             "prefetch", nothing),
    Row("prfm",      NONE, (PrefetchHint, Indexed.prefetch()),  4, "11 111 0 00 10 1 m option:3 S 10 n t", "prefetch", nothing),
    Row("prfm",      NONE, (PrefetchHint, Label.prefetch()),    4, "11 011 0 00 imm19 t",                  "prefetch", nothing),
    Row("prfum",     NONE, (PrefetchHint, Unscaled.prefetch()), 4, "11 111 0 00 10 0 imm9 00 n t",         "prefetch", nothing),
    Spelling("prfm", NONE, (PrefetchHint, Unscaled),            4, "prfum"),
]
