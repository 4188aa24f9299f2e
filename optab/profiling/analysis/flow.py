"""The paths that a run took, worked out from its branches and from how often each instruction ran."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate

from common.image import Image
from isa.effects import effects
from isa.recorder import Branch

Edge = tuple[int, int]


class Flow:
    """A call counts as an instruction that goes on to the next. `entry` is where the run began.

    `words` may be just the branches. A `cycle` is a path that is known to be the only one, whatever its branches say.
    """

    def __init__(
        self, image: Image, entry: int, counts: Mapping[int, int], words: Mapping[int, int], cycle: Sequence[int] = ()
    ) -> None:
        self.counts, self.entry, self.is_endless = counts, entry, bool(cycle)
        self._jumps = {pc: does.branch for pc, word in words.items() if (does := effects(word)) and does.branch}
        called = {pc + jump.offset for pc, jump in self._jumps.items() if jump.call and jump.offset is not None}
        declared = {image.symbols[name] for name in (*image.go_functions, *image.runtime) if name in image.symbols}
        self._roots = {entry} | called | declared
        self.successors = {pc: [to for to in _next(pc, self._jumps.get(pc)) if to in counts] for pc in counts}
        self.successors |= {cycle[at - 1]: [pc] for at, pc in enumerate(cycle)}
        self.predecessors: dict[int, list[int]] = {pc: [] for pc in counts}
        for pc, successors in self.successors.items():
            for to in successors:
                self.predecessors[to].append(pc)
        self._times = self._solve()
        self._drop_untaken()
        self.call_sites = {pc for pc, jump in self._jumps.items() if jump.call}
        self.indirect_calls = {pc for pc in self.call_sites if self._jumps[pc].offset is None}
        self.indirect = {
            pc for pc, jump in self._jumps.items() if jump.offset is None and not (jump.call or jump.returns)
        }
        symbols = set(image.symbols.values())
        # Nearly all of an ELF file's symbols are functions, and most of a source's are labels.
        linked = {pc for pc in symbols if pc in counts and pc not in image.lines} if image.linked_files else set()
        functions = {pc for pc in (linked if image.lines else symbols) if not self._is_entered_locally(pc)}
        self._join_indirect(functions)
        pointed_to = {pc for pc in counts if not self.predecessors[pc]}
        labels = self._uncrossed(symbols) if image.lines or not functions else set()
        self._starts = sorted(self._roots | pointed_to | functions | labels)
        if counts and min(counts) < self._starts[0]:
            self._starts.insert(0, min(counts))

    def function_of(self, pc: int) -> int:
        """The address at which an instruction's function starts."""
        return self._starts[bisect_right(self._starts, pc) - 1]

    def calls(self, start: int) -> int:
        inside = [pc for pc in self.predecessors.get(start, ()) if self.function_of(pc) == start]
        return max(1, self.counts.get(start, 0) - sum(self._times.get((pc, start), 0) for pc in inside))

    def direct_transfers(self) -> Iterator[tuple[int, int, int]]:
        """From where, to where and how often: each direct call, and each other step into another function."""
        for pc, jump in self._jumps.items():
            if jump.offset is None or (to := pc + jump.offset) not in self.counts:
                continue
            if jump.call or self.function_of(pc) != self.function_of(to):
                yield pc, to, self.counts[pc] if jump.call else self._times.get((pc, to), 0)
        for start in self._starts:
            if start - 4 in self.predecessors.get(start, ()) and start - 4 not in self._jumps:
                yield start - 4, start, self.counts[start - 4]

    def times(self, pc: int, to: int) -> int | None:
        """How often the run went from one instruction to another, if the counts tell."""
        return self._times.get((pc, to))

    def _solve(self) -> dict[Edge, int]:
        """How often each edge was followed, where that follows from: what goes in or out adds up to the count."""
        times = {(pc, to[0]): self.counts[pc] for pc, to in self.successors.items() if len(to) == 1}
        waiting = [end for pc, to in self.successors.items() if len(to) > 1 for end in to]
        while waiting:
            pc = waiting.pop()
            leaving = [(pc, to) for to in self.successors[pc]]
            arriving = [] if pc in self._roots else [(origin, pc) for origin in self.predecessors[pc]]
            for edges in (leaving, arriving):
                unknown = [edge for edge in edges if edge not in times]
                if len(unknown) == 1:
                    times[unknown[0]] = self.counts[pc] - sum(times.get(edge, 0) for edge in edges)
                    waiting += unknown[0]
        return times

    def _drop_untaken(self) -> None:
        """A backward branch that was never taken makes no loop."""
        for (pc, to), times in self._times.items():
            if times == 0 and to <= pc:
                self.successors[pc].remove(to)
                self.predecessors[to].remove(pc)

    def _join_indirect(self, functions: Collection[int]) -> None:
        """A jump through a table is taken to reach whatever near it ran more often than direct branches explain."""
        bounds = sorted(self._roots.union(functions))
        indirect = defaultdict(list)
        for pc in self.indirect:
            indirect[bisect_right(bounds, pc)].append(pc)
        for to, count in self.counts.items() if indirect else ():
            explained = sum(self._times.get((pc, to), self.counts[pc]) for pc in self.predecessors[to])
            if count > explained and to not in self._roots and to not in functions:
                for pc in indirect.get(bisect_right(bounds, to), ()):
                    self.successors[pc].append(to)
                    self.predecessors[to].append(pc)

    def _is_entered_locally(self, to: int) -> bool:
        """Whether it is reached by going straight on, by a conditional branch, or as the top of a loop."""
        return any(not self._is_jump(pc, to) or to < pc < self._reach(to) for pc in self.predecessors.get(to, ()))

    def _reach(self, pc: int) -> int:
        """The end of the instructions that ran from here on, with no return or other jump among them."""
        while pc + 4 in self.successors[pc]:
            pc += 4
        return pc + 4

    def _uncrossed(self, symbols: set[int]) -> set[int]:
        """The symbols that no path crosses, unless by what may be a tail call."""
        ordered = sorted(symbols)
        crossings = [0] * (len(ordered) + 1)
        for pc, successors in self.successors.items():
            for to in successors:
                if to not in symbols or not self._is_jump(pc, to) or self._is_led_into(to):
                    crossings[bisect_right(ordered, min(pc, to))] += 1
                    crossings[bisect_right(ordered, max(pc, to))] -= 1
        return {symbol for symbol, crossed in zip(ordered, accumulate(crossings), strict=False) if not crossed}

    def _is_led_into(self, to: int) -> bool:
        return any(pc < to and not self._is_jump(pc, to) for pc in self.predecessors[to])

    def _is_jump(self, pc: int, to: int) -> bool:
        jump = self._jumps.get(pc)
        return jump is not None and jump.offset == to - pc and not (jump.call or jump.conditional)


def _next(pc: int, jump: Branch | None) -> Iterator[int]:
    if jump is None or jump.call or jump.conditional:
        yield pc + 4
    if jump and not jump.call and jump.offset is not None and not (jump.conditional and jump.offset == 4):
        yield pc + jump.offset
