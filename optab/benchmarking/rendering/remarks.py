"""What is said beside the table: each row's troubles, what its limit means, and the verdict on them all."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from common.characters import masked
from optab.benchmarking.rendering.columns import MINOR_LOOP, is_minor
from optab.benchmarking.rows import Row
from optab.profiling.text.wording import counted

_LIMITS = {
    "chain": "at the limit of a dependency chain: each iteration waits for the last. Split or shorten the chain.",
    "pipes": "at the limit of the busiest pipes. Only less work for them will help.",
    "width": "at the limit of the core's width. Only fewer instructions will help.",
    "memory": "slower than its bounds, because it waits for memory.",
    "branches": "slower than its bounds, because of mispredicted or taken branches.",
    "schedule": "slower than its bounds, because of the order of its instructions, or because its runs are short.",
}


class Remark(NamedTuple):
    text: str  # Printable, and perhaps of several lines.
    kind: Literal["error", "warning", "good"]


def by_call(rows: Sequence[Row]) -> list[tuple[str, list[Row]]]:
    return [(masked(call), list(own)) for call, own in groupby(rows, lambda row: row.call)]


def with_remarks(rows: Sequence[Row]) -> Iterator[tuple[Row, list[Remark]]]:
    """What the row above also has is not spelled out again."""
    above: list[Remark] = []
    for row in rows:
        theirs = row.against.warnings if row.against else []
        warnings = [*row.warnings, *(f"in the other version: {each}" for each in theirs if each not in row.warnings)]
        remarks = [Remark(_printable(each), "error") for each in row.problems]
        remarks += [Remark(f"warning: {_printable(each)}", "warning") for each in warnings]
        yield row, [Remark(f"{above[0].kind}: as above", above[0].kind)] if above and remarks == above else remarks
        above = remarks


def legend(rows: Sequence[Row]) -> dict[str, str]:
    """What each limit among the rows means."""
    limits = {row.limit for row in rows}
    meanings = {limit: meaning for limit, meaning in _LIMITS.items() if limit in limits}
    return meanings | (
        {MINOR_LOOP: "that loop takes under half of the call's cycles."} if any(map(is_minor, rows)) else {}
    )


def verdicts(rows: Sequence[Row], unfinished: int) -> Iterator[Remark]:
    def some(count: int) -> str:
        return f"{count:,} of {counted(len(rows), 'row')}"

    if unfinished:
        yield Remark(f"Interrupted, with {counted(unfinished, 'row')} not measured.", "error")
    if failed := sum(bool(row.error or (row.against and row.against.error)) for row in rows):
        yield Remark(f"{some(failed)} failed.", "error")
    if warned := sum(bool(row.warnings) for row in rows):
        yield Remark(f"There are warnings in {some(warned)}.", "warning")
    if differing := sum(bool(row.difference) for row in rows):
        yield Remark(f"The outputs differ in {some(differing)}.", "error")
    elif distances := [row.max_ulp for row in rows if row.max_ulp is not None]:
        compared = "arrays" if any(row.call.endswith(")") for row in rows) else "outputs"  # No `-> type`, no result.
        closeness = f"within {max(distances):,} ULP" if max(distances) else "exactly"
        yield Remark(f"The {compared} agree {closeness}.", "good")
    for call, own in by_call([row for row in rows if row.ratio]):
        if all(row.max_ulp is None and not row.difference for row in own):
            advice = "To compare what it returns, end the call with that type, as in -> f32."
            yield Remark(f"{call.partition('(')[0]} changed no array. {advice}", "warning")
    if over := sum(bool(row.over_budget) for row in rows):
        yield Remark(f"{some(over)} failed the baseline.", "error")
    elif not (failed or unfinished) and any(row.baseline is not None for row in rows):
        yield Remark("Every row is within its budget.", "good")


def _printable(text: str) -> str:
    return "\n".join(map(masked, text.split("\n")))
