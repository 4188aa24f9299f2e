"""Cuts a graph into stages, each of them one loop nest."""

from dataclasses import replace
from typing import NamedTuple

from codegen.graph.inference import temporary
from codegen.graph.nodes import (
    Elementwise,
    Matmul,
    Node,
    Reduction,
    Stored,
    Temporary,
    Transposed,
    anchors_of,
    leaves_of,
    nodes_of,
    rebuilt,
    storage_of,
    substituted,
)

_CHEAP_OPS = {"add", "sub", "mul", "neg", "cast", "fast_fma"}
_MOST_RECOMPUTED = 3  # operations


class Stage(NamedTuple):
    """An elementwise graph with at most one anchor, which has the stage's shape. With no `target`, it is the result.

    An anchor is a matmul or a reduction. A reduction's operand has no anchor.
    """

    root: Node
    target: Temporary | None


def stages_of(root: Node) -> list[Stage]:
    """The stages, each after those that fill the arrays that it reads."""
    stages: list[Stage] = []

    def is_filled(array: Temporary) -> bool:
        return any(stage.target == array for stage in stages)

    def add(value: Node, target: Temporary | None) -> None:
        anchor = next((each for each in anchors_of(value) if _fuses(each, value)), None)
        if anchor:
            fill(_cut(substituted(value, anchor, Stored(anchor.type))))
            if is_filled(temporary(anchor)):  # An earlier stage needed it too, as in y - max(y).
                anchor = None
        value = _cut(value, anchor)
        if isinstance(anchor, Reduction):
            operand = _cut(anchor.operand)
            if anchor.op == "softmax" and not _is_cheap(anchor):
                add(anchor.operand, target)  # A softmax works in place, so its operand needs no array of its own.
                operand = Stored(anchor.type)
            value = substituted(value, anchor, replace(anchor, operand=operand))
        fill(value)
        stages.append(Stage(value, target))

    def fill(value: Node) -> None:
        for leaf in map(storage_of, leaves_of(value)):
            if isinstance(leaf, Temporary) and not is_filled(leaf):
                add(leaf.value, leaf)

    if 0 not in root.type.shape:
        add(root, None)
    return stages


def _fuses(anchor: Matmul | Reduction, root: Node) -> bool:
    """One that is broadcast would be computed again for each copy. A softmax keeps its exponentials in the output."""
    if isinstance(anchor, Reduction) and anchor.op == "softmax":
        return anchor.type == root.type
    return anchor.type.shape == root.type.shape


def _cut(node: Node, kept: Node | None = None) -> Node:
    """Each anchor but `kept` becomes a temporary."""
    if isinstance(node, Matmul | Reduction) and node != kept:
        return temporary(node)
    return rebuilt(node, lambda operand: _cut(operand, kept)) if isinstance(node, Elementwise) else node


def _is_cheap(softmax: Reduction) -> bool:
    """Whether to compute the operand in each of the two passes that read it, and not once beforehand."""
    nodes = list(nodes_of(softmax.operand))
    ops = [node.op for node in nodes if isinstance(node, Elementwise)]
    if any(isinstance(node, Transposed) for node in nodes):
        return False
    if any(_fuses(anchor, softmax.operand) for anchor in anchors_of(softmax.operand)):
        return False
    return len(ops) <= _MOST_RECOMPUTED and _CHEAP_OPS.issuperset(ops)
