"""What an expression means, in numpy. It shares no code with the compiler, so that it can judge it."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from codegen.graph.tensors import DTYPES, MAX_ELEMENTS, TooLarge
from common.errors import Error
from optab.checking import rounded_once, slack, sums
from optab.checking.cases import Array, Expectation
from optab.checking.operations import Along, Literal, Tree, parse
from optab.checking.reductions import REDUCTIONS
from optab.checking.slack import Estimate, widened
from simulator.execution.processor import DEFAULT_INSTRUCTION_LIMIT

_PRODUCTS_AN_INSTRUCTION = 4  # as in f32. Narrower types have more, but would keep numpy as long.

Term = Estimate | Literal


def evaluate(expression: str, inputs: Mapping[str, Array]) -> Expectation:
    """The value of an expression that the compiler accepts."""
    with np.errstate(all="ignore"):
        result = _evaluate(parse(expression, inputs), inputs)
    assert isinstance(result, Estimate)
    return Expectation(result.values, slack=result.slack)


def _evaluate(node: "Tree | Literal", inputs: Mapping[str, Array]) -> Term:
    if isinstance(node, str):
        return Estimate(np.asarray(inputs[node]))
    if isinstance(node, Literal):
        return node
    return apply(node.op, [_evaluate(operand, inputs) for operand in node.operands], node.along)


def apply(op: str, terms: list[Term], along: Along | None = None) -> Estimate:
    if op in DTYPES:
        return _cast(terms[0], DTYPES[op].numpy)
    x = next(term for term in terms if isinstance(term, Estimate))
    operands = [_typed(term, x) for term in terms]
    _require_room(op, [operand.values.shape for operand in operands])
    match op:
        case "typed":
            return operands[0]
        case "transpose" if along:
            order = along.order(x.values.ndim)
            return Estimate(x.values.transpose(order), None if x.slack is None else x.radius.transpose(order))
        case _ if along and op in REDUCTIONS:
            return REDUCTIONS[op](x, along)
        case "matmul":
            return _matmul(*operands)
        case "round" if x.values.dtype.kind in "iu":
            return x
        case "round":
            return slack.through_monotonic(
                lambda values: rounded_once.cast(np.rint(widened(values)), x.values.dtype), x
            )
        case "exp":
            return slack.with_exp_error(slack.through_monotonic(lambda values: _exp(values, x.values.dtype), x))
    values = np.asarray(_MEANINGS[op](*(operand.values for operand in operands)))
    bound = slack.of_elementwise(op, values, operands)
    if op in ("add", "sub") and bound is not None and any(operand.sum for operand in operands):
        left, right = (each.sum or sums.one_term(each.values, each.is_known) for each in operands)
        whole = left.joined(right)
        return Estimate(values, np.asarray(bound + slack.of_joining(whole, values.dtype)), whole)
    return Estimate(values, bound)


def _typed(term: Term, like: Estimate) -> Estimate:
    dtype = like.values.dtype
    if isinstance(term, float) and math.isinf(term) and dtype.kind in "iu":
        term = np.iinfo(dtype).max if term > 0 else np.iinfo(dtype).min
    return term if isinstance(term, Estimate) else Estimate(np.array(term, dtype))


def _cast(term: Term, dtype: np.dtype[Any]) -> Estimate:
    if not isinstance(term, Estimate):
        return Estimate(np.array(term, dtype))
    if term.values.dtype == dtype:
        return term
    if term.values.dtype.kind not in "iubc" and dtype.kind not in "bc":
        return slack.through_monotonic(lambda values: rounded_once.cast(values, dtype), term)
    values = rounded_once.cast(term.values, dtype)
    return Estimate(values, slack.of_cast(values, term))


def _exp(values: Array, dtype: np.dtype[Any]) -> Array:
    return rounded_once.cast(np.asarray(np.exp(widened(values))), dtype)


def _require_room(op: str, shapes: list[tuple[int, ...]]) -> None:
    """A value that is reduced, or is a temporary, can be far larger than the inputs and the result."""
    if op == "matmul":
        left, right = shapes
        shapes = [(*left[:-1], 1), (*right[:-2], 1, right[-1] if len(right) > 1 else 1)]
    if math.prod(np.broadcast_shapes(*shapes)) > MAX_ELEMENTS:
        raise TooLarge("at this size, an intermediate result is past the limit of 2^28 elements")


def _require_time(a: Array, b: Array) -> None:
    """Refuses a product that no kernel could finish, before numpy spends minutes on it."""
    batches = math.prod(np.broadcast_shapes(a.shape[:-2], b.shape[:-2]))
    products = batches * math.prod(a.shape[-2:]) * (b.shape[-1] if b.ndim > 1 else 1)
    if products > _PRODUCTS_AN_INSTRUCTION * DEFAULT_INSTRUCTION_LIMIT:
        raise Error(f"{products:,} multiplications are past the limit of {DEFAULT_INSTRUCTION_LIMIT:,} instructions")


def _matmul(left: Estimate, right: Estimate) -> Estimate:
    _require_time(left.values, right.values)
    if left.values.dtype.kind in "iu":
        exact = np.asarray(left.values @ right.values)
        return Estimate(exact, slack.of_integer_matmul(left, right))
    dtype, terms = left.values.dtype, sums.products(left.values, right.values, left.is_known and right.is_known)
    if terms.is_exact(dtype):
        exact = np.asarray(left.values.astype(np.float64) @ right.values.astype(np.float64))
        values = exact.astype(dtype)
        return Estimate(values, np.where(values == exact, 0, slack.rounding(values)), terms)
    values = np.asarray(widened(left.values) @ widened(right.values)).astype(dtype)
    return Estimate(values, slack.of_matmul(values, left, right, terms.terms), terms)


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
    "abs": np.abs,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "fma": rounded_once.fma,
    # A comparison with a NaN is false: a NaN stays, and a NaN bound is ignored.
    "max": lambda x, bound: np.where(x < bound, bound, x),
    "min": lambda x, bound: np.where(x > bound, bound, x),
    "div_no_nan": _zero_where_y_is(_divide),
    "mul_no_nan": _zero_where_y_is(_multiply),
}
