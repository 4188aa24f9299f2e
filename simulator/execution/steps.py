"""All that the run loop needs of a word. It can be kept on disk, so that a second run decodes nothing."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from isa.effects import effects
from isa.recorder import Trap
from simulator.execution.interpreter import Step, compile_step, step_of

_MOST = 1 << 16


class Jump(NamedTuple):
    offset: int | None  # None for an indirect branch.
    conditional: bool
    call: bool
    returns: bool


class Prepared(NamedTuple):
    step: Step
    trap: Trap | None
    jump: Jump | None
    feature: str
    stores: bool
    branches: bool
    leaves: bool  # A call or an indirect branch, which the JIT does not follow within a region.


_prepared: dict[int, Prepared] = {}


def prepare(word: int) -> Prepared | None:
    """None if the word is undefined."""
    if word not in _prepared:
        does = effects(word)
        if does is None:
            return None
        if len(_prepared) >= _MOST:
            _prepared.clear()
        branch = does.branch
        leaves = branch is not None and (branch.offset is None or branch.call)
        jump = branch and Jump(branch.offset, branch.conditional, branch.call, branch.returns)
        step, stores = step_of(compile_step(does)), does.store is not None
        _prepared[word] = Prepared(step, does.trap, jump, does.feature, stores, branch is not None, leaves)
    return _prepared[word]


def export(words: Iterable[int]) -> dict[int, tuple[Any, ...]]:
    """Those of the words that are prepared, in a form that `marshal` takes."""
    known = {word: _prepared[word] for word in words if word in _prepared}
    return {
        word: (step.__code__, trap and tuple(trap), jump and tuple(jump), *rest)
        for word, (step, trap, jump, *rest) in known.items()
    }


def adopt(exported: Mapping[int, tuple[Any, ...]]) -> None:
    for word, (code, trap, jump, *rest) in exported.items():
        _prepared[word] = Prepared(step_of(code), trap and Trap(*trap), jump and Jump(*jump), *rest)
