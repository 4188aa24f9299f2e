"""WebNN's operators as expressions, with the errors that its conformance tests allow."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from string import ascii_lowercase
from typing import Any

from codegen.graph.expression import parse
from codegen.graph.expression_text import MAX_LENGTH
from codegen.graph.nodes import Input
from codegen.graph.tensors import MAX_RANK, DType, TensorType, TooLarge, dtype_from_numpy
from common.errors import Error, plural
from optab.checking import json_values, slack
from optab.checking.cases import Array, Case, Expectation
from optab.checking.json_values import Unsupported
from optab.kernel import require_room, type_of

Options = Mapping[str, Any]


@dataclass(frozen=True)
class GraphValue:
    """A value of a graph. `tolerances` has the ULP of each operator that it depends on, by the operator's number."""

    text: str
    type: TensorType
    tolerances: Mapping[int, int] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"({self.text})" if self.tolerances else self.text


@dataclass(frozen=True)
class Operator:
    """`write` gives the expression and its tolerance in ULP."""

    parameters: tuple[str, ...]
    write: Callable[..., tuple[str, int]]
    options: tuple[str, ...] = ()


def _binary(symbol: str, ulp: int) -> Operator:
    return Operator(("a", "b"), lambda a, b, options: (f"{a} {symbol} {b}", ulp))


def _unary(function: str, ulp: int) -> Operator:
    return Operator(("input",), lambda x, options: (f"{function}({x.text})", ulp))


def _extreme(function: str) -> Operator:
    return Operator(("a", "b"), lambda a, b, options: (f"{function}({a.text}, {b.text})", 0))


def _exp(x: GraphValue, options: Options) -> tuple[str, int]:
    return f"exp({x.text})", 1 if x.type.dtype.size == 2 else 32


def _cast(x: GraphValue, options: Options) -> tuple[str, int]:
    return f"{dtype_from_numpy(json_values.field(options, 'type', str)).name}({x.text})", 1


def _reduce(function: str) -> Operator:
    def write(x: GraphValue, options: Options) -> tuple[str, int]:
        shape = x.type.fixed_shape
        axes = _axes(options, "axes", range(len(shape)))
        keepdims = json_values.field(options, "keepDimensions", bool, False)
        terms = math.prod(size for axis, size in enumerate(shape) if axis in axes)
        return f"{function}({x.text}, {axes}, {keepdims})", terms if function == "sum" else 0

    return Operator(("input",), write, ("axes", "keepDimensions"))


def _softmax(x: GraphValue, options: Options) -> tuple[str, int]:
    """Before it had an axis, WebNN's softmax took a matrix and ran along its rows."""
    (axis,) = _axes({"axis": [options.get("axis", 1)]}, "axis", ())
    return f"softmax({x.text}, {axis})", 3 * math.prod(x.type.fixed_shape[axis : axis + 1]) + 3


def _transpose(x: GraphValue, options: Options) -> tuple[str, int]:
    return f"transpose({x.text}, {_axes(options, 'permutation', reversed(range(len(x.type.shape))))})", 0


def _axes(options: Options, key: str, absent: Iterable[int]) -> tuple[int, ...]:
    axes = tuple(json_values.field(options, key, list, list(absent)))
    if not all(type(axis) is int and 0 <= axis < MAX_RANK for axis in axes):
        raise Error(f"in {key!r}, an axis is a whole number from 0 to {MAX_RANK - 1}")
    return axes


def _matmul(a: GraphValue, b: GraphValue, options: Options) -> tuple[str, int]:
    return f"{a} @ {b}", 2 * math.prod(a.type.fixed_shape[-1:])


def _gemm(a: GraphValue, b: GraphValue, options: Options) -> tuple[str, int]:
    if len(a.type.shape) != 2 or len(b.type.shape) != 2:
        raise Error(f"gemm takes two matrices, not {a.type} and {b.type}")
    turn_a, turn_b = (json_values.field(options, key, bool, False) for key in ("aTranspose", "bTranspose"))
    alpha, beta = (json_values.number(options.get(key, 1)) for key in ("alpha", "beta"))
    text, ulp = f"{a}{'.T' * turn_a} @ {b}{'.T' * turn_b}", 2 * a.type.fixed_shape[0 if turn_a else 1]
    if alpha != 1:
        text, ulp = f"{_literal(alpha, a.type.dtype)} * ({text})", ulp + 1
    if "c" in options and beta == 1:
        text, ulp = f"{text} + {options['c']}", ulp + 1
    elif "c" in options:  # Even times zero, a NaN or an infinity in c gives a NaN.
        text, ulp = f"{text} + {_literal(beta, a.type.dtype)} * {options['c']}", ulp + (2 if beta else 0)
    return text, ulp


def _clamp(x: GraphValue, options: Options) -> tuple[str, int]:
    low, high = _bound(options, "minValue", -math.inf, x), _bound(options, "maxValue", math.inf, x)
    return f"clamp({x.text}, {low}, {high})", 0


