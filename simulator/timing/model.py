"""What both pipelines share: the model's arrays, the account of cycles, and the walk along a trace.

The clock counts the cycles that are accounted for. It moves only in `charge`, which gives each cycle to one cause
and one instruction, so the accounts always sum to it.
"""

from collections.abc import Callable
from typing import NamedTuple

from simulator.timing import records as field
from simulator.timing.cells import Cells
from simulator.timing.journal import ACTIVE, RECORDING, no_memo, note_charge
from simulator.timing.memory import settle
from simulator.timing.predictor import forget_path
from simulator.timing.records import NO_ACCESS, NO_RECORD, find_record

CAUSES = ("issue", "operand", "unit", "cache", "mispredict", "frontend")

# An instruction's account: its cycles by cause, and its count. A pipeline's cells start with the cycles by cause too.
ISSUE, OPERAND, UNIT, CACHE, MISPREDICT, FRONTEND, EXECUTED, ACCOUNT_SIZE = range(8)
(
    CLOCK,
    FINISH,  # when the last result is ready, if that is after the clock
    FINISH_ACCOUNT,  # whose result that is
    FINISH_CAUSE,  # and why it is late
    BRANCH_KIND,  # of the branch whose outcome the next run will show, or 0
    BRANCH_PC,
    BRANCH_ACCOUNT,
    OWN_CELLS,  # where each pipeline's own cells start
) = range(ACCOUNT_SIZE, ACCOUNT_SIZE + 8)

LONG_AGO = -(1 << 32)
COUNT_SHIFT = 48  # A run's header in a trace is its address, with its count of instructions above.
ADDRESS_MASK = (1 << COUNT_SHIFT) - 1
COUNT_MASK = 0xFFFF


class Model(NamedTuple):
    pipeline: Cells
    records: Cells
    accounts: Cells
    caches: Cells
    predictor: Cells
    memo: Cells = no_memo()


Place = tuple[int, int, int]  # a position in the trace, an address, and the instructions left in that run
Run = Callable[[Model, Cells, int, Place], Place]


def replay(
    model: Model,
    trace: Cells,
    length: int,
    place: Place,
    execute: Callable[[Model, int, int, int], None],
    resolve_branch: Callable[[Model, int], None],
    recall: Callable[[Model, Cells, int, int], int],
) -> Place:
    """Time the rest of the run that `place` is in, and then the runs that follow it.

    `execute` gets each instruction's record, address and data address; `resolve_branch` gets where a branch went on;
    `recall` passes over the runs that the memo knows.
    Returns a place with none left at the trace's end, or else that of an instruction that lacks its record or
    its data address.
    """
    pipeline, records = model.pipeline, model.records
    position, pc, left = place
    while True:
        if not left:
            if model.memo[ACTIVE]:
                position = recall(model, trace, length, position)
            if position == length:
                break
            pc = trace[position] & ADDRESS_MASK
            left = trace[position] >> COUNT_SHIFT & COUNT_MASK
            position += 1
            if pipeline[BRANCH_KIND]:
                resolve_branch(model, pc)
                pipeline[BRANCH_KIND] = 0
        record = find_record(records, pc)
        if record == NO_RECORD:
            break
        address = 0
        if records[record + field.ACCESS] != NO_ACCESS:
            if position == length:
                break
            address = trace[position] & ADDRESS_MASK
            position += 1
        model.accounts[records[record + field.ACCOUNT] + EXECUTED] += 1
        if model.memo[RECORDING]:
            note_charge(model.memo, records[record + field.ACCOUNT], EXECUTED, 1)
        execute(model, record, pc, address)
        if records[record + field.BRANCH]:
            pipeline[BRANCH_KIND] = records[record + field.BRANCH]
            pipeline[BRANCH_PC] = pc
            pipeline[BRANCH_ACCOUNT] = records[record + field.ACCOUNT]
        pc += 4
        left -= 1
    return position, pc, left


def restart_clock(model: Model, empty_pipeline: Cells) -> None:
    """Leave nothing under way, at cycle 0. The caches and the predictor stay warm."""
    model.pipeline[:] = empty_pipeline
    settle(model.caches)
    forget_path(model.predictor)


def charge(model: Model, cycles: int, cause: int, account: int) -> None:
    model.pipeline[CLOCK] += cycles
    model.pipeline[cause] += cycles
    model.accounts[account + cause] += cycles
    if model.memo[RECORDING]:
        note_charge(model.memo, account, cause, cycles)
