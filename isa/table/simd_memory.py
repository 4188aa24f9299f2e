"""Advanced SIMD loads and stores of register lists."""

# fmt: off
from isa.operands.memory import Base, Post
from isa.operands.vectors import List1, List1Out, List2, List2Out, List3, List3Out, List4, List4Out
from isa.row import Entry, Row
from isa.semantics.integer import copy
from isa.shapes import V1D, VEC

WHOLE = VEC + V1D

ROWS: list[Entry] = [
    Row("st1",  WHOLE, (List1Out, Base.store()),        4, "0 Q 001100 0 0 000000 0111 size n t", "vstore",     copy),
    Row("st1",  WHOLE, (List2Out, Base.store(count=2)), 4, "0 Q 001100 0 0 000000 1010 size n t", "vstore",     copy),
    Row("st1",  WHOLE, (List3Out, Base.store(count=3)), 4, "0 Q 001100 0 0 000000 0110 size n t", "vstore",     copy),
    Row("st1",  WHOLE, (List4Out, Base.store(count=4)), 4, "0 Q 001100 0 0 000000 0010 size n t", "vstore",     copy),
    Row("ld1",  WHOLE, (List1, Base.load()),            4, "0 Q 001100 0 1 000000 0111 size n t", "vload",      copy),
    Row("ld1",  WHOLE, (List2, Base.load(count=2)),     4, "0 Q 001100 0 1 000000 1010 size n t", "vload",      copy),
    Row("ld1",  WHOLE, (List3, Base.load(count=3)),     4, "0 Q 001100 0 1 000000 0110 size n t", "vload",      copy),
    Row("ld1",  WHOLE, (List4, Base.load(count=4)),     4, "0 Q 001100 0 1 000000 0010 size n t", "vload",      copy),
    Row("ld1r", WHOLE, (List1, Base.load_element()),    4, "0 Q 001101 0 1 000000 1100 size n t", "vload_lane", copy),

    Row("st1",  WHOLE, (List1Out, Post.store()),        4, "0 Q 001100 1 0 0 m 0111 size n t", "vstore",     copy),
    Row("st1",  WHOLE, (List2Out, Post.store(count=2)), 4, "0 Q 001100 1 0 0 m 1010 size n t", "vstore",     copy),
    Row("st1",  WHOLE, (List3Out, Post.store(count=3)), 4, "0 Q 001100 1 0 0 m 0110 size n t", "vstore",     copy),
    Row("st1",  WHOLE, (List4Out, Post.store(count=4)), 4, "0 Q 001100 1 0 0 m 0010 size n t", "vstore",     copy),
    Row("ld1",  WHOLE, (List1, Post.load()),            4, "0 Q 001100 1 1 0 m 0111 size n t", "vload",      copy),
    Row("ld1",  WHOLE, (List2, Post.load(count=2)),     4, "0 Q 001100 1 1 0 m 1010 size n t", "vload",      copy),
    Row("ld1",  WHOLE, (List3, Post.load(count=3)),     4, "0 Q 001100 1 1 0 m 0110 size n t", "vload",      copy),
    Row("ld1",  WHOLE, (List4, Post.load(count=4)),     4, "0 Q 001100 1 1 0 m 0010 size n t", "vload",      copy),
    Row("ld1r", WHOLE, (List1, Post.load_element()),    4, "0 Q 001101 1 1 0 m 1100 size n t", "vload_lane", copy),
]
