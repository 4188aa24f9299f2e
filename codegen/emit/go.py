"""A function whose registers are allocated, as text in Go's syntax: an ABI0 TEXT."""

import re
from collections.abc import Iterator, Sequence

from codegen.emit.frames import POINTER_BYTES, Parameter, Routine, distinct
from codegen.emit.printing import Printer, commented, statement
from codegen.machine.encoding import word_of
from common.errors import Error

_KEYWORDS = (
    "break case chan const continue default defer else fallthrough for func go goto if import interface map package "
    "range return select struct switch type var"
)
# Go's assembler reads g, and many names in capitals, as registers or macros.
_RESERVED = re.compile("|".join([*_KEYWORDS.split(), "_", "g", r"[A-Z]\w*"]))
_STORED_AS = {"float16": "uint16", "bfloat16": "uint16"}  # Go has no such types.


def render(routine: Routine) -> str:
    """ABI0 has no callee-saved registers, and Go's assembler makes the frame."""
    name = routine.name
    if name in (*_KEYWORDS.split(), "_", "init"):
        raise Error(f"{name!r} cannot name a function in Go")
    printer = _GoPrinter(routine)
    parameters = dict(zip(printer.names, routine.parameters, strict=True))
    declaration = ", ".join(f"{key} {_go_type(parameter)}" for key, parameter in parameters.items())
    # A goroutine's stack is small, so a function with a frame needs the check that grows it.
    flags, frame = ("0", printer.frame_start + routine.frame_bytes) if routine.frame_bytes else ("NOSPLIT", 0)
    lines = [
        f"// {routine.title}",
        *(f"// {key}: {parameter.description}" for key, parameter in parameters.items()),
        "",
        *(() if routine.returns else ('#include "textflag.h"', "")),  # A size function follows its kernel.
        f"// func {name}({declaration})" + " int" * routine.returns,
        f"TEXT ·{name}(SB), {flags}, ${frame}-{POINTER_BYTES * (len(parameters) + routine.returns)}",
        *printer.lines(routine.body),
        _statement("RET"),
        *_data(routine),
    ]
    return "\n".join(lines) + "\n"


def _go_names(parameters: Sequence[Parameter]) -> list[str]:
    return distinct(f"p{each.name}" if _RESERVED.fullmatch(each.name) else each.name for each in parameters)


def _go_type(parameter: Parameter) -> str:
    if parameter.type is None:
        return "int"
    element = parameter.type.dtype.numpy_name
    return f"*{_STORED_AS.get(element, element)}"


def _data(routine: Routine) -> Iterator[str]:
    if words := routine.data_words():
        yield ""
        yield from (f"DATA {routine.name}_data<>+{8 * index}(SB)/8, ${word}" for index, word in enumerate(words))
        yield f"GLOBL {routine.name}_data<>(SB), RODATA|NOPTR, ${len(routine.data)}"


class _GoPrinter(Printer):
    frame_start = 16  # Go keeps the return address at the stack pointer.

    def __init__(self, routine: Routine) -> None:
        super().__init__(routine)
        self.names = _go_names(routine.parameters)

    def label(self, kind: str, serial: int) -> str:
        return f"{kind}{serial}"

    def branch(self, condition: str, label: str) -> str:
        return _statement(f"B{condition.upper()} {label}")

    def spell(self, gnu_text: str, comment: str) -> str:
        """The instruction's word is what the two syntaxes share."""
        from isa.go import codec  # Loading its table is slow.

        word = word_of(gnu_text)
        if text := codec.text(word):
            return commented(_statement(text), comment)
        remarks = [" ".join(gnu_text.split()), comment]
        return commented(_statement(f"WORD ${word:#010x}"), "; ".join(filter(None, remarks)))

    def load_parameter(self, number: int, index: int) -> Iterator[str]:
        yield _statement(f"MOVD {self.names[index]}+{POINTER_BYTES * index}(FP), R{number}")

    def store_result(self, number: int) -> Iterator[str]:
        yield _statement(f"MOVD R{number}, ret+{POINTER_BYTES * len(self.names)}(FP)")

    def address_data(self, number: int, offset: int, comment: str) -> Iterator[str]:
        yield commented(_statement(f"MOVD ${self.routine.name}_data<>+{offset}(SB), R{number}"), comment)


def _statement(text: str) -> str:
    opcode, _, operands = text.partition(" ")
    return statement(opcode, operands)
