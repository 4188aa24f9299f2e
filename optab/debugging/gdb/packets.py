"""Framing: `$data#checksum`, the escapes of binary data, and the single bytes that come between packets."""

import re
from collections.abc import Iterator
from enum import Enum, auto

PACKET_SIZE = 0x8000  # The most data that a packet to us may hold. All the registers fit, at any vector length.
MALFORMED = b"E01"


class Notice(Enum):
    INTERRUPT = auto()
    RESEND = auto()
    CORRUPT = auto()
    OVERSIZED = auto()


_BETWEEN_PACKETS = {0x03: Notice.INTERRUPT, ord("-"): Notice.RESEND}
_START, _END = b"$#"


class PacketReader:
    """Takes a stream in pieces of any size, and holds at most one packet of it."""

    def __init__(self) -> None:
        self._data: bytearray | None = None
        self._checksum: bytearray | None = None

    def feed(self, stream: bytes) -> Iterator[bytes | Notice]:
        for byte in stream:
            if byte == _START:  # It is escaped in data, so a packet that was cut short is abandoned here.
                self._data, self._checksum = bytearray(), None
            elif self._data is None:
                if byte in _BETWEEN_PACKETS:
                    yield _BETWEEN_PACKETS[byte]
            elif self._checksum is not None:
                self._checksum.append(byte)
                if len(self._checksum) == 2:
                    data, self._data = bytes(self._data), None
                    yield _checked(data, bytes(self._checksum))
            elif byte == _END:
                self._checksum = bytearray()
            elif len(self._data) <= PACKET_SIZE:
                self._data.append(byte)


def _checked(data: bytes, checksum: bytes) -> bytes | Notice:
    if len(data) > PACKET_SIZE:
        return Notice.OVERSIZED
    return data if checksum.lower() == _checksum(data) else Notice.CORRUPT


def _checksum(data: bytes) -> bytes:
    return b"%02x" % (sum(data) % 256)


def frame(data: bytes) -> bytes:
    return b"$%b#%b" % (data, _checksum(data))


def escape(data: bytes) -> bytes:
    """A `*` would start a run-length code."""
    return re.sub(rb"[#$}*]", lambda found: bytes([ord("}"), found[0][0] ^ 0x20]), data)


def unescape(data: bytes) -> bytes:
    return re.sub(rb"(?s)}(.)", lambda found: bytes([found[1][0] ^ 0x20]), data)
