"""From an expression in Python's syntax to a typed graph."""

import ast
from collections.abc import Callable, Mapping
from functools import partial

from codegen import graph
from codegen.operations import require_arithmetic
from codegen.tensors import TensorType
from isa.errors import Error

MAX_NESTING = 100
TOO_DEEP = f"the expression is nested past the limit of {MAX_NESTING}"

OPERATORS: dict[type[ast.operator], Callable[[graph.Node, graph.Node], graph.Node]] = {
    ast.Mult: partial(graph.elementwise, "mul"),
    ast.Div: partial(graph.elementwise, "div"),
    ast.MatMult: graph.matmul,
}


class ExpressionError(Error):
    """An error that points at `text[start:end]`."""

    def __init__(self, cause: str, text: str, start: int, end: int) -> None:
        shown = "".join(character if character.isprintable() else "?" for character in text)
        marker = " " * start + "^" * max(end - start, 1)
        super().__init__(f"<expression>:1:{start + 1}: error: {cause}\n  {shown}\n  {marker}")


def parse(text: str, inputs: Mapping[str, TensorType]) -> graph.Node:
    """The graph of `text`, which is one line."""
    try:
        tree = ast.parse(text, mode="eval")
    except SyntaxError as error:
        start = error.offset - 1 if error.offset else len(text)
        raise ExpressionError(error.msg, text, start, start) from None
    except ValueError as error:
        raise ExpressionError(str(error), text, 0, len(text)) from None
    except (RecursionError, MemoryError):
        raise Error(TOO_DEEP) from None
    return _Reader(text, inputs).read(tree.body, depth=0)


class _Reader:
    def __init__(self, text: str, inputs: Mapping[str, TensorType]) -> None:
        self.text = text
        self.inputs = inputs

    def read(self, tree: ast.expr, depth: int) -> graph.Node:
        if depth > MAX_NESTING:
            raise Error(TOO_DEEP)
        children = (tree.left, tree.right) if isinstance(tree, ast.BinOp) else ()
        operands = [self.read(child, depth + 1) for child in children]
        try:
            node = self._node(tree, operands)
            if depth == 0 or operands:
                require_arithmetic(node.type.dtype)
        except Error as error:
            start, end = self._column(tree.col_offset), self._column(tree.end_col_offset)
            raise ExpressionError(str(error), self.text, start, end) from None
        return node

    def _node(self, tree: ast.expr, operands: list[graph.Node]) -> graph.Node:
        match tree:
            case ast.Name(id=name) if name in self.inputs:
                return graph.Input(name, self.inputs[name])
            case ast.Name(id=name):
                raise Error(f"unknown name {name!r}; give its type, as in {name}=3x4xf32")
            case ast.BinOp(op=operator) if type(operator) in OPERATORS:
                return OPERATORS[type(operator)](*operands)
        raise Error("not supported; an expression is made of names, '*', '/' and '@'")

    def _column(self, offset: int | None) -> int:
        # `ast` counts UTF-8 bytes.
        return len(self.text.encode()[:offset].decode())
