"""Go's instructions to words and back: find the row, and hand its base instructions to the one encoder."""

from collections.abc import Sequence
from functools import cache, lru_cache

from common.errors import EncodingError
from isa import codec
from isa.arguments import Argument, Imm, Mem, Reg, Shifted
from isa.diagnosis import closest, explain_count, explain_unknown
from isa.forms import forms_for
from isa.go.arguments import TMP, Address, GoArgument, Pair, render, spell
from isa.go.classes import OperandClass
from isa.go.pool import Literal
from isa.go.reading import guesses, readable_mnemonic
from isa.go.row import Form
from isa.go.table import ROWS
from isa.go.template import expand, literals, overwrites_tmp
from isa.scope import omitted_mnemonic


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
        raise explain_count(opcode, {len(form.classes) for form in forms}, len(arguments))
    for position, argument in enumerate(arguments):
        accepting = [form for form in candidates if form.classes[position].accepts(argument, form.shape)]
        if not accepting:
            raise _refusal(opcode, arguments, position, _expected([form.classes[position] for form in candidates]))
        candidates = accepting
    return candidates[0]


def literal(form: Form, arguments: Sequence[GoArgument]) -> Literal | None:
    """The constant that this instruction loads from memory, if any. The caller places it."""
    return next(iter(literals(form, arguments)), None)


def encode(form: Form, arguments: Sequence[GoArgument], pool: int = 0) -> tuple[int, ...]:
    """`pool` is the distance in bytes from the first word to the pooled `literal`.

    A shared literal is left to the linker: the first two words are `adrp` and a load or `add`, with zero offsets.
    """
    if overwrites_tmp(form):
        _refuse_tmp_as_source(form, arguments)
    _refuse_unpredictable(form, arguments)
    words: list[int] = []
    for step, sources in expand(form, arguments, pool):
        try:
            words += codec.encode(*step)
        except EncodingError as error:
            source = None if error.operand is None else dict(enumerate(sources)).get(error.operand)
            raise _refusal(form.opcode, arguments, source, f"in '{codec.render(*step)}', {error.cause}") from None
    return tuple(words)


@lru_cache(maxsize=1 << 16)
def text(word: int) -> str | None:
    """Go's spelling of exactly this word, or None if it has none. A target is `n(PC)`, counted in words."""
    found = [
        (form.opcode, arguments)
        for mnemonic, base_arguments in _base_spellings(word)
        for form in _forms_by_mnemonic().get(mnemonic, ())
        for arguments in guesses(form, base_arguments)
    ]
    found.sort(key=lambda instruction: len(instruction[1]))  # SXTB reads better than the SBFM that it is.
    return next((render(*instruction) for instruction in found if _encodes_to(word, *instruction)), None)


def _base_spellings(word: int) -> list[tuple[str, tuple[Argument, ...]]]:
    """Go has names for only some of the hints that have rows of their own, and numbers for all."""
    [hint] = forms_for("hint")
    numbers = hint.pattern.unpack(word).values() if hint.pattern.matches(word) else ()
    return [*codec.spellings(word), *((hint.mnemonic, (Imm(number),)) for number in numbers)]


@cache
def _forms_by_mnemonic() -> dict[str, list[Form]]:
    index: dict[str, list[Form]] = {}
    for form in (form for row in ROWS for form in row.forms()):
        if mnemonic := readable_mnemonic(form):
            index.setdefault(mnemonic, []).append(form)
    return index


def _encodes_to(word: int, opcode: str, arguments: Sequence[GoArgument]) -> bool:
    try:
        return encode(select(opcode, arguments), arguments) == (word,)
    except EncodingError:
        return False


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
        if name != "d" and TMP in _registers(arguments[position]):
            cause = (
                f"R27 cannot be a source here: this {form.opcode} is {form.size // 4} instructions and overwrites it"
            )
            raise EncodingError(cause, position, "keep the value in another register")


def _refuse_unpredictable(form: Form, arguments: Sequence[GoArgument]) -> None:
    """The manual leaves it open what happens when a register that an access writes has a second role in it."""
    data = [register for a in arguments if not isinstance(a, Mem) for register in _registers(a)]
    for name, position in form.positions.items():
        match arguments[position]:
            case Mem(register, _, "pre" | "post") if register in data:
                roles = "both the data and the base that is written back"
            case Pair(register, second) if name == "d" and register == second:
                roles = "loaded twice"
            case Reg() as register if name == "status" and sum(_registers(a).count(register) for a in arguments) > 1:
                roles = "both the status and a source"
            case _:
                continue
        raise EncodingError(f"{spell(register)} is {roles}, which is unpredictable", position)


def _registers(argument: GoArgument) -> list[Reg]:
    match argument:
        case Mem(Reg() as register) | Address(register) | Shifted(Reg() as register) | (Reg() as register):
            return [register]
        case Pair(first, second):
            return [first, second]
    return []


def _unknown_opcode(opcode: str) -> EncodingError:
    if reason := omitted_mnemonic(opcode.lower().removeprefix("v")):
        return EncodingError(f"{opcode} {reason}")
    return explain_unknown(opcode, closest(opcode, forms_by_opcode()) or closest(opcode.upper(), forms_by_opcode()))
