"""The rewrites of the graph. `RULES` lists them in the order in which they are tried."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from codegen.graph.nodes import Constant, Elementwise, Matmul, Node, constant_of, rebuilt
from codegen.graph.signatures import supported
from codegen.graph.tensors import float_limits


class Rule(NamedTuple):
    """`apply` gives a node of the same type, or None where the rule does not match."""

    name: str
    apply: Callable[[Node], Node | None]
    changes_bits: bool = False


def no_nan_by_zeros(node: Node) -> Node | None:
    match node:
        case Elementwise("div_no_nan" | "mul_no_nan", (_, Constant() as y)) if (y.values == 0).all():
            return Constant(bytes(node.type.dtype.size), node.type, uniform=True)
    return None


def no_nan_by_nonzeros(node: Node) -> Node | None:
    match node:
        case Elementwise("div_no_nan" | "mul_no_nan", (_, Constant() as y)) if (y.values != 0).all():
            return replace(node, op=node.op.removesuffix("_no_nan"))
    return None


def divide_by_power_of_two(node: Node) -> Node | None:
    match node:
        case Elementwise("div", (_, Constant() as c)) if c.type.dtype.is_float and _all_powers_of_two(c):
            return multiply_by_reciprocal(node)
    return None


def multiply_by_reciprocal(node: Node) -> Node | None:
    match node:
        case Elementwise("div", (x, Constant() as c)) if c.type.dtype.is_float and (inverse := _normal_reciprocal(c)):
            return Elementwise("mul", (x, inverse), node.type)
    return None


def divide_by_square_root(node: Node) -> Node | None:
    match node:
        case Elementwise("div", (x, Elementwise("sqrt") as root)) if supported("fast_rsqrt", node.type.dtype):
            return Elementwise("mul", (x, replace(root, op="fast_rsqrt")), node.type)
    return None


def multiply_and_add(node: Node) -> Node | None:
    """`fast_fma` is `fma`, except that where f16 or bf16 is computed in f32, it is rounded to that first."""

    def negated(x: Node) -> Node:
        return Elementwise("neg", (x,), x.type)

    if not supported("fast_fma", node.type.dtype):
        return None
    match node:
        case Elementwise("add", (z, Elementwise("mul", (x, y))) | (Elementwise("mul", (x, y)), z)):
            return Elementwise("fast_fma", (x, y, z), node.type)
        case Elementwise("sub", (z, Elementwise("mul", (x, y)))):
            return Elementwise("fast_fma", (negated(x), y, z), node.type)
        case Elementwise("sub", (Elementwise("mul", (x, y)), z)):
            return Elementwise("fast_fma", (x, y, negated(z)), node.type)
    return None


def paired_products(node: Node) -> Node | None:
    match node:
        case Matmul(left, right) if left.type.dtype.name == right.type.dtype.name == "bf16":
            return replace(node, inexact=True)
    return None


def divisibility(node: Node) -> Node | None:
    match node:
        case Elementwise(
            "eq", (Elementwise("rem", (x, Constant(uniform=True) as c)), Constant(uniform=True, value=0))
        ) | Elementwise("eq", (Constant(uniform=True, value=0), Elementwise("rem", (x, Constant(uniform=True) as c)))):
            return Elementwise("divisible", (x, c), node.type)
    return None


def magic_multiply(node: Node) -> Node | None:
    match node:
        case Elementwise("div" | "rem", (_, Constant(uniform=True))) if node.type.dtype.is_integer:
            return replace(node, op=f"{node.op}_by_constant")
    return None


RULES = (
    Rule("no_nan(x, y), y all zero -> +0", no_nan_by_zeros),
    Rule("no_nan(x, y), no y zero -> x / y or x * y", no_nan_by_nonzeros),
    Rule("x / 2^k -> x * 2^-k", divide_by_power_of_two),
    Rule("x % c == 0 -> multiply and rotate", divisibility),
    Rule("x / c, x % c -> multiply-high and shifts", magic_multiply),
    Rule("x / sqrt(y) -> x * rsqrt(y)", divide_by_square_root, changes_bits=True),
    Rule("x / c -> x * (1/c)", multiply_by_reciprocal, changes_bits=True),
    Rule("z + x * y -> fma(x, y, z)", multiply_and_add, changes_bits=True),
    Rule("bf16 a @ b -> bfdot or bfmmla", paired_products, changes_bits=True),
)


def rules_for(fast_math: bool) -> list[Rule]:
    return [rule for rule in RULES if fast_math or not rule.changes_bits]


def rewrite(root: Node, rules: Sequence[Rule]) -> tuple[Node, tuple[Rule, ...]]:
    """The graph after a pass of each rule, and the rules that changed it."""
    fired = []
    for rule in rules:
        before, root = root, _everywhere(rule, root)
        if root != before:
            fired.append(rule)
    return root, tuple(fired)


def _everywhere(rule: Rule, node: Node) -> Node:
    node = rebuilt(node, lambda child: _everywhere(rule, child))
    return rule.apply(node) or node


def _all_powers_of_two(constant: Constant) -> bool:
    import numpy as np

    with np.errstate(all="ignore"):
        fractions, _ = np.frexp(constant.values.astype(np.float64))
    return bool((abs(fractions) == 0.5).all())


def _normal_reciprocal(constant: Constant) -> Constant | None:
    """None if an element of it is subnormal, and so inexact, or if it is zero, infinite or NaN."""
    import numpy as np

    limits = float_limits(constant.type.dtype.numpy)
    with np.errstate(all="ignore"):
        inverse = np.asarray(1 / constant.values.astype(np.float64))
    normal = (abs(inverse) >= float(limits.smallest_normal)) & (abs(inverse) <= float(limits.max))
    return constant_of(inverse, constant.type) if normal.all() else None
