"""SVE loads, stores and prefetches."""

# fmt: off
from isa.arguments import ELEMENT_BITS
from isa.operands.sve.accesses import (
    BROADCAST,
    FILL,
    FILL_P,
    FIRST_FAULT,
    LOAD,
    LOAD2,
    LOAD3,
    LOAD4,
    NO_FAULT,
    PREFETCH,
    QUADWORD,
    SPILL,
    SPILL_P,
    STORE,
    STORE2,
    STORE3,
    STORE4,
)
from isa.operands.sve.memory import (
    Indices32,
    Indices64,
    Offsets32,
    Offsets64,
    Prfop,
    ScalarImm4,
    ScalarImm6,
    ScalarOptional,
    ScalarScalar,
    ScalarVL4,
    ScalarVL6,
    ScalarVL9,
    VectorImm,
    VectorScalar,
)
from isa.operands.sve.predication import Pg, PgZ
from isa.operands.sve.transfers import Pt, PtOut, Zt, Zt1, Zt1Out, Zt2, Zt2Out, Zt3, Zt3Out, Zt4, Zt4Out, ZtOut
from isa.row import Entry, Row
from isa.semantics.integer import copy, nothing
from isa.semantics.memory import deinterleave, interleave
from isa.shapes import ZB, Shape, Shapes, log2, scalable

# The manual's table of `dtype`, from 0000 to 1111: the mnemonic's suffix, and the register's element.
_DTYPES = "b.b b.h b.s b.d  sw.d h.h h.s h.d  sh.d sh.s w.s w.d  sb.d sb.s sb.h d.d".split()  # noqa: SIM905


