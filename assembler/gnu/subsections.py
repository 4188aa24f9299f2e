"""Subsections: each is filled as a section of its own, and at the end follows those with lower numbers."""

from dataclasses import dataclass, replace

from assembler.objects import Section, Symbol


@dataclass
class Subsection:
    parent: Section
    number: int
    contents: Section
    start: int = 0  # Its offset in the parent.

    @classmethod
    def of(cls, parent: Section, number: int) -> "Subsection":
        empty = replace(parent, data=bytearray(), reserved=0, references=[], lines={}, data_lines={})
        empty.last_pool = range(0)
        return cls(parent, number, empty)

    def moved(self, symbol: Symbol) -> Symbol:
        return symbol._replace(section=self.parent, value=self.start + symbol.value)

    def merge(self) -> None:
        parent, contents, start = self.parent, self.contents, self.start
        parent.alignment = max(parent.alignment, contents.alignment)
        if contents.last_pool:
            parent.last_pool = range(start + contents.last_pool.start, start + contents.last_pool.stop)
        if isinstance(contents.data, bytearray):
            parent.data += contents.data
        else:
            parent.data = parent.sparse_data().followed_by(contents.data)
        parent.reserved += contents.reserved
        parent.references += [entry._replace(offset=start + entry.offset) for entry in contents.references]
        parent.lines |= {start + offset: line for offset, line in contents.lines.items()}
        parent.data_lines |= {start + offset: line for offset, line in contents.data_lines.items()}
