"""SVE's registers as Linux, a debugger and a user see them: whole, and a predicate with a bit for each byte."""

from array import array

from isa import registers
from simulator.execution.arena import VECTOR_SLOTS, slot
from simulator.execution.processor import Processor

SCALABLE = range(registers.V0, registers.PREDICATES.stop)  # z0 to z31, p0 to p15 and ffr.
NEON_SIZE = 16  # The bytes of a Z register that are its V register.

_TO_DIGITS, _FROM_DIGITS = bytes.maketrans(b"\0\1", b"01"), bytes.maketrans(b"01", b"\0\1")
_PREDICATE_SLOTS = slice(slot(registers.P0), slot(registers.PREDICATES.stop))
_NO_PREDICATES = array("Q", bytes(8 * VECTOR_SLOTS * len(registers.PREDICATES)))


def has_sve(cpu: Processor) -> bool:
    return "sve" in cpu.features


def name_of(register: int) -> str:
    return f"z{register - registers.V0}" if registers.is_vector(register) else registers.name(register)


_PLACES = [(name_of(register), register, 8 * slot(register)) for register in SCALABLE]


def size_of(cpu: Processor, register: int) -> int:
    """In bytes, as `str` stores it."""
    return cpu.vector_bits // (8 if registers.is_vector(register) else 64)


def value_of(cpu: Processor, register: int) -> int:
    if registers.is_vector(register):
        return int.from_bytes(cpu.whole(register), "little")
    return int(bytes(cpu.whole(register)).translate(_TO_DIGITS)[::-1], 2)


def values_by_name(cpu: Processor) -> dict[str, int]:
    """Each call from Python asks for them, so the many that are zero are passed over quickly."""
    held, zero = bytes(cpu.slots[: slot(SCALABLE.stop)]), bytes(cpu.vector_bits // 8)
    return {name: 0 if held.startswith(zero, at) else value_of(cpu, register) for name, register, at in _PLACES}


def bytes_of(cpu: Processor, register: int) -> bytes:
    return value_of(cpu, register).to_bytes(size_of(cpu, register), "little")


def set_bytes(cpu: Processor, register: int, data: bytes) -> None:
    if registers.is_predicate(register):
        data = f"{int.from_bytes(data, 'little'):0{8 * len(data)}b}".encode()[::-1].translate(_FROM_DIGITS)
    cpu.whole(register)[:] = data


def holds_more_than_neon(cpu: Processor) -> bool:
    """Whether `keep_only_neon` would change anything."""
    upper_parts = (cpu.whole(register)[NEON_SIZE:] for register in registers.VECTORS)
    return any(cpu.slots[_PREDICATE_SLOTS]) or any(map(any, upper_parts))


def keep_only_neon(cpu: Processor) -> None:
    """Zeroes the predicates, and each vector past its first 128 bits."""
    cpu.slots[_PREDICATE_SLOTS] = _NO_PREDICATES
    if zeros := bytes(cpu.vector_bits // 8 - NEON_SIZE):
        for register in registers.VECTORS:
            cpu.whole(register)[NEON_SIZE:] = zeros
