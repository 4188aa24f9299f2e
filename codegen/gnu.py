"""A function whose registers are allocated, as text in GNU syntax."""

from collections.abc import Iterator, Sequence
from itertools import count

from codegen.allocation import Allocation
from codegen.instructions import Bank, Block, Loop, Operand

COMMENT_COLUMN = 44
# AAPCS64 keeps only the low 64 bits of a callee-saved vector register.
SAVED_AS = {Bank.GENERAL: "x", Bank.VECTOR: "d"}


def render(name: str, header: Sequence[str], block: Block, allocation: Allocation) -> str:
    saved = list(_saved_groups(allocation))
    lines = [
        *(f"// {line}" for line in header),
        _statement(".text"),
        _statement(".globl", name),
        _statement(".type", name, "%function"),
        _statement(".p2align", "2"),
        f"{name}:",
        *(_statement("stp" if len(group) == 2 else "str", *group, "[sp, #-16]!") for group in saved),
        *_body(block, allocation, (f".L{name}_{number}" for number in count(1))),
        *(_statement("ldp" if len(group) == 2 else "ldr", *group, "[sp], #16") for group in reversed(saved)),
        _statement("ret"),
        _statement(".size", name, f".-{name}"),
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
            yield _commented(f"{label}:", item.comment)
            yield from _body(item.body, allocation, labels)
            yield _statement("b.ne", label)
        else:
            operands = [_operand(operand, allocation) for operand in item.operands]
            if item.mnemonic == "mov" and operands[0] == operands[1] and operands[0].startswith("x"):
                continue  # The copy was given its source's register.
            yield _commented(_statement(item.mnemonic, *operands), item.comment)


def _operand(operand: Operand | str, allocation: Allocation) -> str:
    if isinstance(operand, str):
        return operand
    return operand.spelling.replace("#", str(allocation.numbers[operand.register]), 1)


def _statement(mnemonic: str, *operands: str) -> str:
    return f"    {mnemonic:<7} {', '.join(operands)}".rstrip()


def _commented(line: str, comment: str) -> str:
    return f"{line:<{COMMENT_COLUMN - 1}} // {comment}" if comment else line
