"""What planning needs to know of a core."""

import math
from dataclasses import dataclass

from codegen.graph.sizes import Size
from codegen.loops.matmul.methods import Method
from codegen.loops.matmul.pipelining import Staging
from codegen.machine.encoding import sample_word, word_of
from codegen.machine.vectors import VECTOR_BYTES
from isa.effects import effects_of
from simulator.timing.cores.core import Core, Cost

_TYPICAL_EXTENT = 96  # stands for a run-time size


@dataclass(frozen=True)
class Rates:
    """Cycles, on one core."""

    multiply_add: float
    latency: int  # from one multiply-add to the next on the same sum
    load: float  # of a whole vector
    widen: float
    width: int
    overlaps: bool  # whether loads issue beside multiply-adds
    staging: Staging
    mispredict: int


def rates_of(core: Core, method: Method) -> Rates:
    multiply_add = _cost(core, sample_word(method.sample))
    load, short_load = (_cost(core, word_of(f"ldr {name}, [x0]")) for name in ("q0", "d0"))
    beats = VECTOR_BYTES / (load.bytes_per_cycle or VECTOR_BYTES)
    in_order = core.out_of_order is None
    overlaps = core.width > 1 and load.slot != "alone" and not (in_order and load.slot == multiply_add.slot == "first")
    staging = Staging.NONE
    if core.width > 1 and in_order and not overlaps:  # It needs a second issue slot to be of use.
        pairs = short_load.slot == "any" and _pipes(core, short_load).isdisjoint(_pipes(core, multiply_add))
        staging = Staging.HIGH if pairs else Staging.ALL
    return Rates(
        _occupancy(core, multiply_add),
        multiply_add.accumulate or multiply_add.latency,
        _occupancy(core, load) * beats,
        _occupancy(core, _cost(core, word_of("fcvtl v0.4s, v1.4h"))),
        core.width,
        overlaps,
        staging,
        core.branches.mispredict,
    )


def outgrows(core: Core, level: str, nbytes: Size) -> bool:
    """Whether so many bytes may take more than half of a cache."""
    return level in core.caches and (not isinstance(nbytes, int) or 2 * nbytes > cache_bytes(core, level))


def cache_bytes(core: Core, level: str) -> int:
    return core.caches[level].sets * core.caches[level].ways * core.line


def sets_reached(core: Core, level: str, stride: int) -> int:
    """Of a cache, by addresses that lie `stride` apart. They are few if that is a large power of two."""
    way = core.caches[level].sets * core.line
    return way // math.gcd(stride, way)


def typical(size: Size) -> int:
    return size if isinstance(size, int) else _TYPICAL_EXTENT


def strip_counts(extent: Size, width: int) -> list[tuple[float, int]]:
    """How many strips there are of each width. At run time, each narrower one is needed half the time."""
    if isinstance(extent, int):
        whole, rest = divmod(extent, width)
        return [(count, each) for count, each in ((whole, width), (1, rest)) if count and each]
    narrower = [1 << bit for bit in range((width - 1).bit_length())]
    return [((_TYPICAL_EXTENT - sum(narrower) / 2) / width, width), *((0.5, each) for each in narrower)]


def _cost(core: Core, word: int) -> Cost:
    effects = effects_of(word)
    return core.cost(effects.timing, effects.traits)


def _pipes(core: Core, cost: Cost) -> set[int]:
    return {pipe for group in cost.uses for pipe in core.pipes[group]}


def _occupancy(core: Core, cost: Cost) -> float:
    return max([1 / core.width, *(busy / len(core.pipes[group]) for group, busy in cost.uses.items())])
