"""The functions that take one tensor and some of its axes, which are written as numbers and not computed."""

import ast
from collections.abc import Callable
from contextlib import AbstractContextManager

from codegen.graph import views
from codegen.graph.nodes import Node
from common.errors import Error, plural

AXIS_FUNCTIONS = {"transpose": ("x", "axes")}
ATTRIBUTES = ("T", "mT")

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
    written = given.get("axes")
    with pointing_at(written or tree):
        axes = _axes(written, x)
        if axes is not None and len(axes) != rank:
            raise Error(f"transpose needs each of the {rank} axes of {x.type}, in their new order")
    return views.transposed(x, tuple(reversed(range(rank))) if axes is None else axes)


def _arguments(name: str, call: ast.Call) -> dict[str | None, ast.expr]:
    parameters = AXIS_FUNCTIONS[name]
    given: dict[str | None, ast.expr] = dict(zip(parameters, call.args, strict=False))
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
