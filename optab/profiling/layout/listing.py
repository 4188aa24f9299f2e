"""The annotated listing: a row for each source line that ran, or for the hot ones among many."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import nlargest
from os.path import basename

from common.characters import masked
from common.image import SourceLine
from isa.effects import effects
from optab.profiling.profile import Line, ListingLine, Loop, total
from optab.profiling.text.places import Places, outermost
from optab.profiling.text.spelling import split_labels, statement

_LONGEST_WHOLE = 60  # rows
_MOST_HOT = 40
_COVERED = 0.9  # of the cycles, by the hot rows
_LEAST_HOT = 0.005  # of the cycles, unless the hottest row has hardly more
_HOT_LOOP = 0.05  # of the cycles
_SHORT_NEST = 160  # rows
_LONG_LOOP, _SELDOM = 1000, 0.01  # In a loop of more rows, those that run in less of its iterations are left out.


def listing(lines: Sequence[Line], loops: Sequence[Loop], places: Places) -> Iterator[ListingLine]:
    """The built-in runtime has no rows: it is not the user's to change."""
    groups = _by_source_line([line for line in lines if not places.is_built_in(line.address)], places)
    shown = set(range(len(groups))) if len(groups) <= _LONGEST_WHOLE else _hot(groups, loops)
    depths = Counter(pc for loop in loops for pc in loop.addresses)
    last_caller = None
    for group in (groups[number] for number in sorted(shown)):
        source = places.assembly.get(group[0].address)
        caller = outermost(source) if source and outermost(source) is not source else None
        row = _row(group, source, places)
        expansion = _expansion(source, caller, places) if source and caller and caller != last_caller else ""
        yield replace(row, expansion=expansion, depth=max(depths[pc] for pc in row.addresses))
        last_caller = caller


def _row(group: Sequence[Line], source: SourceLine | None, places: Places) -> ListingLine:
    first, compiled = group[0], places.compiled.get(group[0].address)
    labels, text = split_labels(_plain(source.text)) if source else ("", places.disassembly(first.address, first.word))
    if compiled and len(group) == 1:  # A compiler's labels are on lines of their own, which are not shown.
        text = (places.disassembly if _branches(first) else places.instruction)(first.address, first.word)
    label = labels.removesuffix(":") or (places.symbol(first.address) if first.address in places.symbols else "")
    return ListingLine(
        breakdown=total(group),
        addresses=tuple(line.address for line in group),
        file=outermost(source).file if source and not compiled else None,
        function=first.function,
        place=str(source.line) if source and not compiled else f"{first.address:x}",
        label="" if label == first.function else label,
        text=text,
        count=max(line.count for line in group),
        compiled_from=compiled._replace(text=_plain(compiled.text.strip())) if compiled else None,
    )


def _expansion(source: SourceLine, caller: SourceLine, places: Places) -> str:
    home = "" if source.file == caller.file else f" (from {masked(basename(source.file))})"
    return f"{places.of_line(caller)}: {statement(caller.text)}{home}"


def _branches(line: Line) -> bool:
    return bool((does := effects(line.word)) and does.branch)


def _plain(text: str) -> str:
    return masked(text.expandtabs().rstrip())


def _by_source_line(lines: Sequence[Line], places: Places) -> list[list[Line]]:
    groups: list[list[Line]] = []
    last = None
    for line in lines:
        source = places.assembly.get(line.address)
        key = source and (source, outermost(source), line.function, places.compiled.get(line.address))
        if key is None or key != last:
            groups.append([])
        groups[-1].append(line)
        last = key
    return groups


def _hot(groups: Sequence[Sequence[Line]], loops: Sequence[Loop]) -> set[int]:
    """The fewest rows that cover most of the run, their neighbours, and the hot loops."""
    weights = [sum([line.cycles if line.breakdown else line.count for line in group]) for group in groups]
    whole = sum(weights)
    left, least, shown = _COVERED * whole, min(_LEAST_HOT * whole, max(weights) / 4), set[int]()
    for number in nlargest(_MOST_HOT, range(len(groups)), key=weights.__getitem__):
        if left > 0 and weights[number] >= least and len(shown) < _LONGEST_WHOLE:
            near = range(max(number - 1, 0), min(number + 2, len(groups)))
            shown.update(each for each in near if groups[each][0].function == groups[number][0].function)
        left -= weights[number]
    shown.update(_hot_loops(groups, weights, loops))
    # A mark for one row that is left out would take as much room as the row.
    return shown | {number + 1 for number in shown if number + 2 in shown}


def _hot_loops(groups: Sequence[Sequence[Line]], weights: Sequence[int], loops: Sequence[Loop]) -> Iterator[int]:
    """The rows of each. A long loop that is hot only through its inner loops does not count."""
    row_at = {line.address: number for number, group in enumerate(groups) for line in group}
    innermost = {pc: loop for loop in loops for pc in loop.addresses}  # An inner loop comes after its outer one.
    least = _HOT_LOOP * sum(weights)
    for loop in loops:
        rows = {row_at[pc] for pc in loop.addresses if pc in row_at}
        own = {row_at[pc] for pc in loop.addresses if pc in row_at and innermost[pc] is loop}
        if sum(weights[row] for row in (rows if len(rows) <= _SHORT_NEST else own)) >= least:
            fewest_runs = _SELDOM * loop.iterations if len(rows) > _LONG_LOOP else 0
            yield from (row for row in rows if groups[row][0].count >= fewest_runs)
