"""Arithmetic on c64 and c128. Registers hold them as memory does; products and quotients take the parts apart."""

import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple

from codegen.graph.nodes import Elementwise
from codegen.graph.tensors import PART_TYPES, DType
from codegen.loops.operations.floats import is_zero
from codegen.loops.operations.lanes import Lanes, Term
from codegen.loops.operations.units import busy_cycles
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Register
from codegen.machine.vectors import Chunk, chunks, full_lanes

PARTWISE = {"add": "fadd", "sub": "fsub", "neg": "fneg"}
# Operands with a part above LARGE are halved. Others are multiplied by LIFT, which makes subnormals normal.
LARGE, LIFT = 2.0**64, 2.0**54


class Parts(NamedTuple):
    real: Term
    imag: Term


def lower(code: Builder, chunk: Chunk, op: str, *operands: Sequence[Register | complex]) -> list[Register]:
    """Each operand is a run of registers like `chunk`."""
    part_type = PART_TYPES[chunk.dtype.name]
    if op in PARTWISE:
        lanes = Lanes(code, part_type, 2 * chunk.lanes)
        return [
            lanes.apply(PARTWISE[op], *(register(code, chunk.dtype, term) for term in terms))
            for terms in zip(*operands, strict=True)
        ]
    results: list[Register] = []
    # Two registers of complex numbers are one of real parts and one of imaginary parts.
    for planes in chunks(part_type, chunk.lanes * len(operands[0])):
        lanes = Lanes(code, part_type, planes.lanes)
        span = slice(len(results), len(results) + 2)
        results += _join(lanes, OPERATIONS[op](lanes, *(_split(lanes, operand[span]) for operand in operands)))
    return results


def wants_one_at_a_time(code: Builder, node: Elementwise) -> bool:
    """Whether this is a division of c128, on a core that takes longer over two f64 lanes than over two scalars."""
    if node.type.dtype.name != "c128" or node.op not in ("div", "div_no_nan", "reciprocal"):
        return False
    return busy_cycles(code, "fdiv", "64", "q", "vector") > 2 * busy_cycles(code, "fdiv", "64")


def register(code: Builder, dtype: DType, term: Register | complex) -> Register:
    if isinstance(term, Register):
        return term
    return code.vector_constant(struct.pack("<2f" if dtype.name == "c64" else "<2d", term.real, term.imag))


def _split(lanes: Lanes, terms: Sequence[Register | complex]) -> Parts:
    if not isinstance(terms[0], Register):
        return Parts(terms[0].real, terms[0].imag)
    registers = [term for term in terms if isinstance(term, Register)]
    if lanes.count == 1:
        imag = lanes.code.define("mov", lanes.named(Register(Bank.VECTOR)), lanes.chunk.lane(registers[0], 1))
        return Parts(registers[0], imag)
    return Parts(lanes.pack(registers, "uzp1"), lanes.pack(registers, "uzp2"))


def _join(lanes: Lanes, parts: Parts) -> list[Register]:
    full = Lanes(lanes.code, lanes.dtype, full_lanes(lanes.dtype))
    return [full.apply(mnemonic, *parts) for mnemonic in ("zip1", "zip2")[: 1 + (lanes == full)]]


def _multiply(lanes: Lanes, x: Parts, y: Parts) -> Parts:
    real = lanes.multiply_add(lanes.apply("fmul", x.real, y.real), x.imag, y.imag, subtract=True)
    return Parts(real, lanes.multiply_add(lanes.apply("fmul", x.imag, y.real), x.real, y.imag))


def _divide(lanes: Lanes, x: Parts, y: Parts) -> Parts:
    """Smith's method, with no branch: where y.imag is the larger part, both operands have their parts swapped."""
    swapped = lanes.apply("facgt", y.imag, y.real)
    major, minor = _swap_where(lanes, swapped, y)
    ratio = lanes.apply("fdiv", minor, major)
    zero = _is_zero(lanes, y)
    scale = _scale(lanes, *x, major)
    first, second, major, minor = (
        lanes.apply("fmul", part, scale) for part in (*_swap_where(lanes, swapped, x), major, minor)
    )
    # A zero divisor makes the ratio NaN. Each part of x is then divided by +0, as in numpy.
    divisor = lanes.bitwise("bic", lanes.multiply_add(major, minor, ratio), zero)
    real = lanes.multiply_add(lanes.copy(first), second, ratio)
    imag = lanes.multiply_add(second, first, ratio, subtract=True)
    imag = lanes.bitwise("eor", imag, lanes.bitwise("and", swapped, -0.0))
    real = lanes.select(lanes.copy(zero), x.real, real)
    imag = lanes.select(zero, x.imag, imag)
    return Parts(lanes.apply("fdiv", real, divisor), lanes.apply("fdiv", imag, divisor))


def _is_zero(lanes: Lanes, z: Parts) -> Register:
    return is_zero(lanes, lanes.bitwise("orr", *z))


def _swap_where(lanes: Lanes, mask: Register, z: Parts) -> tuple[Register, Register]:
    change = lanes.bitwise("and", lanes.bitwise("eor", *z), mask)
    return lanes.bitwise("eor", z.real, change), lanes.bitwise("eor", z.imag, change)


def _scale(lanes: Lanes, *parts: Term) -> Register:
    """A power of two that keeps Smith's sums from overflowing, and from losing bits as subnormals."""
    large, *others = (lanes.apply("facgt", part, LARGE) for part in parts)
    for other in others:
        large = lanes.bitwise("orr", large, other)
    return lanes.select(large, 0.5, LIFT)


def _no_nan(operation: Callable[[Lanes, Parts, Parts], Parts]) -> Callable[[Lanes, Parts, Parts], Parts]:
    def guarded(lanes: Lanes, x: Parts, y: Parts) -> Parts:
        zero = _is_zero(lanes, y)
        return Parts(*(lanes.bitwise("bic", part, zero) for part in operation(lanes, x, y)))

    return guarded


OPERATIONS: dict[str, Callable[..., Parts]] = {
    "mul": _multiply,
    "div": _divide,
    "reciprocal": lambda lanes, z: _divide(lanes, Parts(1.0, 0.0), z),
    "div_no_nan": _no_nan(_divide),
    "mul_no_nan": _no_nan(_multiply),
}
