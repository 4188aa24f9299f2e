"""Turns a call's Python values into numbers for registers and the stack, and the memory that pointers lead to."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from common.errors import Error
from simulator.process.arguments import MAX_NESTING, ByValue, Interior, Struct, Vector, parts_of
from simulator.process.conventions import Layout, is_number, layout_of
from simulator.process.structs import LARGEST_STRUCT, MOST_FLOATS, MOST_WORDS

_INTEGERS = (int, np.integer, np.bool_)
_WORD = Layout(floating=False, part_size=8)
_POINTERS = (np.ndarray, Interior, Struct, list, str, bytes)
_Kind = tuple[str, int] | None  # A float or a vector, with its size. None is an integer or a pointer.


class Number(NamedTuple):
    layout: Layout
    parts: list[int]  # The bits of each. An integer's are extended to 64.


class _Link(NamedTuple):
    """A pointer at `offset` in some bytes, which leads `distance` bytes into the array named `target`."""

    offset: int
    target: str
    distance: int = 0


class _Record(NamedTuple):
    """A C object whose pointers are not yet filled in. `kinds` are those of its scalars."""

    data: bytes
    alignment: int
    kinds: frozenset[_Kind]
    links: tuple[_Link, ...] = ()

    def linked(self, addresses: Mapping[str, int]) -> bytearray:
        data = bytearray(self.data)
        for offset, target, distance in self.links:
            data[offset : offset + 8] = (addresses[target] + distance).to_bytes(8, "little")
        return data


_NULL = _Record(bytes(8), 8, frozenset([None]))


class Marshalled:
    """One call's arguments. `arrays` must be lent to the guest, and the rest then follows from their addresses.

    A string, struct or table gets an array from `buffers`, which the caller keeps. It then has the same address in the
    next call, as it would in C, even if Python has made the object anew.
    """

    def __init__(self, arguments: Mapping[str, object], buffers: dict[str, NDArray[np.uint8]], is_go: bool) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self._buffers, self._is_go = buffers, is_go
        self._records: dict[str, _Record] = {}
        self._names: dict[int, str] = {}  # By identity, so that two pointers to one struct are equal in the guest.
        self._arguments = [self._argument(name, value) for name, value in arguments.items()]

    def numbers(self, addresses: Mapping[str, int]) -> list[Number]:
        return [each if isinstance(each, Number) else _resolved(each, addresses) for each in self._arguments]

    def link(self, guest: memoryview, addresses: Mapping[str, int]) -> dict[str, bytearray]:
        """Writes the structs and the tables, and gives their bytes."""
        linked = {name: record.linked(addresses) for name, record in self._records.items()}
        for name, data in linked.items():
            guest[addresses[name] : addresses[name] + len(data)] = data
        return linked

    def _argument(self, name: str, value: object) -> Number | _Link | _Record:
        if isinstance(value, _POINTERS):
            return self._pointer(name, value, depth=1)
        if not isinstance(value, ByValue | Vector):
            return _number(name, value)
        if self._is_go:
            advice = "has no vector type" if isinstance(value, Vector) else "takes a struct's fields one by one"
            raise Error(f"error: {name} cannot be passed to a Go function, which {advice}")
        if isinstance(value, ByValue) and not isinstance(value.content, Struct):
            raise Error(f"error: {name} is an array by value, which C allows only as a struct's member")
        record = self._member(name, value, depth=1)
        if _float_size(record) or len(record.data) <= 8 * MOST_WORDS:
            return record
        self._records[name] = record  # The callee gets a pointer to a copy.
        self.arrays[name] = self._buffer(name, len(record.data))
        return _Link(0, name)

    def _pointer(self, name: str, value: object, depth: int) -> _Link:
        if isinstance(value, np.ndarray):
            self.arrays[name] = value
        elif isinstance(value, Interior):
            self.arrays[name] = value.array
            return _Link(0, name, value.offset)
        elif isinstance(value, Struct | list):
            if (first_name := self._names.setdefault(id(value), name)) != name:
                return _Link(0, first_name)
            record = self._records[name] = self._composite(name, value, depth)
            self.arrays[name] = self._buffer(name, len(record.data))
        else:
            assert isinstance(value, str | bytes)
            data = _encoded(name, value) + b"\0"
            buffer = self._buffer(name, len(data))
            buffer.data[:] = data
            self.arrays[name] = np.frombuffer(buffer.data.toreadonly(), np.uint8)
        return _Link(0, name)

    def _buffer(self, name: str, size: int) -> NDArray[np.uint8]:
        if name not in self._buffers or len(self._buffers[name]) != size:
            self._buffers[name] = np.zeros(size, np.uint8)
        return self._buffers[name]

    def _composite(self, name: str, whole: Struct | list[object], depth: int) -> _Record:
        if depth > MAX_NESTING:
            raise Error(f"error: {name.rpartition(' of ')[2]} is nested past the limit of {MAX_NESTING}")
        if isinstance(whole, Struct) and not whole.members:
            raise Error(f"error: {name} is a struct with no members")
        kinds: frozenset[_Kind] = frozenset()
        data, alignment, links = bytearray(), 1, []
        for part_name, part in parts_of(name, whole).items():
            if isinstance(whole, list) and part is not None and not isinstance(part, _POINTERS):
                raise Error(
                    f"error: {name} is a list, and so a table of pointers, but it holds a value of type "
                    f"{type(part).__name__}; for numbers, pass a numpy array or an optab.struct"
                )
            member = self._member(part_name, part, depth + 1)
            data += bytes(-len(data) % member.alignment)
            links += [link._replace(offset=link.offset + len(data)) for link in member.links]
            data += member.data
            alignment, kinds = max(alignment, member.alignment), kinds | member.kinds
            if isinstance(whole, Struct) and len(data) > LARGEST_STRUCT:
                raise Error(f"error: {name} is a struct past the limit of {LARGEST_STRUCT >> 20} MiB")
        return _Record(bytes(data + bytes(-len(data) % alignment)), alignment, kinds, tuple(links))

    def _member(self, name: str, value: object, depth: int) -> _Record:
        match value:
            case Vector(data):
                return _Record(data, len(data), frozenset([("vector", len(data))]))
            case ByValue(Struct() as whole):
                return self._composite(name, whole, depth)
            case ByValue(np.ndarray() as array):
                if not is_number(array.dtype) or not 0 < array.nbytes <= LARGEST_STRUCT:
                    raise Error(
                        f"error: {name} must hold little-endian numbers, from 1 byte to {LARGEST_STRUCT >> 20} MiB"
                    )
                return _scalars(array.tobytes(), layout_of(array.dtype))
            case _ if isinstance(value, _POINTERS):
                return _NULL._replace(links=(self._pointer(name, value, depth),))
        layout, parts = _number(name, value)
        return _scalars(b"".join(bits.to_bytes(8, "little")[: layout.part_size] for bits in parts), layout)


def _scalars(data: bytes, layout: Layout) -> _Record:
    return _Record(data, layout.part_size, frozenset([("float", layout.part_size) if layout.floating else None]))


def _float_size(record: _Record) -> int:
    """The size of each member of what AAPCS64 calls a homogeneous aggregate, and 0 for anything else."""
    kind, *others = record.kinds
    return kind[1] if kind and not others and len(record.data) <= MOST_FLOATS * kind[1] else 0


def _resolved(argument: _Link | _Record, addresses: Mapping[str, int]) -> Number:
    if isinstance(argument, _Link):
        return Number(_WORD, [addresses[argument.target] + argument.distance])
    float_size = _float_size(argument)
    parts = _split(argument.linked(addresses), float_size or 8)
    return Number(Layout(bool(float_size), float_size or 8, len(parts)), parts)


def _split(data: bytes | bytearray, size: int) -> list[int]:
    return [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]


def _encoded(name: str, text: str | bytes) -> bytes:
    try:
        return text.encode(errors="surrogateescape") if isinstance(text, str) else text
    except UnicodeEncodeError:
        raise Error(f"error: {name} has a surrogate, which UTF-8 cannot hold; pass bytes") from None


def _number(name: str, value: object) -> Number:
    if isinstance(value, _INTEGERS) and not isinstance(value, np.timedelta64):
        if not -(1 << 63) <= int(value) < 1 << 64:
            raise Error(f"error: {name} does not fit in 64 bits")
        layout = (
            _WORD
            if type(value) is int
            else Layout(False, getattr(value, "itemsize", 1 if isinstance(value, bool) else 8))
        )
        return Number(layout, [int(value) % (1 << 64)])
    if value is None:
        return Number(_WORD, [0])
    if isinstance(value, float | complex | np.generic):
        number = np.asarray(value)
        if (layout := layout_of(number.dtype)).floating and layout.part_size <= 8:
            return Number(layout, _split(number.tobytes(), layout.part_size))
    raise Error(
        f"error: {name} is a {type(value).__name__}; pass a number, a numpy array, a string, None, a list of pointers, "
        "an optab.struct or an optab.vector"
    )
