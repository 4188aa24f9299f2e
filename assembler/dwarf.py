"""DWARF's numbers of variable length, and its call frame instructions (DWARF 4, sections 7.6 and 7.23)."""

from functools import lru_cache

from assembler.text.diagnostics import SourceError

CODE_FACTOR, DATA_FACTOR = 4, -8
REMEMBER_STATE, RESTORE_STATE, NEGATE_RA_STATE = b"\x0a", b"\x0b", b"\x2d"
# How .eh_frame holds a pointer: the size by the low bits, and what the others say.
POINTER_SIZES = {0: 8, 2: 2, 3: 4, 4: 8, 10: 2, 11: 4, 12: 8}
RELATIVE, INDIRECT, OMITTED = 0x10, 0x80, 0xFF
_SHORT = 0x40  # A smaller operand fits in the opcode.

_cached = lru_cache(maxsize=1024)


@_cached
def uleb128(number: int) -> bytes:
    if number < 0:
        raise SourceError(f"{number} is negative")
    return _groups(number, number.bit_length())


def sleb128(number: int) -> bytes:
    return _groups(number, (~number if number < 0 else number).bit_length() + 1)


def _groups(number: int, bits: int) -> bytes:
    groups = [number >> shift & 0x7F for shift in range(0, max(bits, 1), 7)]
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


def _factored(offset: int, factor: int = DATA_FACTOR) -> int:
    if offset % factor:
        raise SourceError(f"the offset {offset} is not a multiple of {abs(factor)}")
    return offset // factor


@_cached
def advance(distance: int) -> bytes:
    words = _factored(distance, CODE_FACTOR)
    if words < _SHORT:
        return bytes([0x40 | words])
    opcode, size = (2, 1) if words < 1 << 8 else (3, 2) if words < 1 << 16 else (4, 4)
    return bytes([opcode]) + words.to_bytes(size, "little")


@_cached
def define_frame(register: int, offset: int) -> bytes:
    if offset < 0:
        return b"\x12" + uleb128(register) + sleb128(_factored(offset))
    return b"\x0c" + uleb128(register) + uleb128(offset)


def define_frame_register(register: int) -> bytes:
    return b"\x0d" + uleb128(register)


@_cached
def define_frame_offset(offset: int) -> bytes:
    return b"\x13" + sleb128(_factored(offset)) if offset < 0 else b"\x0e" + uleb128(offset)


@_cached
def saved_at(register: int, offset: int) -> bytes:
    slots = _factored(offset)
    if slots < 0:
        return b"\x11" + uleb128(register) + sleb128(slots)
    return (bytes([0x80 | register]) if 0 <= register < _SHORT else b"\x05" + uleb128(register)) + uleb128(slots)


def equal_to(register: int, offset: int) -> bytes:
    slots = _factored(offset)
    return b"\x15" + uleb128(register) + sleb128(slots) if slots < 0 else b"\x14" + uleb128(register) + uleb128(slots)


def saved_in(register: int, holder: int) -> bytes:
    return b"\x09" + uleb128(register) + uleb128(holder)


@_cached
def restore(register: int) -> bytes:
    return bytes([0xC0 | register]) if 0 <= register < _SHORT else b"\x06" + uleb128(register)


def undefined(register: int) -> bytes:
    return b"\x07" + uleb128(register)


def same_value(register: int) -> bytes:
    return b"\x08" + uleb128(register)
