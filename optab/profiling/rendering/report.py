"""The report for a terminal, with several cores side by side. Its lines carry ANSI styles."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from os.path import basename

from click import style, unstyle

from common.characters import masked
from isa.codec import text_or_inst
from optab.profiling.profile import ListingLine, Profile, Spent, total
from optab.profiling.rendering.columns import CAUSE_COLOURS, WIDTH, Cell, TableLine, fitted, paragraph, table
from optab.profiling.text.names import brief
from optab.profiling.text.wording import rounded
from simulator.timing.bounds.loop import Bounds

_MOST_IN_SUMMARY, _MOST_IN_LISTING = 5, 3  # cores side by side
_WIDEST_NAME, _WIDEST_FILE = 11, 20
_ROOM_FOR_A_NAME = 30  # of a function, in a table's last column
_MOST_TOTALS = 10  # source lines, functions, and loops
_LEAST_TOTAL = 0.005  # of the run, for a function or a loop among many
_WARM, _HOT = 0.05, 0.2  # of the run
_MOST_WORDS_SHOWN = 32  # of a line that made several
_CALLS = "*"  # marks a loop that calls a function
_CHAINED = ">"  # marks an instruction of a loop's longest chain


def plain_report(profile: Profile) -> str:
    return unstyle("\n".join([*figures([profile]), *conclusions([profile])]))


def figures(profiles: Sequence[Profile]) -> Iterator[str]:
    """The totals, the listing, the source lines, the functions, the loops and their bounds."""
    for start in range(0, len(profiles), _MOST_IN_SUMMARY):
        yield from [""] * bool(start)
        yield from _summary(profiles[start : start + _MOST_IN_SUMMARY])
    for group in _comparable(profiles):
        columns = _Columns(group, named=len(profiles) > 1)
        for entries in (
            columns.listing(),
            columns.source_lines(),
            columns.functions(),
            columns.loops(),
            columns.bounds(),
        ):
            if entries:
                yield ""
                yield from table(entries)


def conclusions(profiles: Sequence[Profile]) -> Iterator[str]:
    """The notes and the findings."""
    for profile in profiles:
        if profile.notes or profile.findings:
            yield ""
            yield style(fitted(f"Findings on {profile.core}", WIDTH), bold=True)
        for number, finding in enumerate(profile.findings, 1):
            yield from paragraph(finding.text, f"{number}. ", "   ")
            if finding.hint not in [earlier.hint for earlier in profile.findings[: number - 1]]:
                yield from (style(line, dim=True) for line in paragraph(finding.hint, "   ", "   "))
        for note in profile.notes:
            yield from paragraph(note, "Note: ", "   ")


def _summary(profiles: Sequence[Profile]) -> Iterator[str]:
    """A column for each core. A cause or a cache that cost nothing is left out."""
    shown = [_summary_column(profile, with_shares=len(profiles) <= _MOST_IN_LISTING) for profile in profiles]
    entries = [TableLine([Cell(""), *(Cell(_name(profile)) for profile in profiles)], "", bold=True)]
    for label in dict.fromkeys(label for column in sorted(shown, key=len, reverse=True) for label in column):
        heading = Cell(label, CAUSE_COLOURS.get(label.strip()), left=True)
        if any(column.get(label) for column in shown):
            entries.append(TableLine([heading, *(Cell(column.get(label, "")) for column in shown)], ""))
    return table(entries)


def _summary_column(profile: Profile, with_shares: bool) -> dict[str, str]:
    def cell(number: str, part: int = 0, whole: int = 0) -> str:
        return number + (f"{part / whole:.0%}" if whole else "").rjust(5) * with_shares

    column = {"instructions": cell(_number(profile.instructions))}
    if profile.cycles is not None:
        column["cycles"] = cell(_number(profile.cycles))
        for cause, cycles in profile.breakdown.items():
            column[f"  {cause}"] = cell(_number(cycles), cycles, profile.cycles) if cycles else ""
        column["IPC"] = cell(f"{profile.instructions / max(profile.cycles, 1):.2f}")
        column["mispredicts"] = cell(_number(profile.mispredicts or 0))
        for level, counts in profile.caches.items():
            misses = counts["misses"]
            column[f"{level} misses"] = cell(_number(misses), misses, sum(counts.values())) if misses else ""
    return column


def _comparable(profiles: Sequence[Profile]) -> list[list[Profile]]:
    """Only runs that executed the same instructions as often can share a listing's rows and counts."""
    groups: list[tuple[object, list[Profile]]] = []
    for profile in profiles:
        path = [(line.address, line.word, line.count) for line in profile.lines] if len(profiles) > 1 else None
        alike = next((group for its, group in groups if its == path and len(group) < _MOST_IN_LISTING), None)
        if alike is None:
            groups.append((path, [profile]))
        else:
            alike.append(profile)
    return [group for _, group in groups]


