"""The rows as one web page that needs nothing else, in the style of a profile's. It has no script."""

from collections.abc import Sequence
from itertools import islice
from statistics import geometric_mean

import jinja2

from common.characters import masked
from optab.benchmarking.rendering import plots
from optab.benchmarking.rendering.columns import columns_for
from optab.benchmarking.rendering.remarks import Remark, by_call, legend, verdicts, with_remarks
from optab.benchmarking.rows import Row
from optab.profiling.rendering.page import templates

MOST_SHEETS, MOST_ROWS = 24, 5000  # More would be slow to open, and no use to read.


def page(rows: Sequence[Row], unfinished: int, title: str, against: str, cold: bool) -> str:
    """`title` and `against` name the two versions' files."""
    shared = templates()
    assert shared.loader
    environment = shared.overlay(loader=jinja2.ChoiceLoader([jinja2.PackageLoader(__package__), shared.loader]))
    sheets = list(islice(plots.sheets(rows), MOST_SHEETS + 1))
    ratios = [row.ratio for row in rows if row.ratio and row.cycles]
    return environment.get_template("bench.html").render(
        title=masked(title),
        against=masked(against),
        cold=cold,
        rows=rows,
        mean_ratio=ratios and geometric_mean(ratios),
        verdicts=list(verdicts(rows, unfinished)),
        sheets=sheets[:MOST_SHEETS],
        has_more_sheets=len(sheets) > MOST_SHEETS,
        frame=plots,
        columns=columns_for(rows),
        tables=[(call, _entries(own)) for call, own in by_call(rows[:MOST_ROWS])],
        left_out=len(rows[MOST_ROWS:]),
        legend=legend(rows),
    )


def _entries(rows: Sequence[Row]) -> list[tuple[Row, list[Remark], int]]:
    """With the cycles that would fill the row's bar. Bars share a scale only if the rows have one size."""
    longer = [max(row.cycles or 0, (row.against and row.against.cycles) or 0) for row in rows]
    wholes = [max(longer)] * len(rows) if all(row.vary == rows[0].vary for row in rows) else longer
    return [(row, remarks, whole) for (row, remarks), whole in zip(with_remarks(rows), wholes, strict=True)]
