"""Profiles as HTML that needs nothing else: a page, or a fragment for a notebook.

There is no script, since notebooks differ in whether they run one: hovering is done by style rules.
Every rule is under the class `optab-profile`, and so touches nothing else on a notebook's page.
"""

from collections.abc import Sequence
from functools import cache
from os.path import basename
from typing import NamedTuple

import jinja2
from jinja2.bccache import Bucket

from common.characters import masked
from optab.profiling.layout.excerpt import choose
from optab.profiling.layout.lanes import STATES, Swimlane, columns_of, lanes_of, states_in, ticks_of
from optab.profiling.profile import Profile
from optab.profiling.text.names import brief
from optab.profiling.text.wording import rounded
from optab.profiling.window import Window
from simulator.native import disk_cache

_LONGEST_UNFOLDED = 16  # cycles
_LANES_IN_A_TABLE = 32
_CAUSES = {
    "issue": "issuing instructions",
    "operand": "waiting for a result",
    "unit": "waiting for a busy pipe",
    "cache": "on cache misses",
    "mispredict": "after mispredicted branches",
    "frontend": "after taken branches",
}
_BOUNDS = {"chain": "the longest carried dependency", "pipes": "the busiest group", "width": "the slots that it takes"}


class _Bar(NamedTuple):
    state: str
    column: int  # from 1, as in a style sheet's grid
    width: int
    cycles: int


class _Track(NamedTuple):
    """A lane on the page, with the numbers of the lanes that it reads from and of those that read it."""

    number: int
    lane: Swimlane
    bars: list[_Bar]
    sources: list[int]
    readers: list[int]


class _Table(NamedTuple):
    columns: int
    ticks: dict[int, int]  # the cycles of some columns, which count from 0 here
    folds: list[int]
    tracks: list[_Track]


class _Diagram(NamedTuple):
    caption: str
    origin: int
    tables: list[_Table]
    states: list[str]


def page(profiles: Sequence[Profile], title: str, window: Window | None = None) -> str:
    """A whole document, with the profiles side by side."""
    return _render("page.html", profiles, masked(title), window)


def fragment(profile: Profile) -> str:
    return _render("report.html", [profile], "", None)


def _render(template: str, profiles: Sequence[Profile], title: str, window: Window | None) -> str:
    diagrams = [_diagram(profile, window) for profile in profiles]
    lanes = max(sum(len(table.tracks) for table in diagram.tables) for diagram in diagrams)
    return templates().get_template(template).render(title=title, profiles=profiles, diagrams=diagrams, lanes=lanes)


class _CompiledTemplates(jinja2.BytecodeCache):
    """Compiling the templates takes longer than a short run. Jinja checks an entry against its template's text."""

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(disk_cache.load(self._key(bucket)) or b"")

    def dump_bytecode(self, bucket: Bucket) -> None:
        disk_cache.store(self._key(bucket), bucket.bytecode_to_string())

    def _key(self, bucket: Bucket) -> tuple[str, ...]:
        return "template", jinja2.__version__, bucket.key


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        bytecode_cache=_CompiledTemplates(),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"CAUSES": _CAUSES, "STATES": STATES, "BOUNDS": _BOUNDS}
    environment.filters |= {"number": "{:,}".format, "decimal": "{:,.1f}".format, "percent": _percent, "per": _per}
    environment.filters |= {"masked": masked, "basename": basename, "brief": brief, "rounded": rounded}
    return environment


def _per(part: float, whole: float | None) -> float:
    return part / whole if whole else 0


def _percent(share: float) -> str:
    return f"{share:.1%}"


def _diagram(profile: Profile, window: Window | None) -> _Diagram:
    excerpt = choose(profile, window)
    lanes = lanes_of(profile, excerpt)
    starts = range(0, len(lanes), _LANES_IN_A_TABLE)
    tables = [_table(lanes, slice(start, start + _LANES_IN_A_TABLE), excerpt.origin) for start in starts]
    return _Diagram(excerpt.caption, excerpt.origin, tables, states_in(lanes))


def _table(lanes: list[Swimlane], part: slice, origin: int) -> _Table:
    columns = columns_of(lanes[part], _LONGEST_UNFOLDED)
    column_of = {column.start: at for at, column in enumerate(columns, 1)} | {columns[-1].stop: len(columns) + 1}
    sources = _sources(lanes)
    tracks = []
    for number, lane in list(enumerate(lanes))[part]:
        bars = [
            _Bar(state, column_of[start], column_of[end] - column_of[start], end - start)
            for state, start, end in lane.phases
        ]
        readers = [reader for reader, needed in enumerate(sources) if number in needed]
        tracks.append(_Track(number, lane, bars, sources[number], readers))
    ticks = ticks_of(columns, origin)
    # A long number on the ruler runs over into the next column, and then takes the place of a fold's mark.
    folds = [at + 1 for at, column in enumerate(columns) if len(column) > 1 and ticks.get(at - 1, 0) < 100]
    return _Table(len(columns), ticks, folds, tracks)


def _sources(lanes: list[Swimlane]) -> list[list[int]]:
    first = lanes[0].observed.index
    return [sorted({each.index - first for each in lane.observed.inputs if each.index >= first}) for lane in lanes]
