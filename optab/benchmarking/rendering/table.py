"""The rows as text for a terminal."""

from collections.abc import Iterator, Sequence
from textwrap import wrap

from click import style

from optab.benchmarking.rendering.columns import Column, columns_for
from optab.benchmarking.rendering.remarks import Remark, by_call, legend, verdicts, with_remarks
from optab.benchmarking.rows import Row
from optab.profiling.rendering.columns import WIDTH, Cell, padded, paragraph, width_of

_GAP = "  "
_COLOURS = {"error": "red", "warning": "yellow", "good": "green"}
_OVER_LOOP = "hottest loop, per iteration"


def table(rows: Sequence[Row], unfinished: int = 0, room: int = WIDTH) -> Iterator[str]:
    """Columns that matter less are left out where `room` lacks. No figure is ever cut."""
    widths = _fitted(rows, room) if rows else {}
    for call, own in by_call(rows):
        yield style(call, bold=True)
        yield from (style(line, dim=True) for line in _headings(widths))
        for row, remarks in with_remarks(own):
            yield _line({column: column.cell(row) for column in widths}, widths)
            for remark in remarks:
                yield from _remark(remark, room)
        yield ""
    for limit, meaning in legend(rows).items():
        yield from paragraph(f"{limit}: {meaning}" if limit.isalpha() else f"{limit} {meaning}", indent="  ")
    for text, kind in verdicts(rows, unfinished):
        yield from (style(line, fg=_COLOURS[kind]) for line in paragraph(text))


def _fitted(rows: Sequence[Row], room: int) -> dict[Column, int]:
    """The columns to show, and their widths."""
    widths = {column: max(map(width_of, [column.heading, *map(column.cell, rows)])) for column in columns_for(rows)}
    while sum(widths.values()) + len(_GAP) * (len(widths) - 1) > room and (most := max(each.extra for each in widths)):
        widths = {column: width for column, width in widths.items() if column.extra != most}
    return widths


def _headings(widths: dict[Column, int]) -> Iterator[str]:
    indent = 0
    for column, width in widths.items():
        if column.of_loop:
            yield " " * indent + _OVER_LOOP
            break
        indent += width + len(_GAP)
    yield _line({column: column.heading for column in widths}, widths)


def _line(cells: dict[Column, str], widths: dict[Column, int]) -> str:
    return _GAP.join(padded(Cell(text, left=column.left), widths[column]) for column, text in cells.items()).rstrip()


def _remark(remark: Remark, room: int) -> Iterator[str]:
    """One of several lines stays as it is, since it may have a caret."""
    lines = remark.text.split("\n")
    if len(lines) == 1:
        lines = wrap(
            remark.text, max(room, WIDTH) - 2, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
        )
    return (style(f"  {line}", fg=_COLOURS[remark.kind]) for line in lines)
