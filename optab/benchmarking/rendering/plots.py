"""Which plots a page has, and where their points lie. The template draws them."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from common.characters import masked
from optab.benchmarking.rows import Figures, Row

WIDTH, HEIGHT = 520, 290
LEFT, RIGHT, TOP, BOTTOM = 52, WIDTH - 18, 10, HEIGHT - 42
_MOST_TICKS = 7
_WORTH_A_LOG = 20  # The ratio of the largest value to the smallest.


class Point(NamedTuple):
    x: float
    y: float
    text: str
    is_joined: bool  # To the point before it. A row that failed leaves a gap.


class Curve(NamedTuple):
    series: int
    is_other: bool  # Whether it is of the version that `--against` names.
    points: list[Point]


class Axis(NamedTuple):
    low: float
    high: float
    is_log: bool
    ticks: dict[float, str]

    def place(self, value: float, start: float, end: float) -> float:
        scale: Callable[[float], float] = math.log if self.is_log else float
        share = (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low) or 1)
        return round(start + share * (end - start), 1)


class Plot(NamedTuple):
    title: str
    x_ticks: dict[float, str]
    y_ticks: dict[float, str]
    curves: list[Curve]
    level: float | None  # Where a ratio is 1.
    failures: list[float]  # Where rows did not pass, along the axis across.


class Sheet(NamedTuple):
    """The plots of some rows that differ only in one size and in their series: their core, or else their call."""

    caption: str
    size: str
    series: dict[int, str]
    plots: list[Plot]


_Sample = tuple[int, bool, int, float]  # The series, whether it is the other version's, the size and the value.


def sheets(rows: Sequence[Row]) -> Iterator[Sheet]:
    """With one core, the calls share their plots, since they are then what is being compared."""
    by_calls = len({row.core for row in rows}) == 1 < len({row.call for row in rows})
    is_timed = any(row.cycles for row in rows)
    rows = [row for row in rows if is_timed == (row.core != "none")]
    series = {name: at for at, name in enumerate(dict.fromkeys(row.call if by_calls else row.core for row in rows))}
    sizes = _sizes(rows)
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        if size := sizes[row.call]:
            others = "".join(f", {name} = {value:,}" for name, value in row.vary.items() if name != size)
            groups[(row.core if by_calls else row.call) + others, size].append(row)
    for (caption, size), own in groups.items():
        numbered = [(series[row.call if by_calls else row.core], row) for row in own]
        if plots := list(_plots(numbered, size, "Cycles" if is_timed else "Instructions")):
            names = {at: masked(row.call if by_calls else row.core) for at, row in numbered}
            yield Sheet(masked(caption), size, names, plots)


def _sizes(rows: Sequence[Row]) -> dict[str, str | None]:
    """For each call, the name in it that has the most values, if any has two."""
    counts = {name: len({row.vary[name] for row in rows}) for name in (rows[0].vary if rows else ())}
    sizes = {}
    for call in dict.fromkeys(row.call for row in rows):
        used = re.findall(r"\w+", call.partition("(")[2])
        sizes[call] = max(
            (name for name in counts if name in used and counts[name] > 1), key=counts.__getitem__, default=None
        )
    return sizes


def _plots(rows: Sequence[tuple[int, Row]], size: str, unit: str) -> Iterator[Plot]:
    costs: list[_Sample] = []
    for series, row in rows:
        versions: list[Figures | None] = [row, row.against]
        costs += [(series, each is not row, row.vary[size], each.cost) for each in versions if each and each.cost]
    sizes = sorted({row.vary[size] for _, row in rows})
    if len(sizes) < 2 or not costs:
        return
    across, previous = _axis_across(sizes), {later: earlier for earlier, later in pairwise(sizes)}
    failures = sorted({across.place(row.vary[size], LEFT, RIGHT) for _, row in rows if not row.passed})

    def plot(title: str, samples: Sequence[_Sample], may_be_log: bool, level: int | None = None) -> Plot:
        up = _axis_up([y for *_, y in samples] + ([] if level is None else [level]), may_be_log)
        present = {sample[:3] for sample in samples}
        curves: dict[tuple[int, bool], list[Point]] = defaultdict(list)
        for series, is_other, x, y in sorted(samples):
            text = f"{size} = {x:,}: {y:,}" if isinstance(y, int) else f"{size} = {x:,}: {y:,.2f}"
            is_joined = x in previous and (series, is_other, previous[x]) in present
            point = Point(across.place(x, LEFT, RIGHT), up.place(y, BOTTOM, TOP), text, is_joined)
            curves[series, is_other].append(point)
        return Plot(
            title,
            {across.place(value, LEFT, RIGHT): label for value, label in across.ticks.items()},
            {up.place(value, BOTTOM, TOP): label for value, label in up.ticks.items()},
            [Curve(*key, points) for key, points in curves.items()],
            None if level is None else up.place(level, BOTTOM, TOP),
            failures,
        )

    yield plot(unit, costs, may_be_log=across.is_log)
    if ratios := [(series, False, row.vary[size], row.ratio) for series, row in rows if row.ratio]:
        yield plot("Ratio to the other version", ratios, may_be_log=True, level=1)
    elif shares := [(series, is_other, x, y / x) for series, is_other, x, y in costs if x > 0]:
        yield plot(f"{unit} / {size}", shares, may_be_log=True)


def _axis_up(values: Sequence[float], may_be_log: bool) -> Axis:
    is_log = may_be_log and max(values) >= _WORTH_A_LOG * min(values)
    return _log_axis(values) if is_log else _linear_axis(0, max(values))


def _axis_across(sizes: Sequence[int]) -> Axis:
    """Logarithmic if that spreads the sizes more evenly. The ticks are at sizes, as many as have room."""
    low, high, middle = sizes[0], sizes[-1], sizes[(len(sizes) - 1) // 2]
    is_log = low > 0 and high >= 8 * low and middle - low < (high - low) / 4
    axis = Axis(low, high, is_log, {})
    if not is_log and len(sizes) > 2 * _MOST_TICKS:
        ticks = _linear_axis(low, high).ticks
        return axis._replace(ticks={value: label for value, label in ticks.items() if low <= value <= high})
    free = -math.inf
    room = 8 * max(len(f"{size:,}") for size in (low, high)) + 6
    for size in sizes:
        if (place := axis.place(size, LEFT, RIGHT)) >= free:
            axis.ticks[size], free = f"{size:,}", place + room
    return axis


def _linear_axis(low: float, high: float) -> Axis:
    least = (high - low) / (_MOST_TICKS - 1)
    step = next(step for step in _round_numbers(least) if step >= least)
    values = [step * each for each in range(math.floor(low / step), math.ceil(high / step) + 1)]
    return Axis(values[0], values[-1], False, {value: _short(value) for value in values})


def _log_axis(values: Sequence[float]) -> Axis:
    low, high = min(values) / 1.15, max(values) * 1.15
    ticks = []
    for tick in _round_numbers(low):
        if tick > high:
            break
        ticks += [tick] * (tick >= low)
    decades = [tick for tick in ticks if f"{tick:e}"[0] == "1"]
    return Axis(low, high, True, {tick: _short(tick) for tick in (decades if len(ticks) > 9 else ticks)})


def _round_numbers(near: float) -> Iterator[float]:
    """1, 2, 5, 10 and so on, from the power of ten that is at or under `near`."""
    power = math.floor(math.log10(near))
    while True:
        yield from (digit * 10.0**power for digit in (1, 2, 5))
        power += 1


def _short(value: float) -> str:
    for unit, suffix in ((1e9, "G"), (1e6, "M")):
        if abs(value) >= unit and value % (unit / 100) == 0:
            return f"{value / unit:g}{suffix}"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.6g}"
