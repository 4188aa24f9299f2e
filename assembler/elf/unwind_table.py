"""An object's frames as .eh_frame: a record (FDE) for each, after the record (CIE) of what it shares with others."""

from itertools import islice

from assembler import dwarf
from assembler.objects import Frame, Object, Reference, Section
from assembler.section_kinds import SHF_ALLOC, SHT_PROGBITS
from assembler.text.diagnostics import SourceError

_ADDRESS_ENCODING = dwarf.RELATIVE | 11  # Of a frame's code: a signed distance of four bytes.
_MOST_TRIED = 256  # CIEs, for each frame.
_FACTORS = dwarf.uleb128(dwarf.CODE_FACTOR) + dwarf.sleb128(dwarf.DATA_FACTOR)


def add_unwind_table(unit: Object) -> None:
    for line, error in unit.frame_errors:
        unit.diagnostics.add(line, error)
    if not unit.frames:
        return
    table = unit.sections.setdefault(".eh_frame", Section(".eh_frame", SHT_PROGBITS, SHF_ALLOC))
    table.alignment = max(table.alignment, 8)
    shared: dict[object, dict[tuple[bytes, ...], int]] = {}  # The offset of each CIE, by its fields and instructions.
    for frame in unit.frames:
        try:
            opening, rest = _instructions(frame)
        except SourceError as error:
            unit.diagnostics.add(frame.start.line, error)
            continue
        personality, handlers = frame.pointers.get("P"), frame.pointers.get("L")
        key = (
            frame.return_column,
            frozenset(frame.marks),
            personality and (personality.encoding, personality.use.symbol, personality.use.addend),
            handlers and handlers.encoding,
        )
        alike = shared.setdefault(key, {})
        # As in GNU as, the latest whose instructions this frame starts with.
        common = next((each for each in islice(reversed(alike), _MOST_TRIED) if opening[: len(each)] == each), opening)
        if common not in alike:
            alike[common] = len(table.data)
            _add_common(table, frame, b"".join(common))
        own = b"".join(opening[len(common) :]) + rest
        _add_frame(table, frame, alike[common], own, 8 if frame is unit.frames[-1] else 4)


def _instructions(frame: Frame) -> tuple[tuple[bytes, ...], bytes]:
    """Those that hold from the first instruction and can be shared, and the others."""
    opening: list[bytes] = []
    rest, reached = [], 0
    for index, (distance, code) in enumerate(frame.steps):
        if distance != reached:
            rest.append(dwarf.advance(distance - reached))
            reached = distance
        (rest if reached or index >= frame.shareable else opening).append(code)
    return tuple(opening), b"".join(rest)


def _add_common(table: Section, frame: Frame, opening: bytes) -> None:
    personality, handlers = frame.pointers.get("P"), frame.pointers.get("L")
    letters = "z" + "P" * bool(personality) + "L" * bool(handlers) + "R" + "".join(sorted(frame.marks))
    size = (1 + personality.use.data_size if personality else 0) + bool(handlers) + 1
    start = len(table.data)
    table.data += bytes(8) + b"\1" + letters.encode() + b"\0" + _FACTORS + bytes([frame.return_column, size])
    if personality:
        table.data += bytes([personality.encoding])
        _add_pointer(table, personality.use)
    if handlers:
        table.data += bytes([handlers.encoding])
    table.data += bytes([_ADDRESS_ENCODING]) + opening
    _close(table, start, 4)


def _add_frame(table: Section, frame: Frame, common: int, instructions: bytes, alignment: int) -> None:
    start, handlers = len(table.data), frame.pointers.get("L")
    table.data += bytes(4) + (start + 4 - common).to_bytes(4, "little")
    _add_pointer(table, frame.start)
    table.data += frame.size.to_bytes(4, "little") + bytes([handlers.use.data_size if handlers else 0])
    if handlers:
        _add_pointer(table, handlers.use)
    table.data += instructions
    _close(table, start, alignment)


def _add_pointer(table: Section, use: Reference) -> None:
    table.references.append(Reference(len(table.data), *use[1:]))
    table.data += bytes(use.data_size)


def _close(table: Section, start: int, alignment: int) -> None:
    """Pads the record with the instruction that does nothing, and fills in its length."""
    table.data += bytes(-len(table.data) % alignment)
    table.data[start : start + 4] = (len(table.data) - start - 4).to_bytes(4, "little")
