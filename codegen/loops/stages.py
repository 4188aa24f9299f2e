"""Cuts a graph into stages, each of them one loop nest."""

from typing import NamedTuple

from codegen.graph.inference import temporary
from codegen.graph.nodes import Elementwise, Matmul, Node, Temporary, leaves_of, matmuls_of, rebuilt, storage_of


class Stage(NamedTuple):
    """An elementwise graph with at most one matmul, which has the stage's shape. With no `target`, it is the result."""

    root: Node
    target: Temporary | None


def stages_of(root: Node) -> list[Stage]:
    """The stages, each after those that fill the temporaries that it reads."""
    roots: dict[Temporary | None, Node] = {}

    def add(value: Node, target: Temporary | None) -> None:
        if target is None and 0 in value.type.shape:
            return
        value = _with_one_matmul(value)
        for leaf in map(storage_of, leaves_of(value)):
            if isinstance(leaf, Temporary) and leaf not in roots:
                add(leaf.value, leaf)
        roots[target] = value

    add(root, None)
    return [Stage(value, target) for target, value in roots.items()]


def _with_one_matmul(root: Node) -> Node:
    # A product that is broadcast would be computed again for each copy.
    fused = next((product for product in matmuls_of(root) if product.type.shape == root.type.shape), None)

    def cut(node: Node) -> Node:
        if isinstance(node, Matmul) and node != fused:
            return temporary(node)
        return rebuilt(node, cut) if isinstance(node, Elementwise) else node

    return cut(root)
