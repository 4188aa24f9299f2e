"""Conversions between dtypes. A float result is rounded once, to nearest even; a float to an integer saturates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from codegen.graph.nodes import Constant, Elementwise, Node
from codegen.graph.tensors import DTYPES, PART_TYPES, DType, integer_type
from codegen.loops.operations import formats
from codegen.loops.operations.lanes import Lanes
from codegen.loops.operations.scalar_unit import ScalarUnit
from codegen.loops.operations.vector_unit import truths_as_bools
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Operand, Register
from codegen.machine.vectors import chunks, full_lanes

F32, F64 = DTYPES["f32"], DTYPES["f64"]
_F64_BITS = 53  # of precision
_ZERO_INDEX = b"\xff"  # `tbl` gives zero for an index past its table.


def fused(node: Elementwise) -> tuple[Node, bool]:
    """What a cast converts, and whether to the nearest integer: a conversion can do a `round` and a wide `clamp`."""
    (source,) = node.operands
    if not (source.type.dtype.is_float and node.type.dtype.is_integer):
        return source, False
    lowest, highest = node.type.dtype.limits
    match source:
        case Elementwise("clamp", (x, Constant(uniform=True) as low, Constant(uniform=True) as high)):
            if not (low.value > lowest or high.value < highest or high.value < low.value):  # A NaN is no bound.
                source = x
    match source:
        case Elementwise("round", (x,)):
            return x, True
    return source, False


def in_lanes(
    code: Builder, count: int, source: DType, target: DType, registers: Sequence[Register], *, nearest: bool = False
) -> Sequence[Register]:
    """`count` elements, in the SIMD registers of `chunks(source, count)`, as those of `chunks(target, count)`."""
    return _converted(_Run(code, source, count, registers), target, nearest).registers


def one_element(code: Builder, source: DType, target: DType, x: Register, *, nearest: bool = False) -> Register:
    """Like `in_lanes`, where integers and bools are in general registers."""
    old, new = ScalarUnit(code, source), ScalarUnit(code, target)
    from_general, to_general = (not (dtype.is_float or dtype.is_complex) for dtype in (source, target))
    if from_general and to_general:
        return new.converted(x, source) if target.is_integer else old.nonzero(x)
    if from_general and target in (F32, F64):
        return code.define(f"{_sign(source)}cvtf", Lanes(code, target, 1).named(Register(Bank.VECTOR)), old.named(x))
    if source in (F32, F64) and to_general and target.size >= 4:
        result = new.named(Register(Bank.GENERAL))
        return code.define(_to_integer_mnemonic(target, nearest), result, Lanes(code, source, 1).named(x))
    (y,) = in_lanes(code, 1, source, target, [old.into_lanes([x]) if from_general else x], nearest=nearest)
    return new.from_lane(y, 0) if to_general else y


@dataclass(frozen=True)
class _Run:
    code: Builder
    dtype: DType
    count: int
    registers: Sequence[Register]

    @property
    def lanes(self) -> Lanes:
        """Those of each register."""
        return self.lanes_of(self.dtype)

    @property
    def pairs(self) -> list[Sequence[Register]]:
        """The registers that each register of half the element size is made from."""
        return [self.registers[start : start + 2] for start in range(0, len(self.registers), 2)]

    def lanes_of(self, dtype: DType) -> Lanes:
        return Lanes(self.code, dtype, chunks(dtype, self.count)[0].lanes)

    def holding(self, dtype: DType, registers: Sequence[Register]) -> "_Run":
        return replace(self, dtype=dtype, registers=registers)


def _converted(run: _Run, target: DType, nearest: bool = False) -> _Run:
    if target.is_complex:
        return _to_complex(run, target)
    if target.is_float:
        return _float_to_float(run, target) if run.dtype.is_float else _integer_to_float(run, target)
    if target.is_integer:
        return _float_to_integer(run, target, nearest) if run.dtype.is_float else _resized(run, target)
    bits = run.lanes_of(integer_type(run.dtype.size, signed=True))
    masks = [bits.apply("cmtst", x, bits.dtype.limits[1] if run.dtype.is_float else x) for x in run.registers]
    return run.holding(target, truths_as_bools(bits, masks))


def _resized(run: _Run, target: DType, *, saturating: bool = False) -> _Run:
    if run.dtype.size < target.size and not run.dtype.is_signed:
        return _spread(run, target, 0)
    while run.dtype.size < target.size:
        wide = integer_type(2 * run.dtype.size, signed=True)
        run = run.holding(wide, [part for x in run.registers for part in run.lanes.widen("sxtl", wide, x)])
    while run.dtype.size > target.size:
        lanes = run.lanes_of(integer_type(run.dtype.size // 2, signed=run.dtype.is_signed))
        mnemonic = f"{_sign(run.dtype)}qxtn"
        halves = [lanes.narrow(mnemonic, run.dtype, pair) if saturating else lanes.pack(pair) for pair in run.pairs]
        run = run.holding(lanes.dtype, halves)
    return run.holding(target, run.registers)


def _spread(run: _Run, wide: DType, offset: int) -> _Run:
    """Each element, `offset` bytes up in a wider lane of zeros. More pipes permute than shift, and one step does."""
    size, lanes = run.dtype.size, full_lanes(wide)
    parts = range(len(run.lanes.parts(wide)))
    if wide.size == 2 * size and not offset:
        full = Lanes(run.code, run.dtype, full_lanes(run.dtype))
        return run.holding(wide, [full.apply(f"zip{part + 1}", x, 0) for x in run.registers for part in parts])

    def indices(part: int) -> Operand:
        elements = (bytes(range(size * each, size * (each + 1))) for each in range(part * lanes, (part + 1) * lanes))
        table = b"".join((_ZERO_INDEX * offset + each).ljust(wide.size, _ZERO_INDEX) for each in elements)
        return run.code.vector_constant(table).spelled("v#.16b")

    looked_up = [
        run.code.define("tbl", Register(Bank.VECTOR).spelled("v#.16b"), x.spelled("{v#.16b}"), indices(part))
        for x in run.registers
        for part in parts
    ]
    return run.holding(wide, looked_up)


def _float_to_float(run: _Run, target: DType) -> _Run:
    if run.dtype == target:
        return run
    if run.dtype != F32:
        if run.dtype == F64:
            # Rounding to odd keeps the fact that bits were lost, so that rounding again gives the right answer.
            mnemonic = "fcvtn" if target == F32 else "fcvtxn"
            singles = [run.lanes_of(F32).narrow(mnemonic, F64, pair) for pair in run.pairs]
        else:
            parts = [part for x in run.registers for part in formats.widen(run.lanes, x)]
            singles = [run.lanes_of(F32).register(part) for part in parts]
        return _float_to_float(run.holding(F32, singles), target)
    if target == F64:
        return run.holding(F64, [part for x in run.registers for part in run.lanes.widen("fcvtl", F64, x)])
    return run.holding(target, [formats.narrow(run.lanes_of(target), pair, any_nan=True) for pair in run.pairs])


def _integer_to_float(run: _Run, target: DType) -> _Run:
    """Through a float that is exact, unless the result overflows anyway, or has been rounded to odd."""
    size = max(run.dtype.size, target.size if formats.is_native(run.lanes_of(target)) else 4)
    if target.name == "bf16" and run.dtype.size == 4:
        size = 8
    lanes, wide = run.lanes_of(DTYPES[f"f{8 * size}"]), integer_type(size, signed=run.dtype.is_signed)
    if run.dtype.is_signed and size > 2 * run.dtype.size:
        # At the top of its lane an integer needs no sign extension, and converts as a fixed-point number.
        offset = size - run.dtype.size
        floats = [lanes.apply("scvtf", x, f"#{8 * offset}") for x in _spread(run, wide, offset).registers]
        return _float_to_float(run.holding(lanes.dtype, floats), target)
    registers = _resized(run, wide).registers
    if run.dtype.size == 8 and target.name in ("f32", "bf16"):
        registers = [_rounded_to_odd(run.lanes, x) for x in registers]
    floats = [lanes.apply(f"{_sign(run.dtype)}cvtf", x) for x in registers]
    return _float_to_float(run.holding(lanes.dtype, floats), target)


def _rounded_to_odd(lanes: Lanes, x: Register) -> Register:
    """A 64-bit integer that f64 cannot hold has its lowest 11 bits folded into the next one."""
    large = lanes.apply("cmtst", lanes.apply("abs", x) if lanes.dtype.is_signed else x, -1 << _F64_BITS)
    lost = lanes.bitwise("and", large, (1 << 64 - _F64_BITS) - 1)
    carry = lanes.apply("add", lanes.bitwise("and", x, lost), lost)
    return lanes.bitwise("bic", lanes.bitwise("orr", x, carry), lost)


def _float_to_integer(run: _Run, target: DType, nearest: bool) -> _Run:
    size = max(target.size, run.dtype.size if formats.is_native(run.lanes) else 4)
    run = _float_to_float(run, DTYPES[f"f{8 * size}"])
    whole = [run.lanes.apply(_to_integer_mnemonic(target, nearest), x) for x in run.registers]
    return _resized(run.holding(integer_type(size, signed=target.is_signed), whole), target, saturating=True)


def _to_complex(run: _Run, target: DType) -> _Run:
    part_type = PART_TYPES[target.name]
    if run.dtype.is_complex:
        parts = replace(run, dtype=PART_TYPES[run.dtype.name], count=2 * run.count)
        return run.holding(target, _float_to_float(parts, part_type).registers)
    reals = _converted(run, part_type)
    full = Lanes(run.code, part_type, full_lanes(part_type))
    zips = ("zip1", "zip2")[: 1 + (reals.lanes == full)]
    return run.holding(target, [full.apply(mnemonic, x, 0.0) for x in reals.registers for mnemonic in zips])


def _to_integer_mnemonic(target: DType, nearest: bool) -> str:
    return f"fcvt{'n' if nearest else 'z'}{_sign(target)}"


def _sign(dtype: DType) -> str:
    return "s" if dtype.is_signed else "u"
