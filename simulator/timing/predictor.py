"""Branch prediction: two-bit counters under a global history, indirect targets by their path, and a return stack.

The array is a header and then the tables. There are two of targets: by the branch alone, and by the path to it.
"""

from isa.recorder import Branch
from simulator.timing.cells import Cells, filled
from simulator.timing.cores import Core

# A branch's kind is a sum of these.
_BRANCH, _CONDITIONAL, _BACKWARD, _INDIRECT, _CALL, _RETURN = (1 << bit for bit in range(6))

(
    MISPREDICTS,  # how many there have been
    _HISTORY,  # the latest directions
    _PATH,  # a hash of the latest indirect targets
    _DEPTH,
    _HISTORY_MASK,
    _COUNTER_MASK,
    _TARGET_MASK,
    _RETURN_MASK,
    _TARGETS,
    _RETURNS,
    _COUNTERS,
) = range(11)
_PATH_SHIFT, _PATH_MASK = 4, (1 << 16) - 1  # so a target leaves the hash after four more
_UNTRAINED, _STRONGLY_NOT_TAKEN, _WEAKLY_NOT_TAKEN, _WEAKLY_TAKEN, _STRONGLY_TAKEN = range(5)


def new_predictor(core: Core) -> Cells:
    sizes = core.branches
    predictor = filled(_COUNTERS + sizes.counters + 3 * sizes.targets + sizes.returns)
    predictor[_HISTORY_MASK] = (1 << sizes.history) - 1
    predictor[_COUNTER_MASK] = sizes.counters - 1
    predictor[_TARGET_MASK] = sizes.targets - 1
    predictor[_RETURN_MASK] = sizes.returns - 1
    predictor[_TARGETS] = _COUNTERS + sizes.counters
    predictor[_RETURNS] = _COUNTERS + sizes.counters + 3 * sizes.targets
    return predictor


def forget_path(predictor: Cells) -> None:
    """Keep what was learned but not the way here, so that a repeated call meets the counters it trained."""
    predictor[MISPREDICTS] = predictor[_HISTORY] = predictor[_PATH] = predictor[_DEPTH] = 0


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
    right = _predicts(predictor, kind, pc, target)
    predictor[MISPREDICTS] += not right
    return right


def _predicts(predictor: Cells, kind: int, pc: int, target: int) -> bool:
    if predictor[_COUNTER_MASK] < 0:  # no counters, no predictor: fetch goes straight on
        return target == pc + 4
    if kind & _CONDITIONAL:
        return _predicts_direction(predictor, pc, kind & _BACKWARD != 0, target != pc + 4)
    if kind & _RETURN:
        expected = predictor[_top_of_stack(predictor)]
        predictor[_DEPTH] -= 1
        return expected == target
    if kind & _CALL:
        predictor[_DEPTH] += 1
        predictor[_top_of_stack(predictor)] = pc + 4
    return kind & _INDIRECT == 0 or _predicts_target(predictor, pc, target)


def _predicts_target(predictor: Cells, pc: int, target: int) -> bool:
    """Expect what followed this path before, or else the branch's last target.

    The path is what tells an interpreter's dispatches apart. Only a branch that changes its target gets such entries.
    """
    path, mask = predictor[_PATH], predictor[_TARGET_MASK]
    key = pc << 14 ^ path
    by_branch = predictor[_TARGETS] + (pc >> 2 & mask)
    by_path = predictor[_TARGETS] + mask + 1 + 2 * (_mixed(pc ^ path << 2) & mask)  # its key, then its target
    known = predictor[by_path] == key
    expected = predictor[by_path + 1 if known else by_branch]
    if known or expected != target:
        predictor[by_path] = key
        predictor[by_path + 1] = target
    predictor[by_branch] = target
    predictor[_PATH] = (path << _PATH_SHIFT ^ _mixed(target)) & _PATH_MASK
    return expected == target


def _mixed(address: int) -> int:
    return (address >> 2 & 0xFFF_FFFF) * 0x9E37_79B1 >> 16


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
