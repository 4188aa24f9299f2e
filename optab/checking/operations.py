"""An expression that the compiler accepts, as a tree of a few operations. It shares no code with the compiler."""

import ast
import math
import operator
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple, TypeAlias

from codegen.graph.tensors import DTYPES

# A literal is a Python number until it meets a tensor, whose dtype it then takes. A str is the name of an input.
Literal: TypeAlias = int | float | complex
Tree: TypeAlias = "TensorOp | str"

_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "div",
    ast.Mod: "rem",
    ast.MatMult: "matmul",
    ast.Eq: "eq",
    ast.USub: "neg",
    ast.UAdd: "pos",
}
_ON_LITERALS: dict[str, Callable[..., Literal]] = {
    "div": operator.truediv,
    "sqrt": math.sqrt,
    "exp": math.exp,
    "round": lambda x: round(x, 0),
}
REDUCING = frozenset({"reduce_sum", "reduce_max", "softmax"})
_PARAMETERS = {
    "clamp": ("x", "min", "max"),
    "fma": ("x", "y", "z"),
    **dict.fromkeys(("div_no_nan", "mul_no_nan", "maximum", "minimum"), ("x", "y")),
}


class Along(NamedTuple):
    """The axes that an operation was given, as they were written."""

    axes: tuple[int, ...] | None = None
    keepdims: bool = False

    def reduced(self, rank: int) -> tuple[int, ...]:
        return tuple(range(rank) if self.axes is None else (axis % rank for axis in self.axes))

    def order(self, rank: int) -> list[int]:
        """Of a transpose. Too few axes are the last ones, as for `.mT`."""
        if self.axes is None:
            return list(reversed(range(rank)))
        return [*range(rank - len(self.axes)), *(axis % rank for axis in self.axes)]


class TensorOp(NamedTuple):
    """The op of a cast is the name of its dtype."""

    op: str
    operands: "list[Tree | Literal]"
    along: Along = Along()


def parse(expression: str, names: Collection[str]) -> Tree:
    tree = _tree(ast.parse(" ".join(expression.split()), mode="eval").body, names)
    assert not isinstance(tree, Literal)
    return tree


def operations_in(tree: "Tree | Literal") -> Iterator[TensorOp]:
    if isinstance(tree, TensorOp):
        yield tree
        for operand in tree.operands:
            yield from operations_in(operand)


def _tree(syntax: ast.expr, names: Collection[str]) -> "Tree | Literal":
    match syntax:
        case ast.Name(id=name):
            return name if name in names else float(name)  # inf or nan
        case ast.Attribute(value=operand, attr=attribute):
            return TensorOp("transpose", [_tree(operand, names)], Along((-1, -2) if attribute == "mT" else None))
        case ast.Call(func=ast.Name(id="transpose")):
            operand, axes = _arguments(syntax, ("x", "axes"))
            return TensorOp("transpose", [_tree(operand, names)], Along(_axes(axes)))
        case ast.Call(func=ast.Name(id="sum" | "max" as name)):
            operand, axes, keepdims = _arguments(syntax, ("x", "axis", "keepdims"))
            along = Along(_axes(axes), bool(ast.literal_eval(keepdims)))
            return TensorOp(f"reduce_{name}", [_tree(operand, names)], along)
        case ast.Call(func=ast.Name(id="softmax")):
            operand, axes = _arguments(syntax, ("x", "axis"))
            along = Along(_axes(axes) if len(syntax.args) + len(syntax.keywords) > 1 else (-1,), keepdims=True)
            return TensorOp("softmax", [_tree(operand, names)], along)
        case ast.UnaryOp(op=sign, operand=operand):
            op, operands = _OPERATORS[type(sign)], [operand]
        case ast.BinOp(left=left, op=symbol, right=right):
            op, operands = _OPERATORS[type(symbol)], [left, right]
        case ast.Compare(left=left, ops=[relation], comparators=[right]):
            op, operands = _OPERATORS[type(relation)], [left, right]
        case ast.Call(func=ast.Name(id=op)):
            operands = _arguments(syntax, _PARAMETERS.get(op, ("x",)))
        case _:
            literal: Literal | None = ast.literal_eval(syntax)
            return math.nan if literal is None else literal
    return _simplified(op, *[_tree(operand, names) for operand in operands])


def _arguments(call: ast.Call, parameters: tuple[str, ...]) -> list[ast.expr]:
    """One that is left out is None."""
    given = {keyword.arg: keyword.value for keyword in call.keywords}
    return [*call.args, *(given.get(key, ast.Constant(None)) for key in parameters[len(call.args) :])]


def _axes(syntax: ast.expr) -> tuple[int, ...] | None:
    axes = ast.literal_eval(syntax)
    return None if axes is None else (axes,) if isinstance(axes, int) else tuple(axes)


def _simplified(op: str, *operands: "Tree | Literal") -> "Tree | Literal":
    x = operands[0]
    match op:
        case "pos":
            return x
        case "reciprocal":
            return _simplified("div", 1, x)
        case "rsqrt":
            return _simplified("div", 1, _simplified("sqrt", x))
        case "relu":
            return _simplified("max", x, 0)
        case "relu6":
            return _simplified("clamp", x, 0, 6)
        case "clamp" if isinstance(x, Literal):
            like = next(bound for bound in operands if not isinstance(bound, Literal))
            return _simplified("clamp", TensorOp("typed", [x, like]), *operands[1:])
        case "clamp":
            return _simplified("min", _simplified("max", x, operands[1]), operands[2])
        case "min" | "max" if isinstance(operands[1], float) and math.isnan(operands[1]):
            return x
    if op not in DTYPES and all(isinstance(operand, Literal) for operand in operands):
        return (_ON_LITERALS.get(op) or getattr(operator, op))(*operands)
    return TensorOp(op, list(operands))
