"""Moves the elements of a strip between arrays and registers."""

from collections.abc import Sequence
from dataclasses import replace

from codegen.graph.sizes import Size
from codegen.loops.operations.units import busy_cycles
from codegen.machine.builder import Builder
from codegen.machine.immediates import IMMEDIATE_LIMIT
from codegen.machine.instructions import Bank, Operand, Register
from codegen.machine.pointers import PAIR_OFFSETS, Pointer
from codegen.machine.vectors import VECTOR_BYTES, Chunk

LONGEST_CHAIN = 4  # registers


def runs_ahead(code: Builder) -> bool:
    return code.core is not None and code.core.out_of_order is not None


def _is_general(chunk: Chunk, scalar: bool) -> bool:
    return scalar and not (chunk.dtype.is_float or chunk.dtype.is_complex)


def load_run(pointer: Pointer, run: Sequence[Chunk], scalar: bool, *, post_indexed: bool) -> list[Register]:
    """Loads adjacent chunks of one width."""
    bank = Bank.GENERAL if _is_general(run[0], scalar) else Bank.VECTOR
    registers = [Register(bank) for _ in run]
    _transfer(pointer, run, registers, loading=True, post_indexed=post_indexed)
    return registers


def store_run(pointer: Pointer, run: Sequence[Chunk], registers: Sequence[Register], *, post_indexed: bool) -> None:
    _transfer(pointer, run, registers, loading=False, post_indexed=post_indexed)


def gather(pointer: Pointer, stride: Size, chunk: Chunk, scalar: bool, period: int | None) -> Register:
    """Loads a chunk whose elements are `stride` bytes apart, and start again after any `period` of them."""
    if period:
        chunk = replace(chunk, start=chunk.start % period)
    wraps = period is not None and chunk.start + chunk.lanes > period
    if chunk.lanes == 1 or (stride == chunk.dtype.size and not wraps):
        register = Register(Bank.GENERAL if _is_general(chunk, scalar) else Bank.VECTOR)
        address = pointer.at(chunk.start * stride, chunk.width)
        mnemonic = "ldr" + _suffix(chunk, register, loading=True)
        return pointer.code.define(mnemonic, _named(chunk, register), address, comment=pointer.name)
    half = replace(chunk, lanes=chunk.lanes // 2)
    upper = replace(half, start=half.start + half.lanes)
    halves = [gather(pointer, stride, each, scalar, period) for each in (half, upper)]
    as_lanes = f"v#.{max(chunk.width, VECTOR_BYTES // 2) // half.width}{half.letter}"
    return pointer.code.define("zip1", *(each.spelled(as_lanes) for each in (Register(Bank.VECTOR), *halves)))


def load_tile(pointer: Pointer, stride: Size, chunk: Chunk, height: int) -> list[Register]:
    """Like `gather` for a full register, in each of `height` rows that are one element apart: a power of two."""
    column = Chunk(chunk.dtype, 0, height)
    tile = [column.load(pointer, (chunk.start + lane) * stride) for lane in range(chunk.lanes)]
    return transpose(pointer.code, tile, column)


def transpose(code: Builder, tile: list[Register], column: Chunk) -> list[Register]:
    """From as many columns as a register has lanes, each one a `column`, to a full register for each row."""
    lanes = len(tile)
    # Each round is a perfect shuffle of all the elements, and log2(lanes) of them turn columns into rows.
    for _ in range(lanes.bit_length() - 1):
        zips = ("zip1", "zip2") if column.lanes == lanes else ("zip1",)
        column = replace(column, lanes=min(2 * column.lanes, lanes))
        half = len(tile) // 2
        tile = [
            code.define(mnemonic, *map(column.vector, (Register(Bank.VECTOR), *pair)))
            for pair in zip(tile[:half], tile[half:], strict=True)
            for mnemonic in zips
        ]
    return tile


def _transfer(
    pointer: Pointer, run: Sequence[Chunk], registers: Sequence[Register], *, loading: bool, post_indexed: bool
) -> None:
    first = run[0]
    step = 2 if len(run) > 1 and first.width >= 4 else 1
    if loading and registers[0].bank is Bank.GENERAL and _has_slow_pairs(pointer.code, first):
        step = 1
    mnemonic = ("ld" if loading else "st") + ("p" if step == 2 else "r") + _suffix(first, registers[0], loading=loading)
    # Post-indexing saves an addition, but a long chain of it holds up a core that runs ahead.
    chained = post_indexed and not (len(run) > LONGEST_CHAIN and runs_ahead(pointer.code))
    fixed = not chained and (len(run) > 1 or first.width == VECTOR_BYTES)
    reach = PAIR_OFFSETS if step == 2 else range(IMMEDIATE_LIMIT)
    for index in range(0, len(run), step):
        offset = run[index].offset
        address = pointer.at(offset, first.width, reach) if fixed else pointer.stream(offset, step * first.width)
        operands = (*(_named(first, register) for register in registers[index : index + step]), address)
        pointer.code.add(mnemonic, operands, step if loading else 0, comment=pointer.name)


def _has_slow_pairs(code: Builder, chunk: Chunk) -> bool:
    bits = str(8 * chunk.width)
    return busy_cycles(code, "load", "pair", bits) > 2 * busy_cycles(code, "load", bits)


def _suffix(chunk: Chunk, register: Register, *, loading: bool) -> str:
    if register.bank is Bank.VECTOR or chunk.width >= 4:
        return ""
    return ("s" if loading and chunk.dtype.is_signed else "") + chunk.letter


def _named(chunk: Chunk, register: Register) -> Operand:
    if register.bank is Bank.VECTOR:
        return chunk.whole(register)
    return register.x if chunk.width == 8 else register.w
