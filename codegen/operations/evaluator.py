"""The values of an elementwise graph over a run of elements."""

from collections.abc import Callable, Mapping, Sequence

from codegen.builder import Builder
from codegen.graph import Elementwise, Node
from codegen.instructions import Register
from codegen.operations import require_arithmetic
from codegen.vectors import Chunk, chunks


class Evaluator:
    """Computes each node once, over `count` elements, which is a power of two.

    A value is a SIMD register for each of `chunks(its dtype, count)`, laid out as in memory: so f16 and bf16 are
    narrow. `known` has the values that are there already. Uniform constants are made here, and `load(leaf, chunk)`
    gives a chunk of any other leaf.
    """

    def __init__(
        self,
        code: Builder,
        count: int,
        load: Callable[[Node, Chunk], Register],
        known: Mapping[Node, Sequence[Register]],
    ) -> None:
        self.code = code
        self.count = count
        self.load = load
        self.values = dict(known)

    def evaluate(self, node: Node) -> Sequence[Register]:
        if node not in self.values:
            parts = chunks(node.type.dtype, self.count)
            if isinstance(node, Elementwise):
                lowering = require_arithmetic(node.type.dtype).elementwise[node.op]
                operands = zip(parts, *map(self.evaluate, node.operands), strict=True)
                self.values[node] = [lowering(self.code, chunk, registers) for chunk, *registers in operands]
            else:
                self.values[node] = [self.load(node, chunk) for chunk in parts]
        return self.values[node]
