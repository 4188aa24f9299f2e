"""f16 and bf16 to and from f32, in which most cores must compute them."""

import math
from collections.abc import Sequence

from codegen.graph.tensors import DTYPES
from codegen.loops.operations.lanes import Lanes, Term
from codegen.machine.instructions import Bank, Register

F32, U32 = DTYPES["f32"], DTYPES["u32"]


def is_native(lanes: Lanes) -> bool:
    """Whether the core has arithmetic on this float type."""
    return lanes.dtype.size > 2 or (lanes.dtype.name == "f16" and lanes.code.has("fp16"))


def widen(lanes: Lanes, term: Term) -> Sequence[Term]:
    """f16 or bf16 as f32, exactly."""
    if not isinstance(term, Register):
        return [term] * len(lanes.parts(F32))
    if lanes.dtype.name == "bf16":
        return lanes.widen("shll", F32, term, "#16")
    if lanes.count == 1:
        return [lanes.code.define("fcvt", Register(Bank.VECTOR).spelled("s#"), lanes.named(term))]
    return lanes.widen("fcvtl", F32, term)


def narrow(lanes: Lanes, parts: Sequence[Register], *, any_nan: bool = False) -> Register:
    """f32 as f16 or bf16, to nearest even. Unless `any_nan`, a NaN is the default one or came from this dtype."""
    if lanes.dtype.name == "bf16" and lanes.code.has("bf16"):
        return lanes.narrow("bfcvtn", F32, parts)
    if lanes.dtype.name == "bf16":
        if any_nan:  # A NaN's low half must be zero, or a carry could reach its exponent.
            singles = lanes.parts(F32)[0]
            parts = [singles.select(singles.apply("fcmeq", part, part), part, math.nan) for part in parts]
        words = lanes.parts(U32)[0]
        odd = [words.apply("sub", part, words.apply("cmtst", part, 1 << 16)) for part in parts]
        return lanes.narrow("addhn", U32, odd, words.register(0x7FFF))
    if lanes.count == 1:
        return lanes.code.define("fcvt", lanes.named(Register(Bank.VECTOR)), parts[0].spelled("s#"))
    return lanes.narrow("fcvtn", F32, parts)
