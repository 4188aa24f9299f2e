"""The integer ops, for general and SIMD registers alike."""

from collections.abc import Callable

from codegen.graph.nodes import Constant, Elementwise
from codegen.loops.operations import magic
from codegen.loops.operations.lanes import Term
from codegen.loops.operations.scalar_unit import ScalarUnit
from codegen.loops.operations.units import IntegerUnit
from codegen.machine.builder import Builder
from codegen.machine.instructions import Register


def wants_general_registers(code: Builder, node: Elementwise) -> bool:
    """Whether SIMD lacks the instructions for this integer op, or the core is faster without it."""
    unit = ScalarUnit(code, node.operands[0].type.dtype)
    constants = _constants_of(node)
    if unit.bits == 64 and code.core and not code.core.out_of_order:
        return True  # A small core issues two scalar instructions in the time of one on two lanes.
    match node.op:
        case "div" | "rem" if unit.bits == 32:
            return 2 * unit.busy_cycles("div", "32") < unit.busy_cycles("fdiv", "64", "q", "vector")
        case "div" | "rem":
            return unit.bits == 64
        case "mul":
            return unit.bits == 64 and not any(magic.as_shifts(factor, unit.bits) for factor in constants)
        case "div_by_constant" | "rem_by_constant" | "divisible":
            return unit.bits == 64 and not magic.is_power_of_two(constants[-1])
    return False


def fused(node: Elementwise) -> Elementwise:
    """A sum or difference with a product of two arrays, as one `madd` or `msub`; or a sum with a quotient."""
    orders = {"add": (node.operands, node.operands[::-1]), "sub": (node.operands,)}
    for total, product in orders.get(node.op, ()):
        if isinstance(product, Elementwise) and product.op == "mul" and not _constants_of(product):
            return Elementwise(f"m{node.op}", (total, *product.operands), node.type)
    for total, part in orders["add"] if node.op == "add" else ():
        if isinstance(part, Elementwise) and part.op == "div_by_constant":
            return Elementwise("add_quotient", (*part.operands, total), node.type)
    return node


def _constants_of(node: Elementwise) -> list[int]:
    return [each.value for each in node.operands if isinstance(each, Constant) and each.uniform]


def _multiply(unit: IntegerUnit, x: Term, y: Term) -> Term:
    if not isinstance(x, Register):
        x, y = y, x
    if isinstance(y, int) and (product := magic.shifted_product(unit, x, y)) is not None:
        return product
    return unit.apply("mul", x, y)


def _clamp(unit: IntegerUnit, x: Term, low: Term, high: Term) -> Term:
    lowest, highest = unit.dtype.limits
    if low != lowest:
        x = unit.maximum(x, low)
    return x if high == highest else unit.minimum(x, high)


def _instruction(mnemonic: str) -> Callable[..., Term]:
    return lambda unit, *operands: unit.apply(mnemonic, *operands)


OPERATIONS: dict[str, Callable[..., Term]] = {
    **{op: _instruction(op) for op in ("add", "sub", "neg")},
    "mul": _multiply,
    "div": lambda unit, x, y: unit.divide(x, y),
    "rem": lambda unit, x, y: unit.add_product(x, unit.divide(x, y), y, subtract=True),
    "madd": lambda unit, total, x, y: unit.add_product(total, x, y),
    "msub": lambda unit, total, x, y: unit.add_product(total, x, y, subtract=True),
    "eq": lambda unit, x, y: unit.equal(x, y),
    "relu": lambda unit, x: _clamp(unit, x, 0, unit.dtype.limits[1]),
    "relu6": lambda unit, x: _clamp(unit, x, 0, 6),
    "clamp": _clamp,
    "div_by_constant": magic.quotient,
    "add_quotient": magic.quotient,
    "rem_by_constant": magic.remainder,
    "divisible": magic.divisible,
}
