"""Apple's short form of a vector instruction, `fadd.4s v0, v1, v2`, which clang takes for any system.

The suffix is the arrangement of the first vector that has none. The table's forms give those of the others.
"""

import re
from functools import lru_cache

from assembler.gnu.registers import Aliases
from assembler.limits import OPERAND_LIMIT
from assembler.text.diagnostics import SourceError
from isa.forms import forms_for

SUFFIXED = re.compile(r"([a-z][a-z0-9]*+)\.([0-9]{0,2}[bhsdq])")
BARE_LANE = re.compile(r"\bv[0-9]++\s*+\[", re.I)  # As in `mov s0, v1[1]`, which has no suffix.

_OPERAND = re.compile(r"(?>\{[^{}]*+\}|\[[^\[\]]*+\]|[^,])++")
_BARE_NAME = re.compile(r"(?<![\w.$#])[^\W\d]\w*+(?![.$])")
_VECTOR_KIND = re.compile(r"\bv\.(\w+)")

# For each operand that has a vector without an arrangement: its index, and whether it is a list and has a lane.
_Bare = tuple[tuple[int, bool, bool], ...]


def with_arrangements(mnemonic: str, suffix: str | None, operands: str, aliases: Aliases) -> str:
    """`operands` as GNU as takes them."""

    def is_vector(name: str) -> bool:
        register = aliases.register(name)
        return bool(register and register.bank == "v")

    texts = _OPERAND.findall(operands)
    if len(texts) > OPERAND_LIMIT:
        raise SourceError("no instruction takes this many operands")
    bare = tuple(
        (index, "{" in text, text.rstrip().endswith("]"))
        for index, text in enumerate(texts)
        if any(map(is_vector, _BARE_NAME.findall(text)))
    )
    if suffix and not bare:
        raise SourceError(f"with .{suffix} on the mnemonic, a vector is written without an arrangement, such as v0")
    first = aliases.register(texts[0].strip()) if texts else None
    for (index, _, _), arrangement in zip(
        bare, _arrangements(mnemonic, suffix, bare, first and first.bank), strict=True
    ):
        pieces = re.split(f"({_BARE_NAME.pattern})", texts[index])
        texts[index] = "".join(f"{piece}.{arrangement}" if is_vector(piece) else piece for piece in pieces)
    return ",".join(texts)


@lru_cache(maxsize=1024)
def _arrangements(mnemonic: str, suffix: str | None, bare: _Bare, first_bank: str | None) -> tuple[str, ...]:
    """If no form fits, each gets the suffix, and the encoder says what is wrong."""
    fits = []
    for form in forms_for(mnemonic):
        kinds = [operand.kinds(form.shape)[0] for operand in form.operands]
        if len(kinds) <= bare[-1][0] or (first_bank not in (None, "v") and kinds[0] != first_bank):
            continue
        found = tuple(
            vector[1]
            for index, is_list, has_lane in bare
            if (vector := _VECTOR_KIND.search(kinds[index]))
            if ("{" in kinds[index], kinds[index].endswith("]")) == (is_list, has_lane)
        )
        if len(found) == len(bare) and suffix in (None, found[0]):
            fits.append(found)
    if suffix is None and len(set(fits)) != 1:
        raise SourceError(f"the vectors need an arrangement, as in v0.4s or {mnemonic}.4s")
    return fits[0] if fits else (suffix or "",) * len(bare)
