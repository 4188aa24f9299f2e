"""Finds a packet's handler, and turns its arguments into values."""

import re
from binascii import unhexlify
from collections.abc import Callable, Iterable
from typing import NamedTuple

from optab.debugging.gdb.packets import MALFORMED, unescape

_FIELDS: dict[str, tuple[str, Callable[[bytes], object]]] = {
    "number": ("[0-9a-fA-F]{1,16}", lambda digits: int(digits, 16)),
    "hex": ("(?:[0-9a-fA-F]{2})*", unhexlify),
    "binary": (".*", unescape),
}
_FIELD = re.compile(r"<(\w+)>")


class Command(NamedTuple):
    """`arguments` is a regular expression, in which each <number>, <hex> or <binary> is passed to the handler.

    A handler gives its reply, or None if there is none yet. An optional field that is absent is passed as None.
    """

    prefix: str
    arguments: str
    handler: Callable[..., bytes | None]


def always(reply: bytes) -> Callable[..., bytes]:
    return lambda *_: reply


def dispatch(commands: Iterable[Command], packet: bytes) -> bytes | None:
    """The empty reply says that a packet is not supported."""
    command = next((each for each in commands if packet.startswith(each.prefix.encode())), None)
    if command is None:
        return b""
    pattern = _FIELD.sub(lambda field: f"({_FIELDS[field[1]][0]})", command.arguments)
    found = re.fullmatch(pattern.encode(), packet[len(command.prefix) :], re.DOTALL)
    if not found:
        return MALFORMED
    fields = zip(_FIELD.findall(command.arguments), found.groups(), strict=True)
    return command.handler(*(None if text is None else _FIELDS[kind][1](text) for kind, text in fields))
