"""The instructions that sum products, and those that make ready their operands and results."""

from collections.abc import Sequence

from codegen.graph.tensors import DType
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Register
from codegen.machine.vectors import VECTOR_BYTES, WIDTH_LETTERS, Chunk, full_lanes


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


def widen(code: Builder, source: DType, target: DType, register: Register) -> None:
    """Converts, in place, as many elements as a vector of `target` holds."""
    size = source.size
    while size < target.size:
        lanes = VECTOR_BYTES // (2 * size)
        wide, narrow = (register.spelled(f"v#.{lanes}{WIDTH_LETTERS[each]}") for each in (2 * size, size))
        if source.is_integer:
            code.define("sxtl" if source.is_signed else "uxtl", wide, narrow)
        elif source.name == "bf16":
            code.define("shll", wide, narrow, "#16")
        else:
            code.define("fcvtl", wide, narrow)
        size *= 2


def row_of_matrices(code: Builder, matrices: Sequence[Register], row: int, transposed: bool) -> list[Register]:
    """One of the two rows of some 2 x 2 matrices that lie side by side, as vectors."""
    mnemonic, spelling = (f"uzp{row + 1}", "v#.4s") if transposed else (f"zip{row + 1}", "v#.2d")
    pairs = zip(matrices[::2], [*matrices[1::2], matrices[-1]], strict=False)
    return [
        code.define(mnemonic, *(each.spelled(spelling) for each in (Register(Bank.VECTOR), *pair))) for pair in pairs
    ]


def moved_down(code: Builder, register: Register, nbytes: int) -> Register:
    """A vector that starts with what `register` has from that offset."""
    if not nbytes:
        return register
    result, source = (each.spelled("v#.16b") for each in (Register(Bank.VECTOR), register))
    return code.define("ext", result, source, source, f"#{nbytes}")
