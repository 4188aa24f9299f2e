"""The table of what each operation becomes on each dtype. The loops know no arithmetic but this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from codegen.builder import Builder
from codegen.instructions import Bank, Register
from codegen.tensors import DType
from codegen.vectors import Chunk
from isa.errors import Error

# Adds the instructions for one chunk of an operation, leaves its operands as they were, and returns the result.
Lowering = Callable[[Builder, Chunk, Sequence[Register]], Register]


@dataclass(frozen=True)
class Arithmetic:
    elementwise: Mapping[str, Lowering]
    # (code, chunk, total, row, factors, lane): total += row * factors[lane]
    accumulate: Callable[[Builder, Chunk, Register, Register, Register, int], None]


def lanewise(mnemonic: str) -> Lowering:
    """One instruction that has the same name in its scalar and its vector form."""

    def lower(code: Builder, chunk: Chunk, operands: Sequence[Register]) -> Register:
        return code.define(mnemonic, chunk.arranged(Register(Bank.VECTOR)), *map(chunk.arranged, operands))

    return lower


def fused_multiply_add(
    code: Builder, chunk: Chunk, total: Register, row: Register, factors: Register, lane: int
) -> None:
    if chunk.lanes == 1 and lane == 0:
        code.define("fmadd", chunk.arranged(total), *map(chunk.arranged, (row, factors, total)))
    else:
        code.update("fmla", chunk.arranged(total), chunk.arranged(row), chunk.lane(factors, lane))


ARITHMETIC = {
    "f32": Arithmetic({"mul": lanewise("fmul"), "div": lanewise("fdiv")}, fused_multiply_add),
}


def require_arithmetic(dtype: DType) -> Arithmetic:
    if dtype.name not in ARITHMETIC:
        raise Error(f"{dtype.name} is not supported; use {' or '.join(ARITHMETIC)}")
    return ARITHMETIC[dtype.name]


def supported(op: str, dtype: DType) -> bool:
    """Whether `op` is defined on operands of `dtype`."""
    kind = "bool" if dtype.name == "bool" else {"u": "i", "b": "f"}.get(dtype.name[0], dtype.name[0])
    return op in _OPS[kind].split()


_OPS = {
    "bool": "div eq",
    "i": "add sub mul div rem eq neg relu relu6 clamp div_by_constant rem_by_constant divisible",
    "f": "add sub mul div neg sqrt rsqrt reciprocal relu relu6 clamp div_no_nan mul_no_nan fast_rsqrt",
    "c": "add sub mul div neg reciprocal div_no_nan mul_no_nan",
}
