"""Registers as text of at most 80 columns."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from textwrap import wrap

import numpy as np

from isa import registers
from isa.operands.base import sign_extend
from simulator.execution import scalable
from simulator.execution.processor import Processor

WIDTH = 80
_VIEWS = {"f64": "<f8", "f32": "<f4", "i64": "<i8", "i32": "<i4"}
ELEMENT_SIZES = {"b": 1, "h": 2, "s": 4, "d": 8, "q": 16}
_SHORTEST_RUN = 4


def register_listing(cpu: Processor) -> str:
    """Where the V registers hold all that there is to see, the listing is the same with and without SVE."""
    vectors = [*_z_registers(cpu), *_predicates(cpu)] if scalable.holds_more_than_neon(cpu) else _vectors(cpu)
    return "\n".join([*_general(cpu), *_control(cpu), *vectors])


def flags(nzcv: int) -> str:
    """A set flag is its letter, and a clear one a dash."""
    return "".join(letter if nzcv & 8 >> index else "-" for index, letter in enumerate("NZCV"))


def lanes(value: int, dtype: str) -> list[str]:
    """A vector register's lanes as numbers of a numpy type, from lane 0 to the last one that is not zero."""
    size = np.dtype(dtype).itemsize
    count = max(1, -(-value.bit_length() // (8 * size)))
    return [str(lane) for lane in np.frombuffer(value.to_bytes(size * count, "little"), dtype)]


def runs(items: Iterable[str]) -> Iterator[str]:
    """Many equal lanes in a row become one, as in `1.5*8`."""
    for item, run in groupby(items):
        count = len(list(run))
        yield from [f"{item}*{count}"] if count >= _SHORTEST_RUN else [item] * count


def truths(cpu: Processor, predicate: int, element: str) -> list[str] | None:
    """A digit for each element, from lane 0, in groups of eight. None if the predicate has a bit between elements."""
    bits = list(cpu.whole(predicate))
    active = bits[:: ELEMENT_SIZES[element]]
    return wrap("".join(map(str, active)), 8) if sum(active) == sum(bits) else None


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
    yield from _zeros(registers.name(each) for each in range(registers.STACK) if not cpu[each])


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
    yield from _zeros(registers.name(each) for each in vectors if not cpu[each])


def _z_registers(cpu: Processor) -> Iterator[str]:
    values = {scalable.name_of(register): scalable.value_of(cpu, register) for register in registers.VECTORS}
    for name, value in values.items():
        if value:
            yield from _in_hex(name, value, cpu.vector_bits)
            for view, dtype in _VIEWS.items():
                yield from packed(f"     {view} ", runs(lanes(value, dtype)), indent=10)
    yield from _zeros(name for name, value in values.items() if not value)


def _predicates(cpu: Processor) -> Iterator[str]:
    values = {register: scalable.value_of(cpu, register) for register in registers.PREDICATES}
    for register in filter(values.get, values):
        yield from _in_hex(registers.name(register), values[register], cpu.vector_bits // 8)
        for element in "dshb":
            if digits := truths(cpu, register, element):
                yield from packed(f"     .{element}  ", digits, indent=10)
    yield from _zeros(registers.name(register) for register, value in values.items() if not value)


def _in_hex(name: str, value: int, bits: int) -> list[str]:
    """One number, whose highest digits come first."""
    return wrap(f"{value:0{bits // 4}x}", 7 + 64, initial_indent=f"{name:5}0x", subsequent_indent=" " * 7)


def _nonzero(cpu: Processor, group: Iterable[int]) -> list[int]:
    return [register for register in group if cpu[register]]


def _zeros(names: Iterable[str]) -> list[str]:
    listed = list(names)
    return packed("zero", listed, indent=5) if listed else []
