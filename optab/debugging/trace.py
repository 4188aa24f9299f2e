"""Prints each instruction as it runs, with its cycle and what it changed."""

import re
import sys
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from isa import codec, registers
from isa.effects import effects
from isa.operands.base import sign_extend
from isa.primitives import Kind, Primitive
from isa.values import Node
from optab.debugging.registers import ELEMENT_SIZES, WIDTH, flags, lanes, packed, runs, truths
from simulator.execution import scalable
from simulator.execution.inspection import WriteLog, next_word
from simulator.execution.processor import DEFAULT_INSTRUCTION_LIMIT, NEVER, Processor
from simulator.execution.spinning import STUCK
from simulator.faults import OUT_OF_INSTRUCTIONS, Fault
from simulator.process.process import Process

_COLUMNS = "{:>7} {:>8}  {:27}"
_CHANGES_AT = len(_COLUMNS.format("", "", "")) + 1
_WIDE_CHANGES_AT = 20  # A whole vector does not fit under the heading.
_SHOWN = range(registers.MONITOR)
_STORE_PIECE, _LONGEST_STORE = 16, 64
_LONGEST_LABEL = 32
_RELATIVE = re.compile(r"(?<= )\.([+-]\d+)$")
_SCALABLE, _DESTINATION_IS_Z = re.compile(r"\b[zp]\d+(?:\.([bhsdq]))?"), re.compile(r"\w+ \{?z\d")
_NEON_PART = (1 << 8 * scalable.NEON_SIZE) - 1
_disassemble = lru_cache(maxsize=1 << 14)(codec.text)


class Tracer:
    def __init__(self, process: Process, limit: int) -> None:
        self._process = process
        self._cpu = process.cpu
        self._limit = limit
        self._writes = WriteLog(process.memory)
        symbols = process.image.symbols
        self._labels = {at: name for name, at in symbols.items() if len(name) <= _LONGEST_LABEL and name.isprintable()}
        self._unchanged_at: set[int] = set()  # The instructions that have run since anything last changed.
        self._heading = [_COLUMNS.format("cycle" if self._cpu.core else "count", "address", "instruction") + " changes"]

    def run_to_exit(self) -> int:
        while (status := self._process.advance(self._step_unless_stuck)) is None:
            pass
        return status

    def step(self) -> None:
        cpu = self._cpu
        if self._heading:
            _print([self._heading.pop()])
        pc, retired, word = cpu.pc, cpu.instructions, next_word(cpu)
        does = effects(word)
        written = {write.register: write.value for write in does.writes} if does else {}
        traps = bool(does and does.trap)  # What serves a trap may write any register.
        watched = _SHOWN if traps else (*written, registers.FPSR)  # Exceptions are not among the writes.
        before = {register: _value(cpu, register) for register in watched if register in _SHOWN}
        try:
            cpu.step(self._limit)
        finally:
            if cpu.instructions > retired:  # An exit call or a `brk` retires, and then raises.
                changes = [*_register_changes(cpu, before, written, _disassemble(word) or "")]
                changes += _memory_changes(self._writes.take(), _LONGEST_STORE if traps else None)
                _print(_lines(cpu, pc, self._text(pc, word), changes))
                if changes or traps:
                    self._unchanged_at.clear()
                else:
                    self._unchanged_at.add(pc)

    def _text(self, pc: int, word: int) -> str:
        """A relative target becomes its label, if it has one."""
        return _RELATIVE.sub(lambda found: self._labels.get(pc + int(found[1]), found[0]), _disassemble(word) or "")

    def _step_unless_stuck(self) -> None:
        if self._cpu.alarm != NEVER:  # Another thread or a signal may yet change something.
            self._unchanged_at.clear()
        if self._cpu.pc in self._unchanged_at and self._limit == DEFAULT_INSTRUCTION_LIMIT:
            raise Fault(OUT_OF_INSTRUCTIONS, STUCK)
        self.step()


def _print(lines: list[str]) -> None:
    print("\n".join(lines).rstrip(), file=sys.stderr, flush=True)


