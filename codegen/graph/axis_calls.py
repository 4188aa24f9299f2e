"""The functions that take one tensor and some of its axes, which are written as numbers and not computed."""

import ast
from collections.abc import Callable
from contextlib import AbstractContextManager

from codegen.graph import inference, views
from codegen.graph.nodes import Node
from common.errors import Error, plural

AXIS_FUNCTIONS = {
    **dict.fromkeys(("sum", "max"), ("x", "axis", "keepdims")),
    "softmax": ("x", "axis"),
    "transpose": ("x", "axes"),
}
ATTRIBUTES = ("T", "mT")

Arguments = dict[str | None, ast.expr]
Pointing = Callable[[ast.expr], AbstractContextManager[None]]


def operand_of(name: str, call: ast.Call) -> ast.expr:
    return _arguments(name, call)["x"]


def applied(name: str, tree: ast.expr, x: Node, pointing_at: Pointing) -> Node:
    """`tree` is the call or the attribute."""
    rank = len(x.type.shape)
    if name == "mT":
        if rank < 2:
            raise Error(f".mT swaps the last two axes, and {x.type} has {rank}")
        return views.transposed(x, (*range(rank - 2), rank - 1, rank - 2))
    given = _arguments(name, tree) if isinstance(tree, ast.Call) else {}
    if name not in ("T", "transpose"):
        return _reduced(name, tree, given, x, pointing_at)
    written = given.get("axes")
    with pointing_at(written or tree):
        axes = _axes(written, x)
        if axes is not None and len(axes) != rank:
            raise Error(f"transpose needs each of the {rank} axes of {x.type}, in their new order")
    return views.transposed(x, tuple(reversed(range(rank))) if axes is None else axes)


def _reduced(name: str, call: ast.expr, given: Arguments, x: Node, pointing_at: Pointing) -> Node:
    written, keepdims = given.get("axis"), given.get("keepdims", ast.Constant(False))
    with pointing_at(written or call):
        if name == "max" and isinstance(written, ast.Name | ast.Call | ast.BinOp):
            raise Error("max takes an axis here; for the larger of two tensors, write maximum(x, y)")
        axes = _axes(written or (ast.Constant(-1) if name == "softmax" else None), x)
    if not (isinstance(keepdims, ast.Constant) and isinstance(keepdims.value, bool)):
        with pointing_at(keepdims):
            raise Error("keepdims is True or False")
    return inference.reduction(name, x, range(len(x.type.shape)) if axes is None else axes, ast.literal_eval(keepdims))


def _arguments(name: str, call: ast.Call) -> Arguments:
    parameters = AXIS_FUNCTIONS[name]
    given: Arguments = dict(zip(parameters, call.args, strict=False))
    given |= {keyword.arg: keyword.value for keyword in call.keywords}
    if len(given) != len(call.args) + len(call.keywords) or not {"x"} <= given.keys() <= set(parameters):
        raise Error(f"write {name}({', '.join(parameters)})")
    return given


def _axes(written: ast.expr | None, x: Node) -> tuple[int, ...] | None:
    """Counted from the first. None if they are left out."""
    match written:
        case None | ast.Constant(value=None):
            return None
        case ast.Tuple(items) | ast.List(items):
            axes = tuple(_axis(item, x) for item in items)
        case _:
            axes = (_axis(written, x),)
    if len(set(axes)) < len(axes):
        raise Error("an axis is given twice")
    return axes


def _axis(written: ast.expr, x: Node) -> int:
    match written:
        case ast.Constant(int(number)) if not isinstance(number, bool):
            pass
        case ast.UnaryOp(ast.USub(), ast.Constant(int(size))) if not isinstance(size, bool):
            number = -size
        case _:
            raise Error("an axis is a whole number such as 0 or -1, and several are a tuple such as (0, 2)")
    rank = len(x.type.shape)
    if not -rank <= number < rank:
        raise Error(f"there is no such axis: {x.type} has {rank} {plural('dimension', rank)}")
    return number % rank
