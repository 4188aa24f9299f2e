"""The instructions that sum products: in f32, f64 or i32."""

from collections.abc import Sequence

from codegen.graph.tensors import DType
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Register
from codegen.machine.vectors import Chunk, full_lanes


def zero(code: Builder) -> Register:
    return code.define("movi", Register(Bank.VECTOR).spelled("v#.4s"), "#0")


def multiply_add(
    code: Builder, chunk: Chunk, total: Register, values: Register, factors: Register, lane: int | None
) -> None:
    """total += values * factors[lane], or lane by lane if `lane` is None."""
    factor = chunk.vector(factors) if lane is None else chunk.lane(factors, lane)
    if chunk.dtype.is_integer:
        code.update("mla", chunk.vector(total), chunk.vector(values), factor)  # it has no scalar form
    elif chunk.lanes == 1 and lane == 0:
        code.define("fmadd", *map(chunk.whole, (total, values, factors, total)))
    else:
        code.update("fmla", chunk.arranged(total), chunk.arranged(values), factor)


def add_across(code: Builder, dtype: DType, parts: Sequence[Sequence[Register]]) -> Register:
    """A vector whose lane i is the sum of all lanes of all `parts[i]`."""
    whole = Chunk(dtype, 0, full_lanes(dtype))
    add = "add" if dtype.is_integer else "fadd"

    def halve(mnemonic: str, registers: Sequence[Register]) -> list[Register]:
        pairs = zip(registers[::2], registers[1::2] or registers, strict=True)
        return [code.define(mnemonic, *map(whole.arranged, (Register(Bank.VECTOR), *pair))) for pair in pairs]

    vectors = []
    for ways in parts:
        while len(ways) > 1:
            ways = halve(add, ways)
        vectors.append(ways[0])
    for _ in range(whole.lanes.bit_length() - 1):
        vectors = halve(add + "p", vectors)
    return vectors[0]


def widen(code: Builder, chunk: Chunk, register: Register) -> None:
    """Turns up to four f16 or bf16 into f32, in place."""
    if chunk.dtype.name == "bf16":
        code.define("shll", register.spelled("v#.4s"), register.spelled("v#.4h"), "#16")
    else:
        code.define("fcvtl", register.spelled("v#.4s"), register.spelled("v#.4h"))
