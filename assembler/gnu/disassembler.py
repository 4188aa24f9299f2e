"""Code to GNU text that assembles back to the same bytes."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from assembler.gnu.registers import REGISTERS
from assembler.relocations import field_kind
from assembler.words import names_by_offset, words_of
from isa import codec

_TARGET = re.compile(r"(?<= )\.([-+][0-9]+)$")
_LABEL = re.compile(r"(?![vV][0-9]+\.)[A-Za-z_][\w.$]*", re.ASCII)


@lru_cache(maxsize=1 << 16)
def word_text(word: int) -> str:
    text = codec.text(word)
    if text and codec.canonical(word):
        return text
    return f".inst {word:#010x}" + (f" // {text}" if text else "")


def disassemble(code: bytes) -> list[str]:
    """A line for each word, and one for any bytes left over."""
    lines = [word_text(word) for word in words_of(code)]
    if rest := code[4 * len(lines) :]:
        lines.append(".byte " + ", ".join(f"{byte:#04x}" for byte in rest))
    return lines


def labelled_source(code: bytes, start: int, symbols: Mapping[str, int]) -> Iterator[str]:
    """The same lines, with `symbols` as labels and as targets."""
    words = words_of(code)
    usable = {name: at for name, at in symbols.items() if _LABEL.fullmatch(name) and name.lower() not in REGISTERS}
    labels = names_by_offset(code, start, usable)
    for index, text in enumerate(disassemble(code)):
        yield from (f"{name}:" for name in labels.get(4 * index, ()))
        target = _TARGET.search(text)
        if target and (names := labels.get(4 * index + int(target[1]))) and field_kind(words[index]) != "adrp":
            text = text[: target.start()] + names[0]
        yield f"    {text}" if labels else text
