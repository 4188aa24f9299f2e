"""What a loop would take after each change that a hint can ask for. Cycles are for the work of one iteration now."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from isa.effects import Effects
from isa.registers import is_predicate
from optab.profiling.explanation.unrolling import Unroller
from optab.profiling.profile import Line, Loop
from simulator.timing.bounds.loop import Bounds, bounds_of
from simulator.timing.bounds.probe import effects_or_nop, probe_of
from simulator.timing.bounds.throughput import PipeLoad, demands, pipe_loads
from simulator.timing.cores import Core

WORTHWHILE = 0.9  # A change must leave at most this share of the cycles.
_COPIES = (2, 4, 8)
_NOISE = 1.03  # of a trial
_ASSOCIATIVE = ("alu", "logic", "mul", "fadd", "fmul", "fminmax", "valu", "valu_long", "vlogic", "vmul")  # as a rule


class Unrolling(NamedTuple):
    copies: int
    cycles: float


class Remedies:
    def __init__(self, core: Core, loop: Loop, lines: Mapping[int, Line]) -> None:
        assert loop.limits
        self._core, self._limits, self._lines = core, loop.limits, lines
        order = sorted(loop.addresses, key=lambda pc: (pc < loop.head, pc))
        self.body = {pc: effects_or_nop(lines[pc].word, core) for pc in order}
        branches = {pc for pc, does in self.body.items() if does.branch}
        self.is_straight = bool(branches) and branches <= self._limits.counting
        self._copies = tuple(each for each in _COPIES if each <= self._limits.trips) or _COPIES[:1]
        self._unroller = self._unroller_without(())
        self.uses_offsets = self.is_straight and self._unroller.uses_offsets
        self.counts_lanes = any(self.body[pc].timing == "pred_while" for pc in self._limits.counting)

    def as_it_is(self) -> float | None:
        """With every access aligned and in the L1 cache. None if that cannot be timed."""
        return self._unroller.cycles(1, False, False) if self.is_straight else None

    def start_up(self, cycles: float) -> float:
        """How many of an iteration's `cycles` go to filling the pipeline each time that the loop is entered."""
        if (steady := self.as_it_is()) is None:
            return 0
        excess = cycles - max(steady, *self._limits.bounds)
        return min(excess, self._unroller.cycles_alone() / self._limits.trips) if excess > 0 else 0

    def unrolling(self, interleaves: bool = False, splits_chains: bool = False) -> Unrolling:
        """The fewest copies that are nearly as good as any. They are timed if they can be, and otherwise bounded."""
        return self.timed_unrolling(interleaves, splits_chains) or self.bounded_unrolling(splits_chains)

    def timed_unrolling(self, interleaves: bool, splits_chains: bool = False) -> Unrolling | None:
        timed = []
        least = 0 if self.uses_offsets else max(self._unrolled(self._copies[-1], splits_chains))
        for copies in (1,) * (interleaves and not splits_chains) + self._copies if self.is_straight else ():
            if (cycles := self._unroller.cycles(copies, interleaves, splits_chains)) is None:
                break
            # The trial knows of no chain through memory, and is so short that it may just beat a bound.
            bounds = self._unrolled(copies, splits_chains)
            timed.append(
                Unrolling(copies, max(cycles, bounds.chain, *(each for each in bounds if each < _NOISE * cycles)))
            )
            if WORTHWHILE * cycles < least:
                break
        return _fewest_copies(timed) if timed else None

    def bounded_unrolling(self, splits_chains: bool = False) -> Unrolling:
        return _fewest_copies(
            [Unrolling(copies, max(self._unrolled(copies, splits_chains))) for copies in self._copies]
        )

    def halved(self, addresses: Collection[int]) -> Bounds:
        return self._with_fewer(addresses, 1 / 2, min(self._limits.data_chain, self._limits.bounds.chain))

    def kept_in_register(self) -> float:
        """Without the loads by which the chain passes through memory, and its stores to a fixed address."""
        links = self._limits.chain
        loads = {link.address for link in links if link.register is None}
        probe, rest, dropped = probe_of(self._core), 0.0, set(loads)
        for last, link, following in zip(links[-1:] + links[:-1], links, links[1:] + links[:1], strict=True):
            if following.address in loads:  # A store may take its data late, but what uses the value now will not.
                rest += link.times * probe.op(self._lines[last.address].word).latency * (last.address not in loads)
                dropped |= {link.address} if self._has_fixed_address(link.address) else set()
            elif not {last.address, link.address} & loads:
                rest += link.cycles
        timed = self._unroller_without(dropped).cycles(1, False, False) if self.is_straight else None
        return max(timed or 0, *self._with_fewer(dropped, 0, max(rest, 1)))

    def busiest(self) -> tuple[PipeLoad, list[int]]:
        """The pipes, and the instructions that can use no others."""
        load, probe = pipe_loads(self._core, [work for _, work in self._limits.work])[0], probe_of(self._core)
        users = [
            pc
            for pc, (word, _, fused) in self._limits.work
            if not fused and any(not pipes & ~load.pipes for pipes, _ in demands(probe.op(word)))
        ]
        return load, users

    def chain_kind(self) -> str:
        links = self._limits.chain
        if self._limits.data_chain < self._limits.steady.chain:
            return "counter"
        if loads := [link.address for link in links if link.register is None]:
            return "table" if any(map(self._has_loaded_address, loads)) else "store"
        if any(link.register is not None and is_predicate(link.register) for link in links):
            return "recurrence"
        if any((link.register, "address") in self.body[link.address].reads for link in links):
            return "chase"
        return "reduction" if self._is_reduction() else "recurrence"

    def merging_link(self) -> int | None:
        """An instruction of SVE that is in the chain only because it keeps its destination's inactive lanes."""
        for link in self._limits.chain:
            does = self.body[link.address]
            if "sve" in does.traits and _roles(does, link.register) == ["merged"] and "predicated" in does.traits:
                return link.address
        return None

    def is_scalar(self) -> bool:
        """Whether it streams through memory an element at a time, with no choice to make."""
        accesses = {pc: does.access.size for pc, does in self.body.items() if does.access}
        return (
            0 < max(accesses.values(), default=0) <= 8
            and self.is_straight
            and not any("vector" in does.traits for does in self.body.values())
            and not any(map(self._has_loaded_address, accesses))
            and self.chain_kind() in ("counter", "reduction")
        )

    def updates_a_table(self) -> bool:
        """Whether it loads and stores at addresses that its data choose, as a histogram does."""
        chosen = [does.access for pc, does in self.body.items() if does.access and self._has_loaded_address(pc)]
        return any(access.loads for access in chosen) and any(access.stores for access in chosen)

    def _is_reduction(self) -> bool:
        """Every link adds to the value, or does the same simple thing to it, and nothing else looks at it."""
        links = {link.address: link.register for link in self._limits.chain}
        others = [self.body[pc] for pc, register in links.items() if not _accumulates(self.body[pc], register)]
        classes = {does.timing for does in others}
        is_simple = all(_uses_plainly(self.body[pc], register) for pc, register in links.items())
        is_private = all(writer not in links for pc in self.body if pc not in links for writer in self._sources(pc))
        mixes = len(classes) > 1 or (len(others) < len(links) and classes - {"alu", "fadd", "valu"})
        return is_simple and is_private and not mixes and classes <= set(_ASSOCIATIVE)

    def _unroller_without(self, dropped: Collection[int]) -> Unroller:
        counting = self._limits.counting
        working = [does for pc, does in self.body.items() if pc not in counting and pc not in dropped]
        return Unroller(self._core, working, [does for pc, does in self.body.items() if pc in counting])

    def _has_fixed_address(self, pc: int) -> bool:
        written = {write.register for does in self.body.values() for write in does.writes}
        return not any(role == "address" and register in written for register, role in self.body[pc].reads)

    def _has_loaded_address(self, pc: int) -> bool:
        seen, waiting = set(), self._sources(pc, "address")
        while waiting:
            if (writer := waiting.pop()) not in seen:
                if self.body[writer].access:
                    return True
                seen.add(writer)
                waiting += self._sources(writer)
        return False

    def _sources(self, pc: int, role: str | None = None) -> list[int]:
        """The instructions whose results it reads, as far as the order of their addresses tells."""
        return [writer for its_role, writer in self._inputs[pc] if role in (None, its_role)]

    @cached_property
    def _inputs(self) -> dict[int, list[tuple[str, int]]]:
        writers: dict[int, int] = {}
        inputs = {}
        for pc, does in [*self.body.items()] * 2:
            inputs[pc] = [(role, writers[register]) for register, role in does.reads if register in writers]
            writers |= {write.register: pc for write in does.writes if write.role == "result"}
        return inputs

    def _unrolled(self, copies: int, splits_chains: bool) -> Bounds:
        """With one step of each counter and pointer for all the copies."""
        limits = self._limits
        chain = max(limits.bounds.chain / copies, 0 if splits_chains else min(limits.data_chain, limits.bounds.chain))
        return self._with_fewer(limits.counting, 1 / copies, chain)

    def _with_fewer(self, addresses: Collection[int], share: float, chain: float) -> Bounds:
        work = [each._replace(times=each.times * share) if pc in addresses else each for pc, each in self._limits.work]
        return bounds_of(self._core, work, chain)


def _fewest_copies(choices: Sequence[Unrolling]) -> Unrolling:
    best = min(each.cycles for each in choices)
    return next(each for each in choices if WORTHWHILE * each.cycles <= best)


def _accumulates(does: Effects, register: int | None) -> bool:
    return (register, "accumulator") in does.reads


def _roles(does: Effects, register: int | None) -> list[str]:
    return [role for read, role in does.reads if read == register]


def _uses_plainly(does: Effects, register: int | None) -> bool:
    """Not shifted, not twice, and not as a factor of something that it adds to."""
    roles = _roles(does, register)
    return roles == ["accumulator"] or (roles == ["value"] and "accumulates" not in does.traits)
