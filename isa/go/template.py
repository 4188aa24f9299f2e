"""The `base` column of a row: base instructions in GNU's order, over the row's named operands.

    sdiv R27, Rn, Rm; msub Rd, R27, Rm, Rn

| Text | Stands for |
|---|---|
| `op`, `ldr*` | The opcode's own base mnemonic; a mnemonic with the shape's tail |
| `Rn`, `R27`, `Rzr` | Operand `n` or a fixed register, at the shape's width |
| `Xn`, `Wn`, `Hn`, `Sn`, `Dn` | The same at a fixed width |
| `[X27]` | The memory that R27 points to |
| `c`, `#7` | Operand `c` as it stands; a fixed number |
| `low(c)` | A part of operand `c`, from `VIEWS` |
| `build Rd, c` | The moves that make a constant |

A template is data and not code so that it can be read in both directions.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from isa.arguments import EXTENDS, ZR, Argument, Imm, Mem, Reg, Shifted
from isa.go.arguments import TMP, Address, GoArgument, displacement
from isa.go.constants import Step, build, halfword, halves_unlike, unsigned
from isa.go.row import Form
from isa.go.shapes import Shape

_FIXED_REGISTERS = {"27": TMP, "30": Reg("x", 30), "zr": Reg("x", ZR)}


class Term(NamedTuple):
    operand: str | None  # The name of the operand that it is made from, if any.
    make: Callable[[Any, Shape], Argument]


def _twelve_bits(value: int) -> Imm | Shifted:
    return Shifted(Imm(value >> 12), "lsl", 12) if abs(value) > 0xFFF else Imm(value)


def _far_part(address: Mem | Address, shape: Shape) -> int:
    """What must be added to the base to bring the rest of the offset within a scaled 12-bit field."""
    offset = displacement(address)
    return min(offset - offset % (0x1000 * shape.access), 0xFFF000)


# fmt: off
VIEWS: dict[str, Callable[[Any, Shape], Argument]] = {
    "imm12":    lambda c, shape: _twelve_bits(unsigned(c.value, shape.bits)),
    "low":      lambda c, _:     Imm(c.value & 0xFFF),
    "high":     lambda c, _:     _twelve_bits(c.value & 0xFFF000),
    "mask":     lambda c, shape: Imm(unsigned(c.value, shape.bits)),
    "not":      lambda c, shape: Imm(unsigned(~c.value, shape.bits)),
    "half":     lambda c, _:     halfword(c.value, halves_unlike(0, c.value, 64)[0]),
    "base":     lambda a, _:     a.base,
    "offset":   lambda a, _:     _twelve_bits(displacement(a)),
    "page":     lambda a, _:     _twelve_bits(displacement(a) & 0xFFF000),
    "inpage":   lambda a, _:     Imm(displacement(a) & 0xFFF),
    "far":      lambda a, shape: _twelve_bits(_far_part(a, shape)),
    "near":     lambda a, shape: Mem(TMP, Imm(displacement(a) - _far_part(a, shape))),
}
# fmt: on


def expand(form: Form, arguments: Sequence[GoArgument]) -> Iterator[tuple[Step, list[int | None]]]:
    """Each base instruction, and for each of its arguments the position of the Go operand that it came from."""
    for mnemonic, terms in _parse(form.base):
        sources = [None if term.operand is None else form.positions[term.operand] for term in terms]
        made = tuple(
            term.make(None if source is None else arguments[source], form.shape)
            for term, source in zip(terms, sources, strict=True)
        )
        match mnemonic, made:
            case "build", (Reg() as target, Imm(value)):
                yield from ((step, sources[:1]) for step in build(target, value))
            case "op", _:
                yield (form.mnemonic, made), sources
            case _:
                yield (mnemonic.replace("*", form.shape.tail), made), sources


def describe(form: Form) -> str:
    """The template with this form's mnemonics and register widths."""
    text = re.sub(r"\bop\b", form.mnemonic, form.base).replace("*", form.shape.tail)
    return text.replace(" R", f" {form.shape.bank.upper()}")


def overwrites_tmp(form: Form) -> bool:
    return "27," in form.base


@cache
def _parse(template: str) -> list[tuple[str, list[Term]]]:
    steps = [step.replace(",", "").split() for step in template.split(";")]
    return [(mnemonic, [_term(text) for text in terms]) for mnemonic, *terms in steps]


def _term(text: str) -> Term:
    if text.startswith("#"):
        return Term(None, lambda *_: Imm(int(text[1:])))
    if text == "[X27]":
        return Term(None, lambda *_: Mem(TMP))
    if text.endswith(")"):
        view, name = text[:-1].split("(")
        return Term(name, VIEWS[view])
    if text.islower():
        return Term(text, _unchanged)
    letter, name = text[0].lower(), text[1:]
    fixed = _FIXED_REGISTERS.get(name)
    return Term(None if fixed else name, lambda a, shape: _sized(fixed or a, shape.bank if letter == "r" else letter))


def _unchanged(argument: Argument, _shape: Shape) -> Argument:
    if isinstance(argument, Mem) and isinstance(argument.offset, Shifted):
        return Mem(argument.base, _sized(argument.offset, "x"))
    return argument


def _sized(argument: Argument, bank: str) -> Reg | Shifted:
    match argument:
        case Shifted(register, how, amount):
            narrow = how in EXTENDS and not how.endswith("x")
            return Shifted(Reg("w" if narrow else bank, _number(register)), how, amount)
        case _:
            return Reg(bank, _number(argument))


def _number(argument: Argument) -> int:
    return argument.number if isinstance(argument, Reg) else ZR  # Where a class takes $0 for a register.
