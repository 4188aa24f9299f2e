"""The annotated listing: a row for each source line that ran, or for the hot ones among many."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest

from assembler.diagnostics import printable
from isa.image import SourceLine
from optab.profiling.places import Places, outermost
from optab.profiling.profile import Line, Loop, Row, total

_LONGEST_WHOLE = 60  # rows
_MOST_HOT = 40
_COVERED = 0.9  # of the cycles, by the hot rows
_CONTEXT = 1  # rows on each side of a hot one
_LONGEST_WHOLE_LOOP = 32  # instructions


def listing(
    lines: Sequence[Line], loops: Sequence[Loop], sources: Mapping[int, SourceLine], places: Places
) -> Iterator[Row]:
    """The built-in runtime has no rows: it is not the user's to change."""
    groups = _by_source_line([line for line in lines if not places.is_built_in(line.address)], sources)
    shown = set(range(len(groups))) if len(groups) <= _LONGEST_WHOLE else _hot(groups, loops)
    depths = Counter(pc for loop in loops for pc in loop.addresses)
    skipped, last_caller = 0, None
    for number, group in enumerate(groups):
        if number not in shown:
            skipped += len(group)
            continue
        first, source = group[0], sources.get(group[0].address)
        caller = outermost(source) if source and outermost(source) is not source else None
        text = _plain(source.text) if source else places.disassembly(first.address, first.word)
        expansion = f"{places.of_line(caller)}: {_plain(caller.text).strip()}" if caller else ""
        label = places.symbol(first.address) if first.address in places.symbols else ""
        yield Row(
            breakdown=total(group),
            addresses=tuple(line.address for line in group),
            file=first.file,
            function=first.function,
            place=str(source.line) if source else f"{first.address:x}",
            label="" if f"{label}:" in text + expansion or label == first.function else label,
            expansion="" if caller == last_caller else expansion,
            text=text,
            count=max(line.count for line in group),
            depth=max(depths[line.address] for line in group),
            skipped=skipped,
        )
        skipped, last_caller = 0, caller


def _plain(text: str) -> str:
    return printable(text.expandtabs().rstrip())


def _by_source_line(lines: Sequence[Line], sources: Mapping[int, SourceLine]) -> list[list[Line]]:
    groups: list[list[Line]] = []
    last = None
    for line in lines:
        source = sources.get(line.address)
        key = source and (source, outermost(source), line.function)
        if key is None or key != last:
            groups.append([])
        groups[-1].append(line)
        last = key
    return groups


def _hot(groups: Sequence[Sequence[Line]], loops: Sequence[Loop]) -> set[int]:
    """The fewest rows that cover most of the run, their neighbours, and the whole of a short loop that matters."""
    weights = [sum(line.cycles if line.breakdown else line.count for line in group) for group in groups]
    left, shown = _COVERED * sum(weights), set[int]()
    for number in nlargest(_MOST_HOT, range(len(groups)), key=weights.__getitem__):
        if left > 0 and len(shown) < _LONGEST_WHOLE:
            shown.update(range(number - _CONTEXT, number + _CONTEXT + 1))
        left -= weights[number]
    row_at = {line.address: number for number, group in enumerate(groups) for line in group}
    for loop in loops:
        rows = {row_at[pc] for pc in loop.addresses if pc in row_at}
        if len(rows) <= _LONGEST_WHOLE_LOOP and sum(weights[row] for row in rows) > (1 - _COVERED) * sum(weights):
            shown |= rows
    # A mark for one row that is left out would take as much room as the row.
    return shown | {number + 1 for number in shown if number + 2 in shown}
