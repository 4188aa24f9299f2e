"""Conversions between real dtypes in an SVE vector, with the results that Advanced SIMD's give."""

import math

from codegen.graph.tensors import DTYPES, DType, integer_type
from codegen.loops.sve.lanes import ScalableLanes
from codegen.machine.instructions import Register

BF16, F32, F64, U32 = (DTYPES[name] for name in ("bf16", "f32", "f64", "u32"))
_EXTENSIONS = {1: "xtb", 2: "xth", 4: "xtw"}


def cast(lanes: ScalableLanes, x: Register, target: DType, *, nearest: bool = False) -> Register:
    """`x` has the dtype of `lanes`. An integer of 64 bits cannot become bf16."""
    source = lanes.dtype
    if source == target:
        return x
    if source == BF16:
        return cast(lanes.viewed_as(F32), lanes.viewed_as(U32).apply("lsl", x, "#16"), target, nearest=nearest)
    if target == BF16:
        return _to_bf16(lanes, x)
    if target.is_float and source.is_float:
        return lanes.convert("fcvt", x, target)
    if target.is_float:
        wide = integer_type(max(source.size, target.size), signed=source.is_signed)
        return lanes.viewed_as(wide).convert(f"{_sign(source)}cvtf", cast(lanes, x, wide), target)
    if not target.is_integer:
        truth = lanes.apply(*(("fcmne", x, "#0.0") if source.is_float else ("cmpne", x, "#0")))
        return lanes.viewed_as(target).where(truth, 1)
    if source.is_float:
        return _to_integer(lanes, lanes.apply("frintn", x) if nearest else x, target)
    if target.size <= source.size:
        return x
    return lanes.viewed_as(target).apply(_sign(source) + _EXTENSIONS[source.size], x)


def _to_integer(lanes: ScalableLanes, x: Register, target: DType) -> Register:
    wide = lanes.viewed_as(integer_type(max(lanes.dtype.size, target.size), signed=target.is_signed))
    whole = lanes.convert(f"fcvtz{_sign(target)}", x, wide.dtype)
    for stem, limit, reached in zip(("max", "min"), target.limits, wide.dtype.limits, strict=True):
        if limit != reached:
            whole = wide.apply(_sign(target) + stem, whole, limit)
    return whole


def _to_bf16(lanes: ScalableLanes, x: Register) -> Register:
    """Through an f32 that is exact, or has been rounded to odd."""
    singles = lanes.viewed_as(F32)
    if lanes.dtype == F32 or lanes.dtype.size < 4:
        x = cast(lanes, x, F32)
    else:
        x = _rounded_to_odd(lanes.viewed_as(F64), cast(lanes, x, F64))
    if not lanes.code.has("sve_bf16"):
        x = singles.select(singles.apply("fcmeq", x, x), x, math.nan)
    return round_to_bf16(singles, x)


def round_to_bf16(singles: ScalableLanes, x: Register) -> Register:
    """A NaN must be the default one or have come from bf16, or a carry could reach its exponent."""
    if singles.code.has("sve_bf16"):
        return singles.convert("bfcvt", x, BF16)
    words = singles.viewed_as(U32)
    odd = words.bitwise("and", words.apply("lsr", x, "#16"), 1)
    return words.apply("lsr", words.apply("add", words.apply("add", x, odd), 0x7FFF), "#16")


def _rounded_to_odd(doubles: ScalableLanes, x: Register) -> Register:
    """f64 as f32. Only SVE2 has an instruction for it."""
    words = doubles.viewed_as(U32)
    nearest = cast(doubles, x, F32)
    back = cast(doubles.viewed_as(F32), nearest, F64)
    truncated = words.apply("add", nearest, doubles.apply("facgt", back, x))
    return words.bitwise("orr", truncated, words.where(doubles.apply("fcmne", back, x), 1))


def _sign(dtype: DType) -> str:
    return "s" if dtype.is_signed else "u"