class _Columns:
    """The tables of some runs that took the same path."""

    def __init__(self, profiles: Sequence[Profile], named: bool) -> None:
        self._first = profiles[0]
        self._profiles = profiles
        self._timed = [profile for profile in profiles if profile.cycles is not None]
        self._named = named
        self._lines = {id(profile): profile.all_lines for profile in profiles}

    def listing(self) -> list[TableLine]:
        rows = self._rows
        place = Cell("line" if any(row.file for row in rows) else "address")
        entries = [TableLine([Cell("count"), *self._headings(), place], "", bold=True)]
        heading, last = None, None
        for row in rows:
            entries += self._gap(last, row)
            is_new = heading != (heading := (row.function, row.file))
            if is_new:
                file = f" in {masked(basename(row.file))}" if row.file else ""
                entries.append(TableLine([], brief(row.function, _ROOM_FOR_A_NAME) + file, bold=True))
            if (source := row.compiled_from) and (is_new or not last or source != last.compiled_from):
                entries.append(
                    TableLine([], f"{basename(source.file)}:{source.line}  {source.text}".rstrip(), wide=True)
                )
            entries += self._row(row)
            last = row
        return entries + self._gap(last, None) if rows else []

    def _gap(self, above: ListingLine | None, below: ListingLine | None) -> list[TableLine]:
        left_out = self._first.left_out(above, below)
        return [TableLine([], f"({left_out:,} not shown)", dim=True)] if left_out else []

    def _row(self, row: ListingLine) -> Iterator[TableLine]:
        margin = "|" * row.depth + " " * (self._deepest - row.depth)
        for remark in filter(None, (row.label and f"{row.label}:", row.expansion)):
            yield TableLine([], f"{margin} {remark}", dim=True)
        mark = _CHAINED if self._chained.intersection(row.addresses) else " "
        yield TableLine(
            [Cell(_number(row.count)), *self._spent(row.addresses), Cell(row.place)], f"{margin}{mark} {row.text}"
        )
        words = [self._lines[id(self._first)][pc] for pc in row.addresses]
        if 1 < len({line.word for line in words}) <= len(words) <= _MOST_WORDS_SHOWN and self._matters(row.addresses):
            for line in words:
                cells = [Cell(_number(line.count)), *self._spent([line.address], coloured=False), Cell("")]
                yield TableLine(cells, f"{margin}   = {text_or_inst(line.word)}", dim=True)

    def source_lines(self) -> list[TableLine]:
        lines = self._first.source_lines
        headings = self._headings(stalls=False)[:2] if len(self._timed) == 1 else self._headings(stalls=False)
        entries = [TableLine([*(headings or [Cell("instructions")]), Cell("line", left=True)], "source", bold=True)]
        for line in lines[:_MOST_TOTALS]:
            if line is lines[0] or self._matters(line.addresses, _LEAST_TOTAL):
                spent = self._spent(line.addresses, stalls=False)[: len(headings)] or [Cell(_number(line.instructions))]
                place = Cell(f"{fitted(basename(line.file), _WIDEST_FILE)}:{line.line}", left=True)
                entries.append(TableLine([*spent, place], line.text))
        return _with_rest(entries, len(lines))

    def functions(self) -> list[TableLine]:
        functions, whole = self._first.functions, self._first.cycles or self._first.instructions
        inclusive = bool(self._first.call_tree) and len(self._profiles) == 1
        headings = [Cell("calls"), Cell("instructions"), *self._headings(stalls=False), *[Cell("incl.")] * inclusive]
        entries = [TableLine(headings, "function", bold=True)]
        for function in functions[:_MOST_TOTALS]:
            if len(functions) <= _MOST_TOTALS or self._matters(function.addresses, _LEAST_TOTAL):
                cells = [Cell(_number(function.calls)), Cell(_number(function.instructions))]
                cells += self._spent(function.addresses, stalls=False)
                with_callees = function.inclusive_cycles if self._first.cycles else function.inclusive_instructions
                entries.append(
                    TableLine(
                        cells + [Cell(f"{with_callees / whole:.0%}")] * inclusive,
                        brief(function.name, _ROOM_FOR_A_NAME),
                    )
                )
        return _with_rest(entries, len(functions))

    def loops(self) -> list[TableLine]:
        loops, alone = self._first.loops, len(self._timed) == 1 and not self._named
        each = [Cell("cycles each" if alone else _name(profile)) for profile in self._timed] or [Cell("instructions")]
        title = "loop" if alone else "cycles an iteration of" if self._timed else "an iteration of"
        entries = [TableLine([Cell("iterations"), *each, *(self._headings() if alone else ())], title, bold=True)]
        marked = False
        for loop in loops:
            addresses = list(loop.addresses)
            if len(entries) <= _MOST_TOTALS and (len(loops) <= _MOST_TOTALS or self._matters(addresses, _LEAST_TOTAL)):
                spent = [self._sum(profile, addresses).cycles for profile in self._timed] or [loop.instructions]
                cells = [Cell(_number(loop.iterations)), *(Cell(rounded(part / loop.iterations)) for part in spent)]
                place = "  " * (loop.depth - 1) + loop.place + _CALLS * loop.makes_calls
                name = place + f" of {brief(loop.function, _ROOM_FOR_A_NAME)}" * (loop.depth == 1)
                entries.append(TableLine(cells + (self._spent(addresses) if alone else []), name))
                marked |= loop.makes_calls
        return _with_rest(entries, len(loops)) + [TableLine([], f"{_CALLS} without its calls", dim=True)] * marked

    def bounds(self) -> list[TableLine]:
        entries = []
        for profile in (profile for profile in self._timed if profile.bounded_loops):
            on = f" on {fitted(profile.core, _WIDEST_FILE)}" * self._named
            headings = [*map(Cell, ("takes", *Bounds._fields)), Cell("limit", left=True)]
            entries.append(TableLine([], f"Cycles an iteration{on}, and the fewest that each bound allows", wide=True))
            entries.append(TableLine(headings, "loop", bold=True))
            for loop in profile.bounded_loops:
                assert loop.bounds
                cells = [Cell(rounded(cycles)) for cycles in (loop.cycles_per_iteration, *loop.bounds.values())]
                cells.append(Cell(f"{loop.limit}, {loop.headroom}", left=True))
                name = f"{loop.place}{_CALLS * loop.makes_calls} of {brief(loop.function, _ROOM_FOR_A_NAME)}"
                entries.append(TableLine(cells, name))
        legend = TableLine([], f"In the listing, {_CHAINED} marks each loop's chain.", dim=True, wide=True)
        return entries + [legend] * bool(self._chained)

    @cached_property
    def _chained(self) -> frozenset[int]:
        return frozenset[int]().union(*(profile.chained for profile in self._timed))

    @cached_property
    def _rows(self) -> list[ListingLine]:
        """Those that are hot on any core."""
        rows = {row.addresses[0]: row for profile in self._profiles for row in profile.listing}
        return [rows[pc] for pc in sorted(rows)]

    @cached_property
    def _deepest(self) -> int:
        return max(row.depth for row in self._rows)

    def _headings(self, stalls: bool = True) -> list[Cell]:
        if len(self._timed) == 1:
            return [Cell(_name(self._timed[0]) if self._named else "cycles"), Cell("share"), Cell("stall", left=True)]
        return [Cell(_name(profile), left=self._has_room(stalls)) for profile in self._timed]

    def _spent(self, addresses: Sequence[int], stalls: bool = True, coloured: bool = True) -> list[Cell]:
        cells = []
        for profile in self._timed:
            spent = self._sum(profile, addresses)
            share, stall = spent.cycles / max(profile.cycles or 0, 1), spent.stall or ""
            heat = None if share < _WARM or not coloured else "yellow" if share < _HOT else "red"
            if len(self._timed) == 1:
                cells += [Cell(_number(spent.cycles), heat), Cell(f"{share:.1%}", heat)]
                cells.append(Cell(stall, heat and CAUSE_COLOURS.get(stall), left=True))
            elif self._has_room(stalls):
                cycles = _number(spent.cycles).rjust(len(_number(profile.cycles or 0)))
                cells.append(Cell(f"{cycles} {stall}".rstrip(), heat, left=True))
            else:
                cells.append(Cell(_number(spent.cycles), heat))
        return cells

    def _has_room(self, stalls: bool) -> bool:
        return stalls and len(self._timed) < _MOST_IN_LISTING

    def _sum(self, profile: Profile, addresses: Sequence[int]) -> Spent:
        return Spent(total(self._lines[id(profile)][pc] for pc in addresses))

    def _matters(self, addresses: Sequence[int], share: float = _WARM) -> bool:
        if not self._timed:
            return sum(self._lines[id(self._first)][pc].count for pc in addresses) >= share * self._first.instructions
        return any(self._sum(profile, addresses).cycles >= share * (profile.cycles or 0) for profile in self._timed)


def _with_rest(entries: list[TableLine], count: int) -> list[TableLine]:
    left_out = count - (len(entries) - 1)
    return [*entries, *[TableLine([], f"(and {left_out:,} more)", dim=True)] * bool(left_out)] if count else []


def _name(profile: Profile) -> str:
    return fitted(profile.core, _WIDEST_NAME)


def _number(number: int) -> str:
    """At most ten columns."""
    if number < 10**8:
        return f"{number:,}"
    return f"{number / 1e6:,.1f}M" if number < 10**11 else f"{number / 1e9:,.1f}G"
