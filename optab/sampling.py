"""Valid instructions drawn from the rows, so that a new row or operand class is sampled with no new code."""

from collections.abc import Callable
from random import Random

from common.errors import EncodingError
from isa import codec
from isa.arguments import Argument
from isa.effects import effects
from isa.forms import Form
from isa.operands.base import Fields, Reserved, Unfit
from isa.registers import MONITOR
from isa.row import Row

_ATTEMPTS = 5000


def field_masks(form: Form) -> dict[str, int]:
    """The largest value of each field that the form leaves open."""
    if form.base:
        return {field.name: field.mask for field in form.pattern.fields}
    return {name: (1 << width) - 1 for operand in form.operands for name, width in operand.widths.items()}


def _draw_field(mask: int, random: Random) -> int:
    if random.random() < 0.7:
        return random.randint(0, mask)
    return random.choice((0, 1, mask, mask, mask - 1, mask >> 1, (mask >> 1) + 1))


def _is_valid(form: Form, fields: Fields) -> bool:
    try:
        arguments = form.arguments(fields)
        if not isinstance(form.row, Row):
            form.fields(arguments)  # An alias or a macro may say less than its fields can hold.
    except (Reserved, Unfit):
        return False
    return True


def _draw_fields(form: Form, random: Random, accept: Callable[[Form, Fields], bool] = _is_valid) -> Fields:
    masks = field_masks(form)
    for _ in range(_ATTEMPTS):
        fields = {name: _draw_field(mask, random) for name, mask in masks.items()}
        if accept(form, fields):
            return fields
    raise AssertionError(f"{form} refused all of {_ATTEMPTS} random words")


def draw_word(form: Form, random: Random) -> int:
    """A word of a base row's form. It need not be the one that its text assembles to."""
    return form.pattern.pack(_draw_fields(form, random))


def draw_arguments(form: Form, random: Random) -> tuple[Argument, ...]:
    return form.arguments(_draw_fields(form, random))


def _is_defined(form: Form, fields: Fields) -> bool:
    try:
        return _is_valid(form, fields) and not any(
            map(unpredictable, codec.encode(form.mnemonic, form.arguments(fields)))
        )
    except EncodingError:
        return False


def arguments_near(form: Form, wanted: Fields) -> tuple[Argument, ...]:
    """The arguments that these fields spell, with some fields changed if that is needed for a defined instruction.

    Most values of some fields are reserved, so to refuse them would starve a search.
    """
    if _is_defined(form, wanted):
        return form.arguments(wanted)
    fields = _draw_fields(form, Random(str(wanted)), _is_defined)
    for name, value in wanted.items():
        # Back to what was wanted, or failing that to something small.
        trials = (fields | {name: each} for each in (value, 0, 1, 2))
        fields = next((trial for trial in trials if _is_defined(form, trial)), fields)
    return form.arguments(fields)


def unpredictable(word: int) -> bool:
    """Whether the architecture leaves open what a load or store with these overlapping registers does."""
    does, instruction = effects(word), codec.decode(word)
    if does is None or instruction is None or does.access is None:
        return False
    named = instruction.fields
    if does.access.loads and "u" in named and named["u"] == named.get("t"):
        return True  # Even of the zero register, whose writes are not recorded.
    written = [write.register for write in does.writes]
    bases = {write.register for write in does.writes if write.role == "base"}
    stored = {register for register, role in does.reads if role == "stored"}
    read = {register for register, _ in does.reads}
    status_is_stored = "s" in named and named["s"] in (named.get("t"), named.get("u"))  # Again, even wzr.
    status_overlaps = MONITOR in read and does.access.stores and (status_is_stored or (read - {MONITOR}) & set(written))
    return len(set(written)) < len(written) or bool(bases & stored or status_overlaps)
