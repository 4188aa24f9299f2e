"""A body's report for a terminal, whose lines carry ANSI styles, and as JSON."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from os.path import basename
from typing import NamedTuple

from click import style

from common.characters import masked
from optab.looping.estimate import Estimate
from optab.looping.pipe_use import pipe_names
from optab.profiling.layout.excerpt import choose
from optab.profiling.rendering.columns import WIDTH, Cell, TableLine, fitted, padded, paragraph, table, width_of
from optab.profiling.rendering.diagram import cut, drawn
from optab.profiling.rendering.report import conclusions
from optab.profiling.text.places import outermost
from optab.profiling.text.wording import counted

_MOST_SIDE_BY_SIDE, _WIDEST_NAME = 4, 14
_LEAST_ROOM, _USUAL_ROOM = 16, 26  # for an instruction's text
_WIDEST_FILE = 12
_BOUNDS = {"chain": "the longest dependency chain", "pipes": "the busiest pipes", "width": "the core's width"}


class _Column(NamedTuple):
    heading: str
    cells: list[str]
    total: str = ""
    colour: str | None = None
    pipes: int = 0  # how many it stands for

    @property
    def width(self) -> int:
        return max(map(width_of, {self.heading, self.total, *self.cells}))


def report(estimates: Sequence[Estimate], with_diagram: bool) -> Iterator[str]:
    """Of one body, on each of some cores."""
    body = estimates[0].body
    title = f"The loop at {body.place}: {counted(len(body.instructions), 'instruction')}"
    yield from (style(line, bold=True) for line in paragraph(title))
    for start in range(0, len(estimates), _MOST_SIDE_BY_SIDE):
        yield ""
        yield from _summary(estimates[start : start + _MOST_SIDE_BY_SIDE])
    for each in estimates:
        yield from _instructions(each)
        if each.profile and with_diagram:
            excerpt = choose(each.profile, None)
            count = len(excerpt.instructions) // len(body.instructions)
            caption = ("the start of a steady iteration", "a steady iteration", "two steady iterations")[min(count, 2)]
            yield from drawn(each.profile, excerpt._replace(caption=caption))
        yield from conclusions([each.profile]) if each.profile else [""]
        for note in each.notes:
            yield from paragraph(note, "Note: ", "   ")


def document(estimate: Estimate) -> dict[str, object]:
    body = estimate.body
    lines = [
        {
            "file": source.file,
            "line": source.line,
            "text": each.text,
            "cycles": each.cycles,
            "latency": each.latency,
            "chain": each.chain,
            "pipes": each.pipes,
        }
        for each, (_, _, source) in zip(estimate.instructions, body.instructions, strict=True)
    ]
    return {
        "core": masked(estimate.core.name),
        "cycles": estimate.cycles,
        "bounds": estimate.bounds._asdict(),
        "limit": estimate.limit,
        "name": body.name,
        "first_line": body.first,
        "last_line": body.last,
        "instructions": len(lines),
        "pipes": _pipe_totals(estimate),
        "notes": estimate.notes,
        "lines": lines,
    }


def _summary(estimates: Sequence[Estimate]) -> Iterator[str]:
    columns = [_summary_column(each) for each in estimates]
    names = [Cell(fitted(masked(each.core.name), _WIDEST_NAME)) for each in estimates]
    entries = [TableLine([Cell(""), *names], "", bold=True)]
    for label in columns[0]:
        remark = _BOUNDS.get(label.split()[0], "") if len(estimates) == 1 else ""
        entries.append(TableLine([Cell(label, left=True), *(Cell(column[label]) for column in columns)], remark))
    return table(entries)


def _summary_column(estimate: Estimate) -> dict[str, str]:
    cycles, bounds = estimate.cycles, estimate.bounds
    return {
        "cycles": f"{cycles:,.2f}",
        **{f"  {name} bound": f"{bound:,.2f}" for name, bound in bounds._asdict().items()},
        "limit": estimate.limit,
        "headroom": "at the limit" if bounds.binds(cycles) else f"{1 - max(bounds) / cycles:.0%}",
        "IPC": f"{len(estimate.instructions) / cycles:.2f}",
    }


def _instructions(estimate: Estimate) -> Iterator[str]:
    """Pipes for which the width has no room go on in another table."""
    timed = estimate.instructions
    lines = _Column("line", list(_places(estimate)), "all")
    chain = ["" if each.chain is None else f">{_figure(each.chain):>4}" for each in timed]
    latencies = _Column("lat", ["" if each.latency is None else str(each.latency) for each in timed])
    tables = [[lines, latencies, _Column("chain", chain, _figure(estimate.bounds.chain), "yellow")]]
    wanted = min(max(width_of(each.text) for each in timed), _USUAL_ROOM)
    for pipes in _pipe_layouts(estimate):
        if _room([*tables[0], *pipes]) >= wanted:
            break
    for column in pipes:
        if _room([*tables[-1], column]) < _LEAST_ROOM and len(tables[-1]) > 1:
            tables.append([lines])
        tables[-1].append(column)
    yield ""
    yield style(fitted(f"Instructions on {masked(estimate.core.name)}", WIDTH), bold=True)
    for columns in tables:
        yield from [""] * (columns is not tables[0])
        yield from _table(columns, [each.text for each in timed])
    legend = "In cycles: latency, part of the longest chain (>), and use of each pipe."
    if several := next((column.heading for column in pipes if column.pipes > 1), None):
        legend += f" A figure under {several} is the mean of those pipes."
    yield from (style(line, dim=True) for line in paragraph(legend))


def _table(columns: Sequence[_Column], texts: Sequence[str]) -> Iterator[str]:
    widths, room = [column.width for column in columns], _room(columns)

    def summary(cells: Iterable[str], text: str = "") -> str:
        return style(f"{' '.join(map(padded, map(Cell, cells), widths))}  {text}".rstrip(), bold=True)

    filled = [
        {cell: padded(Cell(cell, column.colour if cell else None), width) for cell in set(column.cells)}
        for column, width in zip(columns, widths, strict=True)
    ]
    yield summary((column.heading for column in columns), "instruction")
    for *cells, text in zip(*(column.cells for column in columns), texts, strict=True):
        yield f"{' '.join(map(dict.__getitem__, filled, cells))}  {cut(text, room)}"
    yield summary(column.total for column in columns)


def _room(columns: Sequence[_Column]) -> int:
    return WIDTH - sum(column.width + 1 for column in columns) - 1


def _places(estimate: Estimate) -> Iterator[str]:
    """A line's number, with its file's name if that is not where the body starts."""
    home = outermost(estimate.body.instructions[0].source).file
    for _, _, source in estimate.body.instructions:
        yield f"{fitted(masked(basename(source.file)), _WIDEST_FILE)}:" * (source.file != home) + str(source.line)


def _pipe_layouts(estimate: Estimate) -> Iterator[list[_Column]]:
    """Ever narrower: each pipe alone, then neighbours together where they are used alike, or just as much."""
    totals = _pipe_totals(estimate)
    uses = {pipe: [each.pipes.get(pipe, 0.0) for each in estimate.instructions] for pipe in totals}

    def column(pipes: Sequence[str]) -> _Column:
        first, last = pipes[0], pipes[-1]
        heading = first if first == last else f"{first}-{last.removeprefix(_stem(last))}"
        rows = list(zip(*map(uses.__getitem__, pipes), strict=True))
        figures = {row: _figure(sum(row) / len(row)) if any(row) else "" for row in set(rows)}
        colour = "magenta" if totals[first] == max(totals.values()) else None
        cells = [figures[row] for row in rows]
        return _Column(fitted(masked(heading), _WIDEST_NAME), cells, _figure(totals[first]), colour, len(pipes))

    yield [column([pipe]) for pipe in totals]
    yield [column([*alike]) for _, alike in groupby(totals, key=lambda pipe: (_stem(pipe), uses[pipe]))]
    yield [column([*alike]) for _, alike in groupby(totals, key=lambda pipe: (_stem(pipe), totals[pipe]))]


def _stem(pipe: str) -> str:
    return pipe.rstrip("0123456789")


def _pipe_totals(estimate: Estimate) -> dict[str, float]:
    """Of those that are used."""
    totals = dict.fromkeys(pipe_names(estimate.core), 0.0)
    for each in estimate.instructions:
        for pipe, cycles in each.pipes.items():
            totals[pipe] += cycles
    return {pipe: round(cycles, 4) for pipe, cycles in totals.items() if cycles}


def _figure(cycles: float) -> str:
    """Such as .33, .50, 2, 2.67 or 120."""
    text = f"{cycles:,.2f}" if cycles < 100 else f"{cycles:,.0f}"
    return text.removesuffix(".00") if text.endswith(".00") else text.removeprefix("0")
