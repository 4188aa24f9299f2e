"""All that a pipeline asks of the memory system and the predictor. The answers are its only input besides the code.

While the memo records a run, each question goes into the journal with its answer.
"""

from simulator.timing import records as field
from simulator.timing.caches import INSTRUCTION_SIDE, fetch_line
from simulator.timing.journal import BASE, RECORDING, earlier_answer, has_earlier_answer, note
from simulator.timing.memory import forwarding_cycle, is_split, load, prefetch, store
from simulator.timing.model import BRANCH_KIND, BRANCH_PC, Model
from simulator.timing.predictor import predicts
from simulator.timing.records import STORES, WAITS_FOR_DATA

# An access is two questions: a probe, and then the one for its record's `ACCESS`.
PREDICT, FETCH, PROBE, LOAD, STORE, PREFETCH = range(1, 7)
_NO_WAIT = -2  # cycles from the base; a store that is ready by then delays nothing


def predicted(model: Model, target: int) -> bool:
    """Whether the pending branch was expected to go on at `target`."""
    return _ask(model, PREDICT, model.pipeline[BRANCH_KIND], model.pipeline[BRANCH_PC], target) != 0


def fetch_delay(model: Model, line: int) -> int:
    return _ask(model, FETCH, line, 0, 0)


def probe(model: Model, record: int, address: int) -> tuple[int, int]:
    """The first cycle in which an access can have what earlier stores wrote, and whether it straddles a boundary."""
    size, access = model.records[record + field.ACCESS_SIZE], model.records[record + field.ACCESS]
    found = _ask(model, PROBE, size, access, address)
    return model.memo[BASE] + (found >> 1), found & 1


def miss_delay(model: Model, record: int, address: int, cycle: int) -> int:
    """The cycles that misses add: for a load until its data comes, and otherwise until a miss can start."""
    size, access = model.records[record + field.ACCESS_SIZE], model.records[record + field.ACCESS]
    kind = LOAD if access == WAITS_FOR_DATA else STORE if access == STORES else PREFETCH
    return _ask(model, kind, size, cycle - model.memo[BASE], address)


def answer(model: Model, kind: int, first: int, second: int, address: int, base: int) -> int:
    """Cycles, in the question and in the answer, count from `base`."""
    if kind == PROBE:
        loads = second == WAITS_FOR_DATA
        ready = max(forwarding_cycle(model.caches, address, first) - base, _NO_WAIT) if loads else _NO_WAIT
        return 2 * ready + is_split(model.caches, address, first, loads)
    if kind == LOAD:
        return load(model.caches, address, first, base + second)
    if kind == STORE:
        return store(model.caches, address, first, base + second)
    if kind == PREDICT:
        return int(predicts(model.predictor, first, second, address))
    if kind == FETCH:
        return fetch_line(model.caches, INSTRUCTION_SIDE, first)
    return prefetch(model.caches, address, base + second)


def _ask(model: Model, kind: int, first: int, second: int, address: int) -> int:
    memo = model.memo
    if memo[RECORDING] and has_earlier_answer(memo):
        found = earlier_answer(memo)
    else:
        found = answer(model, kind, first, second, address, memo[BASE])
    if memo[RECORDING]:
        note(memo, kind, first, second, found)
    return found
