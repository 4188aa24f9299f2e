"""Notices a loop that will repeat for ever. Knowing spares the minutes to the default limit.

A branch to itself is noticed as it runs. For any other loop, the processor looks at the first branch after each of some
counts. Every tier can stop there, so all end a run alike.
"""

from array import array
from collections.abc import Callable

from isa import registers
from simulator.execution.arena import slot
from simulator.execution.blocks import LONGEST_BLOCK, Block
from simulator.execution.memory import Memory
from simulator.faults import Fault

STUCK = "an endless loop that changes nothing, and so would reach the instruction limit"
FIRST_LOOK, LOOK_RATIO, LONGEST_INTERVAL = 64, 4, 1 << 24


def is_stuck(branch: Block, memory: Memory, block_at: Callable[[int], Block]) -> bool:
    """Whether a branch that is about to run closes a loop of one block, whose next trip would change nothing."""
    trial = memoryview(array("Q", memory.arena.slots[: slot(registers.COUNT)]))

    def target_of(block: Block) -> int | None:
        outcomes: list[int | None] = [step(trial, memory, pc) for step, pc in block.steps]
        return outcomes[-1]

    try:
        head = target_of(branch)
        if head is None or not 0 <= branch.address - head < 4 * LONGEST_BLOCK:
            return False
        loop, before = block_at(head), trial.tobytes()
        return loop.end == branch.end and not loop.stores and target_of(loop) == head and trial.tobytes() == before
    except Fault:
        return False
