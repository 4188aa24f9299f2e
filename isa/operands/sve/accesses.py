"""What SVE moves to or from an address. An inactive lane is not stored, loads as zero, and never faults.

The shape gives the size of an element in memory, as `msz`, and whether a load extends it with zeros, as `U`.
"""

from typing import NamedTuple

from isa.operands.sve.predication import active_lanes
from isa.recorder import Recorder
from isa.registers import FFR
from isa.shapes import Shape
from isa.values import Value, concatenate, where

_QUADWORD = 128


def memory_bits(shape: Shape) -> int:
    return 8 << shape.pins["msz"]


def _extended(cpu: Recorder, data: Value, active: Value) -> Value:
    return where(active, (data if cpu.shape.pins["U"] else data.signed).resize(cpu.shape.bits).unsigned, 0)


class Step(NamedTuple):
    """What an immediate offset counts in: bytes, or with `mul vl` vectors."""

    size: int
    in_vectors: bool = True


class Access:
    """A kind of load, store or prefetch, whatever its addressing."""

    count = 1  # Registers.
    reads, writes, hint = True, False, False

    def step(self, shape: Shape) -> Step:
        return Step(self.count)

    def vector_bytes(self, cpu: Recorder) -> int:
        """What `#1, mul vl` adds."""
        return cpu.shape.lanes * memory_bits(cpu.shape) // 8

    def load(self, cpu: Recorder, address: Value) -> Value | list[Value]:
        raise NotImplementedError

    def store(self, cpu: Recorder, address: Value, value: Value | list[Value]) -> None:
        raise NotImplementedError


class Elements(Access):
    """With a `count`, each lane is a structure of that many. The semantics get a register's worth at a time."""

    def __init__(self, count: int = 1, writes: bool = False) -> None:
        self.count, self.reads, self.writes = count, not writes, writes

    def load(self, cpu: Recorder, address: Value) -> Value | list[Value]:
        cpu.note_registers(self.count)
        lanes = cpu.shape.lanes
        data = cpu.load(address, memory_bits(cpu.shape), self.count * lanes, active_lanes(cpu))
        assert cpu.access and cpu.access.active
        data = _extended(cpu, data, Value(cpu.access.active))
        return data if self.count == 1 else [data.pick(range(at, at + lanes)) for at in range(0, data.lanes, lanes)]

    def store(self, cpu: Recorder, address: Value, value: Value | list[Value]) -> None:
        cpu.note_registers(self.count)
        data = value if isinstance(value, Value) else concatenate(*value)
        cpu.store(address, data.resize(memory_bits(cpu.shape)), active=active_lanes(cpu))


class Speculative(Access):
    """Stops at the first active lane that cannot be read, and clears FFR from there on.

    If `first_faults`, the first active lane is loaded as any other load's is.
    """

    def __init__(self, first_faults: bool) -> None:
        self.first_faults = first_faults

    def load(self, cpu: Recorder, address: Value) -> Value:
        bits, lanes = memory_bits(cpu.shape), cpu.shape.lanes
        wanted = active_lanes(cpu).joined()
        certain = wanted & -wanted if self.first_faults else wanted.like(0)
        failing = (wanted ^ certain) & ~cpu.readable(address, bits, lanes).joined()
        reached = (failing - 1 & ~failing).as_lanes(1)
        cpu.write(FFR, where(reached, cpu.read(FFR, cpu.shape.bits, lanes, "merged"), 0))
        active = active_lanes(cpu) & reached
        return _extended(cpu, cpu.load(address, bits, lanes, active, certain.as_lanes(1)), active)


class Broadcast(Access):
    """One element, into every active lane."""

    def step(self, shape: Shape) -> Step:
        return Step(memory_bits(shape) // 8, in_vectors=False)

    def load(self, cpu: Recorder, address: Value) -> Value:
        active = active_lanes(cpu)
        return _extended(cpu, cpu.load(address, memory_bits(cpu.shape), 1, active.any()).splat(active.lanes), active)


class Quadword(Access):
    """128 bits, under the predicate's first lanes, into every 128 bits of a vector."""

    def step(self, shape: Shape) -> Step:
        return Step(_QUADWORD // 8, in_vectors=False)

    def load(self, cpu: Recorder, address: Value) -> Value:
        active = active_lanes(cpu).resize(cpu.shape.bits).pick(range(_QUADWORD // cpu.shape.bits)).resize(1)
        data = _extended(cpu, cpu.load(address, cpu.shape.bits, active.lanes, active), active)
        return data.pick(lane % data.lanes for lane in range(cpu.shape.lanes))


class Unpredicated(Access):
    """All the bytes of a vector, or of a predicate, which is an eighth as long."""

    def __init__(self, shorter: int = 1, writes: bool = False) -> None:
        self.shorter, self.reads, self.writes = shorter, not writes, writes

    def vector_bytes(self, cpu: Recorder) -> int:
        return cpu.vector_bits // 8 // self.shorter

    def load(self, cpu: Recorder, address: Value) -> Value:
        return cpu.load(address, 8, self.vector_bytes(cpu))

    def store(self, cpu: Recorder, address: Value, value: Value | list[Value]) -> None:
        assert isinstance(value, Value)
        cpu.store(address, value)


class Hint(Access):
    hint = True

    def load(self, cpu: Recorder, address: Value) -> list[Value]:
        cpu.prefetch(address, active_lanes(cpu) if address.lanes > 1 else None)
        return []


LOAD, LOAD2, LOAD3, LOAD4 = (Elements(count) for count in (1, 2, 3, 4))
STORE, STORE2, STORE3, STORE4 = (Elements(count, writes=True) for count in (1, 2, 3, 4))
FIRST_FAULT, NO_FAULT = Speculative(first_faults=True), Speculative(first_faults=False)
BROADCAST, QUADWORD, PREFETCH = Broadcast(), Quadword(), Hint()
FILL, SPILL = Unpredicated(), Unpredicated(writes=True)
FILL_P, SPILL_P = Unpredicated(8), Unpredicated(8, writes=True)
