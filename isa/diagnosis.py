"""Says why no row encodes an instruction, and what was probably meant."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import replace

from common.errors import EncodingError
from isa.arguments import SP, Argument, Reg, Vec
from isa.forms import Form, forms_named, rows_by_mnemonic
from isa.operands.base import Unfit
from isa.scope import omitted_mnemonic, omitted_statement

_KIND_WORDS = {
    "#": "an immediate",
    "#.": "a floating-point constant",
    "#, shift": "a shifted immediate",
    "label": "a label",
    "name": "a keyword",
    "[x, #]": "an address such as [x1] or [x1, #8]",
    "[x, r]": "an address such as [x1, x2]",
    "[x, #]!": "an address such as [x1, #8]!",
    "[x], #": "an address such as [x1], #8",
    "[x], r": "an address such as [x1], x2",
}
_FROM_OTHER_MACHINES = {
    "push": "str or stp, with [sp, #-16]!",
    "pop": "ldr or ldp, with [sp], #16",
    "jmp": "b",
    "call": "bl",
    "xor": "eor",
    "or": "orr",
    "div": "sdiv or udiv",
    "swi": "svc",
    "syscall": "svc",
}
_MOST_ALTERNATIVES = 4
_LONGEST_SLIP = 100


def explain_unfit(mnemonic: str, arguments: Sequence[Argument], refusals: Sequence[Unfit]) -> EncodingError:
    """Some forms take arguments of these kinds, but not these values. Those that got furthest say what they need."""
    index = max(refusal.index for refusal in refusals)
    return _must_be(mnemonic, arguments, index, (refusal.wanted for refusal in refusals if refusal.index == index))


def explain_mismatch(mnemonic: str, arguments: Sequence[Argument]) -> EncodingError:
    """No form takes arguments of these kinds."""
    forms = forms_named(mnemonic)
    if not forms:
        return _unknown(mnemonic)
    if reason := omitted_statement(f"{mnemonic} {', '.join(map(str, arguments))}"):
        return EncodingError(f"this {mnemonic} {reason}")
    wrong = {form: _wrong_positions(form, arguments) for form in forms if len(form.operands) == len(arguments)}
    if not wrong:
        return explain_count(mnemonic, {len(form.operands) for form in forms}, len(arguments))
    nearest = min(wrong.values(), key=lambda positions: (len(positions), -positions[0]))
    index = nearest[0]
    kinds = [form.operands[index].kinds(form.shape)[0] for form in wrong if wrong[form] == nearest]
    error = _must_be(mnemonic, arguments, index, map(_describe, kinds))
    error.hint = _same_register(arguments[index], kinds)
    return error


def explain_count(mnemonic: str, counts: Set[int], given: int) -> EncodingError:
    allowed = " or ".join(map(str, sorted(counts)))
    return EncodingError(f"{mnemonic} takes {allowed} {'operand' if counts == {1} else 'operands'}, not {given}")


def explain_unknown(mnemonic: str, meant: str | None) -> EncodingError:
    return EncodingError(f"unknown instruction '{mnemonic}'", hint=f"did you mean {meant}?" if meant else None)


def did_you_mean(word: str, names: Iterable[str]) -> str | None:
    close = closest(word, names)
    return f"did you mean '{close}'?" if close else None


def closest(word: str, names: Iterable[str]) -> str | None:
    """The name that `word` is most likely a slip for. Letters swapped or in the wrong case come first."""
    from difflib import get_close_matches

    if len(word) > _LONGEST_SLIP:
        return None
    letters, used = sorted(word.lower()), set(word.lower())
    # difflib is slow, so it sees only names that have most of the word's letters.
    near = [name for name in names if 3 * len(used.difference(name.lower())) <= len(word) and name != word]
    near = [name for name in near if len(name) <= 2 * len(word)]
    shuffled = [name for name in near if len(name) == len(word) and sorted(name.lower()) == letters]
    close = get_close_matches(word, shuffled, n=1, cutoff=0) or get_close_matches(word, near, n=1, cutoff=0.66)
    return close[0] if close else None


def _unknown(mnemonic: str) -> EncodingError:
    if reason := omitted_mnemonic(mnemonic):
        return EncodingError(f"{mnemonic} {reason}")
    return explain_unknown(mnemonic, _FROM_OTHER_MACHINES.get(mnemonic) or closest(mnemonic, rows_by_mnemonic()))


def _wrong_positions(form: Form, arguments: Sequence[Argument]) -> list[int]:
    return [i for i, argument in enumerate(arguments) if argument.kind not in form.operands[i].kinds(form.shape)]


def _must_be(mnemonic: str, arguments: Sequence[Argument], index: int, wanted: Iterable[str]) -> EncodingError:
    alternatives = ", or ".join(list(dict.fromkeys(wanted))[:_MOST_ALTERNATIVES])
    return EncodingError(f"operand {index + 1} of {mnemonic} must be {alternatives}, not '{arguments[index]}'", index)


def _describe(kind: str) -> str:
    if kind in _KIND_WORDS:
        return _KIND_WORDS[kind]
    if len(kind) == 1:
        return f"{'an' if kind in 'xhs' else 'a'} {kind} register"
    return "of the form " + kind.replace("v.", "vN.").replace("[]", "[i]")


def _same_register(argument: Argument, kinds: Sequence[str]) -> str | None:
    """The argument's register in a width that would do."""
    for kind in kinds:
        if isinstance(argument, Reg) and len(kind) == 1 and kind != "#":
            if (kind in "wx") == (argument.bank in "wx") and argument.number != SP:
                return f"did you mean {replace(argument, bank=kind)}?"
        elif isinstance(argument, Vec) and kind.startswith("v.") and not kind.endswith("]"):
            return f"did you mean {replace(argument, arrangement=kind[2:])}?"
    return None
