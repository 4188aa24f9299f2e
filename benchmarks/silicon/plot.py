"""Model against silicon, as an SVG with a panel for each core and logarithmic axes."""

from collections.abc import Iterator, Mapping, Sequence
from math import log10

from benchmarks.silicon.routines import Point

_SIDE, _MARGIN, _COLUMNS = 170, 44, 4
_LOW, _HIGH = -1, 5.5  # powers of ten
_TUNED, _HELD_OUT, _PEER = "#0072b2", "#d55e00", "#999"
_TICKS = {0: "1", 2: "100", 4: "10,000"}


def svg(results: Mapping[str, Sequence[Point]]) -> str:
    step = _SIDE + _MARGIN
    width, height = _COLUMNS * step + _MARGIN, -(-len(results) // _COLUMNS) * (step + 10) + 2 * _MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" style="font: 11px sans-serif">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<text x="{_MARGIN}" y="20">Cycles in the model (up) against cycles on silicon (across):',
        f'<tspan fill="{_TUNED}">● optab</tspan> <tspan fill="{_HELD_OUT}">● optab, the third once held out</tspan>',
        f'<tspan fill="{_PEER}">○ llvm-mca</tspan></text>',
    ]
    for number, (core, points) in enumerate(results.items()):
        row, column = divmod(number, _COLUMNS)
        lines.append(f'<g transform="translate({_MARGIN + column * step} {_MARGIN + 10 + row * (step + 10)})">')
        lines += [*_panel(core, points), "</g>"]
    return "\n".join([*lines, "</svg>\n"])


def _panel(core: str, points: Sequence[Point]) -> Iterator[str]:
    yield f'<text y="-6" font-weight="bold">{core}</text>'
    yield f'<path d="M0 0H{_SIDE}V{_SIDE}H0ZM0 {_SIDE}L{_SIDE} 0" fill="none" stroke="#ccc"/>'
    for power, label in _TICKS.items():
        place = _place(10**power)
        yield f'<text x="{place:.0f}" y="{_SIDE + 13}" text-anchor="middle">{label}</text>'
        yield f'<text x="-3" y="{_SIDE - place + 4:.0f}" text-anchor="end">{label}</text>'
    for point in points:
        if point.mca_cycles:
            yield _dot(point, point.mca_cycles, f'fill="none" stroke="{_PEER}"')
    for point in points:
        yield _dot(point, point.cycles, f'fill="{_HELD_OUT if point.held_out else _TUNED}"')


def _dot(point: Point, cycles: float, style: str) -> str:
    return f'<circle cx="{_place(sum(point.silicon) / 2):.1f}" cy="{_SIDE - _place(cycles):.1f}" r="2" {style}/>'


def _place(cycles: float) -> float:
    return _SIDE * (log10(cycles) - _LOW) / (_HIGH - _LOW)
