"""Registers as text of at most 80 columns."""

from collections.abc import Iterable, Iterator

import numpy as np

from isa import registers
from isa.operands.base import sign_extend
from simulator.execution.processor import Processor

WIDTH = 80
_VIEWS = {"f64": "<f8", "f32": "<f4", "i64": "<i8", "i32": "<i4"}


def register_listing(cpu: Processor) -> str:
    return "\n".join([*_general(cpu), *_control(cpu), *_vectors(cpu)])


def flags(nzcv: int) -> str:
    """A set flag is its letter, and a clear one a dash."""
    return "".join(letter if nzcv & 8 >> index else "-" for index, letter in enumerate("NZCV"))


def lanes(value: int, dtype: str) -> list[str]:
    """A vector register's lanes as numbers of a numpy type, from lane 0 to the last one that is not zero."""
    size = np.dtype(dtype).itemsize
    count = max(1, -(-value.bit_length() // (8 * size)))
    return [str(lane) for lane in np.frombuffer(value.to_bytes(16, "little"), dtype, count)]


def packed(head: str, items: Iterable[str], indent: int) -> list[str]:
    """The head and then the items, broken only between items. Later lines are indented."""
    lines = [head]
    for item in items:
        if len(lines[-1]) + 1 + len(item) > WIDTH:
            lines.append(" " * (indent - 1))
        lines[-1] += f" {item}"
    return lines


def _general(cpu: Processor) -> Iterator[str]:
    for register in _nonzero(cpu, range(registers.STACK)):
        yield f"{registers.name(register):5}{cpu[register]:#018x}  {sign_extend(cpu[register], 64)}"
    yield from _zeros(cpu, range(registers.STACK))


def _control(cpu: Processor) -> Iterator[str]:
    yield f"sp   {cpu[registers.STACK]:#018x}"
    yield f"pc   {cpu.pc:#018x}"
    yield f"nzcv {cpu[registers.NZCV]:#x}  {flags(cpu[registers.NZCV])}"
    for register in _nonzero(cpu, (registers.FPCR, registers.FPSR)):
        yield f"{registers.name(register):5}{cpu[register]:#010x}"


def _vectors(cpu: Processor) -> Iterator[str]:
    vectors = registers.VECTORS
    for register in _nonzero(cpu, vectors):
        value = cpu[register]
        yield f"{registers.name(register):5}{value:#034x}"
        for view, dtype in ({"f16": "<f2"} | _VIEWS if value < 1 << 16 else _VIEWS).items():
            yield from packed(f"     {view} ", lanes(value, dtype), indent=10)
    yield from _zeros(cpu, vectors)


def _nonzero(cpu: Processor, group: Iterable[int]) -> list[int]:
    return [register for register in group if cpu[register]]


def _zeros(cpu: Processor, group: range) -> list[str]:
    names = [registers.name(register) for register in group if not cpu[register]]
    return packed("zero", names, indent=5) if names else []
