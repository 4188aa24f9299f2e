"""Branch prediction: two-bit counters under a global history, a table of indirect targets and a return stack.

The array is a header and then the three tables.
"""

from isa.recorder import Branch
from simulator.cores import Core
from simulator.timing.cells import Cells, filled

# A branch's kind is a sum of these.
_BRANCH, _CONDITIONAL, _BACKWARD, _INDIRECT, _CALL, _RETURN = (1 << bit for bit in range(6))

_HISTORY, _DEPTH, _HISTORY_MASK, _COUNTER_MASK, _TARGET_MASK, _RETURN_MASK, _TARGETS, _RETURNS, _COUNTERS = range(9)
_UNTRAINED, _STRONGLY_NOT_TAKEN, _WEAKLY_NOT_TAKEN, _WEAKLY_TAKEN, _STRONGLY_TAKEN = range(5)


def new_predictor(core: Core) -> Cells:
    sizes = core.branches
    predictor = filled(_COUNTERS + sizes.counters + sizes.targets + sizes.returns)
    predictor[_HISTORY_MASK] = (1 << sizes.history) - 1
    predictor[_COUNTER_MASK] = sizes.counters - 1
    predictor[_TARGET_MASK] = sizes.targets - 1
    predictor[_RETURN_MASK] = sizes.returns - 1
    predictor[_TARGETS] = _COUNTERS + sizes.counters
    predictor[_RETURNS] = _COUNTERS + sizes.counters + sizes.targets
    return predictor


def forget_path(predictor: Cells) -> None:
    """Keep what was learned but not the way here, so that a repeated call meets the counters it trained."""
    predictor[_HISTORY] = predictor[_DEPTH] = 0


def branch_kind(branch: Branch) -> int:
    """What the predictor needs to know of a branch, as a non-zero number."""
    return (
        _BRANCH
        + _CONDITIONAL * branch.conditional
        + _BACKWARD * (branch.offset is not None and branch.offset <= 0)
        + _INDIRECT * (branch.offset is None)
        + _CALL * branch.call
        + _RETURN * branch.returns
    )


def predicts(predictor: Cells, kind: int, pc: int, target: int) -> bool:
    """Tell whether the branch at `pc` was expected to go on at `target`, and learn that it did."""
    if kind & _CONDITIONAL:
        return _predicts_direction(predictor, pc, kind & _BACKWARD != 0, target != pc + 4)
    if kind & _RETURN:
        expected = predictor[_top_of_stack(predictor)]
        predictor[_DEPTH] -= 1
        return expected == target
    if kind & _CALL:
        predictor[_DEPTH] += 1
        predictor[_top_of_stack(predictor)] = pc + 4
    if kind & _INDIRECT:
        entry = predictor[_TARGETS] + (pc >> 2 & predictor[_TARGET_MASK])
        expected, predictor[entry] = predictor[entry], target
        return expected == target
    return True


def _top_of_stack(predictor: Cells) -> int:
    return predictor[_RETURNS] + (predictor[_DEPTH] & predictor[_RETURN_MASK])


def _predicts_direction(predictor: Cells, pc: int, backward: bool, taken: bool) -> bool:
    history = predictor[_HISTORY]
    # An odd multiplier spreads neighbouring branches, which would otherwise share counters.
    entry = _COUNTERS + (((pc >> 2) * 1237 ^ history) & predictor[_COUNTER_MASK])
    counter = predictor[entry]
    if counter == _UNTRAINED:
        counter = _WEAKLY_TAKEN if backward else _WEAKLY_NOT_TAKEN
    predictor[entry] = min(counter + 1, _STRONGLY_TAKEN) if taken else max(counter - 1, _STRONGLY_NOT_TAKEN)
    predictor[_HISTORY] = (2 * history + taken) & predictor[_HISTORY_MASK]
    return (counter >= _WEAKLY_TAKEN) == taken
