"""Templates read backwards: from the arguments of a base instruction to Go operands that might have made them.

These are guesses. `isa.go.codec.text` keeps one only if it encodes to the word again.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from isa.arguments import Argument, Imm, Lane, Mem, Name, Reg, Shifted
from isa.go.arguments import GoArgument, Pair
from isa.go.classes import SBRA
from isa.go.row import Form
from isa.go.template import Term, steps

_NAMED_VALUES = 32  # A keyword may stand for a number, as a barrier's or a prefetch's does. None needs more bits.


def _registers(register: Reg) -> list[Reg]:
    return [Reg(bank, register.number) for bank in ("x" if register.bank in "wx" else "dv")]


def _sized(argument: Argument, _earlier: object) -> Sequence[GoArgument]:
    match argument:
        case Reg():
            return _registers(argument)
        case Shifted(Reg(_, number)):
            return [replace(argument, operand=Reg("x", number))]
    return []


def _unchanged(argument: Argument, _earlier: object) -> Sequence[GoArgument]:
    match argument:
        case Mem(_, None):
            return [replace(argument, offset=Imm(0))]
        case Mem(_, Shifted(Reg(_, number)) as index):
            return [replace(argument, offset=replace(index, operand=Reg("x", number)))]
        case Name():
            return [argument, *map(Imm, range(_NAMED_VALUES))]
    return [argument]


def _number(argument: Argument, _earlier: object) -> Sequence[GoArgument]:
    match argument:
        case Imm():
            return [argument]
        case Shifted(Imm(value), "lsl", int(amount)):
            return [Imm(value << amount)]
    return []


# Each takes a base argument, and what an earlier term made of the same operand. A row with any other view is not read.
# fmt: off
_INVERSES: dict[str, Callable[[Any, Any], Sequence[GoArgument]]] = {
    "sized":   _sized,
    "same":    _unchanged,
    "at":      _unchanged,
    "table":   _unchanged,
    "stepped": _unchanged,
    "nudged":  _unchanged,
    "imm12":   _number,
    "mask":    _number,
    "half":    _number,
    "base":    lambda r, _:    [Mem(r, Imm(0))],
    "lane":    lambda t, _:    [] if t.index is None else [Lane(t.first, t.arrangement, t.index)],
    "first":   lambda r, _:    [Pair(first, first) for first in _registers(r)],
    "second":  lambda r, pair: [Pair(pair.first, Reg(pair.first.bank, r.number))],
}
# fmt: on


def readable_mnemonic(form: Form) -> str | None:
    """The base mnemonic that this form spells, if it is one word and leaves no operand out."""
    if form.size != 4 or len(form.positions) != len(form.classes):
        return None
    if SBRA in form.classes[:-1]:  # Go resolves n(PC) only as the last operand.
        return None
    [(mnemonic, terms)] = steps(form)
    recovered = {term.operands[0] for term in terms if term.view in _INVERSES}
    if recovered != form.positions.keys():
        return None
    return "mov" if mnemonic == "build" else mnemonic


def guesses(form: Form, arguments: Sequence[Argument]) -> Iterator[list[GoArgument]]:
    """Operands for `form`, in Go's order, each of its class."""
    [(_, terms)] = steps(form)
    if len(terms) == len(arguments):
        for found in _assignments(form, list(zip(terms, arguments, strict=True)), {}):
            yield [found[position] for position in range(len(form.classes))]


def _assignments(
    form: Form, rest: list[tuple[Term, Argument]], found: dict[int, GoArgument]
) -> Iterator[dict[int, GoArgument]]:
    if not rest:
        yield found
        return
    term, argument = rest[0]
    if not term.operands:
        yield from _assignments(form, rest[1:], found)
        return
    position = form.positions[term.operands[0]]
    for operand in _INVERSES[term.view](argument, found.get(position)):
        if form.classes[position].accepts(operand, form.shape):
            yield from _assignments(form, rest[1:], found | {position: operand})
