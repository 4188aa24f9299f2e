"""A function whose registers are allocated, as text in Apple's syntax, for Mach-O."""

from collections.abc import Iterator

from codegen.emit.aapcs import AapcsPrinter
from codegen.emit.frames import Routine
from codegen.emit.printing import commented, statement

_TEXT = statement(".section", "__TEXT,__text,regular,pure_instructions")


def render(routine: Routine) -> str:
    """There is no `.subsections_via_symbols`, which would let the linker part the data at its labels."""
    symbol, printer = f"_{routine.name}", _ApplePrinter(routine)
    data = list(printer.data("__TEXT,__const"))
    lines = [
        *printer.heading(),
        _TEXT,
        statement(".globl", symbol),
        *printer.function(symbol),
        *([*data, _TEXT] if data else []),  # for whatever is appended
    ]
    return "\n".join(lines) + "\n"


class _ApplePrinter(AapcsPrinter):
    def label(self, kind: str, serial: int) -> str:
        return f"L{self.routine.name}_{kind}{serial}"

    def data_label(self, offset: int) -> str:
        """One that starts with `l` reaches the linker, so a relocation can name it."""
        return f"l_{self.routine.name}_data{offset}"

    def address_data(self, number: int, offset: int, comment: str) -> Iterator[str]:
        yield commented(statement("adrp", f"x{number}", f"{self.data_label(offset)}@PAGE"), comment)
        yield statement("add", f"x{number}", f"x{number}", f"{self.data_label(offset)}@PAGEOFF")
