"""The instructions that only count a loop's iterations, of which unrolling leaves one set."""

from collections import defaultdict
from collections.abc import Mapping

from isa.effects import Effects, effects
from isa.registers import NZCV
from optab.profiling.analysis.loops import Nest

_STEPS = ("alu", "element_count", "element_step")  # timing classes


def counting_instructions(nest: Nest, words: Mapping[int, int]) -> frozenset[int]:
    """The steps of its counters and pointers, their comparisons or whilelo, and the branches that repeat or end it."""
    body = {pc: does for pc in sorted(nest.addresses) if (does := effects(words[pc]))}
    if not any(does.branch for does in body.values()):  # It stands for code that is unrolled already.
        return frozenset()
    writers = defaultdict(list)
    for pc, does in body.items():
        for write in does.writes:
            writers[write.register].append((pc, write.role))

    def steps(does: Effects, register: int) -> bool:
        return does.timing in _STEPS and {read for read, _ in does.reads if read in writers} == {register}

    counters = {
        register
        for register, writes in writers.items()
        if register != NZCV and all(role == "base" or steps(body[pc], register) for pc, role in writes)
    }
    counting, regular = set(), set(counters)
    for pc, does in body.items():
        written = {write.register for write in does.writes}
        is_regular = all(read in regular or read not in writers for read, _ in does.reads)
        if does.branch:
            target = None if does.branch.offset is None or does.branch.call else pc + does.branch.offset
            leaves = does.branch.conditional and not {target, pc + 4} <= nest.addresses
            counts = target == nest.head or leaves
        else:
            counts = does.timing == "pred_while" or (does.timing in _STEPS and written <= counters | {NZCV})
        if counts and is_regular:
            counting.add(pc)
        if NZCV in written:
            regular = counters | {NZCV} if pc in counting else counters
    return frozenset(counting)
