"""The typed graph, and numpy's rules for the type of each operation's result."""

from dataclasses import dataclass
from itertools import zip_longest

from codegen.tensors import Shape, TensorType
from isa.errors import Error


@dataclass(frozen=True)
class Input:
    name: str
    type: TensorType


@dataclass(frozen=True)
class Elementwise:
    op: str
    operands: tuple["Node", ...]
    type: TensorType


@dataclass(frozen=True)
class Matmul:
    left: Input
    right: Input
    type: TensorType


Node = Input | Elementwise | Matmul


def elementwise(op: str, left: Node, right: Node) -> Elementwise:
    if isinstance(left, Matmul) or isinstance(right, Matmul):
        raise Error("the result of '@' cannot be used in another operation")
    _require_one_dtype(left.type, right.type)
    shape = _broadcast(left.type.shape, right.type.shape, f"cannot broadcast {left.type} with {right.type}")
    return Elementwise(op, (left, right), TensorType(shape, left.type.dtype))


def matmul(left: Node, right: Node) -> Matmul:
    if not (isinstance(left, Input) and isinstance(right, Input)):
        raise Error("the operands of '@' must be inputs")
    _require_one_dtype(left.type, right.type)
    misfit = f"cannot multiply {left.type} by {right.type}"
    if not (left.type.shape and right.type.shape):
        raise Error(f"{misfit}: '@' takes no scalars")
    a, b = as_matrices(left.type.shape, right.type.shape)
    if a[-1] != b[-2]:
        raise Error(f"{misfit}: the inner sizes {a[-1]} and {b[-2]} differ")
    rows = left.type.shape[-2:-1]
    columns = b[-1:] if len(right.type.shape) > 1 else ()
    return Matmul(left, right, TensorType(_broadcast(a[:-2], b[:-2], misfit) + rows + columns, left.type.dtype))


def as_matrices(left: Shape, right: Shape) -> tuple[Shape, Shape]:
    """The operands of `@`, with a 1-D one as a row on the left and a column on the right."""
    return (1, *left) if len(left) == 1 else left, (*right, 1) if len(right) == 1 else right


def inputs_of(node: Node) -> list[Input]:
    """The inputs that `node` reads, each once, from left to right."""
    if isinstance(node, Input):
        return [node]
    operands = (node.left, node.right) if isinstance(node, Matmul) else node.operands
    return list(dict.fromkeys(leaf for operand in operands for leaf in inputs_of(operand)))


def _require_one_dtype(left: TensorType, right: TensorType) -> None:
    if left.dtype != right.dtype:
        raise Error(f"the operands mix {left.dtype.name} and {right.dtype.name}")


def _broadcast(left: Shape, right: Shape, misfit: str) -> Shape:
    shape: Shape = ()
    for one, other in zip_longest(reversed(left), reversed(right), fillvalue=1):
        if one != other and 1 not in (one, other):
            raise Error(f"{misfit}: the sizes {one} and {other} differ, and neither is 1")
        shape = (other if one == 1 else one, *shape)
    return shape
