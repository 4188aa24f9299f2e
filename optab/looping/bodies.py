"""Chooses what to time in a source: the lines that were asked for, the marked regions, or else its loops."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import NamedTuple

from assembler.objects import Object
from assembler.text.diagnostics import ExpandedLine
from common.characters import masked
from common.errors import Error
from common.image import BASE_ADDRESS, SourceLine
from common.mangling import demangled
from optab.looping.code import Code
from optab.looping.markers import Region, including_lines, marked_regions
from optab.looping.paths import Path, paths_in
from optab.profiling.text.names import brief
from optab.profiling.text.wording import counted

BODY_LIMIT = 100_000  # instructions
REGION_LIMIT = 100  # Also of the loops in them.
CODE_LIMIT = 16 << 20  # bytes
_MOST_UNCHOSEN = 8  # loops
_MOST_OFFERED = 40


class Instruction(NamedTuple):
    address: int
    word: int
    source: SourceLine


class Body(NamedTuple):
    instructions: list[Instruction]  # In the order in which they run.
    name: str  # Of its region or its function, or empty. Printable.
    first: int  # Its lines in the file.
    last: int
    skipped: int  # The instructions among its own that its path passes over.
    is_closed: bool  # Whether its last instruction is the branch that repeats it.

    @property
    def words(self) -> list[int]:
        return [each.word for each in self.instructions]

    @property
    def place(self) -> str:
        lines = Region(self.first, self.last).place
        return f"{lines} ({brief(self.name)})" if self.name else lines


def choose_bodies(unit: Object, text: str, filename: str, lines: Region | None = None) -> list[Body]:
    """`unit` is what `text` assembled to. There is at least one body."""
    regions, includes = [lines] if lines else marked_regions(text, filename), including_lines(text, filename)
    sections = [section for section in unit.sections.values() if section.executable and not section.zeroed]
    if sum(section.size for section in sections) > CODE_LIMIT:
        raise Error(f"{filename}: error: it has more code than the limit of {CODE_LIMIT >> 20} MiB")
    if len(regions) > REGION_LIMIT:
        raise Error(f"{filename}: error: it marks more than the limit of {REGION_LIMIT} regions; choose --lines")
    codes = [Code(unit, section, includes) for section in sections]
    bodies = _in_regions(codes, filename, regions) if regions else _in_whole(codes, filename)
    if len(bodies) > (REGION_LIMIT if regions else _MOST_UNCHOSEN):
        raise Error(_offer(filename, bodies))
    if (size := sum(len(body.instructions) for body in bodies)) > BODY_LIMIT:
        what = "the body has" if len(bodies) == 1 else "its loops have"
        raise Error(f"{filename}: error: {what} {size:,} instructions, more than the limit of {BODY_LIMIT:,}")
    return bodies


def _in_whole(codes: Sequence[Code], filename: str) -> list[Body]:
    parts = [(code, positions) for code in codes if (positions := code.trimmed(range(len(code.words))))]
    if not parts:
        raise Error(f"{filename}: error: it has no instructions")
    found = [(code, path) for code, positions in parts for path in paths_in(code, positions, is_chosen=False)]
    if len(parts) > 1:  # With a section for each function, those that have no loop are no bodies.
        found = [(code, path) for code, path in found if (jump := code.jump(path[-1][-1])) and jump.target is not None]
    if not found:
        raise Error(f"{filename}: error: it has no loop, and does not run straight through; choose --lines A-B")
    return sorted((_body(code, path, filename) for code, path in found), key=lambda body: body.first)


def _in_regions(codes: Sequence[Code], filename: str, regions: Sequence[Region]) -> list[Body]:
    """Lines of a macro give a body for each different expansion."""
    bodies: dict[tuple[object, ...], Body] = {}
    indexes, searched = [_LineIndex(code, filename) for code in codes], 0
    for region in regions:
        parts = [part for index in indexes for part in index.parts(region, expanded=False)]
        for code, positions in parts or [part for index in indexes for part in index.parts(region, expanded=True)]:
            if (searched := searched + 4 * len(positions)) > CODE_LIMIT:
                raise Error(f"{filename}: error: its regions have more code than the limit of {CODE_LIMIT >> 20} MiB")
            if not (paths := paths_in(code, positions, is_chosen=True)):
                cause = f"the code at {region.place} has no loop, and does not run straight through"
                raise Error(f"{filename}: error: {cause}; choose other --lines")
            for body in (_body(code, path, filename, region) for path in paths):
                bodies.setdefault((region, body.instructions[0].source.line, *body.words), body)
    if not bodies:
        where = f"at {regions[0].place}" if len(regions) == 1 else "in its marked regions"
        raise Error(f"{filename}: error: there are no instructions {where}")
    return list(bodies.values())


class _LineIndex:
    """The positions that each line of the file made: as it stands, and as a part of a macro."""

    def __init__(self, code: Code, filename: str) -> None:
        self._code = code
        self._made: list[dict[int, list[int]]] = [defaultdict(list), defaultdict(list)]
        for position in range(len(code.words)):
            for depth, number in enumerate(_numbers(code.line(position), filename)):
                self._made[depth > 0][number].append(position)

    def parts(self, region: Region, expanded: bool) -> Iterator[tuple[Code, range]]:
        made = self._made[expanded]
        positions = sorted({at for number in made if region.first <= number <= region.last for at in made[number]})
        for _, run in groupby(enumerate(positions), key=lambda pair: pair[1] - pair[0]):
            consecutive = [at for _, at in run]
            if kept := self._code.trimmed(range(consecutive[0], consecutive[-1] + 1)):
                yield self._code, kept


def _numbers(line: SourceLine, filename: str) -> list[int]:
    """The lines of the file that led to an instruction, from the one that is in no macro inwards."""
    lines = [line]
    while isinstance(line, ExpandedLine):
        lines.append(line := line.caller)
    return [each.line for each in reversed(lines) if each.file == filename]


def _body(code: Code, path: Path, filename: str, region: Region | None = None) -> Body:
    instructions = [Instruction(BASE_ADDRESS + 4 * at, code.words[at], code.line(at)) for at in chain(*path)]
    start, stop = path[0].start, max(block.stop for block in path)
    first, last = _span(code.line(start), code.line(stop - 1), filename)
    name = (region and region.name) or masked(demangled(code.function(start)))
    jump = code.jump(path[-1][-1])
    return Body(instructions, name, first, last, stop - start - len(instructions), bool(jump and not jump.stops))


def _span(top: SourceLine, bottom: SourceLine, filename: str) -> tuple[int, int]:
    """The lines that would choose a body: those of the innermost macro that holds it all."""
    pairs = list(zip(_numbers(top, filename), _numbers(bottom, filename), strict=False)) or [(top.line, bottom.line)]
    first, last = next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])
    return (first, last) if first <= last else pairs[0]


def _offer(filename: str, bodies: Iterable[Body]) -> str:
    rows = [
        f"  --lines {f'{body.first}-{body.last}':<12} {counted(len(body.instructions), 'instruction'):>18}  "
        + brief(body.name)
        for body in bodies
    ]
    rest = [f"  (and {len(rows) - _MOST_OFFERED:,} more)"] * (len(rows) > _MOST_OFFERED)
    lines = [f"{filename}: error: it has {len(rows):,} innermost loops; choose one:", *rows[:_MOST_OFFERED], *rest]
    return "\n".join(map(str.rstrip, lines))
