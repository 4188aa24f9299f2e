"""A function that follows AAPCS64, as text. GNU's syntax and Apple's differ only in symbols and sections."""

from abc import abstractmethod
from collections.abc import Iterator

from codegen.emit.frames import POINTER_BYTES, Routine
from codegen.emit.printing import Printer, commented, from_stack_pointer, stack_steps, statement
from codegen.machine.encoding import sample_word
from codegen.machine.instructions import Area, Bank, flatten
from codegen.machine.liveness import ARGUMENT_REGISTERS
from codegen.machine.prefixes import with_prefixes
from isa.effects import effects_of
from isa.features import directives

# AAPCS64 keeps only the low 64 bits of a callee-saved vector register.
SAVED_AS = {Bank.GENERAL: "x", Bank.VECTOR: "d"}
PUSH_BYTES = 16
DATA_LINE_BYTES = 16
GUARD_BYTES = 16 << 10  # A frame must not step over the guard below a thread's stack, which on a Mac is one such page.


class AapcsPrinter(Printer):
    def __init__(self, routine: Routine) -> None:
        super().__init__(routine)
        self._saved = list(_saved_groups(routine))

    @abstractmethod
    def data_label(self, offset: int) -> str: ...

    def heading(self) -> Iterator[str]:
        """What the function takes, and the features that GNU as and clang would refuse if the source did not ask."""
        yield f"// {self.routine.title}"
        for index, each in enumerate(self.routine.parameters):
            yield f"// {_arrival(index)}: {each.name}, {each.description}"
        features = {effects_of(sample_word(each)).feature for each in flatten(self.routine.body)}
        yield from (statement(*directive) for directive in directives(features))

    def function(self, symbol: str) -> Iterator[str]:
        """With call frame information that is right at every instruction, for debuggers and sampling profilers."""
        yield statement(".p2align", "2")
        yield f"{symbol}:"
        yield statement(".cfi_startproc")
        yield commented(statement("hint", "#34"), "bti c")  # Older assemblers know the name only from Armv8.5.
        depth = 0
        for group in self._saved:
            depth += PUSH_BYTES
            yield statement("stp" if len(group) == 2 else "str", *group, f"[sp, #-{PUSH_BYTES}]!")
            yield _depth(depth)
            yield from (statement(".cfi_offset", name, str(8 * index - depth)) for index, name in enumerate(group))
        probes, rest = divmod(self.routine.frame_bytes, GUARD_BYTES)
        for nbytes in [*[GUARD_BYTES] * probes, rest]:
            for distance, operands in stack_steps(nbytes):
                depth += distance
                yield from (statement("sub", "sp", "sp", *operands), _depth(depth))
            if nbytes == GUARD_BYTES:
                yield commented(statement("str", "xzr", "[sp]"), "fault here if the stack has run out")
        yield from self.lines(list(with_prefixes(self.routine.body, self.routine.numbers)))
        for distance, operands in stack_steps(self.routine.frame_bytes):
            depth -= distance
            yield from (statement("add", "sp", "sp", *operands), _depth(depth))
        for group in reversed(self._saved):
            depth -= PUSH_BYTES
            yield statement("ldp" if len(group) == 2 else "ldr", *group, f"[sp], #{PUSH_BYTES}")
            yield _depth(depth)
            yield from (statement(".cfi_restore", name) for name in group)
        yield statement("ret")
        yield statement(".cfi_endproc")

    def data(self, *section: str) -> Iterator[str]:
        """Each place that the code refers to has a label, since Mach-O can add only 8 MiB to one."""
        places = (each.placeholder for each in flatten(self.routine.body))
        labelled = {place.position for place in places if place and place.area is Area.DATA}
        if not labelled:
            return
        yield from ("", statement(".section", *section), statement(".p2align", "4"))
        words = self.routine.data_words()
        for offset in range(0, len(self.routine.data) + 1, DATA_LINE_BYTES):
            if offset in labelled:
                yield f"{self.data_label(offset)}:"
            if line := words[offset // 8 : (offset + DATA_LINE_BYTES) // 8]:
                yield statement(".quad", *line)

    def branch(self, condition: str, label: str) -> str:
        return statement(f"b.{condition}", label)

    def spell(self, gnu_text: str, comment: str) -> str:
        return commented(gnu_text, comment)

    def store_result(self, number: int) -> Iterator[str]:
        if number:
            yield statement("mov", "x0", f"x{number}")

    def load_parameter(self, number: int, index: int) -> Iterator[str]:
        if index < ARGUMENT_REGISTERS:
            return
        offset = self.routine.frame_bytes + PUSH_BYTES * len(self._saved) + _stack_offset(index)
        address = f"[sp, #{offset}]"
        if offset >= POINTER_BYTES << 12:
            yield from from_stack_pointer(f"x{number}", offset)
            address = f"[x{number}]"
        yield commented(statement("ldr", f"x{number}", address), self.routine.parameters[index].name)


def _depth(nbytes: int) -> str:
    return statement(".cfi_def_cfa_offset", str(nbytes))


def _arrival(index: int) -> str:
    return f"x{index}" if index < ARGUMENT_REGISTERS else f"[sp, #{_stack_offset(index)}]"


def _stack_offset(index: int) -> int:
    """Apple packs arguments on the stack more tightly than AAPCS64 does, but only those of under eight bytes."""
    return POINTER_BYTES * (index - ARGUMENT_REGISTERS)


def _saved_groups(routine: Routine) -> Iterator[list[str]]:
    for bank, letter in SAVED_AS.items():
        names = [f"{letter}{number}" for number in routine.to_save(bank)]
        yield from (names[start : start + 2] for start in range(0, len(names), 2))
