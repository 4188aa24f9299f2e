"""printf's formats, as glibc reads them in the C locale."""

import re
from itertools import count, islice
from typing import NamedTuple

from common.errors import Error
from isa.operands.base import sign_extend
from simulator.execution.memory import Memory
from simulator.faults import Fault
from simulator.process.linux.abi import c_int
from simulator.process.linux.stdio import floats
from simulator.process.linux.stdio.arguments import Arguments, integer_size, read_string, store_integer

OUTPUT_LIMIT = 16 << 20  # For one call.
_MOST_CONVERSIONS = 1 << 16
_CONVERSION = re.compile(
    rb"%(?:(?P<position>[1-9]\d{0,3})\$)?(?P<flags>[-+ #0']*)(?P<width>\*(?:\d{1,4}\$)?|\d+)?"
    rb"(?:\.(?P<precision>\*(?:\d{1,4}\$)?|\d*))?(?P<modifier>hh|ll|[hlLqjzZt])?(?P<letter>.?)",
    re.DOTALL,
)
_BASES = {"d": "d", "i": "d", "u": "d", "o": "o", "x": "x", "X": "X", "b": "b", "B": "b"}
_FLOATING = frozenset("aAeEfFgG")
_KNOWN = _FLOATING | {*_BASES, *"cspn"}


class Field(NamedTuple):
    """A conversion, with its `*`s filled in."""

    letter: str
    flags: str
    width: int
    precision: int | None
    modifier: bytes | None
    value: int


def formatted(memory: Memory, arguments: Arguments) -> tuple[bytes, int]:
    """The text for a format and what follows it, and printf's result."""
    template = arguments.string()
    conversions = list(islice(_CONVERSION.finditer(template), _MOST_CONVERSIONS + 1))
    if len(conversions) > _MOST_CONVERSIONS:
        raise Fault(Error.status, f"the format passes the limit of {_MOST_CONVERSIONS:,} conversions")
    text, end = bytearray(), 0
    for conversion, field in zip(conversions, _fields(conversions, arguments), strict=True):
        text += template[end : conversion.start()]
        end = conversion.end()
        _check_size(len(text) + field.width)
        if field.letter == "n":
            store_integer(memory, field.value, field.modifier, len(text))
        elif (piece := _convert(memory, field, conversion[0])) is not None:
            text += piece
        else:
            return bytes(text), -1
    text += template[end:]
    return bytes(text), len(text)


def _check_size(size: int) -> None:
    if size > OUTPUT_LIMIT:
        raise Fault(Error.status, f"the text would pass the limit of {OUTPUT_LIMIT >> 20} MiB for one call")


def _fields(conversions: list[re.Match[bytes]], arguments: Arguments) -> list[Field]:
    """`%2$d` names its argument, so all the types must be known before any argument can be found."""
    following = count(1)
    float_sizes: dict[int, int] = {}
    uses: list[dict[str, int]] = []
    for conversion in conversions:
        starred = [part for part in ("width", "precision") if (conversion[part] or b"").startswith(b"*")]
        use = {part: int(conversion[part][1:-1] or 0) or next(following) for part in starred}
        letter = conversion["letter"].decode("latin-1")
        if letter in _KNOWN:
            use["value"] = int(conversion["position"] or next(following))
        if letter in _FLOATING:
            float_sizes[use["value"]] = floats.passed_as(conversion["modifier"]).size
        uses.append(use)
    last = max((position for use in uses for position in use.values()), default=0)
    values = [
        arguments.floating(float_sizes[n]) if n in float_sizes else arguments.integer() for n in range(1, last + 1)
    ]
    return [
        _field(conversion, {part: values[position - 1] for part, position in use.items()})
        for conversion, use in zip(conversions, uses, strict=True)
    ]


def _field(conversion: re.Match[bytes], given: dict[str, int]) -> Field:
    def number(part: str, absent: int) -> int:
        if part in given:
            return c_int(given[part])
        return absent if conversion[part] is None else int(conversion[part].lstrip(b"0")[:18] or 0)

    width, precision = number("width", 0), number("precision", -1)
    flags = conversion["flags"].decode() + "-" * (width < 0)
    letter, value = conversion["letter"].decode("latin-1"), given.get("value", 0)
    return Field(letter, flags, abs(width), None if precision < 0 else precision, conversion["modifier"], value)


def _convert(memory: Memory, field: Field, written: bytes) -> bytes | None:
    """None is a failure: the format ends too soon, or a wide character is not ASCII."""
    if field.letter not in _KNOWN:
        return {"": None, "%": b"%"}.get(field.letter, written)
    if field.letter in "cs":
        text = _characters(memory, field)
        return None if text is None else _padded(text, field)
    _check_size(field.precision or 0)
    if field.letter in _FLOATING:
        return _floating(field)
    if field.letter != "p":
        return _integer(field, signed=field.letter in "di")
    if not field.value:
        return _padded(b"(nil)", field)
    pointer = field._replace(letter="x", flags=field.flags + "#", modifier=b"l")
    return _integer(pointer, signed=False, sign=_sign(field, negative=False))


def _characters(memory: Memory, field: Field) -> bytes | None:
    most = 1 << 64 if field.precision is None else field.precision
    if field.letter == "s" and not field.value:
        return b"(null)" if most >= len(b"(null)") else b""
    if field.modifier != b"l":
        return bytes([field.value & 255]) if field.letter == "c" else read_string(memory, field.value, most)
    codes = [field.value % (1 << 32)] if field.letter == "c" else []
    while field.letter == "s" and len(codes) < most and (code := memory.load(field.value + 4 * len(codes), 4)):
        codes.append(code)
    return bytes(codes) if max(codes, default=0) < 128 else None


def _integer(field: Field, signed: bool, sign: str = "") -> bytes:
    bits = 8 * integer_size(field.modifier)
    value = field.value % (1 << bits)
    if signed:
        value = sign_extend(value, bits)
        sign = _sign(field, value < 0)
    digits = format(abs(value), _BASES[field.letter]) if value or field.precision != 0 else ""
    digits = digits.zfill(field.precision or 0)
    if "#" in field.flags and field.letter == "o" and not digits.startswith("0"):
        digits = "0" + digits
    prefix = "0" + field.letter if "#" in field.flags and field.letter in "xXbB" and value else ""
    return _number(sign + prefix, digits, field, zeros=field.precision is None)


def _floating(field: Field) -> bytes:
    kind = floats.passed_as(field.modifier)
    negative, magnitude = divmod(field.value, kind.sign)
    finite = magnitude < kind.infinity
    prefix = _sign(field, bool(negative)) + ("0x" if finite and field.letter in "aA" else "")
    digits = floats.to_text(magnitude, kind, field.letter.lower(), field.precision, "#" in field.flags)
    if field.letter.isupper():
        prefix, digits = prefix.upper(), digits.upper()
    return _number(prefix, digits, field, zeros=finite)


def _sign(field: Field, negative: bool) -> str:
    return "-" if negative else "+" if "+" in field.flags else " " if " " in field.flags else ""


def _number(prefix: str, digits: str, field: Field, zeros: bool) -> bytes:
    if zeros and "0" in field.flags and "-" not in field.flags:
        digits = digits.rjust(field.width - len(prefix), "0")
    return _padded((prefix + digits).encode(), field)


def _padded(text: bytes, field: Field) -> bytes:
    return text.ljust(field.width) if "-" in field.flags else text.rjust(field.width)
