"""The one encoder, and the decoder and printer. They know rows and operand classes, and no mnemonic."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

from common.errors import EncodingError
from isa.arguments import Argument
from isa.diagnosis import explain_mismatch, explain_unfit
from isa.forms import Form, forms_for, forms_matching, printed_aliases
from isa.operands.base import Fields, Reserved, Unfit
from isa.row import Macro


class Instruction(NamedTuple):
    form: Form
    fields: Fields
    arguments: tuple[Argument, ...]

    @property
    def mnemonic(self) -> str:
        return self.form.mnemonic


def encode(mnemonic: str, arguments: Sequence[Argument]) -> tuple[int, ...]:
    """The words of an instruction. Raises EncodingError."""
    form, fields = _fit(mnemonic, arguments)
    if isinstance(form.row, Macro):
        return tuple(word for step in form.row.steps(arguments) for word in encode(*step))
    return (form.pattern.pack(fields),)


def match(mnemonic: str, arguments: Sequence[Argument]) -> Form:
    """The form that `encode` uses: the first in the table that takes these arguments."""
    return _fit(mnemonic, arguments)[0]


def _fit(mnemonic: str, arguments: Sequence[Argument]) -> tuple[Form, Fields]:
    refusals = []
    for form in candidates(mnemonic, tuple([argument.kind for argument in arguments])):
        try:
            return form, form.fields(arguments)
        except Unfit as unfit:
            refusals.append(unfit.with_traceback(None))  # Its frames would hold every caller's data in a cycle.
    raise explain_unfit(mnemonic, arguments, refusals) if refusals else explain_mismatch(mnemonic, arguments)


@cache
def candidates(mnemonic: str, kinds: tuple[str, ...]) -> tuple[Form, ...]:
    """The forms that take these kinds of argument, in the order in which they are tried."""
    return tuple(form for form in forms_for(mnemonic, kinds) if form.takes(kinds))


@cache
def kinds_at(mnemonic: str, index: int) -> frozenset[str]:
    """What this position takes. SVE's forms count only for a mnemonic that has no others."""
    forms = [form for form in forms_for(mnemonic) if index < len(form.operands)]
    return frozenset(kind for form in forms for kind in form.operands[index].kinds(form.shape))


def readings(word: int) -> Iterator[Instruction]:
    """The word as each base row that claims it reads it. A sound table gives at most one."""
    return _read_as(forms_matching(word), word)


def _read_as(forms: Iterator[Form], word: int) -> Iterator[Instruction]:
    for form in forms:
        fields = form.pattern.unpack(word)
        with suppress(Reserved):
            yield Instruction(form, fields, form.arguments(fields))


@lru_cache(maxsize=1 << 16)
def decode(word: int) -> Instruction | None:
    """The word as its base row reads it, or None if it is undefined."""
    return next(readings(word), None)


@lru_cache(maxsize=16)  # A disassembler asks for a word's text, and then whether that is canonical.
def spellings(word: int) -> list[tuple[str, tuple[Argument, ...]]]:
    """Each mnemonic and arguments that mean this word: the preferred alias first, and the base row last."""
    instruction = decode(word)
    if instruction is None:
        return []
    matching = (form for form in printed_aliases(instruction.form.row) if form.pattern.matches(word))
    aliases = [(alias.mnemonic, alias.arguments) for alias in _read_as(matching, word)]
    return [alias for alias in aliases if _encodes_to(word, *alias)] + [(instruction.mnemonic, instruction.arguments)]


def _encodes_to(word: int, mnemonic: str, arguments: Sequence[Argument]) -> bool:
    try:
        return encode(mnemonic, arguments) == (word,)
    except EncodingError:
        return False


def render(mnemonic: str, arguments: Sequence[Argument]) -> str:
    return f"{mnemonic} {', '.join(map(str, arguments))}".rstrip()


def text(word: int) -> str | None:
    """The word in GNU syntax, or None if it is undefined."""
    ways = spellings(word)
    return render(*ways[0]) if ways else None


def text_or_inst(word: int) -> str:
    return text(word) or f".inst {word:#010x}"


def canonical(word: int) -> bool:
    """Whether the word's text assembles back to it."""
    ways = spellings(word)
    return len(ways) > 1 or (bool(ways) and _encodes_to(word, *ways[0]))  # An alias has been checked already.
