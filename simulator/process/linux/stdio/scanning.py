"""scanf's formats, as glibc reads them in the C locale."""

import re
import struct

from simulator.execution.memory import Memory
from simulator.process.linux.abi import words
from simulator.process.linux.stdio import floats
from simulator.process.linux.stdio.arguments import Arguments, integer_size, store_integer
from simulator.process.linux.stdio.reading import ANY, SPACE, Reader, clamped

EOF = -1
_DIRECTIVE = re.compile(
    rb"%(?P<discard>\*)?'?(?P<width>\d{0,18})(?P<modifier>hh|ll|[hlLqjzt])?"
    rb"(?P<letter>\[(?P<negated>\^?+)(?P<members>.[^]]*)\]|.?)|(?P<space>\s+)|.",
    re.DOTALL,
)
_BASES = {b"d": 10, b"u": 10, b"i": 0, b"o": 8, b"x": 16, b"X": 16, b"p": 16}
_FLOATING = frozenset(bytes([letter]) for letter in b"aAeEfFgG")
_NOT_SPACE = ANY.translate(None, SPACE)


class Scan:
    """One call, whose format is the next of its arguments."""

    def __init__(self, memory: Memory, reader: Reader, arguments: Arguments) -> None:
        self._memory = memory
        self._reader = reader
        self._arguments = arguments
        self._assigned = 0

    def run(self) -> int:
        reader, start = self._reader, self._reader.taken
        for directive in _DIRECTIVE.finditer(self._arguments.string()):
            letter = directive["letter"]
            if directive["space"] or (letter and letter[:1] not in b"c[n"):
                reader.take(SPACE)
            if letter == b"n":
                self._store_count(directive, reader.taken - start)
            elif not directive["space"]:
                if reader.at_end():
                    return self._assigned or EOF
                if not self._matches(directive):
                    break
        return self._assigned

    def _store_count(self, directive: re.Match[bytes], count: int) -> None:
        if not directive["discard"]:
            store_integer(self._memory, self._arguments.integer(), directive["modifier"], count)

    def _matches(self, directive: re.Match[bytes]) -> bool:
        if directive["letter"] in (None, b"%"):
            return bool(self._reader.take(directive[0][-1:], 1))
        self._reader.limit(int(directive["width"] or 0) or (1 if directive["letter"] == b"c" else None))
        data = self._convert(directive)
        self._reader.limit(None)
        if data and not directive["discard"]:
            self._memory.write(self._arguments.integer(), data)
            self._assigned += 1
        return bool(data)

    def _convert(self, directive: re.Match[bytes]) -> bytes:
        """What to store, or nothing if the input does not match."""
        letter, modifier = directive["letter"], directive["modifier"]
        if letter in _BASES:
            value = self._reader.integer(_BASES[letter])
            size = 8 if letter == b"p" else integer_size(modifier)
            return b"" if value is None else words(clamped(value, signed=letter in b"di"))[:size]
        if letter in _FLOATING:
            kind = floats.passed_as(modifier) if modifier else floats.FLOAT
            bits = self._reader.floating(kind)
            return b"" if bits is None else bits.to_bytes(kind.size, "little")
        text = self._reader.take(_allowed(directive))
        text += b"\0" if text and letter != b"c" else b""
        return struct.pack(f"<{len(text)}I", *text) if modifier == b"l" else text


def _allowed(directive: re.Match[bytes]) -> bytes:
    if directive["members"] is None:
        return {b"c": ANY, b"s": _NOT_SPACE}.get(directive["letter"], b"")
    members = re.sub(rb"(?s)(?<=(.))-(?=(.))", _between, directive["members"])
    return ANY.translate(None, members) if directive["negated"] else members


def _between(dash: re.Match[bytes]) -> bytes:
    """A range that runs backwards is three plain characters."""
    return ANY[ord(dash[1]) : ord(dash[2]) + 1] or dash[0]
