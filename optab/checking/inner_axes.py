"""Finds the axes of the inputs along which an expression's matrix products sum."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

from optab.checking.operations import Literal, Tree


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
    found: list[InnerAxes] = []

    def sources(node: "Tree | Literal") -> list[Axes]:
        """For each axis of the node's value, the inputs' axes that run along it."""
        if isinstance(node, str):
            return [frozenset([InputAxis(node, *each)]) for each in enumerate(shapes[node])]
        if isinstance(node, Literal):
            return []
        operands = list(map(sources, node.operands))
        if node.op == "transpose":
            return [operands[0][axis] for axis in node.along.order(len(operands[0]))]
        if node.op != "matmul":
            return _broadcast(*operands)
        left, right = operands
        found.append(InnerAxes(left[-1], right[-2:][0]))
        return [*_broadcast(left[:-2], right[:-2]), *left[-2:-1], *right[-2:][1:]]

    sources(tree)
    return found


def _broadcast(*operands: list[Axes]) -> list[Axes]:
    """An axis of length 1 that is stretched does not run along the result's."""
    joined = [frozenset().union(*each) for each in zip_longest(*map(reversed, operands), fillvalue=())]
    stretched = [frozenset(axis for axis in axes if axis.length != 1) or axes for axes in joined]
    return stretched[::-1]
