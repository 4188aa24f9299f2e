"""The columns of the table, which the terminal and the page share."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from common.characters import masked
from optab.benchmarking.rows import Row

MINOR_LOOP = "*"
_MINOR_SHARE = 0.5


class Column(NamedTuple):
    heading: str
    cell: Callable[[Row], str]
    left: bool = False
    extra: int = 0  # Where there is little room, those with the highest number go first, and those with 0 never.
    of_loop: bool = False


def columns_for(rows: Sequence[Row]) -> list[Column]:
    """Those in which some row has something to show."""
    columns = [Column("core", lambda row: masked(row.core), left=True), *map(_varied, rows[0].vary)]
    is_untimed = any(row.cycles is None and row.instructions for row in rows)
    figures = [
        Column("instructions", lambda row: _number(row.instructions), extra=0 if is_untimed else 3),
        Column("cycles", lambda row: "failed" if row.error else _number(row.cycles)),
        Column("IPC", lambda row: f"{(row.instructions or 0) / row.cycles:.2f}" if row.cycles else "", extra=2),
        Column("against", _against),
        Column("ratio", lambda row: "" if row.ratio is None else f"{row.ratio:.2f}"),
        Column("moved", _moved, left=True),
        Column("baseline", lambda row: _number(row.baseline) or ("missing" if row.over_budget else "")),
        Column("change", _change),
        *map(_of_loop, ("takes", "chain", "pipes", "width")),
        Column("limit", _limit, left=True),
        Column("headroom", lambda row: "" if row.headroom is None else f"{row.headroom:.0%}"),
    ]
    return columns + [column for column in figures if any(map(column.cell, rows))]


def is_minor(row: Row) -> bool:
    """Whether the row's limit is that of too small a part of the call to say much about it."""
    return bool(row.loop and row.cycles and row.loop["cycles"] < _MINOR_SHARE * row.cycles)


def _varied(name: str) -> Column:
    return Column(name, lambda row: _number(row.vary[name]))


def _number(value: int | None) -> str:
    return "" if value is None else f"{value:,}"


def _against(row: Row) -> str:
    return "" if row.against is None else "failed" if row.against.error else _number(row.against.cost)


def _moved(row: Row) -> str:
    """The cause whose cycles changed most."""
    if not (row.against and row.breakdown and row.against.breakdown):
        return ""
    changes = {cause: cycles - row.against.breakdown[cause] for cause, cycles in row.breakdown.items()}
    cause = max(changes, key=lambda cause: abs(changes[cause]))
    return f"{cause} {changes[cause]:+,}" if changes[cause] else ""


def _change(row: Row) -> str:
    if not (row.cost and row.baseline):
        return ""
    return "0%" if row.cost == row.baseline else f"{row.cost / row.baseline - 1:+.1%}"


def _of_loop(name: str) -> Column:
    def cell(row: Row) -> str:
        return f"{row.loop['bounds'].get(name, row.loop['cycles_per_iteration']):,.1f}" if row.loop else ""

    return Column(name, cell, extra=1, of_loop=True)


def _limit(row: Row) -> str:
    return f"{row.limit}{MINOR_LOOP * is_minor(row)}" if row.limit else "no loop" if row.cycles else ""
