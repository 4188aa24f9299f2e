"""Finds the axes of the inputs along which an expression's matrix products sum, and its reductions run."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

from optab.checking.operations import REDUCING, Literal, TensorOp, Tree


class InputAxis(NamedTuple):
    input: str
    number: int
    length: int


Axes: TypeAlias = frozenset[InputAxis]


class InnerAxes(NamedTuple):
    """Those of one product, by the operand that they reach it through."""

    left: Axes
    right: Axes


def inner_axes(tree: Tree, shapes: Mapping[str, tuple[int, ...]]) -> list[InnerAxes]:
    return _traced(tree, shapes)[0]


def reduced_axes(tree: Tree, shapes: Mapping[str, tuple[int, ...]]) -> list[tuple[TensorOp, Axes]]:
    return _traced(tree, shapes)[1]


def _traced(tree: Tree, shapes: Mapping[str, tuple[int, ...]]) -> tuple[list[InnerAxes], list[tuple[TensorOp, Axes]]]:
    found: list[InnerAxes] = []
    reductions: list[tuple[TensorOp, Axes]] = []

    def sources(node: "Tree | Literal") -> list[Axes]:
        """For each axis of the node's value, the inputs' axes that run along it."""
        if isinstance(node, str):
            return [frozenset([InputAxis(node, *each)]) for each in enumerate(shapes[node])]
        if isinstance(node, Literal):
            return []
        operands = list(map(sources, node.operands))
        if node.op == "transpose":
            return [operands[0][axis] for axis in node.along.order(len(operands[0]))]
        if node.op in REDUCING:
            (axes,), reduced = operands, node.along.reduced(len(operands[0]))
            reductions.append((node, frozenset().union(*(axes[number] for number in reduced))))
            if node.op == "softmax":
                return axes
            kept = (number for number in range(len(axes)) if node.along.keepdims or number not in reduced)
            return [frozenset() if number in reduced else axes[number] for number in kept]
        if node.op != "matmul":
            return _broadcast(*operands)
        left, right = operands
        found.append(InnerAxes(left[-1], right[-2:][0]))
        return [*_broadcast(left[:-2], right[:-2]), *left[-2:-1], *right[-2:][1:]]

    sources(tree)
    return found, reductions


def _broadcast(*operands: list[Axes]) -> list[Axes]:
    """An axis of length 1 that is stretched does not run along the result's."""
    joined = [frozenset().union(*each) for each in zip_longest(*map(reversed, operands), fillvalue=())]
    stretched = [frozenset(axis for axis in axes if axis.length != 1) or axes for axes in joined]
    return stretched[::-1]
