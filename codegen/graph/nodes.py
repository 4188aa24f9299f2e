"""The typed graph. Nodes are compared by structure, so a repeated subexpression is one node."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from codegen.graph.tensors import Shape, TensorType, TooLarge

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_CONSTANT_BYTES = 16 << 20  # Its text is three times as long, and the assembler takes 64 MiB.
_BATCH = 1 << 16

Item = TypeVar("Item")


@dataclass(frozen=True)
class Input:
    """An array that a stage reads through a pointer."""

    name: str
    type: TensorType


@dataclass(frozen=True)
class Temporary(Input):
    """An array on the stack or in the workspace, which an earlier stage fills with `value`."""

    value: "Node"


@dataclass(frozen=True)
class Stored(Input):
    """What the stage before has left in this stage's own output."""

    name: str = field(default="stored", init=False)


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
    """A view of `leaf`, as numpy's `transpose` gives. A leaf with too few axes has leading ones of size 1."""

    leaf: Input
    axes: tuple[int, ...]

    @property
    def type(self) -> TensorType:
        shape = padded(self.leaf.type.shape, len(self.axes), 1)
        return TensorType(tuple(shape[axis] for axis in self.axes), self.leaf.type.dtype)


Leaf = Input | Constant | Transposed


@dataclass(frozen=True)
class Elementwise:
    """The operands have one dtype. So has the result, except for `cast`, `eq`, `divisible` and `div` on bool.

    The operands of `clamp` are (x, low, high). An absent bound is a NaN, or the limit of an integer dtype.
    """

    op: str
    operands: tuple["Node", ...]
    type: TensorType


@dataclass(frozen=True)
class Matmul:
    """Neither operand is a uniform constant. One that is narrower than the result stands for its cast."""

    left: Leaf
    right: Leaf
    type: TensorType
    inexact: bool = False  # whether bf16 sums may round to odd and flush subnormals

    @property
    def operands(self) -> tuple[Leaf, Leaf]:
        return self.left, self.right


@dataclass(frozen=True)
class Reduction:
    """`op` is "sum", "max" or "softmax", over `axes` in rising order. `type` may or may not keep those axes."""

    op: str
    operand: "Node"
    axes: tuple[int, ...]
    type: TensorType

    @property
    def operands(self) -> tuple["Node"]:
        return (self.operand,)


Node = Leaf | Elementwise | Matmul | Reduction


def nodes_of(root: Node) -> Iterator[Node]:
    """Each once: `root`, and what lies under it through elementwise operations."""
    seen, waiting = {root}, [root]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, Elementwise):
            waiting += [operand for operand in dict.fromkeys(node.operands) if operand not in seen]
            seen.update(node.operands)


def leaves_of(node: Node) -> list[Leaf]:
    """The leaves under `node`, a matmul's operands included, each once, from left to right."""
    if isinstance(node, Leaf):
        return [node]
    return list(dict.fromkeys(leaf for operand in node.operands for leaf in leaves_of(operand)))


def anchors_of(node: Node) -> list[Matmul | Reduction]:
    """The outermost nodes that need a loop nest of their own, each once. A stage has one at most."""
    if isinstance(node, Elementwise):
        return list(dict.fromkeys(anchor for operand in node.operands for anchor in anchors_of(operand)))
    return [node] if isinstance(node, Matmul | Reduction) else []


def matmuls_of(node: Node) -> list[Matmul]:
    return [anchor for anchor in anchors_of(node) if isinstance(anchor, Matmul)]


def storage_of(leaf: Leaf) -> Input | Constant:
    """The node that the leaf's pointer is keyed by."""
    return leaf.leaf if isinstance(leaf, Transposed) else leaf


def rebuilt(node: Node, change: Callable[[Node], Node]) -> Node:
    """`node` with `change` applied to each child. It must keep the child's type, and leave a leaf's class as it is."""
    match node:
        case Elementwise():
            return replace(node, operands=tuple(map(change, node.operands)))
        case Matmul():
            return replace(node, left=cast(Leaf, change(node.left)), right=cast(Leaf, change(node.right)))
        case Reduction():
            return replace(node, operand=change(node.operand))
        case Transposed():
            return replace(node, leaf=cast(Input, change(node.leaf)))
        case Temporary():
            return replace(node, value=change(node.value))
    return node


def substituted(root: Node, old: Node, new: Node) -> Node:
    """`root` with `new` for each `old` among its `nodes_of`."""
    if root == old:
        return new
    return rebuilt(root, lambda operand: substituted(operand, old, new)) if isinstance(root, Elementwise) else root


def constant_of(values: "NDArray[Any]", type_: TensorType) -> Constant:
    """`values` has the shape of `type_`, or is one element that fills it."""

    def data(count: int, start: int = 0) -> bytes:
        return values.flat[start : start + count].astype(type_.dtype.numpy).tobytes()

    first = data(1)
    batches = (data(_BATCH, start) for start in range(0, values.size, _BATCH))
    if first and all(batch == first * (len(batch) // len(first)) for batch in batches):
        return Constant(first, type_, uniform=True)
    require_embeddable(type_)
    return Constant(data(values.size), type_, uniform=False)


def require_embeddable(type_: TensorType) -> None:
    """Before the memory for a constant's every element is spent."""
    if type_.nbytes > MAX_CONSTANT_BYTES:
        raise TooLarge(f"a constant of {type_} is past the limit of {MAX_CONSTANT_BYTES >> 20} MiB; make it an input")


def padded(items: Sequence[Item], rank: int, filler: Item) -> list[Item]:
    """One for each of `rank` axes. Those that are given belong to the inner axes, as in broadcasting."""
    return [*[filler] * (rank - len(items)), *items]


def as_matrices(left: Shape, right: Shape) -> tuple[Shape, Shape]:
    """The operands of `@`, with a 1-D one as a row on the left and a column on the right."""
    return (1, *left) if len(left) == 1 else left, (*right, 1) if len(right) == 1 else right
