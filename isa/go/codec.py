"""Encoding of Go's instructions: find the row, and hand its base instructions to the one encoder."""

from collections.abc import Sequence
from functools import cache

from isa import codec
from isa.arguments import Mem, Shifted
from isa.errors import EncodingError
from isa.go.arguments import TMP, Address, GoArgument, spell
from isa.go.classes import OperandClass
from isa.go.pool import Literal
from isa.go.row import Form
from isa.go.table import ROWS
from isa.go.template import expand, overwrites_tmp


@cache
def forms_by_opcode() -> dict[str, list[Form]]:
    index: dict[str, list[Form]] = {}
    for row in ROWS:
        for form in row.forms():
            index.setdefault(form.opcode, []).append(form)
    return index


def select(opcode: str, arguments: Sequence[GoArgument]) -> Form:
    """The first form that takes these arguments. Its size does not depend on where a label lies."""
    forms = forms_by_opcode().get(opcode)
    if forms is None:
        raise _unknown_opcode(opcode)
    candidates = [form for form in forms if len(form.classes) == len(arguments)]
    if not candidates:
        counts = " or ".join(map(str, sorted({len(form.classes) for form in forms})))
        raise EncodingError(f"{opcode} takes {counts} operand{'' if counts == '1' else 's'}, not {len(arguments)}")
    for position, argument in enumerate(arguments):
        accepting = [form for form in candidates if form.classes[position].accepts(argument, form.shape)]
        if not accepting:
            raise _refusal(opcode, arguments, position, _expected([form.classes[position] for form in candidates]))
        candidates = accepting
    return candidates[0]


def literal(form: Form, arguments: Sequence[GoArgument]) -> Literal | None:
    """The constant that this instruction loads from memory, if any. The caller places it."""
    return None


def encode(form: Form, arguments: Sequence[GoArgument], pool: int = 0) -> tuple[int, ...]:
    """`pool` is the distance in bytes from the first word to the pooled `literal`.

    A shared literal is left to the linker instead: the two words are an `adrp` and a load, with zero offsets.
    """
    if overwrites_tmp(form):
        _refuse_tmp_as_source(form, arguments)
    _refuse_write_back_overlap(arguments)
    words: list[int] = []
    for step, sources in expand(form, arguments):
        try:
            words += codec.encode(*step)
        except EncodingError as error:
            source = None if error.operand is None else dict(enumerate(sources)).get(error.operand)
            raise _refusal(form.opcode, arguments, source, f"in '{codec.render(*step)}', {error.cause}") from None
    return tuple(words)


def _refusal(opcode: str, arguments: Sequence[GoArgument], position: int | None, hint: str) -> EncodingError:
    what = "these operands" if position is None else f"{spell(arguments[position])} as operand {position + 1}"
    return EncodingError(f"{opcode} cannot take {what}", position, hint)


def _expected(classes: Sequence[OperandClass]) -> str:
    meanings = dict.fromkeys(operand_class.meaning for operand_class in classes)
    if len(meanings) <= 3:
        return f"expected {'; '.join(meanings)}"
    return f"expected one of the classes {' '.join(dict.fromkeys(operand_class.name for operand_class in classes))}"


def _refuse_tmp_as_source(form: Form, arguments: Sequence[GoArgument]) -> None:
    for name, position in form.positions.items():
        if name != "d" and _reads_tmp(arguments[position]):
            cause = (
                f"R27 cannot be a source here: this {form.opcode} is {form.size // 4} instructions and overwrites it"
            )
            raise EncodingError(cause, position, "keep the value in another register")


def _refuse_write_back_overlap(arguments: Sequence[GoArgument]) -> None:
    for position, address in enumerate(arguments):
        if isinstance(address, Mem) and address.mode != "offset" and address.base in arguments:
            cause = f"{spell(address.base)} is both the data and the base that is written back, which is unpredictable"
            raise EncodingError(cause, position)


def _reads_tmp(argument: GoArgument) -> bool:
    match argument:
        case Mem(register) | Address(register) | Shifted(register):
            return register == TMP
    return argument == TMP


def _unknown_opcode(opcode: str) -> EncodingError:
    from difflib import get_close_matches

    close = get_close_matches(opcode.upper(), forms_by_opcode(), n=1)
    return EncodingError(f"unknown instruction '{opcode}'", hint=f"did you mean {close[0]}?" if close else None)
