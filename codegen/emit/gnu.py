"""A function whose registers are allocated, as text in GNU syntax."""

from collections.abc import Iterator

from codegen.emit.frames import POINTER_BYTES, Routine
from codegen.emit.printing import Printer, commented, from_stack_pointer, statement
from codegen.machine.encoding import sample_word
from codegen.machine.instructions import Bank, flatten
from codegen.machine.liveness import ARGUMENT_REGISTERS
from isa.effects import effects_of
from isa.features import directives

# AAPCS64 keeps only the low 64 bits of a callee-saved vector register.
SAVED_AS = {Bank.GENERAL: "x", Bank.VECTOR: "d"}


def render(routine: Routine) -> str:
    name, printer = routine.name, _GnuPrinter(routine)
    lines = [
        f"// {routine.title}",
        *(f"// {_arrival(index)}: {each.name}, {each.description}" for index, each in enumerate(routine.parameters)),
        *(statement(*directive) for directive in _feature_directives(routine)),
        statement(".text"),
        statement(".globl", name),
        statement(".type", name, "%function"),
        statement(".p2align", "2"),
        f"{name}:",
        *(statement("stp" if len(group) == 2 else "str", *group, "[sp, #-16]!") for group in printer.saved),
        *from_stack_pointer("sub", "sp", routine.frame_bytes),
        *printer.lines(routine.body),
        *from_stack_pointer("add", "sp", routine.frame_bytes),
        *(statement("ldp" if len(group) == 2 else "ldr", *group, "[sp], #16") for group in reversed(printer.saved)),
        statement("ret"),
        statement(".size", name, f".-{name}"),
        *_data(routine),
    ]
    return "\n".join(lines) + "\n"


def _feature_directives(routine: Routine) -> list[tuple[str, str]]:
    """GNU as and clang refuse an optional instruction unless the source or a flag asks for it."""
    return directives({effects_of(sample_word(each)).feature for each in flatten(routine.body)})


def _arrival(index: int) -> str:
    return f"x{index}" if index < ARGUMENT_REGISTERS else f"[sp, #{_stack_offset(index)}]"


def _stack_offset(index: int) -> int:
    return POINTER_BYTES * (index - ARGUMENT_REGISTERS)


def _saved_groups(routine: Routine) -> Iterator[list[str]]:
    for bank, letter in SAVED_AS.items():
        names = [f"{letter}{number}" for number in routine.to_save(bank)]
        yield from (names[start : start + 2] for start in range(0, len(names), 2))


def _data(routine: Routine) -> Iterator[str]:
    if words := routine.data_words():
        yield from ("", statement(".section", ".rodata"), statement(".p2align", "4"), f".L{routine.name}_data:")
        yield from (statement(".quad", *words[start : start + 2]) for start in range(0, len(words), 2))
        yield statement(".text")  # for whatever is appended


class _GnuPrinter(Printer):
    def __init__(self, routine: Routine) -> None:
        super().__init__(routine)
        self.saved = list(_saved_groups(routine))

    def label(self, kind: str, serial: int) -> str:
        return f".L{self.routine.name}_{kind}{serial}"

    def branch(self, condition: str, label: str) -> str:
        return statement(f"b.{condition}", label)

    def spell(self, gnu_text: str, comment: str) -> str:
        return commented(gnu_text, comment)

    def load_parameter(self, number: int, index: int) -> Iterator[str]:
        if index < ARGUMENT_REGISTERS:
            return
        offset = self.routine.frame_bytes + 16 * len(self.saved) + _stack_offset(index)
        address = f"[sp, #{offset}]"
        if offset >= POINTER_BYTES << 12:
            yield from from_stack_pointer("add", f"x{number}", offset)
            address = f"[x{number}]"
        yield commented(statement("ldr", f"x{number}", address), self.routine.parameters[index].name)

    def address_data(self, number: int, offset: int, comment: str) -> Iterator[str]:
        symbol = f".L{self.routine.name}_data" + (f"+{offset}" if offset else "")
        yield commented(statement("adrp", f"x{number}", symbol), comment)
        yield statement("add", f"x{number}", f"x{number}", f":lo12:{symbol}")
