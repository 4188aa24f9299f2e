"""Draws instructions against cycles, for a terminal. Its lines carry ANSI styles."""

from collections.abc import Iterator, Sequence

from click import style, unstyle

from optab.profiling.layout.excerpt import Excerpt, choose
from optab.profiling.layout.lanes import SHORTEST_FOLD, STATES, Swimlane, columns_of, lanes_of, states_in, ticks_of
from optab.profiling.profile import Profile
from optab.profiling.rendering.columns import CAUSE_COLOURS, WIDTH, Cell, fitted, padded, paragraph, width_of
from optab.profiling.window import Window

_WIDEST_TEXT, _WIDEST_NOTE = 28, 18
_LONGEST_UNFOLDED = 10  # cycles
_PAGE_LANES = 40  # so that a ruler is never far off
_FOLD = "~"
_COLOURS = CAUSE_COLOURS | {"issue": "green", "execute": "green"}


def diagram(profile: Profile, window: Window | None = None) -> Iterator[str]:
    return drawn(profile, choose(profile, window))


def drawn(profile: Profile, excerpt: Excerpt) -> Iterator[str]:
    """With a caption and a legend, in 80 columns."""
    yield ""
    yield from (style(row, bold=True) for row in paragraph(f"Pipeline on {profile.core}: {excerpt.caption}."))
    if lanes := lanes_of(profile, excerpt):
        sheet = _Sheet(lanes, excerpt.origin)
        for page in sheet.pages():
            yield ""
            yield from sheet.draw(page)
        yield ""
        yield from _legend(lanes, sheet.folded)


class _Sheet:
    """Shares the width among places, instructions, cycles and notes."""

    def __init__(self, lanes: list[Swimlane], origin: int) -> None:
        self._lanes = lanes
        self._origin = origin
        self._place_width = max(len(lane.place) for lane in lanes)
        self._text_width = min(max(width_of(lane.text) for lane in lanes), _WIDEST_TEXT)
        self._note_width = min(max(len(lane.note) for lane in lanes), _WIDEST_NOTE)
        self._margin = self._place_width + 1 + self._text_width + 1
        self._room = WIDTH - self._margin - 1 - self._note_width
        self.folded = False

    def pages(self) -> Iterator[list[Swimlane]]:
        """As many lanes at a time as fit. Each page starts again at the left."""
        page: list[Swimlane] = []
        for lane in self._lanes:
            too_wide = len(columns_of([*page, lane], _LONGEST_UNFOLDED)) > self._room
            if page and (too_wide or len(page) == _PAGE_LANES):
                yield page
                page = []
            page.append(lane)
        yield page

    def draw(self, page: list[Swimlane]) -> Iterator[str]:
        columns = columns_of(page, _LONGEST_UNFOLDED)
        if len(columns) > self._room:
            columns = columns_of(page, SHORTEST_FOLD - 1)[: self._room]
        self.folded |= any(len(column) > 1 for column in columns)
        ticks = ticks_of(columns, self._origin)
        yield style("cycle ".rjust(self._margin) + self._ruler(ticks), dim=True)
        for lane in page:
            if lane.opens_iteration:
                yield style(" " * (self._place_width + 1) + "(next iteration)", dim=True)
            place = style(lane.place.rjust(self._place_width), dim=True)
            text = padded(Cell(cut(lane.text, self._text_width), left=True), self._text_width)
            marks = "".join(_mark(lane, column, at in ticks) for at, column in enumerate(columns))
            yield f"{place} {text} {marks} {cut(lane.note, self._note_width)}".rstrip()

    def _ruler(self, ticks: dict[int, int]) -> str:
        """A number starts over its cycle."""
        ruler = ""
        for at, cycle in ticks.items():
            ruler = ruler.ljust(at) + str(cycle)
        return ruler if self._margin + len(ruler) <= WIDTH else ruler.rpartition(" ")[0]


def _mark(lane: Swimlane, column: range, ticked: bool) -> str:
    state = next((phase.state for phase in lane.phases if phase.start <= column.start < phase.end), None)
    if state is None:
        return style(".", dim=True) if ticked else " "
    return _styled(_FOLD if len(column) > 1 else STATES[state][0], state)


def _styled(mark: str, state: str) -> str:
    bold = state == "issue" or state in CAUSE_COLOURS
    return style(mark, fg=_COLOURS.get(state), bold=bold or None, dim=state == "finished" or None)


def cut(text: str, width: int) -> str:
    return fitted(text if width_of(text) <= width else text.replace(", ", ","), width)


def _legend(lanes: Sequence[Swimlane], folded: bool) -> list[str]:
    entries = [f"{_styled(STATES[state][0], state)} {STATES[state][1]}" for state in states_in(lanes)]
    rows = entries[:1]
    for entry in entries[1:] + [f"{_FOLD} cycles left out"] * folded:
        if len(unstyle(joined := f"{rows[-1]}   {entry}")) <= WIDTH:
            rows[-1] = joined
        else:
            rows.append(entry)
    if lanes[0].observed.retire is not None:
        rows.append("A row starts at dispatch. Waits overlap, and cost only if they delay retirement.")
    return rows
