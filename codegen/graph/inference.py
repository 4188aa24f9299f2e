"""Builds the graph's nodes, by numpy's rules for the type of each result."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from codegen.graph.cast_advice import WrongDtypes
from codegen.graph.nodes import (
    Constant,
    Elementwise,
    Leaf,
    Matmul,
    Node,
    Reduction,
    Temporary,
    Transposed,
    as_matrices,
    require_embeddable,
)
from codegen.graph.signatures import supported
from codegen.graph.sizes import Size
from codegen.graph.tensors import DTYPES, DType, Shape, TensorType
from common.errors import Error

_MATMUL_DTYPES = ("f16", "bf16", "f32", "f64", "i32")
_REDUCED_BY = {"sum": "add", "max": "maximum", "softmax": "exp"}  # Each takes the dtypes of this op.
_WIDENED = {"i32": ("i8", "u8", "i16", "u16"), "f32": ("f16", "bf16")}
_SPELLINGS = {"add": "+", "sub": "-", "neg": "-", "mul": "*", "div": "/", "rem": "%", "eq": "=="}


class SizesTied(Exception):
    """Two sizes, not both fixed, have to be equal. The graph can be built once they are one size."""

    def __init__(self, one: Size, other: Size) -> None:
        self.sizes = one, other


def elementwise(op: str, operands: Sequence[Node]) -> Elementwise:
    dtype = _common_dtype(_SPELLINGS.get(op, op), operands, lambda each: supported(op, each))
    if op in ("div", "rem") and dtype.is_integer and _has_constant_zero(operands[1]):
        raise Error("integer division by a constant zero")
    shape: Shape = ()
    misfit = "cannot broadcast " + " with ".join(str(operand.type) for operand in operands)
    for operand in operands:
        shape = _broadcast(shape, operand.type.shape, misfit)
    result = DTYPES["bool"] if op == "eq" else DTYPES["f32"] if (op, dtype.name) == ("div", "bool") else dtype
    return Elementwise(op, tuple(operands), TensorType(shape, result))


def cast(node: Node, dtype: DType) -> Node:
    if node.type.dtype.is_complex and not dtype.is_complex:
        raise Error(f"cannot cast {node.type.dtype.name} to {dtype.name}: the imaginary part would be lost")
    return node if node.type.dtype == dtype else Elementwise("cast", (node,), TensorType(node.type.shape, dtype))


def matmul(left: Node, right: Node) -> Matmul:
    dtype = _common_dtype("@", (left, right), lambda each: each.name in _MATMUL_DTYPES)
    misfit = f"cannot multiply {left.type} by {right.type}"
    if not (left.type.shape and right.type.shape):
        raise Error(f"{misfit}: '@' takes no scalars")
    a, b = as_matrices(left.type.shape, right.type.shape)
    _require_equal(a[-1], b[-2], f"{misfit}: the inner sizes {a[-1]} and {b[-2]} differ")
    rows = left.type.shape[-2:-1]
    columns = b[-1:] if len(right.type.shape) > 1 else ()
    shape = _broadcast(a[:-2], b[:-2], misfit) + rows + columns
    return Matmul(_in_memory(_uncast(left)), _in_memory(_uncast(right)), TensorType(shape, dtype))


def reduction(op: str, x: Node, axes: Sequence[int], keepdims: bool) -> Node:
    dtype = _common_dtype(op, [x], lambda each: supported(_REDUCED_BY[op], each), sums=op == "sum")
    if op == "softmax":
        return Reduction(op, x, tuple(sorted(axes)), x.type)
    if op == "max" and any(x.type.shape[axis] == 0 for axis in axes):
        raise Error(f"there is no maximum of no elements: {x.type} is empty along an axis")
    shape = tuple(1 if axis in axes else size for axis, size in enumerate(x.type.shape) if keepdims or axis not in axes)
    return Reduction(op, x, tuple(sorted(axes)), TensorType(shape, dtype)) if axes else x


def temporary(value: Node) -> Temporary:
    return Temporary("temporary", value.type, value)


def _uncast(node: Node) -> Node:
    """What a product can read in place of its operand, and widen without changing any value."""
    match node:
        case Elementwise("cast", (source,)) if source.type.dtype.name in _WIDENED.get(node.type.dtype.name, ()):
            return _uncast(source)
    return node


def _in_memory(node: Node) -> Leaf:
    if isinstance(node, Constant) and node.uniform:
        require_embeddable(node.type)
        return Constant(node.data * (node.type.nbytes // len(node.data)), node.type, uniform=False)
    return node if isinstance(node, Leaf) and not _is_scattered(node) else temporary(node)


def _is_scattered(leaf: Leaf) -> bool:
    """Whether a view runs on in memory along a batch axis, so that a product is faster on a copy.

    `.T` is read in place even so: a copy could add a workspace to a signature that has been released.
    """
    if not isinstance(leaf, Transposed):
        return False
    last = len(leaf.axes) - 1
    return last not in leaf.axes[-2:] and leaf.axes != tuple(range(last, -1, -1))


def _has_constant_zero(node: Node) -> bool:
    return isinstance(node, Constant) and not node.values.all()


def _common_dtype(
    spelling: str, operands: Sequence[Node], accepts: Callable[[DType], bool], sums: bool = False
) -> DType:
    dtype, *others = dtypes = list(dict.fromkeys(operand.type.dtype for operand in operands))
    if others:
        raise WrongDtypes(f"the operands mix {dtype.name} and {others[0].name}", dtypes, accepts)
    if not accepts(dtype):
        names = " ".join(name for name, each in DTYPES.items() if accepts(each))
        held = [*dtypes, DTYPES["i32"]] if sums else dtypes  # A count in u8 would wrap at 256.
        raise WrongDtypes(f"'{spelling}' is not supported on {dtype.name}; it takes {names}", held, accepts)
    return dtype


def _broadcast(left: Shape, right: Shape, misfit: str) -> Shape:
    shape: Shape = ()
    for one, other in zip_longest(reversed(left), reversed(right), fillvalue=1):
        if 1 not in (one, other):
            _require_equal(one, other, f"{misfit}: the sizes {one} and {other} differ, and neither is 1")
        shape = (other if one == 1 else one, *shape)
    return shape


def _require_equal(one: Size, other: Size, misfit: str) -> None:
    if one != other:
        raise Error(misfit) if isinstance(one, int) and isinstance(other, int) else SizesTied(one, other)
