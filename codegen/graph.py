"""The typed graph. Nodes are compared by structure, so a repeated subexpression is one node."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from codegen.tensors import Shape, TensorType

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Input:
    """An array that a stage reads through a pointer."""

    name: str
    type: TensorType


@dataclass(frozen=True)
class Temporary(Input):
    """An array on the stack, which an earlier stage fills with `value`."""

    value: "Node"


@dataclass(frozen=True)
class Constant:
    """Values known when lowering, as little-endian bytes. A uniform one holds a single element and has no pointer."""

    data: bytes = field(repr=False)
    type: TensorType
    uniform: bool

    @property
    def values(self) -> "NDArray[Any]":
        """The elements, in a shape that broadcasts to the constant's."""
        import numpy as np

        elements = np.frombuffer(self.data, self.type.dtype.numpy)
        return elements.reshape(() if self.uniform else self.type.fixed_shape)

    @property
    def value(self) -> Any:
        """The element of a uniform constant, as a Python number."""
        return self.values.item()


@dataclass(frozen=True)
class Transposed:
    """`leaf.T`: all axes in reverse, as in numpy. The leaf has two or more."""

    leaf: Input

    @property
    def type(self) -> TensorType:
        return TensorType(self.leaf.type.shape[::-1], self.leaf.type.dtype)


Leaf = Input | Constant | Transposed


@dataclass(frozen=True)
class Elementwise:
    """The operands have one dtype, which is the result's too, except for `eq`, `divisible` and `div` on bool.

    The operands of `clamp` are (x, low, high). An absent bound is a NaN, or the limit of an integer dtype.
    """

    op: str
    operands: tuple["Node", ...]
    type: TensorType


@dataclass(frozen=True)
class Matmul:
    """Neither operand is a uniform constant."""

    left: Leaf
    right: Leaf
    type: TensorType

    @property
    def operands(self) -> tuple[Leaf, Leaf]:
        return self.left, self.right


Node = Leaf | Elementwise | Matmul


def leaves_of(node: Node) -> list[Leaf]:
    """The leaves under `node`, a matmul's operands included, each once, from left to right."""
    if isinstance(node, Leaf):
        return [node]
    return list(dict.fromkeys(leaf for operand in node.operands for leaf in leaves_of(operand)))


def matmuls_of(node: Node) -> list[Matmul]:
    """The matmuls under `node`, each once. A stage has one at most."""
    if isinstance(node, Elementwise):
        return list(dict.fromkeys(product for operand in node.operands for product in matmuls_of(operand)))
    return [node] if isinstance(node, Matmul) else []


def storage_of(leaf: Leaf) -> Input | Constant:
    """The node that the leaf's pointer is keyed by."""
    return leaf.leaf if isinstance(leaf, Transposed) else leaf


def constant_of(values: "NDArray[Any]", type_: TensorType) -> Constant:
    """`values` has the shape of `type_`, or is one element that fills it."""
    data = values.astype(type_.dtype.numpy).tobytes()
    first = data[: type_.dtype.size]
    uniform = bool(data) and data == first * values.size
    return Constant(first if uniform else data, type_, uniform)


def as_matrices(left: Shape, right: Shape) -> tuple[Shape, Shape]:
    """The operands of `@`, with a 1-D one as a row on the left and a column on the right."""
    return (1, *left) if len(left) == 1 else left, (*right, 1) if len(right) == 1 else right


from itertools import zip_longest

from isa.errors import Error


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
