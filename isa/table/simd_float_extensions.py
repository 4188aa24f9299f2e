"""Advanced SIMD floating point from Armv8.2 on: long products of halves, complex numbers, roundings and BFloat16."""

# fmt: off
from isa.operands.factors import VmComplexLane, VmEven, VmHigher, VmHLane, VmLower, VmOdd, VmPairLane, VmPairs, VnEven, VnHigher, VnLower, VnOdd, VnPairs
from isa.operands.rotations import OddRotation, Rotation
from isa.operands.vectors import Vacc, Vd, Vm, Vn
from isa.operands.widths import VdHalf, VnWide
from isa.row import Entry, Row
from isa.semantics.bfloat import bfcvt, bfdot, bfmlal, bfmmla
from isa.semantics.floating import fmlal, fmlsl, frint_within
from isa.semantics.floating_complex import fcadd, fcmla
from isa.shapes import F2S, F4S, FH, FSD, VH

ROWS: list[Entry] = [
    # Products of halves, summed in single precision
    Row("fmlal",  F2S + F4S, (Vacc, VnLower, VmLower),   4, "0 Q 0 01110 0 0 1 m 11101 1 n d", "fma_long", fmlal, "fhm"),
    Row("fmlsl",  F2S + F4S, (Vacc, VnLower, VmLower),   4, "0 Q 0 01110 1 0 1 m 11101 1 n d", "fma_long", fmlsl, "fhm"),
    Row("fmlal2", F2S + F4S, (Vacc, VnHigher, VmHigher), 4, "0 Q 1 01110 0 0 1 m 11001 1 n d", "fma_long", fmlal, "fhm"),
    Row("fmlsl2", F2S + F4S, (Vacc, VnHigher, VmHigher), 4, "0 Q 1 01110 1 0 1 m 11001 1 n d", "fma_long", fmlsl, "fhm"),

    Row("fmlal",  F2S + F4S, (Vacc, VnLower, VmHLane),  4, "0 Q 0 01111 10 L M m4 0000 H 0 n d; index=H:L:M", "fma_long", fmlal, "fhm"),
    Row("fmlsl",  F2S + F4S, (Vacc, VnLower, VmHLane),  4, "0 Q 0 01111 10 L M m4 0100 H 0 n d; index=H:L:M", "fma_long", fmlsl, "fhm"),
    Row("fmlal2", F2S + F4S, (Vacc, VnHigher, VmHLane), 4, "0 Q 1 01111 10 L M m4 1000 H 0 n d; index=H:L:M", "fma_long", fmlal, "fhm"),
    Row("fmlsl2", F2S + F4S, (Vacc, VnHigher, VmHLane), 4, "0 Q 1 01111 10 L M m4 1100 H 0 n d; index=H:L:M", "fma_long", fmlsl, "fhm"),

    # Complex numbers
    Row("fcadd", FH + FSD, (Vd, Vn, Vm, OddRotation),           4, "0 Q 1 01110 size:2 0 m 111 rot 0 1 n d",                   "fadd_complex", fcadd, "fcma"),
    Row("fcmla", FH + FSD, (Vacc, Vn, Vm, Rotation),            4, "0 Q 1 01110 size:2 0 m 110 rot:2 1 n d",                   "fma_complex",  fcmla, "fcma"),
    Row("fcmla", FH + F4S, (Vacc, Vn, VmComplexLane, Rotation), 4, "0 Q 1 01111 size:2 L M m4 0 rot:2 1 H 0 n d; index=H:L:M", "fma_complex",  fcmla, "fcma"),

    # Rounding to what an integer can hold
    Row("frint32z", FSD, (Vd, Vn), 4, "0 Q 0 01110 0 sz 10000 11110 10 n d", "fcvt", frint_within(32, "zero"),    "frintts"),
    Row("frint32x", FSD, (Vd, Vn), 4, "0 Q 1 01110 0 sz 10000 11110 10 n d", "fcvt", frint_within(32, "current"), "frintts"),
    Row("frint64z", FSD, (Vd, Vn), 4, "0 Q 0 01110 0 sz 10000 11111 10 n d", "fcvt", frint_within(64, "zero"),    "frintts"),
    Row("frint64x", FSD, (Vd, Vn), 4, "0 Q 1 01110 0 sz 10000 11111 10 n d", "fcvt", frint_within(64, "current"), "frintts"),

    # BFloat16
    Row("bfcvtn*", VH,        (VdHalf, VnWide),       4, "0 Q 0 01110 10 10000 10110 10 n d", "fcvt_width", bfcvt,  "bf16"),
    Row("bfdot",   F2S + F4S, (Vacc, VnPairs, VmPairs), 4, "0 Q 1 01110 01 0 m 1 1111 1 n d",   "bfdot",      bfdot,  "bf16"),
    Row("bfmmla",  F4S,       (Vacc, VnPairs, VmPairs), 4, "0 1 1 01110 01 0 m 1 1101 1 n d",   "bfmmla",     bfmmla, "bf16"),
    Row("bfmlalb", F4S,       (Vacc, VnEven, VmEven), 4, "0 0 1 01110 11 0 m 1 1111 1 n d",   "bfmlal",     bfmlal, "bf16"),
    Row("bfmlalt", F4S,       (Vacc, VnOdd, VmOdd),   4, "0 1 1 01110 11 0 m 1 1111 1 n d",   "bfmlal",     bfmlal, "bf16"),

    Row("bfdot",   F2S + F4S, (Vacc, VnPairs, VmPairLane), 4, "0 Q 0 01111 01 L M m4 1111 H 0 n d; index=H:L:M", "bfdot",  bfdot,  "bf16"),
    Row("bfmlalb", F4S,       (Vacc, VnEven, VmHLane),   4, "0 0 0 01111 11 L M m4 1111 H 0 n d; index=H:L:M", "bfmlal", bfmlal, "bf16"),
    Row("bfmlalt", F4S,       (Vacc, VnOdd, VmHLane),    4, "0 1 0 01111 11 L M m4 1111 H 0 n d; index=H:L:M", "bfmlal", bfmlal, "bf16"),
]
