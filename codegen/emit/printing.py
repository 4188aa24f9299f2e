"""What the syntaxes share in printing a function's body."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import count

from codegen.emit.frames import Routine
from codegen.machine.immediates import IMMEDIATE_LIMIT
from codegen.machine.instructions import Area, Body, Instruction, Loop, Operand, Skip

COMMENT_COLUMN = 44


class Printer(ABC):
    frame_start = 0  # above the stack pointer

    def __init__(self, routine: Routine) -> None:
        self.routine = routine
        self._serials = count(1)

    @abstractmethod
    def label(self, kind: str, serial: int) -> str: ...

    @abstractmethod
    def branch(self, condition: str, label: str) -> str: ...

    @abstractmethod
    def spell(self, gnu_text: str, comment: str) -> str: ...

    @abstractmethod
    def load_parameter(self, number: int, index: int) -> Iterator[str]: ...

    @abstractmethod
    def store_result(self, number: int) -> Iterator[str]: ...

    @abstractmethod
    def address_data(self, number: int, offset: int, comment: str) -> Iterator[str]: ...

    def lines(self, body: Body) -> Iterator[str]:
        for item in body:
            if isinstance(item, Loop):
                label = self.label("loop", next(self._serials))
                yield commented(f"{label}:", item.comment)
                yield from self.lines(item.body)
                yield self.branch(item.condition, label)
            elif isinstance(item, Skip):
                label = self.label("skip", next(self._serials))
                yield commented(self.branch(item.condition, label), item.comment)
                yield from self.lines(item.body)
                yield f"{label}:"
            else:
                yield from self._instruction(item)

    def _instruction(self, instruction: Instruction) -> Iterator[str]:
        numbers, comment = self.routine.numbers, instruction.comment
        placeholder = instruction.placeholder
        if placeholder is None or placeholder.area in (Area.SPILL, Area.SCALABLE_SPILL):
            if not (instruction.is_copy and numbers[instruction.defs[0]] == numbers[instruction.uses[0]]):
                yield self.spell(self._gnu_text(instruction), comment)
            return
        if placeholder.area is Area.RESULT:
            yield from self.store_result(numbers[instruction.uses[0]])
            return
        number = numbers[instruction.defs[0]]
        if placeholder.area is Area.PARAMETER:
            yield from self.load_parameter(number, placeholder.position)
        elif placeholder.area is Area.DATA:
            yield from self.address_data(number, placeholder.position, comment)
        else:
            offset = self.frame_start + self.routine.arrays_start + placeholder.position
            yield from (self.spell(text, comment) for text in from_stack_pointer(f"x{number}", offset))

    def _gnu_text(self, instruction: Instruction) -> str:
        operands = []
        for operand in instruction.operands:
            if isinstance(operand, Operand):
                operands.append(operand.text(self.routine.numbers.__getitem__))
            elif isinstance(operand, str):
                operands.append(operand)
            elif operand.area is Area.SCALABLE_SPILL:
                operands.append(f"[sp, #{operand.position}, mul vl]")
            else:
                operands.append(f"[sp, #{self.frame_start + self.routine.spills_start + operand.position}]")
        return statement(instruction.mnemonic, *operands)


def stack_steps(distance: int) -> Iterator[tuple[int, tuple[str, ...]]]:
    """`distance` in the parts that an `add` or a `sub` can hold, each with its operands."""
    pages, rest = divmod(distance, IMMEDIATE_LIMIT)
    if pages:
        yield distance - rest, (f"#{pages}", "lsl #12")
    if rest:
        yield rest, (f"#{rest}",)


def from_stack_pointer(result: str, distance: int) -> Iterator[str]:
    """result = sp + distance, with no other register."""
    for index, (_, operands) in enumerate(list(stack_steps(distance)) or [(0, ("#0",))]):
        yield statement("add", result, result if index else "sp", *operands)


def statement(mnemonic: str, *operands: str) -> str:
    return f"    {mnemonic:<7} {', '.join(operands)}".rstrip()


def commented(line: str, comment: str) -> str:
    return f"{line:<{COMMENT_COLUMN - 1}} // {comment}" if comment else line
