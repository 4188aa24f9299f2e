"""The integer ops, for general and SIMD registers alike."""

from collections.abc import Callable

from codegen.builder import Builder
from codegen.graph import Constant, Elementwise
from codegen.instructions import Register
from codegen.operations import magic
from codegen.operations.lanes import Term
from codegen.operations.units import IntegerUnit


def wants_general_registers(code: Builder, node: Elementwise) -> bool:
    """Whether SIMD lacks the instructions for this integer op, or the core's divider beats its float lanes."""
    size = node.operands[0].type.dtype.size
    constants = [each.value for each in node.operands if isinstance(each, Constant) and each.uniform]
    match node.op:
        case "div" | "rem" if size == 4:
            return 2 * _busy_cycles(code, "div", "32") < _busy_cycles(code, "fdiv", "64", "q", "vector")
        case "div" | "rem":
            return size == 8
        case "mul":
            return size == 8 and not any(_is_shift(factor) or _as_shifts(factor) for factor in constants)
        case "div_by_constant" | "rem_by_constant" | "divisible":
            return size == 8 and not magic.is_power_of_two(constants[-1])
    return False


def _busy_cycles(code: Builder, timing: str, *traits: str) -> int:
    """How long an instruction of this timing class keeps its busiest pipe."""
    return max(code.core.cost(timing, frozenset(traits)).uses.values(), default=1) if code.core else 1


def _is_shift(factor: int) -> bool:
    return factor > 0 and magic.is_power_of_two(factor)


def _as_shifts(factor: int) -> tuple[int, str, int] | None:
    """(a, "add" or "sub", b) if `factor` is 2^a + 2^b or 2^a - 2^b."""
    lowest = factor & -factor
    for mnemonic, rest in (("add", factor - lowest), ("sub", factor + lowest)):
        if _is_shift(rest):
            return rest.bit_length() - 1, mnemonic, lowest.bit_length() - 1
    return None


def _multiply(unit: IntegerUnit, x: Term, y: Term) -> Term:
    if not isinstance(x, Register):
        x, y = y, x
    if isinstance(y, int):
        if _is_shift(y):
            return _shifted(unit, x, y.bit_length() - 1)
        # Wide multiplications are slow, and SIMD has none of 64 bits.
        if (shifts := _as_shifts(y)) and (unit.bits == 64 or (shifts[2] == 0 and _multiplies_slowly(unit))):
            high, mnemonic, low = shifts
            return unit.apply(mnemonic, _shifted(unit, x, high), _shifted(unit, x, low))
    return unit.apply("mul", x, y)


def _multiplies_slowly(unit: IntegerUnit) -> bool:
    return unit.code.opt > 0 and _busy_cycles(unit.code, "vmul", "q") > 1


def _shifted(unit: IntegerUnit, x: Term, amount: int) -> Term:
    if amount >= unit.bits:
        return 0
    return unit.shift_left(x, amount) if amount else x


def _clamp(unit: IntegerUnit, x: Term, low: Term, high: Term) -> Term:
    lowest, highest = unit.limits
    if low != lowest:
        x = unit.maximum(x, low)
    return x if high == highest else unit.minimum(x, high)


def _instruction(mnemonic: str) -> Callable[..., Term]:
    return lambda unit, *operands: unit.apply(mnemonic, *operands)


OPERATIONS: dict[str, Callable[..., Term]] = {
    **{op: _instruction(op) for op in ("add", "sub", "neg")},
    "mul": _multiply,
    "div": lambda unit, x, y: unit.divide(x, y),
    "rem": lambda unit, x, y: unit.subtract_product(x, unit.divide(x, y), y),
    "eq": lambda unit, x, y: unit.equal(x, y),
    "relu": lambda unit, x: _clamp(unit, x, 0, unit.limits[1]),
    "relu6": lambda unit, x: _clamp(unit, x, 0, 6),
    "clamp": _clamp,
    "div_by_constant": magic.quotient,
    "rem_by_constant": magic.remainder,
    "divisible": magic.divisible,
}
