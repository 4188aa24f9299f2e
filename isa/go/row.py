"""A row of Go's table, and the forms that it stands for."""

from collections.abc import Iterator
from typing import NamedTuple

from isa.go.classes import OperandClass
from isa.go.shapes import Shape


class Form(NamedTuple):
    """One opcode with one list of operand classes."""

    opcode: str
    shape: Shape
    classes: tuple[OperandClass, ...]
    positions: dict[str, int]  # Of each named operand in the source.
    size: int
    mnemonic: str  # What `op` stands for in `base`.
    base: str


class GoRow(NamedTuple):
    """Opcodes that share their operand classes and their way of naming base rows.

    `opcodes` are spelled without their shape's suffix. Each stands for the base mnemonic of the same name, or for the
    one after `=`. `names` names the operands, in Go's order: `d` is the destination, and one marked `?` may be left
    out, which makes it the destination too. `base` is a template, as `isa.go.template` describes.
    Of the rows that accept an instruction, the first is used.
    """

    opcodes: str
    shapes: tuple[Shape, ...]
    classes: tuple[OperandClass, ...]
    names: str
    size: int
    base: str

    def forms(self) -> Iterator[Form]:
        layouts = list(self._layouts())
        for entry in self.opcodes.split():
            stem, _, mnemonic = entry.partition("=")
            for shape in self.shapes:
                for classes, positions in layouts:
                    opcode = stem + shape.suffix
                    yield Form(opcode, shape, classes, positions, self.size, mnemonic or stem.lower(), self.base)

    def _layouts(self) -> Iterator[tuple[tuple[OperandClass, ...], dict[str, int]]]:
        names = self.names.split()
        yield self.classes, {name.rstrip("?"): position for position, name in enumerate(names)}
        if "?" in self.names:
            kept = {name: kind for name, kind in zip(names, self.classes, strict=True) if not name.endswith("?")}
            order = list(kept)
            yield tuple(kept.values()), {name.rstrip("?"): order.index(name if name in kept else "d") for name in names}
