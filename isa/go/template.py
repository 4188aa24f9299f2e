"""The `base` column of a row: base instructions in GNU's order, over the row's named operands.

    sdiv R27, Rn, Rm; msub Rd, R27, Rm, Rn

| Text | Stands for |
|---|---|
| `op`, `ldr*` | The opcode's own base mnemonic; `*` is the shape's tail |
| `Rn`, `R27`, `Rzr` | Operand `n` or a fixed register, at the shape's width |
| `Xn`, `Wn`, `Hn`, `Sn`, `Dn` | The same at a fixed width |
| `Gn`, `Vn.4s` | The general register that holds one element; a vector in a fixed arrangement |
| `[X27]`, `X27.uxtx` | The memory that R27 points to; R27 as an extended register |
| `c`, `#7` | Operand `c` as it stands; a fixed number |
| `low(c)` | A part of operand `c`, from `VIEWS` |
| `build Rd, c` | The moves that make a constant |
| `fetch distance(a)` | The load of a pooled constant into R27 |

A template is data and not code so that it can be read in both directions.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from isa.arguments import ELEMENT_BITS, EXTENDS, ZR, Argument, Imm, Mem, Reg, Rel, Shifted, Vec, VecList
from isa.go.arguments import TMP, Address, GoArgument, displacement
from isa.go.constants import Step, build, halfword, halves_unlike, unsigned
from isa.go.pool import Literal, float_literal, integer_literal
from isa.go.row import Form
from isa.go.shapes import Shape

_FIXED_REGISTERS = {"27": TMP, "30": Reg("x", 30), "zr": Reg("x", ZR)}
_FIXED_TERMS: dict[str, Argument] = {"[X27]": Mem(TMP), "X27.uxtx": Shifted(TMP, "uxtx")}
_TOKEN = re.compile(r"\w+\(.*?\)|[^\s,]+")


class Term(NamedTuple):
    operands: tuple[str, ...]  # The names of those that it is made from, the main one first.
    view: str
    make: Callable[..., Argument | Literal]  # From those operands and the shape.


def _twelve_bits(value: int) -> Imm | Shifted:
    return Shifted(Imm(value >> 12), "lsl", 12) if abs(value) > 0xFFF else Imm(value)


def _far_part(address: Mem | Address, shape: Shape) -> int:
    """What must be added to the base to bring the rest of the offset within a scaled 12-bit field."""
    offset = displacement(address)
    return min(offset - offset % (0x1000 * shape.access), 0xFFF000)


def _pooled_offset(address: Mem | Address) -> Literal:
    offset = displacement(address)
    return integer_literal(offset, 4 if isinstance(address, Mem) and offset >= 0 else 8)


def _past(address: Mem, registers: VecList, lanes: int) -> Mem:
    """A list can step only by the bytes that it moves, so Go lets the offset be left out."""
    moved = registers.count * lanes * ELEMENT_BITS[registers.arrangement[-1]] // 8
    return Mem(address.base, Imm(displacement(address) or moved), "post")


# fmt: off
VIEWS: dict[str, Callable[..., Argument | Literal]] = {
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
    "at":       lambda a, _:     Mem(a.base),
    "indexed":  lambda a, _:     Mem(a.base, TMP),
    "stepped":  lambda a, t, _:  _past(a, t, lanes=int(t.arrangement[:-1])),
    "nudged":   lambda a, t, _:  _past(a, t, lanes=1),
    "first":    lambda p, shape: Reg(shape.bank, p.first.number),
    "second":   lambda p, shape: Reg(shape.bank, p.second.number),
    "lane":     lambda e, _:     VecList(e.number, 1, e.element, e.index),
    "table":    lambda t, _:     VecList(t.first, t.count, "16b"),
    "distance": lambda a, _:     _pooled_offset(a),
    "bits":     lambda c, shape: integer_literal(c.value, shape.access, shared=True),
    "quad":     lambda lo, hi, _: integer_literal(hi.value << 64 | unsigned(lo.value, 64), 16, shared=True),
    "float":    lambda c, shape: float_literal(c.value, shape.access),
}
# fmt: on


def steps(form: Form) -> list[tuple[str, list[Term]]]:
    """The mnemonic and terms of each step of the form's template."""
    return _parse(_with_mnemonics(form.base, form.mnemonic, form.shape.tail))


def expand(form: Form, arguments: Sequence[GoArgument], pool: int) -> Iterator[tuple[Step, list[int | None]]]:
    """Each base instruction, and for each of its arguments the position of the Go operand that it came from."""
    for mnemonic, terms in steps(form):
        sources = [form.positions[term.operands[0]] if term.operands else None for term in terms]
        made = [_make(term, form, arguments) for term in terms]
        match mnemonic, made:
            case "build", [Reg() as target, Imm(value)]:
                yield from ((step, sources[:1]) for step in build(target, value))
            case "fetch", [Literal(data)]:
                yield ("ldr", (Reg("w" if len(data) == 4 else "x", TMP.number), Rel(pool))), []
            case _:
                yield (mnemonic, tuple(Rel(0) if isinstance(part, Literal) else part for part in made)), sources


def literals(form: Form, arguments: Sequence[GoArgument]) -> list[Literal]:
    made = (_make(term, form, arguments) for _, terms in steps(form) for term in terms)
    return [part for part in made if isinstance(part, Literal)]


def _make(term: Term, form: Form, arguments: Sequence[GoArgument]) -> Argument | Literal:
    return term.make(*(arguments[form.positions[name]] for name in term.operands), form.shape)


def describe(form: Form) -> str:
    """The template with this form's mnemonics and register widths."""
    text = _with_mnemonics(form.base, form.mnemonic, form.shape.tail)
    return text.replace(" R", f" {form.shape.bank.upper()}")


@cache
def _with_mnemonics(template: str, mnemonic: str, tail: str) -> str:
    return re.sub(r"\bop\b", mnemonic, template).replace("*", tail)


def overwrites_tmp(form: Form) -> bool:
    return "27," in form.base or "fetch" in form.base


@cache
def _parse(template: str) -> list[tuple[str, list[Term]]]:
    tokens = [_TOKEN.findall(step) for step in template.split(";")]
    return [(mnemonic, [_term(text) for text in terms]) for mnemonic, *terms in tokens]


def _term(text: str) -> Term:
    if text.startswith("#"):
        return Term((), "fixed", lambda _: Imm(int(text[1:])))
    if text in _FIXED_TERMS:
        return Term((), "fixed", lambda _: _FIXED_TERMS[text])
    if text.endswith(")"):
        view, names = text[:-1].split("(")
        return Term(tuple(names.split(", ")), view, VIEWS[view])
    if text.islower():
        return Term((text,), "same", _unchanged)
    letter, (name, _, arrangement) = text[0].lower(), text[1:].partition(".")
    if arrangement:
        return Term((name,), "arranged", lambda register, _: Vec(register.number, arrangement))
    if fixed := _FIXED_REGISTERS.get(name):
        return Term((), "fixed", lambda shape: _sized(fixed, _bank(letter, shape)))
    return Term((name,), "sized", lambda register, shape: _sized(register, _bank(letter, shape)))


def _bank(letter: str, shape: Shape) -> str:
    return {"r": shape.bank, "g": "x" if shape.bits == 64 else "w"}.get(letter, letter)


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
