"""Finds loops without running anything, and the path that an iteration of each takes.

A conditional branch falls through wherever that still leads round the loop.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import pairwise

from optab.looping.code import Code
from optab.profiling.analysis.graphs import components

_DEEPEST = 16  # Tangled code would come apart into a loop for each of its branches.

Path = list[range]  # Basic blocks, in the order in which they run.


def paths_in(code: Code, positions: range, is_chosen: bool) -> list[Path]:
    """The whole if it is a loop, or else its innermost loops, or else the whole as a body that lacks its branch.

    In lines that were `chosen`, a last branch to anywhere earlier or unknown closes the loop.
    """
    graph = _Graph(code, positions)
    last, closing = positions[-1], code.jump(positions[-1])
    is_closed = closing and not closing.stops and (closing.target is None or closing.target <= positions.start)
    if closing and is_closed and (is_chosen or closing.conditional) and (whole := graph.path_to(last)):
        return [whole]
    if loops := [path for path in graph.innermost_loops() if not code.is_stack_check(path[0].start)]:
        return sorted(loops, key=lambda path: path[0].start)
    if closing and closing.stops:
        positions = positions[:-1]
    return [whole] if positions and (whole := _Graph(code, positions).path_to(positions[-1])) else []


class _Graph:
    """Of basic blocks, which go by their first positions. The one that a block falls into is its first successor."""

    def __init__(self, code: Code, positions: range) -> None:
        self._first = positions.start
        jumps = {at: jump for at in positions if (jump := code.jump(at))}
        targets = {jump.target for jump in jumps.values() if jump.target is not None and jump.target in positions}
        edges = sorted({positions.start, positions.stop, *targets, *(at + 1 for at in jumps)})
        self._blocks = {start: range(start, stop) for start, stop in pairwise(edges)}
        self._ways: dict[int, Sequence[int | None]] = {}  # Also those that lead out of the positions.
        for start, block in self._blocks.items():
            jump = jumps.get(block[-1])
            self._ways[start] = [*[block.stop] * jump.conditional, jump.target] if jump else [block.stop]
        self._successors = {
            start: [to for to in ways if to is not None and to in self._blocks] for start, ways in self._ways.items()
        }
        self._predecessors: dict[int, list[int]] = {start: [] for start in self._blocks}
        for start, successors in self._successors.items():
            for to in successors:
                self._predecessors[to].append(start)

    def path_to(self, position: int) -> Path:
        """From the first block to the one that ends here. Empty if there is no way."""
        ends = {start for start, block in self._blocks.items() if block[-1] == position}
        return [self._blocks[start] for start in _first_way(self._first, ends, self._successors, self._blocks.keys())]

    def innermost_loops(self) -> Iterator[Path]:
        waiting = [(loop, 1) for loop in self._cycles(self._blocks.keys())]
        while waiting:
            loop, depth = waiting.pop()
            head = min((at for at in loop if not loop.issuperset(self._predecessors[at])), default=min(loop))
            if depth < _DEEPEST and (inner := self._cycles(loop - {head})):
                waiting += [(each, depth + 1) for each in inner]
                continue
            way = _first_way(head, self._latches(loop, head), self._successors, loop)
            top = way.index(min(way))
            yield [self._blocks[start] for start in way[top:] + way[:top]]

    def _latches(self, loop: Set[int], head: int) -> set[int]:
        """The blocks that end an iteration. One that could go on in the loop, as at a `continue`, does not.

        But a branch back before any way out repeats an inner loop, which starts where the outer one does.
        """
        latches = {at for at in self._predecessors[head] if at in loop}
        first_exit = min((at for at in loop if not all(to in loop for to in self._ways[at])), default=max(loop))
        if head == min(loop) and min(latches) < first_exit:
            return {min(latches)}
        return {at for at in latches if next(to for to in self._successors[at] if to in loop) == head} or latches

    def _cycles(self, blocks: Set[int]) -> list[set[int]]:
        found = components(blocks, self._successors, self._predecessors)
        return [set(each) for each in found if len(each) > 1 or each[0] in self._successors[each[0]]]


def _first_way(start: int, ends: Set[int], successors: Mapping[int, Sequence[int]], within: Set[int]) -> list[int]:
    """By a depth-first search, so a block's later successor is taken only if its earlier one leads nowhere."""
    way, untried, seen = [start], [iter(successors[start])], {start}
    while way and way[-1] not in ends:
        to = next((to for to in untried[-1] if to in within and to not in seen), None)
        if to is None:
            way.pop()
            untried.pop()
        else:
            way.append(to)
            untried.append(iter(successors[to]))
            seen.add(to)
    return way
