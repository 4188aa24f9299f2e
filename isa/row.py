"""The kinds of row in the table. Making one is nearly free: isa/forms.py does the work on first use."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from isa.arguments import Argument
from isa.features import BASE, FEATURES
from isa.operands.base import Operand
from isa.pattern import Pattern, parse_pattern
from isa.shapes import Shapes
from isa.timing_classes import TIMING_CLASSES

Step = tuple[Any, ...]  # A mnemonic, then its arguments.


class Entry:
    def __init__(self, opcode: str, shapes: Shapes, operands: Sequence[Operand], size: int) -> None:
        self.opcode = opcode
        self.shapes = shapes
        self.operands = operands
        self.size = size


class Row(Entry):
    """An instruction. `semantics` maps the values of the operands that are read to those of the ones written."""

    def __init__(
        self,
        opcode: str,
        shapes: Shapes,
        operands: Sequence[Operand],
        size: int,
        bits: str,
        timing: str,
        semantics: Callable[..., Any],
        feature: str = BASE.name,
    ) -> None:
        super().__init__(opcode, shapes, operands, size)
        if timing not in TIMING_CLASSES:
            raise ValueError(f"{opcode}: '{timing}' is not a timing class of isa/timing_classes.py")
        if feature not in FEATURES:
            raise ValueError(f"{opcode}: '{feature}' is not a feature of isa/features.py")
        self.bits = bits
        self.timing = timing
        self.semantics = semantics
        self.feature = feature

    @cached_property
    def pattern(self) -> Pattern:
        return parse_pattern(self.bits)


class Alias(Entry):
    """Another way to write the row of `base` whose fields are these operands' and `pins`.

    The disassembler prefers the first alias whose text assembles back to the word.
    """

    printed = True

    def __init__(
        self, opcode: str, shapes: Shapes, operands: Sequence[Operand], size: int, base: str, **pins: int
    ) -> None:
        super().__init__(opcode, shapes, operands, size)
        self.base = base
        self.pins = pins


class Spelling(Alias):
    """An alias that the assembler takes and the disassembler never prints."""

    printed = False


class Macro(Entry):
    """Several instructions under one opcode. `expand` maps its arguments to the steps."""

    def __init__(
        self, opcode: str, shapes: Shapes, operands: Sequence[Operand], size: int, expand: Callable[..., list[Step]]
    ) -> None:
        super().__init__(opcode, shapes, operands, size)
        self.expand = expand

    def steps(self, arguments: Sequence[Argument]) -> list[tuple[str, Sequence[Argument]]]:
        return [(step[0], step[1:]) for step in self.expand(*arguments)]
