"""Arithmetic on f16, bf16, f32 and f64."""

import math
from collections.abc import Callable, Sequence

from codegen.graph.tensors import DTYPES
from codegen.loops.operations.lanes import Lanes, Term
from codegen.machine.instructions import Bank, Register

F32, U32 = DTYPES["f32"], DTYPES["u32"]
# `frsqrte` gives 8 bits, and each step doubles them.
NEWTON_STEPS = {"f16": 1, "f32": 2, "f64": 3}


def lower(lanes: Lanes, op: str, *operands: Term) -> Term:
    if op == "rsqrt":  # rounded twice, as 1 / sqrt(x) is
        return lower(lanes, "reciprocal", lower(lanes, "sqrt", *operands))
    if _is_native(lanes):
        return OPERATIONS[op](lanes, *operands)
    if op == "neg":
        return lanes.bitwise("eor", *operands, -0.0)
    # f32 has over twice the precision of either type, so rounding a second time does no harm.
    parts = zip(lanes.parts(F32), *(widen(lanes, operand) for operand in operands), strict=True)
    return narrow(lanes, [wide.register(OPERATIONS[op](wide, *terms)) for wide, *terms in parts])


def widen(lanes: Lanes, term: Term) -> Sequence[Term]:
    """f16 or bf16 as f32, exactly."""
    if not isinstance(term, Register):
        return [term] * len(lanes.parts(F32))
    if lanes.dtype.name == "bf16":
        return lanes.widen("shll", F32, term, "#16")
    if lanes.count == 1:
        return [lanes.code.define("fcvt", Register(Bank.VECTOR).spelled("s#"), lanes.named(term))]
    return lanes.widen("fcvtl", F32, term)


def narrow(lanes: Lanes, parts: Sequence[Register]) -> Register:
    """f32 as f16 or bf16, to nearest even."""
    if lanes.dtype.name == "bf16":
        # A NaN is the default one or came from bf16, so its low half is zero, and no carry can reach its exponent.
        words = lanes.parts(U32)[0]
        odd = [words.apply("sub", part, words.apply("cmtst", part, 1 << 16)) for part in parts]
        return lanes.narrow("addhn", U32, odd, words.register(0x7FFF))
    if lanes.count == 1:
        return lanes.code.define("fcvt", lanes.named(Register(Bank.VECTOR)), parts[0].spelled("s#"))
    return lanes.narrow("fcvtn", F32, parts)


def multiply_add(lanes: Lanes, total: Register, x: Term, y: Term, *, subtract: bool = False) -> Register:
    """total + x * y, or total - x * y, rounded once. It may overwrite `total`."""
    if lanes.count == 1:
        return lanes.apply("fmsub" if subtract else "fmadd", x, y, total)
    return lanes.accumulate("fmls" if subtract else "fmla", total, x, y)


def is_zero(lanes: Lanes, x: Term) -> Register:
    return lanes.apply("fcmeq", x, "#0.0")


def _is_native(lanes: Lanes) -> bool:
    return lanes.dtype.size > 2 or (lanes.dtype.name == "f16" and lanes.code.has("fp16"))


def _instruction(mnemonic: str) -> Callable[..., Term]:
    return lambda lanes, *operands: lanes.apply(mnemonic, *operands)


def _no_nan(mnemonic: str) -> Callable[..., Term]:
    return lambda lanes, x, y: lanes.bitwise("bic", lanes.apply(mnemonic, x, y), is_zero(lanes, y))


def _clamp(lanes: Lanes, x: Term, low: Term, high: Term) -> Term:
    for bound, mnemonic in ((low, "fmax"), (high, "fmin")):
        if isinstance(bound, Register):
            # A comparison is false for a NaN on either side, which leaves x.
            beyond = lanes.apply("fcmgt", *((bound, x) if mnemonic == "fmax" else (x, bound)))
            x = lanes.select(beyond, bound, x)
        elif not math.isnan(bound):
            x = lanes.apply(mnemonic, x, bound)
    return x


def _fast_rsqrt(lanes: Lanes, x: Term) -> Term:
    """Each step multiplies by x before it squares, because the square alone can leave the range."""
    estimate = root = lanes.apply("frsqrte", x)
    for _ in range(NEWTON_STEPS[lanes.dtype.name]):
        root = lanes.apply("fmul", root, lanes.apply("frsqrts", lanes.apply("fmul", x, root), root))
    # For zero and infinity the steps give NaN, and the estimate is exact.
    return lanes.select(lanes.apply("fcmeq", root, root), root, estimate)


OPERATIONS: dict[str, Callable[..., Term]] = {
    **{op: _instruction(f"f{op}") for op in ("add", "sub", "mul", "div", "neg", "sqrt")},
    "reciprocal": lambda lanes, x: lanes.apply("fdiv", 1.0, x),
    "relu": lambda lanes, x: _clamp(lanes, x, 0.0, math.nan),
    "relu6": lambda lanes, x: _clamp(lanes, x, 0.0, 6.0),
    "clamp": _clamp,
    "div_no_nan": _no_nan("fdiv"),
    "mul_no_nan": _no_nan("fmul"),
    "fast_rsqrt": _fast_rsqrt,
}
