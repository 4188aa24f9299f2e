"""Advanced SIMD loads and stores of register lists."""

# fmt: off
from isa.operands.lane_lists import Lanes1, Lanes1Out, Lanes2, Lanes2Out, Lanes3, Lanes3Out, Lanes4, Lanes4Out
from isa.operands.memory import Base, Post
from isa.operands.vectors import List1, List1Out, List2, List2Out, List3, List3Out, List4, List4Out
from isa.row import Entry, Row
from isa.semantics.integer import copy
from isa.semantics.memory import deinterleave, interleave
from isa.shapes import V1D, VEC, Shape

WHOLE = VEC + V1D
# `scale` is the top two bits of the manual's opcode field, which give the element's size.
LANE = (Shape("b", 8, scale=0), Shape("h", 16, scale=1), Shape("s", 32, scale=2), Shape("d", 64, scale=2))

ROWS: list[Entry] = [
    # Whole registers
    Row("st1", WHOLE, (List1Out, Base.store()),        4, "0 Q 001100 0 0 0 00000 0111 size:2 n t", "vstore", copy),
    Row("st1", WHOLE, (List2Out, Base.store(count=2)), 4, "0 Q 001100 0 0 0 00000 1010 size:2 n t", "vstore", copy),
    Row("st1", WHOLE, (List3Out, Base.store(count=3)), 4, "0 Q 001100 0 0 0 00000 0110 size:2 n t", "vstore", copy),
    Row("st1", WHOLE, (List4Out, Base.store(count=4)), 4, "0 Q 001100 0 0 0 00000 0010 size:2 n t", "vstore", copy),
    Row("ld1", WHOLE, (List1, Base.load()),            4, "0 Q 001100 0 1 0 00000 0111 size:2 n t", "vload",  copy),
    Row("ld1", WHOLE, (List2, Base.load(count=2)),     4, "0 Q 001100 0 1 0 00000 1010 size:2 n t", "vload",  copy),
    Row("ld1", WHOLE, (List3, Base.load(count=3)),     4, "0 Q 001100 0 1 0 00000 0110 size:2 n t", "vload",  copy),
    Row("ld1", WHOLE, (List4, Base.load(count=4)),     4, "0 Q 001100 0 1 0 00000 0010 size:2 n t", "vload",  copy),

    # Whole registers, post-indexed
    Row("st1", WHOLE, (List1Out, Post.store()),        4, "0 Q 001100 1 0 0 m 0111 size:2 n t", "vstore", copy),
    Row("st1", WHOLE, (List2Out, Post.store(count=2)), 4, "0 Q 001100 1 0 0 m 1010 size:2 n t", "vstore", copy),
    Row("st1", WHOLE, (List3Out, Post.store(count=3)), 4, "0 Q 001100 1 0 0 m 0110 size:2 n t", "vstore", copy),
    Row("st1", WHOLE, (List4Out, Post.store(count=4)), 4, "0 Q 001100 1 0 0 m 0010 size:2 n t", "vstore", copy),
    Row("ld1", WHOLE, (List1, Post.load()),            4, "0 Q 001100 1 1 0 m 0111 size:2 n t", "vload",  copy),
    Row("ld1", WHOLE, (List2, Post.load(count=2)),     4, "0 Q 001100 1 1 0 m 1010 size:2 n t", "vload",  copy),
    Row("ld1", WHOLE, (List3, Post.load(count=3)),     4, "0 Q 001100 1 1 0 m 0110 size:2 n t", "vload",  copy),
    Row("ld1", WHOLE, (List4, Post.load(count=4)),     4, "0 Q 001100 1 1 0 m 0010 size:2 n t", "vload",  copy),

    # Arrays of structures
    Row("st2", VEC, (List2Out, Base.store(count=2)), 4, "0 Q 001100 0 0 0 00000 1000 size:2 n t", "vstore_struct", interleave),
    Row("st3", VEC, (List3Out, Base.store(count=3)), 4, "0 Q 001100 0 0 0 00000 0100 size:2 n t", "vstore_struct", interleave),
    Row("st4", VEC, (List4Out, Base.store(count=4)), 4, "0 Q 001100 0 0 0 00000 0000 size:2 n t", "vstore_struct", interleave),
    Row("ld2", VEC, (List2, Base.load(count=2)),     4, "0 Q 001100 0 1 0 00000 1000 size:2 n t", "vload_struct",  deinterleave),
    Row("ld3", VEC, (List3, Base.load(count=3)),     4, "0 Q 001100 0 1 0 00000 0100 size:2 n t", "vload_struct",  deinterleave),
    Row("ld4", VEC, (List4, Base.load(count=4)),     4, "0 Q 001100 0 1 0 00000 0000 size:2 n t", "vload_struct",  deinterleave),

    # Arrays of structures, post-indexed
    Row("st2", VEC, (List2Out, Post.store(count=2)), 4, "0 Q 001100 1 0 0 m 1000 size:2 n t", "vstore_struct", interleave),
    Row("st3", VEC, (List3Out, Post.store(count=3)), 4, "0 Q 001100 1 0 0 m 0100 size:2 n t", "vstore_struct", interleave),
    Row("st4", VEC, (List4Out, Post.store(count=4)), 4, "0 Q 001100 1 0 0 m 0000 size:2 n t", "vstore_struct", interleave),
    Row("ld2", VEC, (List2, Post.load(count=2)),     4, "0 Q 001100 1 1 0 m 1000 size:2 n t", "vload_struct",  deinterleave),
    Row("ld3", VEC, (List3, Post.load(count=3)),     4, "0 Q 001100 1 1 0 m 0100 size:2 n t", "vload_struct",  deinterleave),
    Row("ld4", VEC, (List4, Post.load(count=4)),     4, "0 Q 001100 1 1 0 m 0000 size:2 n t", "vload_struct",  deinterleave),

    # One structure, in one lane
    Row("st1", LANE, (Lanes1Out, Base.store_element()),        4, "0 Q 001101 0 0 0 00000 scale:2 0 S size:2 n t; index=Q:S:size", "vstore_lane", copy),
    Row("st2", LANE, (Lanes2Out, Base.store_element(count=2)), 4, "0 Q 001101 0 0 1 00000 scale:2 0 S size:2 n t; index=Q:S:size", "vstore_lane", copy),
    Row("st3", LANE, (Lanes3Out, Base.store_element(count=3)), 4, "0 Q 001101 0 0 0 00000 scale:2 1 S size:2 n t; index=Q:S:size", "vstore_lane", copy),
    Row("st4", LANE, (Lanes4Out, Base.store_element(count=4)), 4, "0 Q 001101 0 0 1 00000 scale:2 1 S size:2 n t; index=Q:S:size", "vstore_lane", copy),
    Row("ld1", LANE, (Lanes1, Base.load_element()),            4, "0 Q 001101 0 1 0 00000 scale:2 0 S size:2 n t; index=Q:S:size", "vload_lane",  copy),
    Row("ld2", LANE, (Lanes2, Base.load_element(count=2)),     4, "0 Q 001101 0 1 1 00000 scale:2 0 S size:2 n t; index=Q:S:size", "vload_lane",  copy),
    Row("ld3", LANE, (Lanes3, Base.load_element(count=3)),     4, "0 Q 001101 0 1 0 00000 scale:2 1 S size:2 n t; index=Q:S:size", "vload_lane",  copy),
    Row("ld4", LANE, (Lanes4, Base.load_element(count=4)),     4, "0 Q 001101 0 1 1 00000 scale:2 1 S size:2 n t; index=Q:S:size", "vload_lane",  copy),

    # One structure, in one lane, post-indexed
    Row("st1", LANE, (Lanes1Out, Post.store_element()),        4, "0 Q 001101 1 0 0 m scale:2 0 S size:2 n t; index=Q:S:size", "vstore_lane", copy),
    Row("st2", LANE, (Lanes2Out, Post.store_element(count=2)), 4, "0 Q 001101 1 0 1 m scale:2 0 S size:2 n t; index=Q:S:size", "vstore_lane", copy),
    Row("st3", LANE, (Lanes3Out, Post.store_element(count=3)), 4, "0 Q 001101 1 0 0 m scale:2 1 S size:2 n t; index=Q:S:size", "vstore_lane", copy),
    Row("st4", LANE, (Lanes4Out, Post.store_element(count=4)), 4, "0 Q 001101 1 0 1 m scale:2 1 S size:2 n t; index=Q:S:size", "vstore_lane", copy),
    Row("ld1", LANE, (Lanes1, Post.load_element()),            4, "0 Q 001101 1 1 0 m scale:2 0 S size:2 n t; index=Q:S:size", "vload_lane",  copy),
    Row("ld2", LANE, (Lanes2, Post.load_element(count=2)),     4, "0 Q 001101 1 1 1 m scale:2 0 S size:2 n t; index=Q:S:size", "vload_lane",  copy),
    Row("ld3", LANE, (Lanes3, Post.load_element(count=3)),     4, "0 Q 001101 1 1 0 m scale:2 1 S size:2 n t; index=Q:S:size", "vload_lane",  copy),
    Row("ld4", LANE, (Lanes4, Post.load_element(count=4)),     4, "0 Q 001101 1 1 1 m scale:2 1 S size:2 n t; index=Q:S:size", "vload_lane",  copy),

    # One structure, in every lane
    Row("ld1r", WHOLE, (List1, Base.load_element()),        4, "0 Q 001101 0 1 0 00000 11 0 0 size:2 n t", "vload_lane", copy),
    Row("ld2r", WHOLE, (List2, Base.load_element(count=2)), 4, "0 Q 001101 0 1 1 00000 11 0 0 size:2 n t", "vload_lane", copy),
    Row("ld3r", WHOLE, (List3, Base.load_element(count=3)), 4, "0 Q 001101 0 1 0 00000 11 1 0 size:2 n t", "vload_lane", copy),
    Row("ld4r", WHOLE, (List4, Base.load_element(count=4)), 4, "0 Q 001101 0 1 1 00000 11 1 0 size:2 n t", "vload_lane", copy),

    # One structure, in every lane, post-indexed
    Row("ld1r", WHOLE, (List1, Post.load_element()),        4, "0 Q 001101 1 1 0 m 11 0 0 size:2 n t", "vload_lane", copy),
    Row("ld2r", WHOLE, (List2, Post.load_element(count=2)), 4, "0 Q 001101 1 1 1 m 11 0 0 size:2 n t", "vload_lane", copy),
    Row("ld3r", WHOLE, (List3, Post.load_element(count=3)), 4, "0 Q 001101 1 1 0 m 11 1 0 size:2 n t", "vload_lane", copy),
    Row("ld4r", WHOLE, (List4, Post.load_element(count=4)), 4, "0 Q 001101 1 1 1 m 11 1 0 size:2 n t", "vload_lane", copy),
]