def _shape(name: str) -> Shape:
    """`msz` is the size in memory and `size` that in the register. `D` and `S` mark elements of .d and of .s."""
    suffix, element = name.split(".")
    bits = ELEMENT_BITS[element]
    pins = {"dtype": _DTYPES.index(name), "msz": "bhwd".index(suffix[-1]), "size": log2(bits // 8)}
    pins |= {"U": int(suffix[0] != "s"), "D": int(element == "d"), "S": int(element == "s")}
    return scalable(f"z.{element}", bits, suffix, "sve", **pins)[0]


def _shapes(names: str) -> Shapes:
    return tuple(map(_shape, names.split()))


SAME      = _shapes("b.b h.h w.s d.d")
NARROWED  = SAME + _shapes("b.h b.s b.d h.s h.d w.d")
EXTENDED  = NARROWED + _shapes("sb.h sb.s sb.d sh.s sh.d sw.d")
SCATTER32 = _shapes("b.s h.s w.s")
SCATTER64 = _shapes("b.d h.d w.d d.d")
GATHER32  = SCATTER32 + _shapes("sb.s sh.s")
GATHER64  = SCATTER64 + _shapes("sb.d sh.d sw.d")
SCATTER, GATHER = SCATTER32 + SCATTER64, GATHER32 + GATHER64
HINTED    = SCATTER + scalable("z.s", 32, "d", msz=3, D=0)

ROWS: list[Entry] = [
    # Whole registers
    Row("ldr", ZB, (Zt, ScalarVL9(FILL)),       4, "1000010 110 hi:6 010 lo:3 n t; imm9=hi:lo",    "vload",      copy),
    Row("ldr", ZB, (Pt, ScalarVL9(FILL_P)),     4, "1000010 110 hi:6 000 lo:3 n 0 t4; imm9=hi:lo", "pred_load",  copy),
    Row("str", ZB, (ZtOut, ScalarVL9(SPILL)),   4, "1110010 110 hi:6 010 lo:3 n t; imm9=hi:lo",    "vstore",     copy),
    Row("str", ZB, (PtOut, ScalarVL9(SPILL_P)), 4, "1110010 110 hi:6 000 lo:3 n 0 t4; imm9=hi:lo", "pred_store", copy),

    # Contiguous loads
    Row("ld1*",   EXTENDED, (Zt1, PgZ, ScalarVL4(LOAD)),             4, "1010010 dtype:4 0 imm4 101 g3 n t",  "vload", copy),
    Row("ld1*",   EXTENDED, (Zt1, PgZ, ScalarScalar(LOAD)),          4, "1010010 dtype:4 m 010 g3 n t",       "vload", copy),
    Row("ldnf1*", EXTENDED, (Zt1, PgZ, ScalarVL4(NO_FAULT)),         4, "1010010 dtype:4 1 imm4 101 g3 n t",  "vload", copy),
    Row("ldff1*", EXTENDED, (Zt1, PgZ, ScalarOptional(FIRST_FAULT)), 4, "1010010 dtype:4 m 011 g3 n t",       "vload", copy),
    Row("ldnt1*", SAME,     (Zt1, PgZ, ScalarVL4(LOAD)),             4, "1010010 msz:2 00 0 imm4 111 g3 n t", "vload", copy),
    Row("ldnt1*", SAME,     (Zt1, PgZ, ScalarScalar(LOAD)),          4, "1010010 msz:2 00 m 110 g3 n t",      "vload", copy),

    # Contiguous stores
    Row("st1*",   NARROWED, (Zt1Out, Pg, ScalarVL4(STORE)),    4, "1110010 msz:2 size:2 0 imm4 111 g3 n t", "vstore", copy),
    Row("st1*",   NARROWED, (Zt1Out, Pg, ScalarScalar(STORE)), 4, "1110010 msz:2 size:2 m 010 g3 n t",      "vstore", copy),
    Row("stnt1*", SAME,     (Zt1Out, Pg, ScalarVL4(STORE)),    4, "1110010 msz:2 00 1 imm4 111 g3 n t",     "vstore", copy),
    Row("stnt1*", SAME,     (Zt1Out, Pg, ScalarScalar(STORE)), 4, "1110010 msz:2 00 m 011 g3 n t",          "vstore", copy),

    # Load and replicate
    Row("ld1r*",  EXTENDED, (Zt1, PgZ, ScalarImm6(BROADCAST)),  4, "1000010 hi:2 1 imm6 1 lo:2 g3 n t; dtype=hi:lo", "vload_lane", copy),
    Row("ld1rq*", SAME,     (Zt1, PgZ, ScalarImm4(QUADWORD)),   4, "1010010 msz:2 00 0 imm4 001 g3 n t",             "vload_lane", copy),
    Row("ld1rq*", SAME,     (Zt1, PgZ, ScalarScalar(QUADWORD)), 4, "1010010 msz:2 00 m 000 g3 n t",                  "vload_lane", copy),

    # Arrays of structures
    Row("ld2*", SAME, (Zt2, PgZ, ScalarVL4(LOAD2)),       4, "1010010 msz:2 01 0 imm4 111 g3 n t", "vload_struct",  deinterleave),
    Row("ld3*", SAME, (Zt3, PgZ, ScalarVL4(LOAD3)),       4, "1010010 msz:2 10 0 imm4 111 g3 n t", "vload_struct",  deinterleave),
    Row("ld4*", SAME, (Zt4, PgZ, ScalarVL4(LOAD4)),       4, "1010010 msz:2 11 0 imm4 111 g3 n t", "vload_struct",  deinterleave),
    Row("ld2*", SAME, (Zt2, PgZ, ScalarScalar(LOAD2)),    4, "1010010 msz:2 01 m 110 g3 n t",      "vload_struct",  deinterleave),
    Row("ld3*", SAME, (Zt3, PgZ, ScalarScalar(LOAD3)),    4, "1010010 msz:2 10 m 110 g3 n t",      "vload_struct",  deinterleave),
    Row("ld4*", SAME, (Zt4, PgZ, ScalarScalar(LOAD4)),    4, "1010010 msz:2 11 m 110 g3 n t",      "vload_struct",  deinterleave),
    Row("st2*", SAME, (Zt2Out, Pg, ScalarVL4(STORE2)),    4, "1110010 msz:2 01 1 imm4 111 g3 n t", "vstore_struct", interleave),
    Row("st3*", SAME, (Zt3Out, Pg, ScalarVL4(STORE3)),    4, "1110010 msz:2 10 1 imm4 111 g3 n t", "vstore_struct", interleave),
    Row("st4*", SAME, (Zt4Out, Pg, ScalarVL4(STORE4)),    4, "1110010 msz:2 11 1 imm4 111 g3 n t", "vstore_struct", interleave),
    Row("st2*", SAME, (Zt2Out, Pg, ScalarScalar(STORE2)), 4, "1110010 msz:2 01 m 011 g3 n t",      "vstore_struct", interleave),
    Row("st3*", SAME, (Zt3Out, Pg, ScalarScalar(STORE3)), 4, "1110010 msz:2 10 m 011 g3 n t",      "vstore_struct", interleave),
    Row("st4*", SAME, (Zt4Out, Pg, ScalarScalar(STORE4)), 4, "1110010 msz:2 11 m 011 g3 n t",      "vstore_struct", interleave),

    # Gathers
    Row("ld1*",   GATHER,   (Zt1, PgZ, Offsets32(LOAD)),        4, "1 D 00010 msz:2 xs scaled m 0 U 0 g3 n t", "gather", copy),
    Row("ld1*",   GATHER64, (Zt1, PgZ, Offsets64(LOAD)),        4, "1 1 00010 msz:2 1 scaled m 1 U 0 g3 n t",  "gather", copy),
    Row("ld1*",   GATHER,   (Zt1, PgZ, VectorImm(LOAD)),        4, "1 D 00010 msz:2 01 imm5 1 U 0 g3 n t",     "gather", copy),
    Row("ldff1*", GATHER,   (Zt1, PgZ, Offsets32(FIRST_FAULT)), 4, "1 D 00010 msz:2 xs scaled m 0 U 1 g3 n t", "gather", copy),
    Row("ldff1*", GATHER64, (Zt1, PgZ, Offsets64(FIRST_FAULT)), 4, "1 1 00010 msz:2 1 scaled m 1 U 1 g3 n t",  "gather", copy),
    Row("ldff1*", GATHER,   (Zt1, PgZ, VectorImm(FIRST_FAULT)), 4, "1 D 00010 msz:2 01 imm5 1 U 1 g3 n t",     "gather", copy),
    Row("ldnt1*", GATHER32, (Zt1, PgZ, VectorScalar(LOAD)),     4, "1 0 00010 msz:2 00 m 1 0 U g3 n t",        "gather", copy, "sve2"),
    Row("ldnt1*", GATHER64, (Zt1, PgZ, VectorScalar(LOAD)),     4, "1 1 00010 msz:2 00 m 1 U 0 g3 n t",        "gather", copy, "sve2"),

    # Scatters
    Row("st1*",   SCATTER,   (Zt1Out, Pg, Offsets32(STORE)),    4, "1110010 msz:2 S scaled m 1 xs 0 g3 n t", "scatter", copy),
    Row("st1*",   SCATTER64, (Zt1Out, Pg, Offsets64(STORE)),    4, "1110010 msz:2 0 scaled m 101 g3 n t",    "scatter", copy),
    Row("st1*",   SCATTER,   (Zt1Out, Pg, VectorImm(STORE)),    4, "1110010 msz:2 1 S imm5 101 g3 n t",      "scatter", copy),
    Row("stnt1*", SCATTER,   (Zt1Out, Pg, VectorScalar(STORE)), 4, "1110010 msz:2 S 0 m 001 g3 n t",         "scatter", copy, "sve2"),

    # Prefetches
    Row("prf*", SAME,      (Prfop, Pg, ScalarVL6(PREFETCH)),    4, "1 0 00010 11 1 imm6 0 msz:2 g3 n 0 prfop:4", "prefetch", nothing),
    Row("prf*", SAME,      (Prfop, Pg, ScalarScalar(PREFETCH)), 4, "1 0 00010 msz:2 00 m 110 g3 n 0 prfop:4",    "prefetch", nothing),
    Row("prf*", HINTED,    (Prfop, Pg, Indices32(PREFETCH)),    4, "1 D 00010 00 xs 1 m 0 msz:2 g3 n 0 prfop:4", "prefetch", nothing),
    Row("prf*", SCATTER64, (Prfop, Pg, Indices64(PREFETCH)),    4, "1 1 00010 00 11 m 1 msz:2 g3 n 0 prfop:4",   "prefetch", nothing),
    Row("prf*", HINTED,    (Prfop, Pg, VectorImm(PREFETCH)),    4, "1 D 00010 msz:2 00 imm5 111 g3 n 0 prfop:4", "prefetch", nothing),
]
