"""Measures how surely some inputs would expose a kernel that gets one term of a matrix product wrong.

Such a kernel's sum is off by at least the smallest term. That error is followed through the later operations, which
may shrink it, round it away or clamp it, and it is visible where it still exceeds the slack.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from optab.checking.cases import Array, Expectation
from optab.checking.operations import REDUCING, Literal, Tree
from optab.checking.reference import Term, apply
from optab.checking.slack import Estimate

_HIDDEN_BY_A_REMAINDER = 0.75  # The share of the products of two integers that are even.
_PRIOR = 16  # A short operand is taken to be drawn from about this many values.


class Evidence(NamedTuple):
    """`bits` is the evidence from each element of the result: a wrong term leaves it right with chance 2^-bits."""

    expected: Expectation
    bits: Array


class _Traced(NamedTuple):
    """`error` is the least that a wrong term does to each element, if it does anything, and `miss` is the chance
    that it does not. A value that depends on no product has no `error`.
    """

    term: Term
    error: Array | None = None
    miss: float = 0


def visibility(tree: Tree, inputs: Mapping[str, Array], live: Mapping[int, Array]) -> Evidence:
    """`live` has, for each inner size, the indices of the terms that these inputs are to test."""
    with np.errstate(all="ignore"):
        result, error, miss = _trace(tree, inputs, live)
        assert isinstance(result, Estimate)
        if error is None:  # No term reaches the result.
            bits = np.full(result.values.shape, np.inf)
        else:
            bits = np.where(error > 2 * result.radius, -math.log2(min(miss, 1)), 0)
    return Evidence(Expectation(result.values, slack=result.slack), bits)


def _trace(node: "Tree | Literal", inputs: Mapping[str, Array], live: Mapping[int, Array]) -> _Traced:
    if isinstance(node, str):
        return _Traced(Estimate(inputs[node]))
    if isinstance(node, Literal):
        return _Traced(node)
    operands = [_trace(operand, inputs, live) for operand in node.operands]
    terms = [operand.term for operand in operands]
    result = apply(node.op, terms, node.along)
    if node.op in REDUCING:  # It is not followed through these, so their expressions get no search.
        return _Traced(result)
    errors: list[Array] = []
    miss = max(_HIDDEN_BY_A_REMAINDER * (node.op == "rem"), *(operand.miss for operand in operands))
    if node.op == "matmul":
        errors, own_miss = _of_product(operands[0], operands[1], live)
        miss = max(miss, own_miss)
    elif node.op == "transpose":
        errors = [error.transpose(node.along.order(error.ndim)) for _, error, _ in operands if error is not None]
    else:
        for position, (term, error, _) in enumerate(operands):
            if error is not None:
                for wrong in _off_by(_values(term), error):
                    moved = apply(node.op, [*terms[:position], Estimate(wrong), *terms[position + 1 :]])
                    errors.append(_distance(moved.values, result.values))
    if not errors:
        return _Traced(result)
    least = np.minimum.reduce([np.broadcast_to(error, result.values.shape) for error in errors])
    if node.op == "matmul":  # The sum is rounded to its type.
        least = np.minimum(*(_distance(wrong, result.values) for wrong in _off_by(result.values, least)))
    return _Traced(result, np.asarray(least), miss)


def _of_product(left: _Traced, right: _Traced, live: Mapping[int, Array]) -> tuple[list[Array], float]:
    """The least errors of the product, from its own terms and from each operand's, and the chance of none."""
    a, b = _values(left.term), _values(right.term)
    if not (a.size and b.size):
        return [], 0
    tested = live[a.shape[-1]]
    factors = (a, b) if len(tested) == a.shape[-1] else (a[..., tested], np.take(b, tested, max(b.ndim - 2, 0)))
    errors = [np.asarray(math.prod(_least(each[each != 0]) for each in factors))]
    # A dropped term does not show if it is zero, nor a misplaced factor if it equals the right one.
    zeros = sum(float(np.mean(each == 0)) for each in factors)
    repeats = max(map(_chance_of_equals, factors)) * len(tested) / a.shape[-1]
    if left.error is not None:
        errors.append(np.asarray(_least(left.error) * _least(b)))
    if right.error is not None:
        errors.append(np.asarray(_least(a) * _least(right.error)))
    return errors, zeros + repeats


def _chance_of_equals(values: Array) -> float:
    flat = values.ravel()
    return (np.count_nonzero(flat[1:] == flat[:-1]) + 1) / (flat.size + _PRIOR)


def _least(values: Array) -> float:
    return float(np.abs(values.astype(np.float64)).min()) if values.size else 0


def _off_by(values: Array, error: Array) -> list[Array]:
    if values.dtype.kind == "b":
        return [np.asarray(values ^ (error > 0))]
    step = error.astype(values.dtype)
    return [np.asarray(values - step), np.asarray(values + step)]


def _distance(wrong: Array, right: Array) -> Array:
    """Zero where the right value is an infinity or a NaN, which swallows errors."""
    distance = np.abs(wrong.astype(np.float64) - right.astype(np.float64))
    return np.where(np.isfinite(right), np.where(np.isnan(distance), np.inf, distance), 0)


def _values(term: Term) -> Array:
    assert isinstance(term, Estimate)
    return term.values
