"""An instruction's text, and how its author writes it."""

import re

from common.characters import masked
from isa import registers

_LABELS = re.compile(r"(?:\s*[\w.$]+:)*")


def split_labels(source: str) -> tuple[str, str]:
    """A source line's labels with their colons, and the rest of it."""
    rest = _LABELS.sub("", source, count=1)
    return source.removesuffix(rest).strip(), rest.strip()


def statement(source: str) -> str:
    """A source line without its labels and comments."""
    code = re.sub(r"//.*|/\*.*?(\*/|$)", " ", split_labels(source)[1])
    return masked(" ".join(code.split()))


def register_in(text: str, register: int) -> str:
    """Such as "s0" for v0, if that is what the text calls it. Of `ldr w0, [x0]` it is the later name that is read."""
    if register == registers.NZCV:
        return "flags"
    if registers.is_predicate(register):
        return registers.name(register)
    letters = "bhsdqvfz" if registers.is_vector(register) else "wxr"
    spelled = re.findall(rf"\b[{letters}]{register % registers.V0}\b", text, re.IGNORECASE)
    letter = "z" if re.search(r"\bz\d", text, re.IGNORECASE) else "v"  # for one inside a range, such as {z0.s-z3.s}
    return spelled[-1] if spelled else registers.name(register).replace("v", letter)
