"""What only a source's text shows: the comments that mark regions, and the lines that include files."""

import re
from typing import NamedTuple

from assembler.text.files import clean_text
from common.characters import masked
from common.errors import Error
from common.image import SourceLine

_TOOLS = ("LLVM-MCA", "OSACA")  # Files are often marked for both, and then the first decides.
_BEFORE_COMMENT = r"""(?>[^"#;/\n]|\#(?=[-+\d(:']))*+"""
_MARKER = re.compile(rf"{_BEFORE_COMMENT}(?:[#;/][#;/* \t]*+)(LLVM-MCA|OSACA)-(BEGIN|END)(.*)")
_INCLUDE = re.compile(r"[ \t]*+(?:[\w.$]++:[ \t]*+)?(?:\.|#[ \t]*+)include\b")


class Region(NamedTuple):
    first: int  # Both lines are in it.
    last: int
    name: str = ""

    @property
    def place(self) -> str:
        return f"lines {self.first}-{self.last}" if self.first < self.last else f"line {self.last}"


def including_lines(text: str, filename: str) -> list[SourceLine]:
    lines = clean_text(text, filename).split("\n") if "include" in text else []
    return [SourceLine(filename, number, line) for number, line in enumerate(lines, 1) if _INCLUDE.match(line)]


def marked_regions(text: str, filename: str) -> list[Region]:
    """By the rules of llvm-mca's manual, in the order in which they begin. An open one goes on to the last line."""
    if not any(tool in text for tool in _TOOLS):
        return []
    lines = clean_text(text, filename).split("\n")
    markers = [(number, found) for number, line in enumerate(lines, 1) if (found := _MARKER.match(line))]
    tool = next((tool for tool in _TOOLS if any(found[1] == tool for _, found in markers)), None)
    regions: list[Region] = []
    begun: dict[str, int] = {}
    for number, found in markers:
        if found[1] != tool:
            continue
        place, name = f"{filename}:{number}", masked(found[3].partition("*/")[0].strip())
        if found[2] == "BEGIN":
            if name in begun:
                cause = f"the region that begins on line {begun[name]} is still open"
                raise Error(f"{place}: error: {cause}\nhint: regions that overlap need different names")
            begun[name] = number
            continue
        if not name and len(begun) == 1:
            (name,) = begun
        if name not in begun:
            what = f"named '{name}'" if name else "without a name" if begun else "at all"
            raise Error(f"{place}: error: this ends a region, but none {what} is open")
        regions.append(Region(begun.pop(name) + 1, number, name))
    return sorted([*regions, *(Region(number + 1, len(lines), name) for name, number in begun.items())])
