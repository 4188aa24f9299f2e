"""One source file, assembled but not yet placed: what either syntax makes and the linker takes."""

from dataclasses import dataclass, field
from typing import NamedTuple

from assembler.limits import IMAGE_LIMIT
from assembler.text.diagnostics import Diagnostics, LimitError, SourceError
from common.image import GoABI, SourceLine


class Reference(NamedTuple):
    """A place in a section that needs the address `symbol + addend`, or just `addend` if there is no symbol.

    With no `data_size` it is an instruction, encoded with a zero operand, and `modifier` is GNU's (`lo12`) or empty.
    Otherwise it is that many bytes of data, which hold the distance from themselves if `relative`.
    """

    offset: int
    symbol: str | None
    addend: int
    line: SourceLine
    column: int
    modifier: str = ""
    data_size: int = 0
    relative: bool = False


@dataclass(eq=False)
class Section:
    name: str
    writable: bool = False
    executable: bool = False
    loaded: bool = True  # Debug information and notes are not.
    zeroed: bool = False  # Like .bss: it has `reserved` bytes, and no `data`.
    alignment: int = 1
    data: bytearray = field(default_factory=bytearray)
    reserved: int = 0
    references: list[Reference] = field(default_factory=list)
    lines: dict[int, SourceLine] = field(default_factory=dict)  # By the offset of each instruction word.
    data_lines: dict[int, SourceLine] = field(default_factory=dict)  # By the offset where a line's data starts.
    last_pool: range = range(0)  # The offsets of the latest pool of `ldr =` values, with its padding.

    @property
    def size(self) -> int:
        return len(self.data) + self.reserved

    @property
    def thread_local(self) -> bool:
        return self.name.split(".")[:2] in (["", "tdata"], ["", "tbss"])

    def add_instruction(self, code: bytes, line: SourceLine) -> None:
        for offset in range(len(self.data), len(self.data) + len(code), 4):
            self.lines[offset] = line
        self.data += code


class Symbol(NamedTuple):
    """An offset in a section, or with no section a plain number."""

    section: Section | None
    value: int
    line: SourceLine


class Common(NamedTuple):
    """Zeroed room that several files may ask for by one name, and that gives way to a definition."""

    size: int
    alignment: int
    line: SourceLine


@dataclass(eq=False)
class Object:
    """An object with `diagnostics` is still linked, so that undefined symbols are reported along with them."""

    sections: dict[str, Section] = field(default_factory=dict)
    symbols: dict[str, Symbol] = field(default_factory=dict)
    exported: set[str] = field(default_factory=set)  # The symbols that other objects see.
    weak: set[str] = field(default_factory=set)  # Those that give way to another definition, and are 0 with none.
    go_functions: dict[str, GoABI] = field(default_factory=dict)
    commons: dict[str, Common] = field(default_factory=dict)
    # Only an ELF object records these three.
    hidden: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)
    sizes: dict[str, int] = field(default_factory=dict)
    diagnostics: Diagnostics = field(default_factory=Diagnostics)

    def section(self, name: str) -> Section:
        """The section with this name, made on first use with the attributes that ELF gives the name."""
        if name not in self.sections:
            family = section_family(name)
            executable = family in (".text", ".init", ".fini")
            writable = family in (".data", ".bss", ".tdata", ".tbss", ".init_array", ".fini_array")
            loaded = executable or writable or family == ".rodata"
            zeroed = family in (".bss", ".tbss")
            self.sections[name] = Section(name, writable, executable, loaded, zeroed, 4 if executable else 1)
        return self.sections[name]

    def check_room(self, size: int) -> int:
        """Refuse to grow by `size` bytes if that would pass the limit. Returns the room that would be left."""
        left = IMAGE_LIMIT - size - sum(section.size for section in self.sections.values())
        if left < 0:
            raise LimitError("the image would be larger than the limit of 1 GiB")
        return left


def section_family(name: str) -> str:
    """`.text` for `.text.hot`."""
    return "." + name.removeprefix(".").partition(".")[0]


def is_visible(name: str) -> bool:
    return not name.startswith(".L")


def data_bytes(value: int, size: int, column: int | None = None) -> bytes:
    """A signed or unsigned value, little-endian."""
    if abs(value) >> 8 * size:
        raise SourceError(f"{value:#x} does not fit in {8 * size} bits", column)
    return (value % (1 << 8 * size)).to_bytes(size, "little")
