"""Remembers what a run of instructions did to the pipeline, so that a repeat costs only its questions.

From one state, a run asks the same questions for as long as it gets the same answers, and then makes the same charges
and ends in the same state. So each state has a tree of questions, which forks by answer: first on the run's header.
Following it still asks the real caches and predictor. On a new answer the pipeline times the run, and that is added.
"""

from collections.abc import Callable

from simulator.timing import journal
from simulator.timing.cells import Cells, filled
from simulator.timing.journal import (
    ACTIVE,
    AFTER_JOURNAL,
    ANSWER,
    ANSWERS,
    ASKED,
    BASE,
    CHARGE_SIZE,
    CHARGED,
    CHARGES,
    FIRST,
    KIND,
    QUESTION_SIZE,
    QUESTIONS,
    RECORDING,
    SECOND,
    UNSETTLED,
    close_journal,
    is_whole,
    note,
    open_journal,
)
from simulator.timing.model import ADDRESS_MASK, BRANCH_ACCOUNT, BRANCH_KIND, BRANCH_PC, EXECUTED, Model
from simulator.timing.questions import PROBE, answer
from simulator.timing.states import (
    AFTER_STATES,
    FIRST_RUN,
    FREE,
    LARGEST_STATE,
    LENGTH,
    end_state,
    keep,
    restore,
)

(
    _CAPACITY,
    _CREDIT,  # what the memo has saved, less what it has cost, in trace entries
    _STATE,  # that the run being recorded started from
    _POSITION,  # and its header's place in the trace
    _NODES,
) = range(AFTER_STATES, AFTER_STATES + 5)

# A node is a question, followed by the next. A header's `FIRST` is its run's entries in the trace.
_OTHER, _NODE_SIZE = QUESTION_SIZE, QUESTION_SIZE + 1  # the node for another answer to the same question
_HEADER, _ENDING = -1, 0  # kinds of node, besides the questions'
_NEXT_STATE, _ELAPSED, _USES, _NEXT_UNSETTLED, _CHARGES_END, _CHARGES = range(KIND + 1, KIND + 7)  # an ending
_NONE = 0

_SMALLEST, _LARGEST = 1 << 18, 1 << 23  # cells
_MARGIN = LARGEST_STATE + 2 * AFTER_JOURNAL  # room for one more state and run
_ENTRIES_WORTH_A_MEMO = 1 << 10
_MOST_CREDIT, _CREDIT_TO_RESUME = 1 << 20, 1 << 16
_MISS_COST = 16  # besides one for each cell of the state
_STAKE = 16  # where the memo does not pay, it may still spend one part in this many on learning


