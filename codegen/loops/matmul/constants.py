"""Packs a constant factor while lowering, so that the kernel holds its panels in place of its elements."""

import math
from dataclasses import replace

from codegen.graph.nodes import MAX_CONSTANT_BYTES
from codegen.graph.sizes import Size
from codegen.loops.matmul.methods import Layout
from codegen.loops.matmul.packing import TOP_BIT
from codegen.loops.matmul.product import Factor, Product
from codegen.loops.matmul.trips import Side
from codegen.loops.nests import Axis
from codegen.machine.builder import Builder
from codegen.machine.vectors import VECTOR_BYTES


def can_prepack(product: Product, side: Side, layout: Layout, width: int) -> bool:
    """Widening and padding must not take a constant past its limit."""
    factor, lines = product.factor(side), product.lines(side).extent
    if not (factor.constant and factor.constant.data):
        return False
    matrices = math.prod(_fixed(axis.extent) for axis in product.batch if axis.strides[factor.pointer])
    panels = matrices * -(-_fixed(lines) // width)
    return panels * _panel_bytes(product, layout, width) <= MAX_CONSTANT_BYTES


def prepacked(code: Builder, product: Product, side: Side, layout: Layout, width: int) -> Product:
    """The product, with that side's pointer walking panels of `width` lines. A narrower last one is padded."""
    import numpy as np

    factor, lines = product.factor(side), product.lines(side)
    assert factor.constant
    batch = [axis for axis in product.batch if axis.strides[factor.pointer]]
    shape = [_fixed(each) for each in (*(axis.extent for axis in batch), lines.extent, product.terms)]
    strides = [*(axis.strides[factor.pointer] for axis in batch), factor.line_stride, factor.term_stride]
    values = np.ndarray(shape, factor.dtype.numpy, factor.constant.data, strides=[*map(_fixed, strides)])
    values = values.reshape(-1, *shape[-2:]).astype(layout.dtype.numpy).view(f"u{layout.dtype.size}")
    values = np.pad(
        values ^ ord(TOP_BIT) * layout.flipped, [(0, 0), (0, -shape[-2] % width), (0, -shape[-1] % layout.group)]
    )
    units = np.ascontiguousarray(values).view(f"u{layout.unit.size}")
    slices = units.reshape(-1, width, units.shape[-1]).swapaxes(1, 2)
    slices = np.pad(slices, [(0, 0), (0, 0), (0, layout.slice_bytes(width) // layout.unit.size - width)])
    panel_bytes = _panel_bytes(product, layout, width)
    factor.embed(code, b"".join(panel.tobytes().ljust(panel_bytes, b"\0") for panel in slices))

    def restrided(axis: Axis, stride: Size) -> Axis:
        return replace(axis, strides={**axis.strides, factor.pointer: stride})

    axes, span = list[Axis](), panel_bytes * -(-shape[-2] // width)
    for axis in reversed(product.batch):
        moves = bool(axis.strides[factor.pointer])
        axes.insert(0, restrided(axis, span * moves))
        span *= _fixed(axis.extent) if moves else 1
    packed = Factor(factor.pointer, layout.unit, layout.unit.size, layout.slice_bytes(width))
    walk = restrided(lines, panel_bytes // width)
    if side is Side.LEFT:
        return replace(product, batch=axes, left=packed, rows=walk)
    return replace(product, batch=axes, right=packed, columns=walk)


def _panel_bytes(product: Product, layout: Layout, width: int) -> int:
    """It is a multiple of `width`, since a pointer moves by lines."""
    nbytes = -(-_fixed(product.terms) // layout.group) * layout.slice_bytes(width)
    return nbytes + -nbytes % math.lcm(width, VECTOR_BYTES)


def _fixed(size: Size) -> int:
    assert isinstance(size, int), "a constant has no run-time size"
    return size
