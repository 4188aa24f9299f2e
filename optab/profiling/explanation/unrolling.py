"""Unrolls a loop as a hint would have its author do, and times the result on the model."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from isa.effects import Effects
from isa.registers import NZCV, P0, STACK, VECTORS
from simulator.timing.bounds.trial import cycles_a_lap, cycles_alone
from simulator.timing.cores import Core
from simulator.timing.decode import decode

_MOST_OPS = 512
_BANKS = range(STACK), VECTORS, range(P0, P0 + 8)  # Only these predicates can govern every instruction.


class _Copy(NamedTuple):
    does: Effects
    names: Mapping[int, int]  # The registers that stand for the original's.

    def named(self, register: int) -> int:
        return self.names.get(register, register)


class Unroller:
    """For a `body` that runs straight through. Its `counting` instructions come once, after all the copies."""

    def __init__(self, core: Core, body: Sequence[Effects], counting: Sequence[Effects]) -> None:
        self._core, self._body = core, body
        self._tail = [does for does in counting if not does.branch] + [does for does in counting if does.branch][-1:]
        every = [*body, *counting]
        self._used = {read for does in every for read, _ in does.reads} | _results(every)
        self._results = {each for each in _results(body) if any(each in bank for bank in _BANKS)}
        self._carried = _live_on_entry(every)
        # Out of order, writing a base back costs a micro-op, so only the last copy does.
        self._early_body = [_with_an_offset(does) for does in body] if core.out_of_order else list(body)
        self.uses_offsets = any(early is not late for early, late in zip(self._early_body, body, strict=True))

    def cycles_alone(self) -> int:
        """Of one iteration with nothing to overlap it."""
        return cycles_alone(self._core, [decode(self._core, does) for does in [*self._body, *self._tail]])

    def cycles(self, copies: int, interleaves: bool, splits_chains: bool) -> float | None:
        """For the work of one copy. None if there are too few registers, or too many instructions."""
        own = self._results - (set() if splits_chains else self._carried) if interleaves else set()
        free = {bank: [each for each in bank if each not in self._used] for bank in _BANKS}
        if copies * len(self._body) > _MOST_OPS or any(
            (copies - 1) * sum(register in bank for register in own) > len(spare) for bank, spare in free.items()
        ):
            return None
        names = [
            {},
            *({each: free[bank].pop() for each in own for bank in _BANKS if each in bank} for _ in range(copies - 1)),
        ]
        unrolled = [_Copy(does, its_names) for its_names in names[:-1] for does in self._early_body]
        unrolled += [_Copy(does, names[-1]) for does in self._body]
        ordered = [*(_by_depth(unrolled) if interleaves else unrolled), *(_Copy(does, {}) for does in self._tail)]
        return cycles_a_lap(self._core, [decode(self._core, each.does, each.named) for each in ordered]) / copies


def _with_an_offset(does: Effects) -> Effects:
    """In place of writing back, if it is a plain load or store. The others have no such form."""
    if "writeback" not in does.traits or does.timing not in ("load", "store"):
        return does
    writes = tuple(write for write in does.writes if write.role != "base")
    return does._replace(writes=writes, traits=does.traits - {"writeback"})


def _by_depth(body: Sequence[_Copy]) -> list[_Copy]:
    """First all that need no other's result, then those that need only these, and so on. Nothing aliases."""
    ready: dict[int, int] = {}
    touched: dict[int, int] = {}
    depths = []
    for each in body:
        reads = [each.named(register) for register, _ in each.does.reads]
        writes = [(each.named(write.register), write.role) for write in each.does.writes if write.register <= NZCV]
        depth = max([0, *(ready.get(read, 0) for read in reads), *(touched.get(write, 0) for write, _ in writes)])
        touched |= {read: max(depth, touched.get(read, 0)) for read in reads} | {write: depth for write, _ in writes}
        ready |= {write: depth + (role != "base") for write, role in writes}
        depths.append(depth)
    return [body[at] for at in sorted(range(len(body)), key=depths.__getitem__)]


def _results(body: Sequence[Effects]) -> set[int]:
    return {write.register for does in body for write in does.writes if write.role == "result"}


def _live_on_entry(body: Sequence[Effects]) -> Set[int]:
    live: set[int] = set()
    for does in reversed(body):
        live = live - {write.register for write in does.writes} | {register for register, _ in does.reads}
    return live
