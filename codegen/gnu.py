"""A function whose registers are allocated, as text in GNU syntax."""

from collections.abc import Iterator, Sequence
from itertools import count

from codegen.allocation import Allocation
from codegen.instructions import Bank, Block, Instruction, Loop, Operand
from codegen.tensors import TensorType

COMMENT_COLUMN = 44
# AAPCS64 keeps only the low 64 bits of a callee-saved vector register.
SAVED_AS = {Bank.GENERAL: "x", Bank.VECTOR: "d"}


def render(
    name: str, title: str, parameters: Sequence[tuple[str, TensorType]], block: Block, allocation: Allocation
) -> str:
    saved = list(_saved_groups(allocation))
    lines = [
        f"// {title}",
        *(f"// x{number}: {key}, {type_}" for number, (key, type_) in enumerate(parameters)),
        statement(".text"),
        statement(".globl", name),
        statement(".type", name, "%function"),
        statement(".p2align", "2"),
        f"{name}:",
        *(statement("stp" if len(group) == 2 else "str", *group, "[sp, #-16]!") for group in saved),
        *_body(block, allocation, (f".L{name}_{number}" for number in count(1))),
        *(statement("ldp" if len(group) == 2 else "ldr", *group, "[sp], #16") for group in reversed(saved)),
        statement("ret"),
        statement(".size", name, f".-{name}"),
    ]
    return "\n".join(lines) + "\n"


def _saved_groups(allocation: Allocation) -> Iterator[list[str]]:
    for bank, letter in SAVED_AS.items():
        names = [f"{letter}{number}" for number in allocation.to_save(bank)]
        yield from (names[start : start + 2] for start in range(0, len(names), 2))


def _body(block: Block, allocation: Allocation, labels: Iterator[str]) -> Iterator[str]:
    for item in block:
        if isinstance(item, Loop):
            label = next(labels)
            yield commented(f"{label}:", item.comment)
            yield from _body(item.body, allocation, labels)
            yield statement("b.ne", label)
        elif text := instruction_text(item, allocation):
            yield commented(text, item.comment)


def instruction_text(instruction: Instruction, allocation: Allocation) -> str | None:
    """None for a copy that was given its source's register."""
    operands = [_operand(operand, allocation) for operand in instruction.operands]
    if instruction.mnemonic == "mov" and operands[0] == operands[1] and operands[0].startswith("x"):
        return None
    return statement(instruction.mnemonic, *operands)


def _operand(operand: Operand | str, allocation: Allocation) -> str:
    if isinstance(operand, str):
        return operand
    return operand.spelling.replace("#", str(allocation.numbers[operand.register]), 1)


def statement(mnemonic: str, *operands: str) -> str:
    return f"    {mnemonic:<7} {', '.join(operands)}".rstrip()


def commented(line: str, comment: str) -> str:
    return f"{line:<{COMMENT_COLUMN - 1}} // {comment}" if comment else line
