"""A debugger's view of a stopped processor: what it is about to do, and its memory regardless of protection."""

from array import array
from contextlib import suppress
from typing import NamedTuple, cast

from common.image import PAGE
from isa import registers
from isa.semantics.memory import UNTAGGED
from simulator.execution.arena import slot
from simulator.execution.memory import Memory
from simulator.execution.processor import Processor
from simulator.execution.steps import prepare
from simulator.faults import Fault


class Access(NamedTuple):
    address: int
    size: int
    stores: bool


class _Probe:
    """Stands in for memory: it notes each access, and lets no store through."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self.accesses: list[Access] = []
        self.accessible = memory.accessible

    def check(self, address: int, size: int, right: int) -> None:
        pass

    def load(self, address: int, size: int) -> int:
        value = self._memory.load(address, size)
        self.accesses.append(Access(address & UNTAGGED, size, stores=False))
        return value

    def store(self, address: int, size: int, value: int) -> None:
        self.accesses.append(Access(address & UNTAGGED, size, stores=True))


class WriteLog:
    """Notes every write to a memory from now on, by interpreted instructions and system calls alike."""

    def __init__(self, memory: Memory) -> None:
        self._writes: list[tuple[int, bytes]] = []
        self._write_through = memory.write
        vars(memory).update(write=self._write, store=self._store)  # So that a plain run pays for no hook.

    def take(self) -> list[tuple[int, bytes]]:
        """The address and data of each write since the last call."""
        writes, self._writes = self._writes, []
        return writes

    def _write(self, address: int, data: bytes) -> None:
        self._write_through(address, data)
        self._writes.append((address & UNTAGGED, data))

    def _store(self, address: int, size: int, value: int) -> None:
        self._write(address, value.to_bytes(size, "little"))


def next_word(cpu: Processor) -> int:
    """The instruction at pc; zero, which is undefined, if nothing is mapped there."""
    return int.from_bytes(peek(cpu.memory, cpu.pc, 4), "little")


def next_accesses(cpu: Processor) -> list[Access]:
    """The loads and stores that the instruction at pc will make. Nothing changes."""
    probe = _Probe(cpu.memory)
    if prepared := prepare(next_word(cpu), cpu.vector_bits):
        trial = memoryview(array("Q", cpu.slots[: slot(registers.COUNT)].tobytes()))
        with suppress(Fault):
            prepared.step(trial, cast(Memory, probe), cpu.pc)
    return probe.accesses


def peek(memory: Memory, address: int, size: int) -> bytes:
    """As many of the bytes as come before an unmapped page."""
    end = address
    while end < address + size and memory.rights(end):
        end = (end + PAGE) & -PAGE
    return bytes(memory.bytes[address : min(end, address + size)])


def poke(memory: Memory, address: int, data: bytes) -> bool:
    """Writes all of the data, even over code, or nothing if some of the range is not mapped."""
    if len(peek(memory, address, len(data))) < len(data):
        return False
    memory.bytes[address : address + len(data)] = data
    memory.code_changed |= any(word in memory.code for word in range(address & -4, address + len(data), 4))
    return True
