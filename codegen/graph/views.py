"""Transposes. Where they can, they go down to the leaves, which are then read through other strides and not copied."""

from dataclasses import replace

from codegen.graph.inference import temporary
from codegen.graph.nodes import Constant, Elementwise, Input, Leaf, Matmul, Node, Transposed, padded
from codegen.graph.tensors import TensorType


def transposed(node: Node, axes: tuple[int, ...]) -> Node:
    """numpy's `transpose`. A node with too few axes first gets leading ones of size 1, as in broadcasting."""
    if axes == tuple(range(len(node.type.shape))):
        return node
    shape = padded(node.type.shape, len(axes), 1)
    type_ = TensorType(tuple(shape[axis] for axis in axes), node.type.dtype)
    match node:
        case Input():
            return Transposed(node, axes)
        case Transposed():
            added = len(axes) - len(node.axes)
            earlier = [*range(added), *(added + axis for axis in node.axes)]
            return transposed(node.leaf, tuple(earlier[axis] for axis in axes))
        case Constant(uniform=True):
            return replace(node, type=type_)
        case Constant():
            values = node.values.reshape(padded(node.type.fixed_shape, len(axes), 1))
            return replace(node, data=values.transpose(axes).tobytes(), type=type_)
        case Elementwise():
            operands = (transposed(each, axes) if each.type.shape else each for each in node.operands)
            return replace(node, operands=tuple(operands), type=type_)
        case Matmul() if _keeps_matrices(node, axes):
            left, right = (transposed(each, axes) for each in node.operands)
            assert isinstance(left, Leaf) and isinstance(right, Leaf)
            # (a @ b).mT is b.mT @ a.mT.
            left, right = (right, left) if axes[-1] < axes[-2] else (left, right)
            return replace(node, left=left, right=right, type=type_)
    return Transposed(temporary(node), axes)


def _keeps_matrices(product: Matmul, axes: tuple[int, ...]) -> bool:
    return all(len(each.type.shape) > 1 for each in product.operands) and min(axes[-2:]) == len(axes) - 2