def prepare(memo: Cells, entries: int) -> None:
    """Decide whether the memo is used for a trace of this length, and make room in it."""
    if len(memo) < _NODES:
        if entries < _ENTRIES_WORTH_A_MEMO:
            return
        _empty(memo, _SMALLEST, _MOST_CREDIT)
    elif memo[FREE] > len(memo) - _MARGIN:
        if len(memo) < _LARGEST:
            memo.extend(filled(min(len(memo), _LARGEST // 8)))
        else:
            _empty(memo, _SMALLEST, memo[_CREDIT])
    memo[_CAPACITY] = len(memo) - _MARGIN
    memo[_CREDIT] = min(memo[_CREDIT] + entries // _STAKE, _MOST_CREDIT)
    memo[ACTIVE] |= memo[_CREDIT] >= _CREDIT_TO_RESUME


def _empty(memo: Cells, size: int, credit: int) -> None:
    memo[:] = filled(size)
    memo[FREE] = _NODES
    memo[_CREDIT] = credit


def recall(
    model: Model,
    trace: Cells,
    length: int,
    position: int,
    describe: Callable[[Cells, Cells], int],
    blank: Callable[[Cells], None],
) -> int:
    """Between two runs: keep the last, pass over all that are known, and return the position of the next to time.

    `describe` gives the memo a pipeline's state, and returns its base. `blank` clears what a state may leave out.
    """
    memo, pipeline = model.memo, model.pipeline
    base = describe(pipeline, memo)
    if pipeline[BRANCH_KIND]:
        keep(memo, BRANCH_KIND, pipeline[BRANCH_KIND])
        keep(memo, BRANCH_PC, pipeline[BRANCH_PC])
        keep(memo, BRANCH_ACCOUNT, pipeline[BRANCH_ACCOUNT])
    state = end_state(memo)
    memo[_CREDIT] -= _MISS_COST + memo[state + LENGTH]
    if memo[RECORDING] and is_whole(memo):
        memo[QUESTIONS + FIRST] = position - memo[_POSITION]
        _add_run(memo, state, base - memo[BASE])
    close_journal(memo)
    if memo[_CREDIT] < 0 or memo[FREE] > memo[_CAPACITY]:
        memo[ACTIVE] = False
        return position

    reached, state, base, earlier = _follow(model, trace, length, position, state, base)
    if reached > position:
        memo[_CREDIT] += reached - position
        blank(pipeline)
        pipeline[BRANCH_KIND] = 0
        restore(memo, state, base, pipeline)
    if reached < length:
        memo[_STATE], memo[_POSITION] = state, reached
        open_journal(memo, base, earlier)
        note(memo, _HEADER, 0, 0, trace[reached])
    return reached


def settle_accounts(model: Model) -> None:
    """Make the charges of the runs that were passed over."""
    memo = model.memo
    close_journal(memo)
    ending = memo[UNSETTLED]
    while ending != _NONE:
        for charge in range(ending + _CHARGES, memo[ending + _CHARGES_END], CHARGE_SIZE):
            cause, amount = memo[charge + journal.CAUSE], memo[charge + journal.AMOUNT] * memo[ending + _USES]
            model.accounts[memo[charge + journal.ACCOUNT] + cause] += amount
            model.pipeline[cause] += amount * (cause != EXECUTED)
        memo[ending + _USES] = 0
        ending = memo[UNSETTLED] = memo[ending + _NEXT_UNSETTLED]


def _follow(model: Model, trace: Cells, length: int, position: int, state: int, base: int) -> tuple[int, int, int, int]:
    """Returns the position, state and base at the first run that is not known, and how many answers it has had."""
    memo = model.memo
    while position < length:
        header = _with_answer(memo, memo[state + FIRST_RUN], trace[position])
        if header == _NONE or position + memo[header + FIRST] > length:
            break
        node, entry, answered = header + _NODE_SIZE, position, 0
        while memo[node + KIND] != _ENDING:
            kind = memo[node + KIND]
            entry += kind == PROBE
            found = answer(model, kind, memo[node + FIRST], memo[node + SECOND], trace[entry] & ADDRESS_MASK, base)
            memo[ANSWERS + answered] = found
            answered += 1
            node = _with_answer(memo, node, found)
            if node == _NONE:
                return position, state, base, answered
            node += _NODE_SIZE
        if not memo[node + _USES]:
            memo[node + _NEXT_UNSETTLED], memo[UNSETTLED] = memo[UNSETTLED], node
        memo[node + _USES] += 1
        position, state, base = entry + 1, memo[node + _NEXT_STATE], base + memo[node + _ELAPSED]
    return position, state, base, 0


def _with_answer(memo: Cells, node: int, found: int) -> int:
    while node != _NONE and memo[node + ANSWER] != found:
        node = memo[node + _OTHER]
    return node


def _add_run(memo: Cells, state: int, elapsed: int) -> None:
    """Graft the journal onto its state's tree, from its first new answer on."""
    link, question = memo[_STATE] + FIRST_RUN, QUESTIONS
    node = memo[link]
    while node != _NONE:
        if memo[node + ANSWER] == memo[question + ANSWER]:
            node, question = node + _NODE_SIZE, question + QUESTION_SIZE
        else:
            link, node = node + _OTHER, memo[node + _OTHER]
    node = memo[link] = memo[FREE]
    while question < memo[ASKED]:
        _copy(memo, question, question + QUESTION_SIZE, node)
        memo[node + _OTHER] = _NONE
        node, question = node + _NODE_SIZE, question + QUESTION_SIZE
    memo[node + KIND] = _ENDING
    memo[node + _NEXT_STATE] = state
    memo[node + _ELAPSED] = elapsed
    memo[node + _USES] = 0
    memo[node + _CHARGES_END] = memo[FREE] = _copy(memo, CHARGES, memo[CHARGED], node + _CHARGES)


def _copy(memo: Cells, start: int, end: int, to: int) -> int:
    while start < end:
        memo[to] = memo[start]
        start, to = start + 1, to + 1
    return to
