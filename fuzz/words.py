"""Any words, printed in each syntax, assemble back to themselves."""

from functools import cache
from random import Random

import optab
from fuzz.confinement import confined
from fuzz.target import Target
from isa.forms import forms_of
from isa.row import Row
from isa.table.whole import ROWS
from optab.sampling import draw_word

_BASE_ROWS = [row for row in ROWS if isinstance(row, Row)]
_REGISTER_FIELDS = ("d", "n", "m", "a", "t")
_OFFSET_FIELDS = ("imm14", "imm19", "imm26")
MOST_WORDS = 16


def random_word(random: Random) -> int:
    """An instruction. Most use few registers and branch nearby, so that they act on each other."""
    form = random.choice(forms_of(random.choice(_BASE_ROWS)))
    word = draw_word(form, random)
    if random.random() < 0.3:
        return word
    fields = form.pattern.unpack(word)
    fields |= {name: fields[name] & 7 for name in _REGISTER_FIELDS if name in fields}
    fields |= {name: random.randrange(-4, 5) for name in _OFFSET_FIELDS if name in fields}
    return form.pattern.pack(fields)


def random_code(random: Random, count: int) -> bytes:
    return b"".join(random_word(random).to_bytes(4, "little") for _ in range(count))


def mutate_code(data: bytes, random: Random) -> bytes:
    at = 4 * random.randrange(len(data) // 4 + 1)
    old = int.from_bytes(data[at : at + 4], "little")
    flipped = (old ^ 1 << random.randrange(32)).to_bytes(4, "little")
    register_31 = (old | 31 << random.choice((0, 5, 10, 16))).to_bytes(4, "little")
    new = random_code(random, 1)
    choices = (new, new, new + data[at : at + 4], flipped, flipped, register_31, random.randbytes(4), b"")
    return (data[:at] + random.choice(choices) + data[at + 4 :])[: 4 * MOST_WORDS]


def whole_words(data: bytes) -> bytes:
    return data[: 4 * min(len(data) // 4, MOST_WORDS)]


def check_words(data: bytes) -> None:
    code = whole_words(data)
    with confined():
        for syntax in ("gnu", "go"):
            text = "\n".join(optab.disassemble(code, syntax))
            assert optab.assemble(text, syntax).text == code, text


@cache
def code_seeds() -> list[bytes]:
    random = Random(0)
    return [random_code(random, random.randint(1, 8)) for _ in range(20)]


WORDS = Target(check_words, code_seeds, mutate_code)
