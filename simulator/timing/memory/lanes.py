"""A gather or a scatter goes through the TLBs and the caches one element at a time, and waits for the slowest."""

from typing import Annotated

from isa.registers import LONGEST_VECTOR
from simulator.native.structs import Array, Struct, Wired
from simulator.native.subset import out_of_line
from simulator.timing.memory.system import MemorySystem
from simulator.timing.ops import LOADS, STORES
from simulator.trace import Trace, address_in

_MOST_LANES = LONGEST_VECTOR // 32


class Lanes(Struct):
    """The addresses of the one that is being timed."""

    active: int
    addresses: Annotated[Array[int], _MOST_LANES]
    memory: Wired[MemorySystem]

    @out_of_line
    def take(self, trace: Trace, position: int, lanes: int) -> None:
        """Keeps those of the active lanes."""
        self.active = 0
        for at in range(position, position + lanes):
            self.addresses[self.active] = address_in(trace.entries[at])
            self.active += self.addresses[self.active] != 0

    @out_of_line
    def forwarding_cycle(self, size: int, soonest: int) -> int:
        for lane in range(self.active):
            soonest = self.memory.forwarding_cycle(self.addresses[lane], size, soonest)
        return soonest

    @out_of_line
    def miss_delay(self, access: int, size: int, cycle: int) -> int:
        delay = 0
        for lane in range(self.active):
            if access == LOADS:
                delay = max(delay, self.memory.load(self.addresses[lane], size, cycle))
            elif access == STORES:
                delay = max(delay, self.memory.store(self.addresses[lane], size, cycle))
            else:
                delay = max(delay, self.memory.prefetch(self.addresses[lane], cycle))
        return delay
