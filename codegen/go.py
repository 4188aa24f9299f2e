"""A function whose registers are allocated, as text in Go's syntax: an ABI0 TEXT."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from assembler.disassembler import words_of
from assembler.linker import link
from assembler.source import assemble_source
from codegen import gnu
from codegen.allocation import Allocation
from codegen.instructions import Block, Loop
from codegen.tensors import TensorType
from isa.errors import Error

POINTER_SIZE = 8

_KEYWORDS = (
    "break case chan const continue default defer else fallthrough for func go goto if import interface map package "
    "range return select struct switch type var"
)
# Go's assembler reads g, and many names in capitals, as registers or macros.
_RESERVED = re.compile("|".join([*_KEYWORDS.split(), "_", "g", r"[A-Z]\w*"]))
_STORED_AS = {"float16": "uint16", "bfloat16": "uint16"}  # Go has no such types.


def render(
    name: str, title: str, parameters: Sequence[tuple[str, TensorType]], block: Block, allocation: Allocation
) -> str:
    """Parameter n is loaded into Rn. ABI0 has no callee-saved registers, so there is nothing to save."""
    if name in (*_KEYWORDS.split(), "_", "init"):
        raise Error(f"{name!r} cannot name a function in Go")
    types = _renamed(parameters)
    declaration = ", ".join(f"{key} *{_go_type(type_)}" for key, type_ in types.items())
    lines = [
        f"// {title}",
        *(f"// {key}: {type_}" for key, type_ in types.items()),
        "",
        '#include "textflag.h"',
        "",
        f"// func {name}({declaration})",
        f"TEXT ·{name}(SB), NOSPLIT, $0-{POINTER_SIZE * len(types)}",
        *(_statement(f"MOVD {key}+{POINTER_SIZE * n}(FP), R{n}") for n, key in enumerate(types)),
        *_body(block, allocation, (f"loop{number}" for number in count(1))),
        _statement("RET"),
    ]
    return "\n".join(lines) + "\n"


def _renamed(parameters: Sequence[tuple[str, TensorType]]) -> Mapping[str, TensorType]:
    types: dict[str, TensorType] = {}
    for key, type_ in parameters:
        name = f"p{key}" if _RESERVED.fullmatch(key) else key
        while name in types:
            name += "_"
        types[name] = type_
    return types


def _go_type(type_: TensorType) -> str:
    return _STORED_AS.get(type_.dtype.numpy_name, type_.dtype.numpy_name)


def _body(block: Block, allocation: Allocation, labels: Iterator[str]) -> Iterator[str]:
    for item in block:
        if isinstance(item, Loop):
            label = next(labels)
            yield gnu.commented(f"{label}:", item.comment)
            yield from _body(item.body, allocation, labels)
            yield _statement(f"BNE {label}")
        elif text := gnu.instruction_text(item, allocation):
            yield _translated(text, item.comment)


def _translated(gnu_text: str, comment: str) -> str:
    """The instruction's word is what the two syntaxes share."""
    from isa.go import codec  # Loading its table is slow.

    (word,) = words_of(link([assemble_source(gnu_text, "<kernel>", "gnu", (), {})]).text)
    if text := codec.text(word):
        return gnu.commented(_statement(text), comment)
    remarks = [" ".join(gnu_text.split()), comment]
    return gnu.commented(_statement(f"WORD ${word:#010x}"), "; ".join(filter(None, remarks)))


def _statement(text: str) -> str:
    opcode, _, operands = text.partition(" ")
    return gnu.statement(opcode, operands)
