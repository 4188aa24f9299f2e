"""Hypothesis strategies for the table's instructions, to property-test encoders, decoders and kernels with."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from common.errors import Error
from isa import codec
from isa.diagnosis import did_you_mean
from isa.features import FEATURES
from isa.forms import Form, forms_named, forms_of, rows_by_mnemonic
from isa.table import groups
from isa.table.whole import ROWS, ROWS_BY_GROUP
from optab.sampling import arguments_near, field_masks
from simulator.timing.cores import load_core

try:
    from hypothesis import strategies as st
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(
        "optab.testing needs Hypothesis: pip install 'optab[testing]'", name="hypothesis"
    ) from missing

__all__ = ["GROUPS", "Instruction", "instructions", "mnemonics", "texts", "words"]

# `simd` and `sve` stand for all of the groups whose names start so.
GROUPS = tuple(sorted({name for group in ROWS_BY_GROUP for name in (group, group.partition("_")[0])}))
_SVE_ROWS = {row for rows in groups(scalable=True).values() for row in rows}


class Instruction(NamedTuple):
    """A line in GNU syntax, and the word that it assembles to."""

    mnemonic: str
    text: str
    word: int

    def __repr__(self) -> str:
        return f"Instruction(mnemonic={self.mnemonic!r}, text={self.text!r}, word={self.word:#010x})"


def instructions(*mnemonics: str, group: str | None = None, core: str | None = None) -> st.SearchStrategy[Instruction]:
    """Instructions with any of these mnemonics, or with any at all, in every form and with any valid operands.

    `group`, one of `GROUPS`, keeps to a part of the table, and `core` to what that core has. A mnemonic that SVE
    shares, such as `add`, gets SVE's forms only if the group asks for them. An example shrinks towards the first
    mnemonic and form, and towards low registers and small immediates.
    """
    choices = list(_forms(mnemonics, group, core).values())
    # The mnemonic comes first, so that one with many forms is no likelier than another.
    return st.one_of([st.one_of([_instruction(form) for form in forms]) for forms in choices])


def texts(*mnemonics: str, group: str | None = None, core: str | None = None) -> st.SearchStrategy[str]:
    """The text of each of `instructions`."""
    return instructions(*mnemonics, group=group, core=core).map(lambda instruction: instruction.text)


def words(*mnemonics: str, group: str | None = None, core: str | None = None) -> st.SearchStrategy[int]:
    """The word of each of `instructions`."""
    return instructions(*mnemonics, group=group, core=core).map(lambda instruction: instruction.word)


def mnemonics(*, group: str | None = None, core: str | None = None) -> list[str]:
    """The mnemonics that `instructions` draws from, in the table's order."""
    return list(_forms((), group, core))


def _forms(names: Sequence[str], group: str | None, core: str | None) -> dict[str, list[Form]]:
    """By mnemonic. A macro is left out: it has no one word, and no other assembler knows it."""
    named = [form for name in names for form in forms_named(_known("mnemonic", name, rows_by_mnemonic()))]
    rows = set(ROWS)
    if group is not None:
        prefix = _known("group", group, GROUPS) + "_"
        rows = {row for name, members in ROWS_BY_GROUP.items() if f"{name}_".startswith(prefix) for row in members}
    features = FEATURES if core in (None, "none") else load_core(str(core)).features
    found: dict[str, list[Form]] = {}
    for form in named or (form for row in ROWS if row in rows for form in forms_of(row)):
        if form.base and form.row in rows and form.feature in features:
            found.setdefault(form.mnemonic, []).append(form)
    if names:
        found = {name: [form for form in forms if form.row not in _SVE_ROWS] or forms for name, forms in found.items()}
    if lacking := [name for name in names if name.lower() not in found]:
        where = (f" in the group '{group}'" if group else "") + (f" on {core}" if core else "")
        raise Error(f"error: '{lacking[0]}' is not a single instruction{where}")
    if not found:
        raise Error(f"error: {core} has no instruction in the group '{group}'")
    return found


def _known(what: str, name: str, known: Collection[str]) -> str:
    if not isinstance(name, str):
        raise Error(f"error: a {what} is a str, not {type(name).__name__}")
    if name.lower() not in known:
        hint = did_you_mean(name.lower(), known) or "optab.testing.mnemonics() and GROUPS list the names"
        raise Error(f"error: unknown {what} '{name}'; {hint}")
    return name.lower()


@st.composite
def _instruction(draw: st.DrawFn, form: Form) -> Instruction:
    arguments = arguments_near(form, {name: draw(st.integers(0, mask)) for name, mask in field_masks(form).items()})
    (word,) = codec.encode(form.mnemonic, arguments)
    return Instruction(form.mnemonic, codec.render(form.mnemonic, arguments), word)
