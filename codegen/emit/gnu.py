"""A function whose registers are allocated, as text in GNU syntax, for ELF."""

from collections.abc import Iterator

from codegen.emit.aapcs import AapcsPrinter
from codegen.emit.frames import Routine
from codegen.emit.printing import commented, statement

# A linker turns a protection off for the whole program unless every object has its note. The property's layout is in
# Arm's "ELF for the Arm 64-bit Architecture". PAC holds because a kernel never stores its return address.
_NOTES = (
    "",
    statement(".section", ".note.gnu.property", '"a"'),
    statement(".p2align", "3"),
    commented(statement(".word", "4", "16", "5"), "NT_GNU_PROPERTY_TYPE_0"),
    statement(".asciz", '"GNU"'),
    commented(statement(".word", "0xc0000000", "4", "3", "0"), "AArch64 features: BTI, PAC"),
    statement(".section", ".note.GNU-stack", '""', "%progbits"),
)


def render(routine: Routine) -> str:
    name, printer = routine.name, _GnuPrinter(routine)
    lines = [
        *printer.heading(),
        statement(".text"),
        statement(".globl", name),
        statement(".type", name, "%function"),
        *printer.function(name),
        statement(".size", name, f".-{name}"),
        *printer.data(".rodata"),
        # A size function follows its kernel, which has the notes. `.text` is for whatever is appended.
        *(() if routine.returns else (*_NOTES, statement(".text"))),
    ]
    return "\n".join(lines) + "\n"


class _GnuPrinter(AapcsPrinter):
    def label(self, kind: str, serial: int) -> str:
        return f".L{self.routine.name}_{kind}{serial}"

    def data_label(self, offset: int) -> str:
        return self.label("data", offset)

    def address_data(self, number: int, offset: int, comment: str) -> Iterator[str]:
        yield commented(statement("adrp", f"x{number}", self.data_label(offset)), comment)
        yield statement("add", f"x{number}", f"x{number}", f":lo12:{self.data_label(offset)}")
