"""What each elementwise op becomes on each dtype. The loops know no arithmetic."""

from codegen.graph.tensors import DType
from codegen.loops.operations import complexes, floats, integers


def supported(op: str, dtype: DType) -> bool:
    """Whether `op` is defined on operands of `dtype`."""
    if dtype.is_float:
        return op in floats.OPERATIONS or op == "rsqrt"
    if dtype.is_complex:
        return op in complexes.OPERATIONS or op in complexes.PARTWISE
    return op in (integers.OPERATIONS if dtype.is_integer else ("div", "eq"))
