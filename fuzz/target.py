"""What a target is made of."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

ROOT = Path(__file__).parent.parent

Check = Callable[[bytes], None]
Mutate = Callable[[bytes, Random], bytes]


class Target(NamedTuple):
    """`check` raises only for a bug. `mutate` knows the format, so that most inputs get past the first error."""

    check: Check
    seeds: Callable[[], Sequence[bytes]]
    mutate: Mutate
