"""From an expression in Python's syntax to a typed graph."""

import ast
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from codegen.graph import axis_calls, inference, literals
from codegen.graph.axis_calls import ATTRIBUTES, AXIS_FUNCTIONS
from codegen.graph.cast_advice import WrongDtypes
from codegen.graph.expression_text import MAX_NESTING, MAX_OPERATIONS, TOO_DEEP, ExpressionError, span_of, syntax_tree
from codegen.graph.literals import Number
from codegen.graph.nodes import Node
from codegen.graph.tensors import DTYPES, DType
from common.errors import Error

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "div",
    ast.Mod: "rem",
    ast.MatMult: "matmul",
    ast.Eq: "eq",
    ast.USub: "neg",
}
FUNCTIONS = {
    **dict.fromkeys(("sqrt", "rsqrt", "reciprocal", "relu", "relu6", "round", "abs", "exp"), ("x",)),
    "clamp": ("x", "min", "max"),
    **dict.fromkeys(("div_no_nan", "mul_no_nan", "maximum", "minimum"), ("x", "y")),
    "fma": ("x", "y", "z"),
}
_BOUNDS = ("min", "max")


def parse(text: str, names: Mapping[str, Node]) -> Node:
    """The graph of `text`, which is one line."""
    tree = syntax_tree(text)
    reader = _Reader(text, names)
    root = reader.read(tree, depth=0)
    with reader.pointing_at(tree):
        return _tensor(root)


class _Reader:
    def __init__(self, text: str, names: Mapping[str, Node]) -> None:
        self.text = text
        self.names: Mapping[str, Node | Number] = {**literals.NAMED, **names}
        self.operations = 0

    def read(self, tree: ast.expr, depth: int) -> Node | Number:
        if depth > MAX_NESTING:
            raise Error(TOO_DEEP)
        with self.pointing_at(tree):
            match tree:
                case ast.Name(id=name) if name in self.names:
                    return self.names[name]
                case ast.Name(id=name):
                    raise Error(f"unknown name {name!r}; give its type, as in {name}=3x4xf32")
                case ast.Constant(value=int() | float() | complex() as number):
                    return literals.as_written(number, self._text_of(tree))
            op, children = self._operation(tree)
        self.operations += 1
        if self.operations > MAX_OPERATIONS:
            raise Error(f"the expression is past the limit of {MAX_OPERATIONS:,} operations")
        operands = [self.read(child, depth + 1) for child in children]
        with self.pointing_at(tree):
            if op in (*ATTRIBUTES, *AXIS_FUNCTIONS):
                x = _tensor(operands[0])
                try:
                    return axis_calls.applied(op, tree, x, self.pointing_at)
                except WrongDtypes as error:
                    raise error.advised([(self._text_of(children[0]), x.type.dtype)]) from None
            return self._apply(op, operands, children)

    @contextmanager
    def pointing_at(self, tree: ast.expr) -> Iterator[None]:
        """Gives the place of `tree` to an error that has none yet."""
        try:
            yield
        except ExpressionError:
            raise
        except Error as error:
            raise ExpressionError(str(error), self.text, *span_of(tree, self.text)) from error

    def _operation(self, tree: ast.expr) -> tuple[str, list[ast.expr]]:
        match tree:
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in OPERATORS:
                return OPERATORS[type(op)], [left, right]
            case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
                return OPERATORS[type(sign)], [operand]
            case ast.UnaryOp(ast.UAdd(), operand):
                return "plus", [operand]
            case ast.Attribute(operand, name) if name in ATTRIBUTES:
                return name, [operand]
            case ast.Call(ast.Name(name)) if name in AXIS_FUNCTIONS:
                return name, [axis_calls.operand_of(name, tree)]
            case ast.Call(ast.Name(name)) if name in FUNCTIONS or name in DTYPES:
                return name, _arguments(name, tree)
            case ast.Call(ast.Name(name) as function):
                with self.pointing_at(function):
                    known = ", ".join(FUNCTIONS | AXIS_FUNCTIONS)
                    raise Error(f"unknown function {name!r}; there are {known}, and casts such as f32")
        raise Error("not supported; an expression is made of names, numbers, + - * / % @ == .T .mT and functions")

    def _apply(self, op: str, operands: Sequence[Node | Number], trees: Sequence[ast.expr]) -> Node | Number:
        if op == "plus":
            return operands[0]
        if op in DTYPES:
            return inference.cast(self._typed(operands[0], trees[0], "x", DTYPES[op]), DTYPES[op])
        numbers = [operand for operand in operands if isinstance(operand, Number)]
        if len(numbers) == len(operands):
            return literals.folded(op, numbers)
        dtype = next(operand.type.dtype for operand in operands if not isinstance(operand, Number))
        roles = FUNCTIONS.get(op, ("x", "y"))
        nodes = [
            self._typed(operand, tree, role, dtype) for operand, tree, role in zip(operands, trees, roles, strict=False)
        ]
        try:
            return inference.matmul(*nodes) if op == "matmul" else inference.elementwise(op, nodes)
        except WrongDtypes as error:
            tensors = [(tree, each) for tree, each in zip(trees, operands, strict=True) if not isinstance(each, Number)]
            raise error.advised([(self._text_of(tree), each.type.dtype) for tree, each in tensors]) from None

    def _text_of(self, tree: ast.expr) -> str:
        return self.text[slice(*span_of(tree, self.text))]

    def _typed(self, operand: Node | Number, tree: ast.expr, role: str, dtype: DType) -> Node:
        if not isinstance(operand, Number):
            return operand
        with self.pointing_at(tree):
            if role in _BOUNDS:
                return literals.bound(operand, dtype, upper=role == "max")
            return literals.literal(operand, dtype)


def _arguments(name: str, call: ast.Call) -> list[ast.expr]:
    """An argument for each parameter. A bound that is left out, or None, is a NaN."""
    parameters = FUNCTIONS.get(name, ("x",))
    usage = Error(f"write {name}({', '.join(parameters)})")
    given: dict[str | None, ast.expr] = dict(zip(parameters, call.args, strict=False))
    given |= {keyword.arg: keyword.value for keyword in call.keywords}
    if len(given) != len(call.args) + len(call.keywords) or not given.keys() <= set(parameters):
        raise usage
    for key in set(_BOUNDS).intersection(parameters):
        match given.get(key):
            case None | ast.Constant(value=None):
                given[key] = ast.copy_location(ast.Constant(math.nan), call)
    if len(given) < len(parameters):
        raise usage
    return [given[key] for key in parameters]


def _tensor(root: Node | Number) -> Node:
    if isinstance(root, Number):
        raise Error("the expression names no tensor, so it has no dtype")
    return root
