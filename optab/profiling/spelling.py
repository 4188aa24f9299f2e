"""Reads from an instruction's text how its author writes it."""

import re

from assembler.diagnostics import printable
from isa import registers


def statement(source: str) -> str:
    """A source line without its labels and comments."""
    code = re.sub(r"^(\s*[\w.$]+:)+|//.*|/\*.*?(\*/|$)", " ", source)
    return printable(" ".join(code.split()))


def register_in(text: str, register: int) -> str:
    """Such as "s0" for v0, if that is what the text calls it."""
    if register == registers.NZCV:
        return "flags"
    letters = "bhsdqvf" if registers.is_vector(register) else "wxr"
    spelled = re.search(rf"\b[{letters}]{register % registers.V0}\b", text, re.IGNORECASE)
    return spelled[0] if spelled else registers.name(register)
