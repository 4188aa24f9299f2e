"""Groups blocks into regions, each of which becomes one host function.

A region is an interval of the control-flow graph: it has one entry, and every cycle in it passes through that entry.
So an innermost loop is one region, its stretches can be translated in order, and no block is compiled twice.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from isa.effects import effects_of
from simulator.execution.blocks import Block
from simulator.execution.jit.protocol import LARGEST_REGION

_LARGEST_BATCH = 4096  # Instructions. LLVM's memory grows with a module's size, and Ctrl-C waits for its end.


class Stretch(NamedTuple):
    """Instructions that are entered only at the first. `successors` leaves out calls and indirect jumps."""

    address: int
    words: tuple[int, ...]
    successors: tuple[int, ...]


Region = list[Stretch]  # The entry first, and each stretch after all that lead to it.


def _stretches(blocks: Iterable[Block]) -> dict[int, Stretch]:
    """Blocks overlap where one runs on into a label. Stretches are cut there."""
    starts = {block.address: block for block in blocks}
    stretches = {}
    for address, block in sorted(starts.items()):
        end = next((pc for pc in range(address + 4, block.end, 4) if pc in starts), block.end)
        words = tuple(block.words[: (end - address) // 4])
        last = effects_of(words[-1])
        successors: tuple[int, ...] = () if last.trap else (end,)
        if branch := last.branch:
            jumps = () if branch.offset is None or branch.call else (end - 4 + branch.offset,)
            successors = (*jumps, end) if branch.conditional else jumps
        stretches[address] = Stretch(address, words, successors)
    return stretches


def find_regions(blocks: Iterable[Block], landings: Container[int]) -> list[Region]:
    stretches = _stretches(blocks)
    sources = defaultdict(set)
    for stretch in stretches.values():
        for successor in stretch.successors:
            sources[successor].add(stretch.address)
    entries = [address for address in reversed(stretches) if address in landings or not sources[address]]
    unplaced = {address: stretch for address, stretch in stretches.items() if address not in entries}
    regions = []
    while entries or unplaced:
        entry = entries.pop() if entries else unplaced.pop(min(unplaced)).address
        region = _grow(stretches[entry], unplaced, sources)
        exits = (successor for stretch in region for successor in stretch.successors)
        entries += [unplaced.pop(address).address for address in exits if address in unplaced]
        regions.append(region)
    return regions


def batches(regions: Iterable[Region]) -> Iterator[list[Region]]:
    """The regions in groups, each to be compiled as one module."""
    batch, size = list[Region](), 0
    for region in regions:
        if size >= _LARGEST_BATCH:
            yield batch
            batch, size = [], 0
        batch.append(region)
        size += sum(len(stretch.words) for stretch in region)
    yield batch


def _grow(entry: Stretch, unplaced: dict[int, Stretch], sources: dict[int, set[int]]) -> Region:
    region, inside, size = [entry], {entry.address}, len(entry.words)
    for stretch in region:
        for address in stretch.successors:
            if address in unplaced and sources[address] <= inside:
                if size + len(unplaced[address].words) > LARGEST_REGION:
                    continue
                region.append(unplaced.pop(address))
                inside.add(address)
                size += len(region[-1].words)
    return region


def loop_of(region: Region) -> list[Stretch]:
    """The stretches from which the entry is reached again."""
    reaching, loop = {region[0].address}, []
    for stretch in reversed(region):
        if reaching.intersection(stretch.successors):
            reaching.add(stretch.address)
            loop.append(stretch)
    return loop[::-1]
