"""The integer ops, for general and SIMD registers alike."""

from collections.abc import Callable
from dataclasses import replace

from codegen.graph.nodes import Constant, Elementwise, Node
from codegen.loops.operations import magic
from codegen.loops.operations.lanes import Term
from codegen.loops.operations.scalar_unit import ScalarUnit
from codegen.loops.operations.units import IntegerUnit, busy_cycles
from codegen.machine.builder import Builder
from codegen.machine.instructions import Register


def wants_general_registers(code: Builder, node: Elementwise) -> bool:
    """Whether SIMD lacks the instructions for this integer op, or the core is faster without it."""
    unit = ScalarUnit(code, node.operands[0].type.dtype)
    if long_form(node):
        return False
    if node.op == "cast":  # SIMD would round twice, and takes many steps to avoid that.
        return unit.bits == 64 and node.type.dtype.name == "f32"
    if unit.bits == 64 and code.core and not code.core.out_of_order:
        return True  # A small core issues two scalar instructions in the time of one on two lanes.
    if node.op in ("div", "rem") and unit.bits == 32:
        return 2 * busy_cycles(code, "div", "32") < busy_cycles(code, "fdiv", "64", "q", "vector")
    return needs_general_registers(node)


def needs_general_registers(node: Elementwise) -> bool:
    """SIMD can neither multiply nor divide 64 bits."""
    if node.operands[0].type.dtype.size < 8:
        return False
    constants = _constants_of(node)
    match node.op:
        case "mul":
            return not any(magic.as_shifts(factor, 64) for factor in constants)
        case "div_by_constant" | "rem_by_constant" | "divisible" | "add_quotient":
            return not magic.is_power_of_two(_constants_of(replace(node, operands=node.operands[1:2]))[0])
    return node.op in ("div", "rem", "fma", "madd", "msub")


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


def long_form(node: Elementwise) -> tuple[str, list[Node]] | None:
    """If the op is on two widened integers, the SIMD instruction that widens them itself, and those two."""
    narrow = [each.operands[0] for each in node.operands if isinstance(each, Elementwise) and each.op == "cast"]
    if node.op not in ("add", "sub", "mul") or len(narrow) != 2:
        return None
    dtype = narrow[0].type.dtype
    if dtype != narrow[1].type.dtype or not dtype.is_integer or dtype.size >= node.type.dtype.size:
        return None
    return f"{'s' if dtype.is_signed else 'u'}{node.op}l", narrow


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
    "fma": lambda unit, x, y, total: unit.add_product(total, x, y),
    "abs": lambda unit, x: unit.absolute(x) if unit.signed else x,
    "round": lambda unit, x: x,
    "maximum": lambda unit, x, y: unit.maximum(x, y),
    "minimum": lambda unit, x, y: unit.minimum(x, y),
    "eq": lambda unit, x, y: unit.equal(x, y),
    "relu": lambda unit, x: _clamp(unit, x, 0, unit.dtype.limits[1]),
    "relu6": lambda unit, x: _clamp(unit, x, 0, 6),
    "clamp": _clamp,
    "div_by_constant": magic.quotient,
    "add_quotient": magic.quotient,
    "rem_by_constant": magic.remainder,
    "divisible": magic.divisible,
}
