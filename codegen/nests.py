"""Loop nests: the axes of an iteration space, and the loops that walk pointers along them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from codegen.builder import Builder
from codegen.pointers import Pointer
from codegen.tensors import Shape, Size


@dataclass(frozen=True)
class Axis:
    """`strides` has the bytes that a step moves each pointer: 0 for one that is broadcast along this axis.

    A loop over the axis may address memory only through these pointers and those made inside it.
    """

    extent: Size
    strides: Mapping[Pointer, Size]


def broadcast_axes(shapes: Mapping[Pointer, Shape], element_sizes: Mapping[Pointer, Size]) -> list[Axis]:
    """The axes, outermost first, of contiguous arrays that broadcast together."""
    axes: list[Axis] = []
    spans = element_sizes
    for depth in range(1, max(map(len, shapes.values())) + 1):
        extents = {pointer: shape[-depth] if depth <= len(shape) else 1 for pointer, shape in shapes.items()}
        strides = {pointer: 0 if extent == 1 else spans[pointer] for pointer, extent in extents.items()}
        axes.insert(0, Axis(next((extent for extent in extents.values() if extent != 1), 1), strides))
        spans = {pointer: span * extents[pointer] for pointer, span in spans.items()}
    return axes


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
    """Runs what the `with` block adds at every point of `axes`, none of which is empty."""
    with ExitStack() as loops:
        for axis in axes:
            loops.callback(_move, axis, -axis.extent)
            loops.enter_context(_repeat(code, axis, axis.extent, 1, name))
        yield


def strips(code: Builder, axis: Axis, width: int, name: str) -> Iterator[int]:
    """Covers `axis` with a loop over strips of `width`, and then one narrower strip for the rest.

    It yields each strip's width, for the caller to add that strip's code. The pointers end where they began.
    """
    whole, rest = divmod(axis.extent, width)
    for count, strip_width in ((whole, width), (1, rest)):
        if count and strip_width:
            with _repeat(code, axis, count, strip_width, name):
                yield strip_width
    _move(axis, -axis.extent)


@contextmanager
def _repeat(code: Builder, axis: Axis, count: Size, width: int, name: str) -> Iterator[None]:
    if count == 1:
        yield
        _move(axis, width)
        return
    _settle(axis)
    with code.loop(count, f"{count * width} {name}" + (f", {width} at a time" if width > 1 else "")):
        yield
        _move(axis, width)
        _settle(axis)


def _move(axis: Axis, steps: Size) -> None:
    for pointer, stride in axis.strides.items():
        pointer.move(stride * steps)


def _settle(axis: Axis) -> None:
    # Every trip must find the registers at the same offsets, whichever way it came in.
    for pointer in axis.strides:
        pointer.seek(0)
