"""The listing of a linked program."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import itemgetter

from assembler.link.layout import Layout
from assembler.objects import Object, Section
from assembler.words import to_hex, words_of
from common.characters import masked
from common.image import SourceLine

_ROW_BYTES = 8


def listing(objects: Sequence[Object]) -> Iterator[str]:
    """Address, words, size and source for each line of `objects`, which have been linked."""
    for section, address in Layout(objects).addresses.items():
        labels = {
            symbol.line: symbol.value
            for unit in objects
            for name, symbol in unit.symbols.items()
            if symbol.section is section and symbol.line.text.strip().startswith(f"{name}:")
        }
        runs = list(_runs(section))
        for _, _, line in runs:
            labels.pop(line, None)
        rows = [(offset, 0, line) for line, offset in labels.items()] + runs
        words = to_hex(bytes(section.whole_data())).split() if section.lines else []
        for offset, size, line in sorted(rows, key=itemgetter(0)):
            if size == 4 and offset % 4 == 0 and offset in section.lines:  # Nearly every row of a large listing.
                yield f"{address + offset:08x}  {words[offset // 4]}             4  {_shown(line.text)}"
            else:
                yield from _rows(section, address, offset, size, line)


def _runs(section: Section) -> Iterator[tuple[int, int, SourceLine]]:
    """The offset and size of what each line emitted."""
    marks = section.data_lines | section.lines
    start, current = 0, None
    for offset in sorted(marks):
        if marks[offset] != current:
            if current:
                yield start, offset - start, current
            start, current = offset, marks[offset]
    if current:
        yield start, section.size - start, current


def _rows(section: Section, address: int, offset: int, size: int, line: SourceLine) -> Iterator[str]:
    is_code = offset in section.lines

    def contents(start: int) -> str:
        chunk = bytes(section.whole_data()[start : min(start + _ROW_BYTES, offset + size)])
        return " ".join(f"{word:08x}" for word in words_of(chunk)) if is_code else chunk.hex()

    more = "+" if not is_code and size > _ROW_BYTES and section.data else ""
    yield f"{address + offset:08x}  {contents(offset) + more:17} {size or '':>4}  {_shown(line.text)}"
    for start in range(offset + _ROW_BYTES, offset + size, _ROW_BYTES) if is_code else ():
        yield f"{address + start:08x}  {contents(start)}"


@lru_cache(maxsize=1 << 16)
def _shown(text: str) -> str:
    return masked(text.expandtabs().rstrip())
