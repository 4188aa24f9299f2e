"""What a source is assembled for."""

from typing import NamedTuple


class Target(NamedTuple):
    features: frozenset[str] = frozenset()  # Those that the C preprocessor's macros announce, past Armv8-A's.
    is_apple: bool = False
    is_fragment: bool = False  # Cut from a longer source, so that even a numeric label may be missing.


ARMV8_LINUX = Target()
