"""All that the interpreter needs of a word."""

from functools import lru_cache
from typing import NamedTuple

from isa.effects import effects
from isa.recorder import Trap
from simulator.execution.interpreter import Step, compile_step


class Prepared(NamedTuple):
    step: Step
    trap: Trap | None
    feature: str
    stores: bool
    gathers: bool  # Whether it has an address for each lane.
    branches: bool
    spins: bool  # Whether it is a direct branch to itself.


@lru_cache(maxsize=1 << 16)
def prepare(word: int, vector_bits: int) -> Prepared | None:
    """None if the word is undefined."""
    does = effects(word, vector_bits)
    if does is None:
        return None
    branches, spins = does.branch is not None, does.branch is not None and does.branch.offset == 0
    gathers = does.access is not None and does.access.address.lanes > 1
    return Prepared(compile_step(does), does.trap, does.feature, does.store is not None, gathers, branches, spins)
