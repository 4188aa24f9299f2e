"""Draws instructions against cycles, for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.text import Text

from optab.profiling.lanes import SHORTEST_FOLD, STATES, Lane, columns_of, lanes_of, states_in, ticks_of
from optab.profiling.profile import Profile
from optab.profiling.window import Window, choose

_WIDTH = 80
_WIDEST_TEXT, _WIDEST_NOTE = 28, 18
_LONGEST_UNFOLDED = 10  # cycles
_PAGE_LANES = 40  # so that a ruler is never far off
_FOLD = "~"
_STYLES = {
    "issue": "bold green",
    "execute": "green",
    "operand": "bold yellow",
    "unit": "bold magenta",
    "cache": "bold red",
    "mispredict": "bold blue",
    "frontend": "bold cyan",
    "finished": "dim",
    "retire": "",
}


def diagram(profile: Profile, window: Window | None = None) -> Text:
    """With a caption and a legend, in 80 columns."""
    stretch = choose(profile, window)
    caption = textwrap.wrap(f"Pipeline on {profile.core}: {stretch.caption}.", _WIDTH)
    rows = [Text(row, "bold") for row in caption]
    if lanes := lanes_of(profile, stretch):
        sheet = _Sheet(lanes, stretch.origin)
        for page in sheet.pages():
            rows += [Text(), *sheet.draw(page)]
        rows += [Text(), *_legend(lanes, sheet.folded)]
    for row in rows:
        row.rstrip()
    return Text("\n").join(rows)


class _Sheet:
    """Shares the width among places, instructions, cycles and notes."""

    def __init__(self, lanes: list[Lane], origin: int) -> None:
        self._lanes = lanes
        self._origin = origin
        self._place_width = max(len(lane.place) for lane in lanes)
        self._text_width = min(max(cell_len(lane.text) for lane in lanes), _WIDEST_TEXT)
        self._note_width = min(max(len(lane.note) for lane in lanes), _WIDEST_NOTE)
        self._margin = self._place_width + 1 + self._text_width + 1
        self._room = _WIDTH - self._margin - 1 - self._note_width
        self.folded = False

    def pages(self) -> Iterator[list[Lane]]:
        """As many lanes at a time as fit. Each page starts again at the left."""
        page: list[Lane] = []
        for lane in self._lanes:
            too_wide = len(columns_of([*page, lane], _LONGEST_UNFOLDED)) > self._room
            if page and (too_wide or len(page) == _PAGE_LANES):
                yield page
                page = []
            page.append(lane)
        yield page

    def draw(self, page: list[Lane]) -> Iterator[Text]:
        columns = columns_of(page, _LONGEST_UNFOLDED)
        if len(columns) > self._room:
            columns = columns_of(page, SHORTEST_FOLD - 1)[: self._room]
        self.folded |= any(len(column) > 1 for column in columns)
        ticks = ticks_of(columns, self._origin)
        yield Text("cycle ".rjust(self._margin) + self._ruler(ticks), "dim")
        for lane in page:
            if lane.opens_iteration:
                yield Text(" " * (self._place_width + 1) + "(next iteration)", "dim")
            row = Text.assemble(
                (lane.place.rjust(self._place_width), "dim"), " ", _cut(lane.text, self._text_width), " "
            )
            for at, column in enumerate(columns):
                row.append(*_mark(lane, column, at in ticks))
            yield row.append(" " + _cut(lane.note, self._note_width))

    def _ruler(self, ticks: dict[int, int]) -> str:
        """A number starts over its cycle."""
        ruler = ""
        for at, cycle in ticks.items():
            ruler = ruler.ljust(at) + str(cycle)
        return ruler if self._margin + len(ruler) <= _WIDTH else ruler.rpartition(" ")[0]


def _mark(lane: Lane, column: range, ticked: bool) -> tuple[str, str]:
    state = next((phase.state for phase in lane.phases if phase.start <= column.start < phase.end), None)
    if state is None:
        return "." if ticked else " ", "dim"
    return _FOLD if len(column) > 1 else STATES[state][0], _STYLES[state]


def _cut(text: str, width: int) -> str:
    fitted = Text(text if cell_len(text) <= width else text.replace(", ", ","))
    if fitted.cell_len > width:
        fitted.truncate(width - 2)
        fitted.append("..")
    fitted.truncate(width, pad=True)
    return fitted.plain


def _legend(lanes: Sequence[Lane], folded: bool) -> list[Text]:
    entries = [(*STATES[state], _STYLES[state]) for state in states_in(lanes)]
    rows = [Text()]
    for mark, meaning, style in entries + [(_FOLD, "cycles left out", "")] * folded:
        entry = Text.assemble((mark, style), f" {meaning}   ")
        if len(rows[-1]) + len(entry) > _WIDTH:
            rows.append(Text())
        rows[-1].append(entry)
    if lanes[0].observed.retire is not None:
        rows.append(Text("A row starts at dispatch. Waits overlap, and cost only if they delay retirement."))
    return rows
