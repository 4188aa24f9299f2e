"""Says why no row encodes an instruction, and what was probably meant."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from itertools import pairwise, product

from common.errors import EncodingError
from isa.arguments import SP, Argument, Mem, PReg, Reg, Vec, ZList, ZReg
from isa.forms import Form, forms_for, forms_named, rows_by_mnemonic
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
    "[x, #, mul vl]": "an address such as [x1] or [x1, #1, mul vl]",
    "[x, z.s]": "an address such as [x1, z2.s, uxtw]",
    "[x, z.d]": "an address such as [x1, z2.d]",
    **{f"[z.{element}, #]": f"an address such as [z1.{element}] or [z1.{element}, #8]" for element in "sd"},
    **{f"[z.{element}, r]": f"an address such as [z1.{element}, x2]" for element in "sd"},
    **{f"[z.{element}, z.{element}]": f"an address such as [z1.{element}, z2.{element}]" for element in "sd"},
    "name, mul": "a pattern with a multiplier, such as all, mul #2",
    "z": "a z register with no element",
    "p": "a predicate with no suffix",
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
_LEADS = ("of the form ", "an address such as ", "a list such as ", "indexed by ")
_MOST_ALTERNATIVES = 4
_LONGEST_SLIP = 100


def explain_unfit(mnemonic: str, arguments: Sequence[Argument], refusals: Sequence[Unfit]) -> EncodingError:
    """Some forms take arguments of these kinds, but not these values. Those that got furthest say what they need."""
    if error := _out_of_scope(mnemonic, arguments):
        return error
    index = max(refusal.index for refusal in refusals)
    return _must_be(mnemonic, arguments, index, (refusal.wanted for refusal in refusals if refusal.index == index))


def explain_mismatch(mnemonic: str, arguments: Sequence[Argument]) -> EncodingError:
    """No form takes arguments of these kinds."""
    forms = forms_for(mnemonic, [argument.kind for argument in arguments]) or forms_named(mnemonic)
    if not forms and (reason := omitted_mnemonic(mnemonic)):
        return EncodingError(f"{mnemonic} {reason}")
    if (index := _multi_vector(forms_named(mnemonic), arguments)) is not None:
        return EncodingError(f"{mnemonic} on a list of several vectors belongs to SME, which is out of scope", index)
    if not forms:
        return explain_unknown(mnemonic, _FROM_OTHER_MACHINES.get(mnemonic) or closest(mnemonic, rows_by_mnemonic()))
    if error := _out_of_scope(mnemonic, arguments):
        return error
    wrong = {form: _wrong_positions(form, arguments) for form in forms if len(form.operands) == len(arguments)}
    if not wrong:
        error = explain_count(mnemonic, {len(form.operands) for form in forms}, len(arguments))
        error.hint = _with_predicate(forms, arguments)
        return error
    nearest = min(wrong.values(), key=lambda positions: (len(positions), -positions[0]))
    index = nearest[0]
    kinds = [form.operands[index].kinds(form.shape)[0] for form in wrong if wrong[form] == nearest]
    error = _must_be(mnemonic, arguments, index, map(_describe, kinds))
    error.hint = _same_register(arguments[index], kinds) or _with_predicate(forms, arguments)
    return error


def _out_of_scope(mnemonic: str, arguments: Sequence[Argument]) -> EncodingError | None:
    reason = omitted_statement(f"{mnemonic} {', '.join(map(str, arguments))}")
    return EncodingError(f"this {mnemonic} {reason}") if reason else None


def _with_predicate(forms: Sequence[Form], arguments: Sequence[Argument]) -> str | None:
    """A hint, if all that is amiss is a governing predicate."""
    for form, suffix in product(forms, ("/m", "/z", "")):
        governor = PReg(0, suffix)
        if len(arguments) > 1 and form.takes([each.kind for each in (arguments[0], governor, *arguments[1:])]):
            return f"did you mean to put a predicate, such as {governor}, after {arguments[0]}?"
    return None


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


def _multi_vector(forms: Sequence[Form], arguments: Sequence[Argument]) -> int | None:
    """The position of a list of SME's sizes, if no form takes several registers there."""
    if not forms and any(isinstance(argument, Mem) for argument in arguments):
        return None  # More likely a slip for ld2w or its kin.
    for index, argument in enumerate(arguments):
        if isinstance(argument, ZList) and argument.count in (2, 4):
            kinds = (form.operands[index].kinds(form.shape)[0] for form in forms if index < len(form.operands))
            if not any(re.match(r"\{[2-4]", kind) for kind in kinds):
                return index
    return None


def _wrong_positions(form: Form, arguments: Sequence[Argument]) -> list[int]:
    return [i for i, argument in enumerate(arguments) if argument.kind not in form.operands[i].kinds(form.shape)]


def _must_be(mnemonic: str, arguments: Sequence[Argument], index: int, wanted: Iterable[str]) -> EncodingError:
    alternatives = ", or ".join(_without_repeats(list(dict.fromkeys(wanted))[:_MOST_ALTERNATIVES]))
    return EncodingError(f"operand {index + 1} of {mnemonic} must be {alternatives}, not '{arguments[index]}'", index)


def _without_repeats(alternatives: Sequence[str]) -> Iterator[str]:
    """Each, less any opening words that the one before it had."""
    for before, alternative in pairwise(["", *alternatives]):
        yield alternative.removeprefix(next((lead for lead in _LEADS if before.startswith(lead)), ""))


def _describe(kind: str) -> str:
    if kind in _KIND_WORDS:
        return _KIND_WORDS[kind]
    if len(kind) == 1:
        return f"{'an' if kind in 'xhs' else 'a'} {kind} register"
    if listed := re.fullmatch(r"\{(\d) z\.(\w)\}", kind):
        return f"a list such as {ZList(0, int(listed[1]), listed[2])}"
    if kind[0] in "zp":
        kind = f"{kind[0]}N{kind[1:]}"
    return "of the form " + kind.replace("v.", "vN.").replace("[]", "[i]")


def _same_register(argument: Argument, kinds: Sequence[str]) -> str | None:
    """The argument's register in a width that would do."""
    for kind in kinds:
        if isinstance(argument, Reg) and len(kind) == 1 and kind != "#":
            if (kind in "wx") == (argument.bank in "wx") and argument.number != SP:
                return f"did you mean {replace(argument, bank=kind)}?"
        elif isinstance(argument, Vec) and kind.startswith("v.") and not kind.endswith("]"):
            return f"did you mean {replace(argument, arrangement=kind[2:])}?"
        elif isinstance(argument, ZReg) and kind[0] == "z" and kind.endswith("]") == (argument.index is not None):
            return f"did you mean {replace(argument, element=kind[2:3])}?"
        elif isinstance(argument, PReg) and kind[0] == "p":
            return f"did you mean {replace(argument, suffix=kind[1:])}?"
    return None