def _lines(cpu: Processor, pc: int, text: str, changes: list[str]) -> list[str]:
    time = cpu.timing.clock if cpu.core and cpu.timing else cpu.instructions
    head = _COLUMNS.format(time, f"{pc:#x}", text)
    is_wide = any(len(change) > WIDTH - _CHANGES_AT for change in changes)
    return [line.rstrip() for line in packed(head, changes, _WIDE_CHANGES_AT if is_wide else _CHANGES_AT)]


def _value(cpu: Processor, register: int) -> int:
    return scalable.value_of(cpu, register) if registers.has_lanes(register) else cpu[register]


def _register_changes(cpu: Processor, before: dict[int, int], written: dict[int, Node], text: str) -> Iterator[str]:
    for register, old in before.items():
        if (value := _value(cpu, register)) == old:
            continue
        node = written.get(register)
        if registers.is_predicate(register) and (node or value):
            yield from _predicate_change(cpu, register, _element(text))
        elif registers.is_vector(register) and not node and value == old & _NEON_PART:  # By a system call.
            yield f"{scalable.name_of(register)}[{cpu.vector_bits - 1}:128]=0x0"
        elif registers.is_vector(register) and (value > _NEON_PART or _DESTINATION_IS_Z.match(text)):
            yield from _z_change(cpu, register, _element(text), node)
        else:
            yield f"{registers.name(register)}={flags(value) if register == registers.NZCV else hex(value)}"
            if registers.is_vector(register) and node and _is_floating(node):
                yield from _whole_if_it_fits(f"({', '.join(lanes(value, f'<f{node.bits // 8}'))})")
            elif register < registers.LINK and value > 9 and abs(signed := sign_extend(value, 64)) < 1 << 20:
                yield f"({signed})"


def _element(text: str) -> str:
    """The size of the destination's elements, or bytes if it has none."""
    found = _SCALABLE.search(text)
    return (found and found[1]) or "b"


def _predicate_change(cpu: Processor, register: int, element: str) -> list[str]:
    element = element if truths(cpu, register, element) else "b"
    return _whole_if_it_fits(f"{registers.name(register)}.{element}=[{' '.join(truths(cpu, register, element) or ())}]")


def _z_change(cpu: Processor, register: int, element: str, node: Node | None) -> list[str]:
    data, size = bytes(cpu.whole(register)), ELEMENT_SIZES[element]
    if node and node.bits == 8 * size and _is_floating(node):
        shown = map(str, np.frombuffer(data, f"<f{size}"))
    else:
        shown = map(hex, (int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)))
    return _whole_if_it_fits(f"{scalable.name_of(register)}.{element}=[{' '.join(runs(shown))}]")


def _whole_if_it_fits(text: str) -> list[str]:
    return [text] if len(text) <= WIDTH - _WIDE_CHANGES_AT else text.split()


def _is_floating(node: Node) -> bool:
    """Whether a value is computed as floating point, or is loaded or copied alone at a float's width."""
    copies = Primitive.LOAD, Primitive.READ, Primitive.CONST, Primitive.SELECT, Primitive.SHUFFLE
    is_copy = node.op in copies and node.lanes == 1
    return node.bits in (16, 32, 64) and (is_copy or _is_computed_as_float(node))


def _is_computed_as_float(node: Node) -> bool:
    if node.op in (Primitive.SELECT, Primitive.SHUFFLE):
        return any(source.bits == node.bits and _is_computed_as_float(source) for source in node.inputs)
    return node.op.gives is Kind.FLOAT


def _memory_changes(writes: list[tuple[int, bytes]], longest: int | None) -> Iterator[str]:
    for address, data in writes if longest else _joined(writes):
        for offset in range(0, len(data[:longest]), _STORE_PIECE):
            yield f"[{address + offset:#x}]=0x{data[offset : offset + _STORE_PIECE][::-1].hex()}"
        if longest and len(data) > longest:
            yield f"({len(data):,} bytes in all)"


def _joined(writes: list[tuple[int, bytes]]) -> list[tuple[int, bytes]]:
    """A predicated store writes lane by lane."""
    joined: list[tuple[int, bytes]] = []
    for address, data in writes:
        if joined and joined[-1][0] + len(joined[-1][1]) == address:
            joined[-1] = joined[-1][0], joined[-1][1] + data
        else:
            joined.append((address, data))
    return joined
