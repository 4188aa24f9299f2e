"""What an expression means, in numpy. It shares no code with the compiler, so that it can judge it."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from common.errors import Error
from optab.checking import slack
from optab.checking.cases import Array, Expectation
from optab.checking.slack import Estimate, widened
from simulator.execution.processor import DEFAULT_INSTRUCTION_LIMIT

_PRODUCTS_AN_INSTRUCTION = 4  # at most, since sums are at least 32 bits wide

# A literal is a Python number until it meets a tensor, whose dtype it then takes.
Term = Estimate | int | float | complex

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
_ON_LITERALS: dict[str, Callable[..., Term]] = {"div": operator.truediv, "sqrt": math.sqrt}
_PARAMETERS = {"clamp": ("x", "min", "max"), "div_no_nan": ("x", "y"), "mul_no_nan": ("x", "y")}


def evaluate(expression: str, inputs: Mapping[str, Array]) -> Expectation:
    """The value of an expression that the compiler accepts."""
    with np.errstate(all="ignore"):
        result = _evaluate(ast.parse(" ".join(expression.split()), mode="eval").body, inputs)
    assert isinstance(result, Estimate)
    return Expectation(result.values, slack=result.slack)


def _evaluate(tree: ast.expr, inputs: Mapping[str, Array]) -> Term:
    match tree:
        case ast.Name(id=name):
            return Estimate(np.asarray(inputs[name])) if name in inputs else float(name)  # inf or nan
        case ast.Attribute(value=operand):
            op, operands = "transpose", [operand]
        case ast.UnaryOp(op=sign, operand=operand):
            op, operands = _OPERATORS[type(sign)], [operand]
        case ast.BinOp(left=left, op=symbol, right=right):
            op, operands = _OPERATORS[type(symbol)], [left, right]
        case ast.Compare(left=left, ops=[relation], comparators=[right]):
            op, operands = _OPERATORS[type(relation)], [left, right]
        case ast.Call(func=ast.Name(id=op)):
            operands = _arguments(tree, _PARAMETERS.get(op, ("x",)))
        case _:
            literal: Term | None = ast.literal_eval(tree)
            return math.nan if literal is None else literal
    return _apply(op, [_evaluate(operand, inputs) for operand in operands])


def _arguments(call: ast.Call, parameters: tuple[str, ...]) -> list[ast.expr]:
    """Only a bound can be left out, and it is then None."""
    given = {keyword.arg: keyword.value for keyword in call.keywords}
    return [*call.args, *(given.get(key, ast.Constant(None)) for key in parameters[len(call.args) :])]


def _apply(op: str, terms: list[Term]) -> Term:
    tensors = [term for term in terms if isinstance(term, Estimate)]
    if not tensors:
        return (_ON_LITERALS.get(op) or getattr(operator, op))(*terms)
    x = tensors[0]
    match op:
        case "pos":
            return x
        case "transpose":
            return Estimate(x.values.T, None if x.slack is None else x.slack.T)
        case "matmul":
            return _matmul(*tensors)
        case "reciprocal":
            return _apply("div", [1, x])
        case "rsqrt":
            return _apply("div", [1, _apply("sqrt", [x])])
        case "relu":
            return _apply("max", [x, 0])
        case "relu6":
            return _apply("clamp", [x, 0, 6])
        case "clamp":
            value, low, high = terms
            return _apply("min", [_apply("max", [_typed(value, x), low]), high])
        case "min" | "max" if isinstance(terms[1], float) and math.isnan(terms[1]):
            return x
    operands = [_typed(term, x) for term in terms]
    values = np.asarray(_MEANINGS[op](*(operand.values for operand in operands)))
    return Estimate(values, slack.of_elementwise(op, values, operands))


def _typed(term: Term, like: Estimate) -> Estimate:
    dtype = like.values.dtype
    if isinstance(term, float) and math.isinf(term) and dtype.kind in "iu":
        term = np.iinfo(dtype).max if term > 0 else np.iinfo(dtype).min
    return term if isinstance(term, Estimate) else Estimate(np.array(term, dtype))


def _require_time(a: Array, b: Array) -> None:
    """Refuses a product that no kernel could finish, before numpy spends minutes on it."""
    batches = math.prod(np.broadcast_shapes(a.shape[:-2], b.shape[:-2]))
    products = batches * math.prod(a.shape[-2:]) * (b.shape[-1] if b.ndim > 1 else 1)
    if products > _PRODUCTS_AN_INSTRUCTION * DEFAULT_INSTRUCTION_LIMIT:
        raise Error(f"{products:,} multiplications are past the limit of {DEFAULT_INSTRUCTION_LIMIT:,} instructions")


def _matmul(left: Estimate, right: Estimate) -> Estimate:
    _require_time(left.values, right.values)
    if left.values.dtype.kind in "iu":
        return Estimate(np.asarray(left.values @ right.values))
    values = np.asarray(widened(left.values) @ widened(right.values)).astype(left.values.dtype)
    return Estimate(values, slack.of_matmul(values, left, right))


def _multiply(x: Array, y: Array) -> Any:
    return (widened(x) * widened(y)).astype(x.dtype) if x.dtype.kind == "c" else x * y


def _divide(x: Array, y: Array) -> Any:
    match x.dtype.kind:
        case "b":
            return x.astype(np.float32) / y.astype(np.float32)
        case "c":
            return (widened(x) / widened(y)).astype(x.dtype)
        case "i" | "u":
            # What is left divides exactly, so flooring truncates. numpy's x // 0 is 0 and its MIN // -1 is MIN.
            return (x - _remainder(x, y)) // y
    return x / y


def _remainder(x: Array, y: Array) -> Array:
    return np.where(y == 0, x, np.fmod(x, y))


def _zero_where_y_is(function: Callable[[Array, Array], Any]) -> Callable[[Array, Array], Array]:
    return lambda x, y: np.where(y == 0, np.zeros((), x.dtype), function(x, y))


_MEANINGS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": _multiply,
    "div": _divide,
    "rem": _remainder,
    "eq": np.equal,
    "neg": np.negative,
    "sqrt": np.sqrt,
    # A comparison with a NaN is false: a NaN stays, and a NaN bound is ignored.
    "max": lambda x, bound: np.where(x < bound, bound, x),
    "min": lambda x, bound: np.where(x > bound, bound, x),
    "div_no_nan": _zero_where_y_is(_divide),
    "mul_no_nan": _zero_where_y_is(_multiply),
}
