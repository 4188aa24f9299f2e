"""Loop nests: the axes of an iteration space, and the loops that walk pointers along them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from codegen.graph.nodes import Node, Transposed, padded
from codegen.graph.sizes import Polynomial, Size
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Register
from codegen.machine.pointers import Pointer


@dataclass(frozen=True)
class Axis:
    """`strides` has the bytes that a step moves each pointer: 0 for one that is broadcast along this axis."""

    extent: Size
    strides: Mapping[Pointer, Size]

    def move(self, steps: Size) -> None:
        for pointer, stride in self.strides.items():
            pointer.move(stride * steps)


def strides_of(node: Node) -> list[Size]:
    """The bytes between neighbours along each axis, or 0 along one that may be broadcast."""
    if isinstance(node, Transposed):
        strides = padded(strides_of(node.leaf), len(node.axes), 0)
        return [strides[axis] for axis in node.axes]
    return row_major_strides(node)


def row_major_strides(node: Node) -> list[Size]:
    """Those of an array that the node's value is stored in."""
    strides: list[Size] = []
    span: Size = node.type.dtype.size
    for extent in reversed(node.type.shape):
        strides.insert(0, 0 if extent == 1 else span)
        span = span * extent
    return strides


def axes_of(shape: Sequence[Size], strides: Mapping[Pointer, Sequence[Size]]) -> list[Axis]:
    """Outermost first. Strides that are too few belong to the inner axes, as in broadcasting."""
    full = {pointer: padded(each, len(shape), 0) for pointer, each in strides.items()}
    return [Axis(extent, {pointer: each[at] for pointer, each in full.items()}) for at, extent in enumerate(shape)]


def coalesce(axes: Sequence[Axis]) -> list[Axis]:
    """The same walk in the fewest loops: no axis of extent 1, and neighbours joined where memory runs on."""
    joined: list[Axis] = []
    for axis in axes:
        if axis.extent == 1:
            continue
        if joined and all(joined[-1].strides[pointer] == step * axis.extent for pointer, step in axis.strides.items()):
            axis = Axis(joined.pop().extent * axis.extent, axis.strides)
        joined.append(axis)
    return joined


@contextmanager
def nest(code: Builder, axes: Sequence[Axis], name: str) -> Iterator[None]:
    """Runs what the `with` block adds at every point of `axes`."""
    with ExitStack() as loops:
        for axis in axes:
            loops.callback(axis.move, -axis.extent)
            loops.enter_context(_repeat(code, axis, axis.extent, 1, name))
        yield


class Block(NamedTuple):
    """`remaining` counts this block's steps and all later ones. It is None if there is no other block."""

    extent: Size
    remaining: Register | None


@contextmanager
def blocks(code: Builder, axis: Axis, most: int | None, name: str) -> Iterator[Block]:
    """Runs what the `with` block adds, at least once, for each block of `most` steps of `axis`, or of the rest."""
    if most is None:
        yield Block(axis.extent, None)
        return
    remaining, limit = code.materialize(axis.extent), code.integer_constant(most)
    for pointer in axis.strides:
        pointer.seek(0)
    with code.use_up(remaining, most, f"{axis.extent} {name}, in blocks of {most}"):
        code.consume("cmp", remaining.x, limit.x)
        extent = code.computed(code.define("csel", Register(Bank.GENERAL).x, remaining.x, limit.x, "lo"))
        yield Block(extent, remaining)
        axis.move(extent)
    axis.move(-axis.extent)


def strips(code: Builder, axis: Axis, width: int, name: str, leftover: int | None = None) -> Iterator[int]:
    """Covers `axis` with a loop over strips of `width`, and then narrower strips for the rest.

    It yields each strip's width, for the caller to add that strip's code. The pointers end where they began.
    The rest of a known extent is one strip. That of a run-time extent is a strip for each of its bits that is set,
    unless it can only be `leftover` or nothing.
    """
    if isinstance(axis.extent, Polynomial):
        yield from _run_time_strips(code, axis, width, name, leftover)
    else:
        whole, rest = divmod(axis.extent, width)
        for count, strip_width in ((whole, width), (1, rest)):
            if count and strip_width:
                with _repeat(code, axis, count, strip_width, name):
                    yield strip_width
    axis.move(-axis.extent)


def _run_time_strips(code: Builder, axis: Axis, width: int, name: str, leftover: int | None) -> Iterator[int]:
    with _loop(code, axis, axis.extent, width, name) as counter:
        yield width
    if width == 1 or leftover == 0:
        return
    rest = code.define("adds", Register(Bank.GENERAL).x, counter.x, code.amount(width))
    with code.skip_if("eq"):
        if leftover:
            yield leftover
            axis.move(leftover)
            return
        for bit in reversed(range((width - 1).bit_length())):
            code.consume("tst", rest.x, f"#{1 << bit}")
            with code.skip_if("eq", f"{1 << bit} more of the {name}"):
                yield 1 << bit
                axis.move(1 << bit)


@contextmanager
def _repeat(code: Builder, axis: Axis, count: Size, width: int, name: str) -> Iterator[None]:
    if count == 1:
        yield
        axis.move(width)
    else:
        with _loop(code, axis, count * width, width, name):
            yield


@contextmanager
def _loop(code: Builder, axis: Axis, extent: Size, width: int, name: str) -> Iterator[Register]:
    for pointer in axis.strides:
        pointer.seek(0)  # or else every trip would do it
    with code.loop(extent, f"{extent} {name}" + (f", {width} at a time" if width > 1 else ""), width) as counter:
        yield counter
        axis.move(width)
