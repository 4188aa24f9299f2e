"""The pipeline states that the memo has met, each kept once, as the numbers that `PipelineState.save` gives."""

from simulator.native.structs import Array, Struct, Wired, filled
from simulator.native.subset import out_of_line
from simulator.timing.pipeline.base import Pipeline
from simulator.timing.pipeline.state import LONG_AGO

NONE = 0  # Element 0 of each of the memo's arrays is never used.
_BUCKET_BITS = 15
_HASH_MASK = (1 << 31) - 1


class Saved(Struct):
    start: int  # on the tape
    length: int
    next_in_bucket: int
    first_node: int  # of the tree of what has followed this state


class Tape(Struct):
    """Writes or reads one state's numbers."""

    position: int
    base: int  # the cycle from which the state counts
    hash: int
    numbers: Array[int]

    def put(self, value: int) -> None:
        self.numbers[self.position] = value
        self.position += 1
        self.hash = self.hash * 0x2F1D + ((value ^ value >> 31) & _HASH_MASK) & _HASH_MASK

    def put_cycle(self, cycle: int) -> None:
        self.put(cycle if cycle == LONG_AGO else cycle - self.base)

    def take(self) -> int:
        self.position += 1
        return self.numbers[self.position - 1]

    def take_cycle(self) -> int:
        distance = self.take()
        return distance if distance == LONG_AGO else self.base + distance


class States(Struct):
    count: int = 1
    used: int  # of the tape
    saved: Array[Saved]
    buckets: Array[int]
    tape: Tape
    pipeline: Wired[Pipeline]

    def __init__(self, states: int, numbers: int) -> None:
        self.saved, self.buckets = filled(states), filled(1 << _BUCKET_BITS if states else 0)
        self.tape = Tape(numbers=filled(numbers))

    @out_of_line
    def find_present(self) -> int:
        """The pipeline's state, which is added if it is new."""
        tape = self.tape
        tape.position, tape.base, tape.hash = self.used, self.pipeline.present(), 0
        self.pipeline.save(tape)
        bucket = (tape.hash * 0x9E37_79B1 & _HASH_MASK) >> 31 - _BUCKET_BITS
        state = self.buckets[bucket]
        while state != NONE:
            if self._is_on_tape(self.saved[state]):
                return state
            state = self.saved[state].next_in_bucket
        new = self.saved[self.count]
        new.start, new.length, new.next_in_bucket = self.used, tape.position - self.used, self.buckets[bucket]
        self.buckets[bucket], self.used = self.count, tape.position
        self.count += 1
        return self.count - 1

    @out_of_line
    def restore(self, state: int, base: int) -> None:
        self.tape.position, self.tape.base = self.saved[state].start, base
        self.pipeline.blank()
        self.pipeline.restore(self.tape)

    def _is_on_tape(self, state: Saved) -> bool:
        if state.length != self.tape.position - self.used:
            return False
        at = 0
        while at < state.length and self.tape.numbers[state.start + at] == self.tape.numbers[self.used + at]:
            at += 1
        return at == state.length
