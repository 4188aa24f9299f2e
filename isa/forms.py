"""Forms: a row in one of its shapes. They are made on first use, so start-up does not grow with the table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from isa.arguments import Argument
from isa.features import BASE
from isa.operands.base import Fields, Unfit
from isa.pattern import Pattern
from isa.row import Alias, Entry, Row
from isa.shapes import Shape
from isa.table import groups

_INDEXED_BITS = 0xFFE00000  # The decoder's first look at a word.
SVE_SPACE = Pattern(0x1E00_0000, 0x0400_0000, ())


class Form:
    """`operands` are those that the text shows. `base` is the row with the bits, which a macro lacks."""

    def __init__(self, row: Entry, shape: Shape) -> None:
        self.row = row
        self.shape = shape
        self.mnemonic = row.opcode.replace("*", shape.suffix)
        self.operands = tuple(operand for operand in row.operands if operand.visible)
        self.base = row if isinstance(row, Row) else _base_row(row, shape) if isinstance(row, Alias) else None
        pins = shape.pins | row.pins if isinstance(row, Alias) else shape.pins
        self.pattern = self.base.pattern.pinned(pins) if self.base else Pattern(0, 0, ())
        needed = self.base.feature if self.base else BASE.name
        self.feature = needed if needed != BASE.name else (shape.feature or BASE.name)

    def __repr__(self) -> str:
        return f"{self.mnemonic} {', '.join(operand.name for operand in self.operands)} ({self.shape.name})"

    def takes(self, kinds: Sequence[str]) -> bool:
        return len(kinds) == len(self.operands) and all(
            kind in operand.kinds(self.shape) for kind, operand in zip(kinds, self.operands, strict=True)
        )

    def fields(self, arguments: Sequence[Argument]) -> Fields:
        """Raises Unfit, marked with the index of the argument that does not fit."""
        fields: Fields = {}
        for index, operand in enumerate(self.operands):
            try:
                operand.encode(arguments[index], self.shape, fields)
            except Unfit as unfit:
                unfit.index = index
                raise
        return fields

    @property
    def separable(self) -> bool:
        """Whether its word is the pattern's value plus the `operand_bits` of each argument."""
        return self.base is not None and not any(operand.dependent for operand in self.operands)

    def operand_bits(self, index: int, argument: Argument) -> int:
        """Raises Unfit."""
        fields: Fields = {}
        self.operands[index].encode(argument, self.shape, fields)
        bits = 0
        for name, shift, mask, low in self.pattern.parts:
            if name in fields:
                bits |= (fields[name] >> low & mask) << shift
        return bits

    def arguments(self, fields: Fields) -> tuple[Argument, ...]:
        """Raises Reserved if the fields hold something that this form cannot say."""
        return tuple([operand.decode(fields, self.shape) for operand in self.operands])


def _base_row(alias: Alias, shape: Shape) -> Row:
    filled = {field for operand in alias.operands for field in operand.fields} | alias.pins.keys()
    for row in sorted(_rows_by_opcode(shape.scalable)[alias.base], key=lambda row: shape not in row.shapes):
        if isinstance(row, Row) and any(own.bits == shape.bits for own in row.shapes):
            named = {part.name for part in row.pattern.parts}
            same_bank = alias.shapes[0].pins.keys() == row.shapes[0].pins.keys()
            if same_bank and filled <= named <= filled | shape.pins.keys():
                return row
    raise AssertionError(f"no row of {alias.base} has the fields of its alias {alias.opcode}")


@cache
def _rows(scalable: bool) -> list[Entry]:
    return [row for rows in groups(scalable).values() for row in rows]


@cache
def _rows_by_opcode(scalable: bool) -> dict[str, list[Entry]]:
    index = defaultdict(list)
    for row in _rows(scalable):
        index[row.opcode].append(row)
    return index


def _by_mnemonic(rows: Iterable[Entry]) -> dict[str, list[Entry]]:
    index: dict[str, list[Entry]] = {}
    for row in rows:
        suffixes = dict.fromkeys(shape.suffix for shape in row.shapes) if "*" in row.opcode else [""]
        for suffix in suffixes:
            index.setdefault(row.opcode.replace("*", suffix), []).append(row)
    return index


@cache
def _part_by_mnemonic(scalable: bool) -> dict[str, list[Entry]]:
    return _by_mnemonic(_rows(scalable))


@cache
def rows_by_mnemonic() -> dict[str, list[Entry]]:
    return _by_mnemonic([*_rows(scalable=False), *_rows(scalable=True)])


@cache
def forms_of(row: Entry) -> tuple[Form, ...]:
    return tuple(Form(row, shape) for shape in row.shapes)


@cache
def _part_named(mnemonic: str, scalable: bool) -> tuple[Form, ...]:
    rows = _part_by_mnemonic(scalable).get(mnemonic, ())
    return tuple(form for row in rows for form in forms_of(row) if form.mnemonic == mnemonic)


def forms_named(mnemonic: str) -> tuple[Form, ...]:
    return _part_named(mnemonic, False) + _part_named(mnemonic, True)


def forms_for(mnemonic: str, kinds: Sequence[str] = ()) -> tuple[Form, ...]:
    """SVE's forms of a mnemonic, if these kinds of argument are SVE's or it has no others. Else those others."""
    is_loaded = len(kinds) > 1 and kinds[0] in ("z", "p")  # Anywhere else, a bare `p1` may be a symbol.
    if is_loaded or any(kind.startswith(("z.", "p.")) for kind in kinds):
        return _part_named(mnemonic, True)
    return _part_named(mnemonic, False) or _part_named(mnemonic, True)


def forms_matching(word: int) -> Iterator[Form]:
    """The forms of base rows whose fixed bits the word has. Their operands may still find it reserved."""
    for row in _rows_starting(word & _INDEXED_BITS):
        if row.pattern.matches(word):
            yield from (form for form in forms_of(row) if form.pattern.matches(word))


@cache
def _rows_starting(top: int) -> tuple[Row, ...]:
    rows = (row for row in _rows(SVE_SPACE.matches(top)) if isinstance(row, Row))
    return tuple(row for row in rows if not (top ^ row.pattern.value) & row.pattern.mask & _INDEXED_BITS)


@cache
def printed_aliases(base: Entry) -> tuple[Form, ...]:
    rows = _rows(base.shapes[0].scalable)
    aliases = (row for row in rows if isinstance(row, Alias) and row.printed and row.base == base.opcode)
    return tuple(form for row in aliases for form in forms_of(row) if form.base is base)
