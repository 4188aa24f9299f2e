"""The rows of either syntax as text, for `optab isa`."""

from collections.abc import Iterator
from typing import NamedTuple

from isa.forms import forms_named, rows_by_mnemonic
from isa.go.codec import forms_by_opcode
from isa.go.template import describe
from isa.row import Alias, Row


class Listed(NamedTuple):
    cells: tuple[str, ...]  # The opcode comes first.
    detail: str


GNU_COLUMNS = Listed(("opcode", "operand classes", "size", "timing"), "bits (shapes)")
GO_COLUMNS = Listed(("opcode", "operand classes", "size"), "base instructions")


def gnu_rows() -> Iterator[Listed]:
    for mnemonic, rows in sorted(rows_by_mnemonic().items()):
        for row in rows:
            forms = [form for form in forms_named(mnemonic) if form.row is row]
            classes = ", ".join(operand.name for operand in forms[0].operands)
            timing = forms[0].base.timing if forms[0].base else ""
            bits = row.bits if isinstance(row, Row) else f"alias of {row.base}" if isinstance(row, Alias) else "macro"
            shapes = " ".join(dict.fromkeys(form.shape.name for form in forms))
            yield Listed((mnemonic, classes, str(row.size), timing), f"{bits} ({shapes})" if shapes else bits)


def go_rows() -> Iterator[Listed]:
    for opcode, forms in sorted(forms_by_opcode().items()):
        for form in forms:
            classes = ", ".join(operand_class.name for operand_class in form.classes)
            yield Listed((opcode, classes, str(form.size)), describe(form))
