"""Mutates text by tokens and lines, with a dictionary that is made from the seeds."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from random import Random

_TOKEN = re.compile(rb"\d[\w.]*|[.\\#%]?[A-Za-z_\x80-\xff][\w\x80-\xff]*|\s+|.", re.DOTALL)
_POWERS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 15, 16, 20, 24, 28, 31, 32, 45, 63, 64, 128, 1024)
EDGES = sorted({(1 << power) + step for power in _POWERS for step in (-1, 0, 1)})
_ODD_NUMBERS = b"-1 -0 0.0 1.5 1e39 1e400 1e-400 1e99999999999 0x 0b 08 1_0 1f 1b 0x1p99999 nan inf 1j".split()
_HUGE_NUMBERS = [b"9" * 5000, b"0x" + b"f" * 5000]  # Python refuses to convert an int of over 4,300 digits.
_ODD_TEXT = [
    *(
        character.encode()
        for character in "\0\t\n\r\f\x1c\x85\xa0\ufeff\u2028\u2212\u201c\xb2\u0663\u0130\xdf\u017f\xe9"
    ),
    *(bytes([byte]) for byte in b"\xff\"'\\()[]{},;:=-+*/<>#$%@!~.?"),
]
_OPERATORS = b"+ - - * / % << >> & | ^ == < +- *~".split()
_REPEATS = (2, 2, 3, 20, 101, 1200)


def _kind(token: bytes) -> bytes:
    """Tokens of one kind can often stand for each other."""
    if token[:1].isdigit():
        return b"number"
    if re.fullmatch(rb"[A-Za-z]\d+", token):
        return b"register"
    return b"word" if token[:1].isalpha() else token[:1] if len(token) > 1 else b"mark"


def number(random: Random) -> bytes:
    if random.random() < 0.2:
        return random.choice(_ODD_NUMBERS + _HUGE_NUMBERS)
    return random.choice((b"%d", b"%d", b"%#x", b"-%d")) % random.choice(EDGES)


class TextMutator:
    def __init__(self, seeds: Callable[[], Sequence[bytes]], words: Iterable[str] = ()) -> None:
        self._seeds = seeds
        self._words = [word.encode() for word in words]

    def __call__(self, data: bytes, random: Random) -> bytes:
        for _ in range(random.choice((1, 1, 2, 4))):
            data = self._change_lines(data, random) if random.random() < 0.25 else self._change_tokens(data, random)
        return data

    @cached_property
    def _lines(self) -> list[bytes]:
        return [line for seed in self._seeds() for line in seed.split(b"\n")]

    @cached_property
    def _dictionary(self) -> dict[bytes, list[bytes]]:
        kinds: dict[bytes, list[bytes]] = {}
        for token in sorted({*self._words, *_TOKEN.findall(b"\n".join(self._lines))}):
            kinds.setdefault(_kind(token), []).append(token)
        return kinds

    def _change_lines(self, data: bytes, random: Random) -> bytes:
        lines = data.split(b"\n")
        at, source = random.randrange(len(lines) + 1), random.choice((lines, self._lines, self._lines))
        start = random.randrange(len(source))
        lines[at : at + random.choice((0, 0, 1, 3))] = source[start : start + random.choice((0, 1, 1, 4))]
        return b"\n".join(lines)

    def _change_tokens(self, data: bytes, random: Random) -> bytes:
        tokens = _TOKEN.findall(data) or [b""]
        at = random.choice([index for index, token in enumerate(tokens) if token.strip()] or [0])
        names = [token for token in tokens if _kind(token) == b"word"] or [b"."]
        end = at + random.choice((1, 1, 1, 1, 2, 4))
        tokens[at:end] = [self._instead_of(tokens[at:end], random.choice(names), random)]
        return b"".join(tokens)

    def _instead_of(self, tokens: list[bytes], name: bytes, random: Random) -> bytes:
        """`name` is from the same input, so that things come to refer to each other."""
        old, kind, dictionary = b"".join(tokens), _kind(tokens[0]), self._dictionary
        alike = number(random) if kind == b"number" else random.choice(dictionary.get(kind, _ODD_TEXT))
        other = random.choice(random.choice([*dictionary.values(), self._words or _ODD_TEXT]))
        line = _TOKEN.findall(random.choice(self._lines))
        tail = b"".join(line[random.randrange(len(line) + 1) :])
        times = random.choice(_REPEATS) if len(old) < 20 else 2
        changes = {
            alike + b"".join(tokens[1:]): 10,
            b"": 2,
            other: 2,
            old + other: 2,
            tail: 2,
            number(random): 2,
            name: 3,
            old + random.choice(_OPERATORS) + random.choice((name, b".", number(random), number(random))): 3,
            old + random.choice(_ODD_TEXT): 2,
            old * times: 1,
            b"(" * times + old + b")" * times: 0.3,
        }
        return random.choices(list(changes), list(changes.values()))[0]
