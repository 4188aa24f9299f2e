"""Moves the elements of a strip between arrays and registers."""

from collections.abc import Sequence
from dataclasses import replace

from codegen.instructions import Bank, Operand, Register
from codegen.pointers import PAIR_OFFSETS, Pointer
from codegen.sizes import Size
from codegen.vectors import VECTOR_BYTES, Chunk

LONGEST_CHAIN = 4  # registers


def _is_general(chunk: Chunk, scalar: bool) -> bool:
    return scalar and not (chunk.dtype.is_float or chunk.dtype.is_complex)


def load_run(pointer: Pointer, run: Sequence[Chunk], scalar: bool) -> list[Register]:
    """Loads adjacent chunks of one width."""
    bank = Bank.GENERAL if _is_general(run[0], scalar) else Bank.VECTOR
    registers = [Register(bank) for _ in run]
    _transfer(pointer, run, registers, loading=True)
    return registers


def store_run(pointer: Pointer, run: Sequence[Chunk], registers: Sequence[Register]) -> None:
    _transfer(pointer, run, registers, loading=False)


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


def _transfer(pointer: Pointer, run: Sequence[Chunk], registers: Sequence[Register], *, loading: bool) -> None:
    first, core = run[0], pointer.code.core
    step = 2 if len(run) > 1 and first.width >= 4 else 1
    mnemonic = ("ld" if loading else "st") + ("p" if step == 2 else "r") + _suffix(first, registers[0], loading=loading)
    for index in range(0, len(run), step):
        offset = run[index].offset
        # Post-indexing saves an addition, but a long chain of it holds up a core that runs ahead.
        fixed = step == 2 and len(run) > LONGEST_CHAIN and core is not None and core.out_of_order is not None
        address = pointer.at(offset, first.width, PAIR_OFFSETS) if fixed else pointer.stream(offset, step * first.width)
        operands = (*(_named(first, register) for register in registers[index : index + step]), address)
        pointer.code.add(mnemonic, operands, step if loading else 0, comment=pointer.name)


def _suffix(chunk: Chunk, register: Register, *, loading: bool) -> str:
    if register.bank is Bank.VECTOR or chunk.width >= 4:
        return ""
    return ("s" if loading and chunk.dtype.is_signed else "") + chunk.letter


def _named(chunk: Chunk, register: Register) -> Operand:
    if register.bank is Bank.VECTOR:
        return chunk.whole(register)
    return register.x if chunk.width == 8 else register.w