def _bound(options: Options, key: str, absent: float, x: GraphValue) -> str:
    """A NaN is no bound. One beyond an integer type's range is taken as the end of the range."""
    bound = json_values.number(options.get(key, absent))
    if isinstance(bound, float) and math.isnan(bound):
        bound = absent
    if x.type.dtype.is_integer:
        lowest, highest = x.type.dtype.limits
        bound = int(min(max(bound, lowest), highest))
    return _literal(bound, x.type.dtype)


def _literal(value: float, dtype: DType) -> str:
    """Rounded here as WebNN does it, since an expression refuses a number that rounds to zero or infinity."""
    return repr(json_values.elements([value], dtype).item())


OPERATORS = {
    "add": _binary("+", 1),
    "sub": _binary("-", 1),
    "mul": _binary("*", 1),
    "div": _binary("/", 2),
    "sqrt": _unary("sqrt", 1),
    "reciprocal": _unary("reciprocal", 2),
    "relu": _unary("relu", 0),
    "abs": _unary("abs", 0),
    "neg": Operator(("input",), lambda x, options: (f"-{x}", 0)),
    "max": _extreme("maximum"),
    "min": _extreme("minimum"),
    "exp": Operator(("input",), _exp),
    "cast": Operator(("input",), _cast, ("type",)),
    "clamp": Operator(("input",), _clamp, ("minValue", "maxValue")),
    "reduceSum": _reduce("sum"),
    "reduceMax": _reduce("max"),
    "softmax": Operator(("input",), _softmax, ("axis",)),
    "transpose": Operator(("input",), _transpose, ("permutation",)),
    "matmul": Operator(("a", "b"), _matmul),
    "gemm": Operator(("a", "b"), _gemm, ("c", "alpha", "beta", "aTranspose", "bTranspose")),
}

# A case that is named for one of these is unsupported, and must not be taken for the op of `--op`.
OTHER_OPERATORS = frozenset(
    """argMax argMin averagePool2d batchNormalization ceil concat conv2d convTranspose2d cos cumulativeSum
    dequantizeLinear elu equal erf expand floor gather gatherElements gatherND gelu greater greaterOrEqual gru
    gruCell hardSigmoid hardSwish identity instanceNormalization isInfinite isNaN l2Pool2d layerNormalization leakyRelu
    lesser lesserOrEqual linear log logicalAnd logicalNot logicalOr logicalXor lstm lstmCell maxPool2d
    notEqual pad pow prelu quantizeLinear reduceL1 reduceL2 reduceLogSum reduceLogSumExp reduceMean reduceMin
    reduceProduct reduceSumSquare resample2d reshape reverse roundEven scatterElements scatterND sigmoid sign
    sin slice softplus softsign split squeeze tan tanh tile triangular where""".split()  # noqa: SIM905
)


def operator_named(op: str) -> Operator:
    if op not in OPERATORS:
        raise Unsupported(f"the op {op!r} is not supported")
    return OPERATORS[op]


class Graph:
    """Builds the expressions of one test. Inputs are named a, b, c and on, since WebNN's names may be any text."""

    def __init__(self) -> None:
        self._inputs: dict[str, Array] = {}
        self._types: dict[str, TensorType] = {}
        self._operators = 0

    def input(self, array: Array) -> GraphValue:
        lap, letter = divmod(len(self._inputs), len(ascii_lowercase))
        name = f"{ascii_lowercase[letter]}{lap or ''}"
        self._inputs[name], self._types[name] = array, type_of(name, array)
        return GraphValue(name, self._types[name])

    def apply(self, op: str, operands: list[GraphValue], options: Options) -> GraphValue:
        """`options["c"]` is a Term."""
        operator = operator_named(op)
        if len(operands) != (count := len(operator.parameters)):
            raise Error(f"{op} takes {count} {plural('input', count)}, not {len(operands)}")
        if unknown := [key for key in options if key not in (*operator.options, "label")]:
            raise Unsupported(f"{op} has no option {unknown[0]!r}")
        text, ulp = operator.write(*operands, options)
        if len(text) > MAX_LENGTH:  # A result that is used twice is written twice, which can double it at each step.
            raise Unsupported(f"the graph's expression is past the limit of {MAX_LENGTH:,} characters")
        try:
            type_ = parse(text, {key: Input(key, each) for key, each in self._types.items()}).type
        except Error as error:
            raise (error.__cause__ if isinstance(error.__cause__, TooLarge) else Unsupported(str(error))) from None
        self._operators += 1
        terms = [*operands, *([options["c"]] if "c" in options else [])]
        inherited = {number: each for term in terms for number, each in term.tolerances.items()}
        return GraphValue(text, type_, {**inherited, self._operators: ulp})

    def case(self, name: str, result: GraphValue, expected: Array) -> Case:
        require_room([*self._types.values(), result.type])
        dtype = result.type.dtype
        ulp = sum(result.tolerances.values()) if dtype.is_float else 0
        # WebNN has no complex types, so each operator gets our own bound on the modulus.
        bound = (
            slack.rounding(expected, slack.COMPLEX_EPSILONS * len(result.tolerances))
            if dtype.is_complex and type_of("expected", expected) == result.type
            else None
        )
        return Case(name, result.text, self._types, self._inputs, Expectation(expected, ulp, bound))
