"""One fused loop nest for a graph of elementwise operations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from codegen.graph.nodes import Elementwise, Node, leaves_of, nodes_of, storage_of
from codegen.loops.nests import Axis, axes_of, coalesce, nest, row_major_strides, strides_of, strips
from codegen.loops.operations.integers import wants_general_registers
from codegen.loops.strip import Strip
from codegen.loops.transfers import runs_ahead
from codegen.machine.builder import Builder
from codegen.machine.pointers import Pointer
from codegen.machine.vectors import full_lanes

# Independent registers a trip, so that an in-order core has work while a load or a result is on its way.
UNROLL = 4
LIGHT_UNROLL = 8  # for one or two of LIGHT_OPS, where the loop itself is much of the work
LIGHT_OPS = {"add", "sub", "mul", "div", "neg", "eq", "relu", "relu6", "abs", "round", "maximum", "minimum"}
KEPT_REGISTERS = 16
TILE_HEIGHT = 4  # rows
TILE_REGISTERS = 8


def lower_elementwise(code: Builder, root: Node, pointers: Mapping[Node, Pointer], output: Pointer) -> None:
    if 0 in root.type.shape:
        return
    sources = sources_of(root, pointers)
    *outer, inner = axes_for(root, sources, output)
    nodes = list(nodes_of(root))
    scalar = code.opt == 0 or _is_better_scalar(code, nodes)
    strip = Strip(code, sources, inner, _width(nodes, scalar, _unroll(nodes)) if code.opt else 1, scalar)
    strip.hold(root, [*outer, inner])
    if rows := next((axis for axis in outer if _transposed(strip, axis)), None):
        tallest = min(TILE_HEIGHT, *(full_lanes(leaf.type.dtype) for leaf in _transposed(strip, rows)))
        strip = replace(strip, width=_width(nodes, scalar, TILE_REGISTERS // tallest), post_indexed=False)
        with nest(code, [axis for axis in outer if axis is not rows], "slices"):
            _lower_tiles(strip, root, output, rows, tallest)
        return
    room = _room(nodes, strip, outer[-1]) if code.opt and outer else 0
    if isinstance(inner.extent, int) and inner.extent <= room:
        if runs_ahead(code):  # short runs, for early stores, with no chain of addresses between them
            strip = replace(strip, width=_width(nodes, scalar, UNROLL), post_indexed=False)
        with nest(code, outer[:-1], "slices"):
            _lower_short_rows(strip, root, output, outer[-1], inner.extent, room)
        return
    with nest(code, outer, "slices"):
        strip.hold(root, [inner])
        for count in strips(code, inner, strip.width, "elements"):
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
        strip.compute(root, output, count * length)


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


def _is_better_scalar(code: Builder, nodes: list[Node]) -> bool:
    """Arithmetic on floats keeps a loop in SIMD, even if some integers must then leave it a lane at a time."""
    operations = [node for node in nodes if isinstance(node, Elementwise)]
    if any(node.type.dtype.is_float and node.op != "cast" for node in operations):
        return False
    return any(node.operands[0].type.dtype.is_integer and wants_general_registers(code, node) for node in operations)


def _unroll(nodes: list[Node]) -> int:
    ops = [node.op for node in nodes if isinstance(node, Elementwise)]
    return LIGHT_UNROLL if len(ops) <= 2 and LIGHT_OPS.issuperset(ops) else UNROLL


def _width(nodes: list[Node], scalar: bool, registers: int) -> int:
    """The elements in that many registers of the widest dtype, and enough to fill one of the narrowest."""
    lanes = _lanes(nodes, scalar)
    return max(registers * min(lanes), *lanes)


def _room(nodes: list[Node], strip: Strip, rows: Axis) -> int:
    """The most elements that a trip over whole rows may have."""
    if shared := _shared_rows(strip, rows):
        return min(_lanes(nodes, strip.scalar)) * (KEPT_REGISTERS // len(shared))
    return UNROLL * strip.width


def _shared_rows(strip: Strip, rows: Axis) -> list[Node]:
    """The leaves that vary along a row, and are the same in each."""
    return [leaf for leaf, each in strip.sources.items() if strip.axis.strides[each] != 0 and rows.strides[each] == 0]


def _lanes(nodes: list[Node], scalar: bool) -> list[int]:
    return [1 if scalar else full_lanes(node.type.dtype) for node in nodes]
