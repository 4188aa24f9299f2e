"""One fused loop nest for a graph of elementwise operations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from codegen.graph.nodes import Node, leaves_of, storage_of
from codegen.loops.nests import Axis, axes_of, coalesce, nest, row_major_strides, strides_of, strips
from codegen.loops.strip import Strip
from codegen.loops.transfers import runs_ahead
from codegen.loops.unrolling import LIGHT_UNROLL, UNROLL, Unrolling, unrolling_of
from codegen.machine.builder import Builder
from codegen.machine.pointers import Pointer
from codegen.machine.vectors import full_lanes

KEPT_REGISTERS = 16
TILE_HEIGHT = 4  # rows
TILE_REGISTERS = 8


def lower_elementwise(code: Builder, root: Node, pointers: Mapping[Node, Pointer], output: Pointer) -> None:
    if 0 in root.type.shape:
        return
    sources = sources_of(root, pointers)
    *outer, inner = axes_for(root, sources, output)
    plan = unrolling_of(code, root)
    # Post-indexing saves an addition, but a chain of it holds up a core that runs ahead.
    strip = Strip(code, sources, inner, plan.run, plan.scalar, post_indexed=not runs_ahead(code))
    strip.hold(root, [*outer, inner])
    if rows := next((axis for axis in outer if _transposed(strip, axis)), None):
        tallest = min(TILE_HEIGHT, *(full_lanes(leaf.type.dtype) for leaf in _transposed(strip, rows)))
        strip = replace(strip, width=plan.elements(TILE_REGISTERS // tallest), post_indexed=False)
        with nest(code, [axis for axis in outer if axis is not rows], "slices"):
            _lower_tiles(strip, root, output, rows, tallest)
        return
    room = _room(plan, strip, outer[-1]) if code.opt and outer else 0
    if isinstance(inner.extent, int) and inner.extent <= room:
        if runs_ahead(code) and _shared_rows(strip, outer[-1]):  # which spares each run half of its loads
            strip = replace(strip, width=plan.elements(UNROLL))
        with nest(code, outer[:-1], "slices"):
            _lower_short_rows(strip, root, output, outer[-1], inner.extent, room)
        return
    with nest(code, outer, "slices"):
        strip.hold(root, [inner])
        for count in strips(code, inner, plan.trip, "elements"):
            strip.compute(root, output, count)


def _lower_short_rows(strip: Strip, root: Node, output: Pointer, rows: Axis, length: int, room: int) -> None:
    """Whole rows a trip, with a row that they share in registers. Rows that run on in memory share registers too."""
    steps = strip.axis.strides
    height = 1
    if all(stride in (0, steps[pointer] * length) for pointer, stride in rows.strides.items()):
        while height * length % strip.width and 2 * height * length <= room:
            height *= 2
    strip.hold(root, [rows, strip.axis])
    for leaf in _shared_rows(strip, rows):
        strip.keep(leaf, length, height * length)
    for count in strips(strip.code, rows, height, "rows"):
        strip.hold(root, [strip.axis])  # nothing new, unless the height is 1
        strip.compute(root, output, count * length, late_stores=not strip.scalar)


def _lower_tiles(strip: Strip, root: Node, output: Pointer, rows: Axis, tallest: int) -> None:
    """A few rows at once, so that a transposed leaf is loaded by columns and turned in registers."""
    strip.hold(root, [rows, strip.axis])
    for height in strips(strip.code, rows, tallest, "rows"):
        tile = [strip.fork() for _ in range(height)]
        for row in _visit(tile, rows):
            row.hold(root, [strip.axis])
        for count in strips(strip.code, strip.axis, strip.width, "columns"):
            for leaf in _transposed(strip, rows):
                # A row past a power of two is gathered.
                strip.keep_tile(leaf, tile[: 1 << height.bit_length() - 1], count)
            for row in _visit(tile, rows):
                row.compute(root, output, count)


def _visit(tile: Sequence[Strip], rows: Axis) -> Iterator[Strip]:
    """Yields each row while the pointers are at it."""
    for index, row in enumerate(tile):
        for pointer, stride in rows.strides.items():
            pointer.move(index * stride)
        yield row
        for pointer, stride in rows.strides.items():
            pointer.move(-index * stride)


def _transposed(strip: Strip, rows: Axis) -> list[Node]:
    """The leaves that run on in memory along `rows` and not along the strip, if a row may fill a register of them."""
    length = strip.axis.extent
    return [
        leaf
        for leaf, pointer in strip.sources.items()
        if rows.strides[pointer] == leaf.type.dtype.size and strip.axis.strides[pointer] != 0
        if not strip.scalar and (lanes := full_lanes(leaf.type.dtype)) > 1
        if not isinstance(length, int) or length >= lanes
    ]


def sources_of(root: Node, pointers: Mapping[Node, Pointer]) -> dict[Node, Pointer]:
    """A pointer for each leaf in memory. An array that is also read transposed is walked in two ways."""
    sources: dict[Node, Pointer] = {}
    for leaf in leaves_of(root):
        if storage_of(leaf) in pointers:
            pointer = pointers[storage_of(leaf)]
            sources[leaf] = pointer.fork() if pointer in sources.values() else pointer
    return sources


def axes_for(root: Node, sources: Mapping[Node, Pointer], output: Pointer) -> list[Axis]:
    arrays = {pointer: leaf for leaf, pointer in sources.items()} | {output: root}
    strides = {pointer: strides_of(leaf) for leaf, pointer in sources.items()} | {output: row_major_strides(root)}
    axes = axes_of(root.type.shape, strides)
    return coalesce(axes) or [Axis(1, {pointer: node.type.dtype.size for pointer, node in arrays.items()})]


def _room(plan: Unrolling, strip: Strip, rows: Axis) -> int:
    """The most elements that a trip over whole rows may have."""
    if shared := _shared_rows(strip, rows):
        return min(plan.lanes) * (KEPT_REGISTERS // len(shared))
    return UNROLL * max(plan.run, min(plan.trip, plan.elements(LIGHT_UNROLL)))


def _shared_rows(strip: Strip, rows: Axis) -> list[Node]:
    """The leaves that vary along a row, and are the same in each."""
    return [leaf for leaf, each in strip.sources.items() if strip.axis.strides[each] != 0 and rows.strides[each] == 0]
