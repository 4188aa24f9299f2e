"""The packets that fetch documents: the target description, and the program's ELF file. None opens a host file."""

import struct
from functools import partial

from optab.debugging.gdb.commands import Command, always
from optab.debugging.gdb.packets import PACKET_SIZE, escape
from optab.debugging.symbol_file import SymbolFile

_PATH = b"/optab/program"
_DESCRIPTOR = 3
_ENOENT, _EBADF, _EROFS = 2, 9, 30  # The protocol's own numbers.
_READ_ONLY_FILE = 0o100444
_STAT = struct.Struct(">8x II 12x Q 28x")  # st_mode, st_nlink and st_size.
_LARGEST_PIECE = PACKET_SIZE // 2 - 16  # Escapes can double it.


class DocumentPackets:
    def __init__(self, description: bytes, symbols: SymbolFile) -> None:
        self._description = description
        self._elf, self._bias = symbols

    def commands(self) -> list[Command]:
        return [
            Command("qXfer:features:read:", r"target\.xml:<number>,<number>", partial(_piece, self._description)),
            Command("qXfer:exec-file:read:", "[0-9a-fA-F]*:<number>,<number>", partial(_piece, _PATH)),
            Command("qOffsets", "", always(b"Text=%x;Data=%x;Bss=%x" % ((self._bias,) * 3))),
            Command("vFile:setfs:", "<number>", always(b"F0")),
            Command("vFile:open:", "<hex>,<number>,<number>", _open),
            Command("vFile:close:", "<number>", _close),
            Command("vFile:pread:", "<number>,<number>,<number>", self._read),
            Command("vFile:fstat:", "<number>", self._stat),
        ]

    def _read(self, descriptor: int, size: int, offset: int) -> bytes:
        return _attached(descriptor, self._elf[offset : offset + min(size, _LARGEST_PIECE)])

    def _stat(self, descriptor: int) -> bytes:
        return _attached(descriptor, _STAT.pack(_READ_ONLY_FILE, 1, len(self._elf)))


def _piece(document: bytes, offset: int, size: int) -> bytes:
    end = offset + min(size, _LARGEST_PIECE)
    return (b"m" if end < len(document) else b"l") + escape(document[offset:end])


def _open(path: bytes, flags: int, _mode: int) -> bytes:
    if path != _PATH:
        return _failure(_ENOENT)
    return _failure(_EROFS) if flags else b"F%x" % _DESCRIPTOR


def _close(descriptor: int) -> bytes:
    return b"F0" if descriptor == _DESCRIPTOR else _failure(_EBADF)


def _attached(descriptor: int, data: bytes) -> bytes:
    return b"F%x;%b" % (len(data), escape(data)) if descriptor == _DESCRIPTOR else _failure(_EBADF)


def _failure(errno: int) -> bytes:
    return b"F-1,%x" % errno
