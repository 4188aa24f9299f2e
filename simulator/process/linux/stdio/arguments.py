"""The arguments of a C function, taken in turn from where AAPCS64 puts them. Variadic ones go where named ones do."""

from common.image import PAGE, round_up
from isa import registers
from simulator.execution.memory import Memory
from simulator.execution.processor import Processor

_IN_REGISTERS = 8


class Arguments:
    def __init__(self, cpu: Processor) -> None:
        self._cpu = cpu
        self._general = iter(range(_IN_REGISTERS))
        self._vector = iter(range(registers.V0, registers.V0 + _IN_REGISTERS))
        self._stack = cpu[registers.STACK]

    def integer(self) -> int:
        """All 64 bits, of which those past a narrower type may hold anything."""
        return self._take(next(self._general, None), 8)

    def floating(self, size: int) -> int:
        """The bits of a number of `size` bytes."""
        return self._take(next(self._vector, None), size)

    def skip(self, count: int) -> "Arguments":
        """Passes over integers, such as the level and the size that _FORTIFY_SOURCE adds."""
        for _ in range(count):
            self.integer()
        return self

    def string(self) -> bytes:
        return read_string(self._cpu.memory, self.integer())

    def _take(self, register: int | None, size: int) -> int:
        if register is not None:
            return self._cpu[register] % (1 << 8 * size)
        address = round_up(self._stack, size)
        self._stack = address + size
        return self._cpu.memory.load(address, size)


def read_string(memory: Memory, address: int, most: int = 1 << 64) -> bytes:
    """The bytes before the first zero. It touches no page that the string does not reach."""
    text = bytearray()
    while len(text) < most:
        start = address + len(text)
        memory.load(start, 1)  # So that a fault is about the first bad byte.
        piece, ended, _ = memory.read(start, min(PAGE - start % PAGE, most - len(text))).partition(b"\0")
        text += piece
        if ended:
            break
    return bytes(text)


def integer_size(modifier: bytes | None) -> int:
    """The bytes of the integer that a conversion's length modifier names."""
    return {None: 4, b"hh": 1, b"h": 2}.get(modifier, 8)


def store_integer(memory: Memory, address: int, modifier: bytes | None, value: int) -> None:
    size = integer_size(modifier)
    memory.store(address, size, value % (1 << 8 * size))
