"""The head of the memo's array: what the pipeline asked, was told and charged during the run that is being recorded."""

from simulator.timing.cells import Cells, filled

(
    ACTIVE,  # whether the memo is in use
    UNSETTLED,  # the first of the memo's endings whose charges are yet to be made
    RECORDING,
    BASE,  # the cycle from which the journal counts
    EARLIER,  # how many of the run's questions the memo asked before it gave up; asking changes the caches
    _REPEATED,  # how many of those the pipeline has reached
    ASKED,  # where the questions end
    CHARGED,  # and the charges
    ANSWERS,  # to the earlier questions
) = range(9)
KIND, FIRST, SECOND, ANSWER, QUESTION_SIZE = range(5)
ACCOUNT, CAUSE, AMOUNT, CHARGE_SIZE = range(4)

_MOST = 1024  # questions, or charges; a run with more is not kept
QUESTIONS = ANSWERS + _MOST
CHARGES = QUESTIONS + _MOST * QUESTION_SIZE
AFTER_JOURNAL = CHARGES + _MOST * CHARGE_SIZE


def no_memo() -> Cells:
    return filled(ANSWERS)


def open_journal(memo: Cells, base: int, earlier: int) -> None:
    memo[RECORDING] = True
    memo[BASE] = base
    memo[EARLIER] = earlier
    memo[_REPEATED] = 0
    memo[ASKED] = QUESTIONS
    memo[CHARGED] = CHARGES


def close_journal(memo: Cells) -> None:
    memo[RECORDING] = memo[BASE] = 0


def is_whole(memo: Cells) -> bool:
    return memo[ASKED] < CHARGES and memo[CHARGED] < AFTER_JOURNAL


def has_earlier_answer(memo: Cells) -> bool:
    return memo[_REPEATED] < memo[EARLIER]


def earlier_answer(memo: Cells) -> int:
    memo[_REPEATED] += 1
    return memo[ANSWERS + memo[_REPEATED] - 1]


def note(memo: Cells, kind: int, first: int, second: int, answer: int) -> None:
    at = memo[ASKED]
    if at < CHARGES:
        memo[at + KIND] = kind
        memo[at + FIRST] = first
        memo[at + SECOND] = second
        memo[at + ANSWER] = answer
        memo[ASKED] = at + QUESTION_SIZE


def note_charge(memo: Cells, account: int, cause: int, amount: int) -> None:
    at = memo[CHARGED]
    if amount and at < AFTER_JOURNAL:
        memo[at + ACCOUNT] = account
        memo[at + CAUSE] = cause
        memo[at + AMOUNT] = amount
        memo[CHARGED] = at + CHARGE_SIZE
