"""Code to Go text that Go's assembler, and ours, take back to the same words."""

import re
from collections.abc import Iterator, Mapping, Sequence

from assembler.words import names_by_offset, words_of
from isa import codec as gnu
from isa.go import codec

# The flags are a number so that `go tool asm` needs no -I. They stop Go from adding words of its own.
HEADER = "TEXT ·code(SB), 516, $0 // NOSPLIT|NOFRAME"

_TARGET = re.compile(r"(-?[0-9]+)\(PC\)")
_JUMP = re.compile(rf"B {_TARGET.pattern}")
_LABEL = re.compile(r"(?!g$)[a-z_]\w*", re.ASCII)  # Every other register and keyword starts with a capital.
# Go rewrites a conditional branch that comes within two words of the end of its 14-bit or 19-bit range.
_NEAR_LIMITS = {limit - short for limit in (1 << 13, 1 << 18) for short in range(3)}


def data_word(word: int) -> str:
    """For a word that Go cannot spell."""
    text = gnu.text(word)
    return f"WORD ${word:#010x}" + (f" // {text}" if text else "")


def disassemble(code: bytes) -> list[str]:
    """A line for each word. Go cannot emit single bytes, so any that are left over are a comment."""
    words = words_of(code)
    texts = [codec.text(word) or data_word(word) for word in words]
    lines = [text if _survives(texts, index) else data_word(words[index]) for index, text in enumerate(texts)]
    if rest := code[4 * len(words) :]:
        lines.append(f"// left over: {rest.hex(' ')}")
    return lines


def labelled_source(code: bytes, start: int, symbols: Mapping[str, int]) -> Iterator[str]:
    """The same lines as one function, with `symbols` as labels and as targets."""
    labels = names_by_offset(code, start, {name: at for name, at in symbols.items() if _LABEL.fullmatch(name)})
    yield HEADER
    for index, text in enumerate(disassemble(code)):
        yield from (f"{name}:" for name in labels.get(4 * index, ()))
        target = _TARGET.search(text)
        if target and (names := labels.get(4 * (index + int(target[1])))):
            text = text.replace(target[0], names[0])
        yield f"    {text}"


def _survives(texts: Sequence[str], index: int) -> bool:
    """Whether Go keeps the line's target, if it has one: it must be in the function, and not be a jump itself."""
    target = _TARGET.search(texts[index])
    if target is None:
        return True
    distance = int(target[1])
    if index + distance not in range(len(texts)) or abs(distance) in _NEAR_LIMITS:
        return False
    return not _JUMP.fullmatch(texts[index + distance])
