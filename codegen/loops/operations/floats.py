"""Arithmetic on f16, bf16, f32 and f64."""

import math
from collections.abc import Callable

from codegen.graph.nodes import Elementwise
from codegen.graph.tensors import DTYPES, DType
from codegen.loops.operations import casts
from codegen.loops.operations.exponential import exp
from codegen.loops.operations.formats import is_native, narrow, widen
from codegen.loops.operations.lanes import Lanes, Term
from codegen.machine.instructions import Register

F32, F64 = DTYPES["f32"], DTYPES["f64"]
# `frsqrte` gives 8 bits, and each step doubles them.
NEWTON_STEPS = {"f16": 1, "f32": 2, "f64": 3}


def lower(lanes: Lanes, op: str, *operands: Term) -> Term:
    if op == "rsqrt":  # rounded twice, as 1 / sqrt(x) is
        return lower(lanes, "reciprocal", lower(lanes, "sqrt", *operands))
    if op == "exp":
        return _in_f32_or_wider(lanes, lambda wide, x: exp(wide, x, lanes.dtype), *operands)
    if is_native(lanes):
        return OPERATIONS[op](lanes, *operands)
    if op in ("neg", "abs"):
        return lanes.bitwise("eor" if op == "neg" else "bic", *operands, -0.0)
    if op == "fma":
        return _narrow_fma(lanes, *operands)
    # f32 has over twice the precision of either type, so rounding a second time does no harm.
    return _in_f32_or_wider(lanes, OPERATIONS[op], *operands)


def fused(node: Elementwise) -> Elementwise:
    """A multiply-add with a negated factor, as one that subtracts."""
    match node:
        case Elementwise("fast_fma", (Elementwise("neg", (x,)), *others)):
            return Elementwise("fast_fms", (x, *others), node.type)
    return node


def _in_f32_or_wider(lanes: Lanes, operation: Callable[..., Term], *operands: Term) -> Term:
    if lanes.dtype.size > 2:
        return operation(lanes, *operands)
    parts = zip(lanes.parts(F32), *(widen(lanes, operand) for operand in operands), strict=True)
    return narrow(lanes, [wide.register(operation(wide, *terms)) for wide, *terms in parts])


def _narrow_fma(lanes: Lanes, *operands: Term) -> Register:
    """In f64, where the product is exact. In f32, the sum could round to a tie that it is not."""
    code, count, dtype = lanes.code, lanes.count, lanes.dtype
    doubles = (casts.in_lanes(code, count, dtype, F64, [lanes.register(term)]) for term in operands)
    sums = [wide_fma(wide, dtype, *terms) for wide, *terms in zip(lanes.parts(F64), *doubles, strict=True)]
    return casts.in_lanes(code, count, F64, dtype, sums)[0]


def wide_fma(doubles: Lanes, dtype: DType, x: Register, y: Register, addend: Register) -> Register:
    """An f64 that rounds to `dtype` as the exact result does."""
    product = doubles.apply("fmul", x, y)
    return doubles.apply("fadd", product, _felt(doubles, addend, product) if dtype.name == "bf16" else addend)


def _felt(lanes: Lanes, addend: Register, product: Register) -> Register:
    """An addend that is too small to change the product in f64 must still break a tie, so it is made larger."""
    size = lanes.apply("fabs", addend)
    enough = lanes.apply("fmul", lanes.apply("fabs", product), 2.0**-32)
    size = lanes.apply("fmax", size, lanes.apply("fmin", enough, lanes.apply("fmul", size, 2.0**600)))
    return lanes.select(lanes.copy(-0.0), addend, size)


def _fma(lanes: Lanes, x: Term, y: Term, addend: Term, *, subtract: bool = False) -> Term:
    """The copy costs nothing if no one else needs the addend."""
    total = lanes.copy(addend)
    return lanes.multiply_add(total, *(total if each is addend else each for each in (x, y)), subtract=subtract)


def is_zero(lanes: Lanes, x: Term) -> Register:
    return lanes.apply("fcmeq", x, "#0.0")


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
    **{op: _instruction(f"f{op}") for op in ("add", "sub", "mul", "div", "neg", "abs", "sqrt")},
    "round": _instruction("frintn"),
    "maximum": _instruction("fmax"),
    "minimum": _instruction("fmin"),
    "fma": _fma,
    "fast_fma": _fma,
    "fast_fms": lambda lanes, *operands: _fma(lanes, *operands, subtract=True),
    "reciprocal": lambda lanes, x: lanes.apply("fdiv", 1.0, x),
    "relu": lambda lanes, x: _clamp(lanes, x, 0.0, math.nan),
    "relu6": lambda lanes, x: _clamp(lanes, x, 0.0, 6.0),
    "clamp": _clamp,
    "div_no_nan": _no_nan("fdiv"),
    "mul_no_nan": _no_nan("fmul"),
    "fast_rsqrt": _fast_rsqrt,
}
