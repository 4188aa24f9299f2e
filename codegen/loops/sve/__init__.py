"""Loops for SVE that run at any vector length. A stage that has no lowering here is left to Advanced SIMD.

All the values of a loop lie in lanes of one size, that of the widest. A narrower element has the low bits of its lane,
and the bits above hold anything. SVE's loads, stores and conversions take that layout, so a value is one register.
"""

from collections.abc import Mapping

from codegen.graph.nodes import Node, matmuls_of
from codegen.loops.sve.elementwise import lower_elementwise
from codegen.loops.sve.products import lower_product
from codegen.machine.builder import Builder
from codegen.machine.pointers import Pointer


def lower_stage(code: Builder, root: Node, pointers: Mapping[Node, Pointer], output: Pointer) -> bool:
    """Whether it could. If not, the pointers have not moved."""
    return (lower_product if matmuls_of(root) else lower_elementwise)(code, root, pointers, output)
