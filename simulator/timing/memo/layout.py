"""How the memo's trees lie in one array of cells. Branchy code needs very many, so each part is packed small.

    a root      the pending branch; where its state is kept; and the first segment for each outcome of the branch
    a segment   its header; and the prediction, the length in the trace, and a link to another segment. Then its steps.
    a step      a question, its answer, and a link to the step for another answer. The next step follows it.
    an ending   the next root, the cycles that pass and a count of charges; the unpaid uses, and a link to another
                ending that has some. Then the charges.

A link is the lowest bits of its cell.
"""

from simulator.timing.ops import LOADS, NO_ACCESS, PREFETCHES, STORES
from simulator.timing.predictor import MISPREDICTED

NONE = 0  # Cell 0 is never used.
LINK_BITS = 23
_LINK_MASK = (1 << LINK_BITS) - 1

BRANCH, SAVED, _OUTCOMES, ROOT_CELLS = 0, 1, 2, 6
DETAILS, SEGMENT_CELLS = 1, 2
USES, ENDING_CELLS = 1, 2

# The kinds of step. An access is two: a probe, and then the access itself.
ENDING, LOADING, STORING, PREFETCHING = NO_ACCESS, LOADS, STORES, PREFETCHES
FETCHING, PROBING_LANES = 4, 5
_KIND_SHIFT, _SIZE_SHIFT, _DETAIL_SHIFT, _ANSWER_SHIFT = LINK_BITS, 26, 37, 50
_SIZE_MASK, _DETAIL_MASK = (1 << 11) - 1, (1 << 13) - 1
_COUNT_BITS = 11  # of an ending's charges


def link_in(cell: int) -> int:
    return cell & _LINK_MASK


def branch_cell(kind: int, pc: int) -> int:
    return pc << 8 | kind if kind else 0


def branch_in(cell: int) -> tuple[int, int]:
    return cell & 0xFF, cell >> 8


def outcome(prediction: int, taken: bool) -> int:
    """The place in a root. Indexing by it spares the host a branch that it would predict no better than the guest."""
    return _OUTCOMES + 2 * (prediction == MISPREDICTED) + taken


def details_cell(prediction: int, entries: int) -> int:
    return (entries << 2 | prediction) << LINK_BITS


def prediction_in(details: int) -> int:
    return details >> LINK_BITS & 3


def entries_in(details: int) -> int:
    return details >> LINK_BITS + 2


def step_fits(size: int, detail: int, answer: int) -> bool:
    return size <= _SIZE_MASK and 0 <= detail + 1 <= _DETAIL_MASK and abs(answer) <= _DETAIL_MASK


def step_cell(kind: int, size: int, detail: int, answer: int) -> int:
    return kind << _KIND_SHIFT | size << _SIZE_SHIFT | detail + 1 << _DETAIL_SHIFT | answer << _ANSWER_SHIFT


def kind_in(step: int) -> int:
    return step >> _KIND_SHIFT & 7


def size_in(step: int) -> int:
    return step >> _SIZE_SHIFT & _SIZE_MASK


def detail_in(step: int) -> int:
    """An access's cycle, which in order may be the one before the base; a fetch's line, from the segment's first; or
    twice the lanes of a probe, plus one if it loads.
    """
    return (step >> _DETAIL_SHIFT & _DETAIL_MASK) - 1


def answer_in(step: int) -> int:
    return step >> _ANSWER_SHIFT


def ending_fits(cycles: int) -> bool:
    return cycles < 1 << 63 - _SIZE_SHIFT - _COUNT_BITS


def ending_cell(root: int, cycles: int, charges: int) -> int:
    return root | ENDING << _KIND_SHIFT | (cycles << _COUNT_BITS | charges) << _SIZE_SHIFT


def cycles_in(ending: int) -> int:
    return ending >> _SIZE_SHIFT + _COUNT_BITS


def charges_in(ending: int) -> int:
    return ending >> _SIZE_SHIFT & (1 << _COUNT_BITS) - 1


def charge_fits(amount: int) -> bool:
    return abs(amount) < 1 << 27


def charge_cell(account: int, column: int, amount: int) -> int:
    return amount << 35 | account << 3 | column


def charge_in(cell: int) -> tuple[int, int, int]:
    return cell >> 3 & 0xFFFF_FFFF, cell & 7, cell >> 35
