"""All that a pipeline asks of the memory system and the predictor. The answers are its only input besides the ops.

A stage must not go to those two directly: the memo could not then tell when a segment's timing will differ.
"""

from simulator.native.structs import Struct, Wired
from simulator.native.subset import out_of_line
from simulator.timing.memory.lanes import Lanes
from simulator.timing.memory.system import MemorySystem
from simulator.timing.ops import LOADS, PREFETCHES, STORES, Op
from simulator.timing.pipeline.events import Events
from simulator.timing.pipeline.journal import Journal
from simulator.timing.pipeline.state import LONG_AGO
from simulator.timing.predictor import Predictor
from simulator.trace import Trace, address_in

# An access is two questions: a probe, and then one of the kinds of access in `ops`.
PREDICT, FETCH, PROBE, PROBE_LANES = range(PREFETCHES + 1, PREFETCHES + 5)
_NO_WAIT = -2  # cycles from the base; a store that is ready by then delays nothing


class Questions(Struct):
    lanes: Lanes
    memory: Wired[MemorySystem]
    predictor: Wired[Predictor]
    journal: Wired[Journal]
    events: Wired[Events]

    def line_of(self, pc: int) -> int:
        return self.memory.caches.line_of(pc)

    def prediction(self, kind: int, pc: int, target: int) -> int:
        """How well the predictor foresaw that a branch would go on at `target`."""
        return self._ask(PREDICT, kind, pc, target)

    def fetch_delay(self, line: int) -> int:
        return self._ask(FETCH, line, 0, 0)

    def data_address(self, op: Op, trace: Trace, position: int) -> int:
        """From an access's first entry in a trace. A gather's or a scatter's addresses are kept for its questions."""
        if op.addresses > 1:
            self.lanes.take(trace, position, op.addresses)
        return address_in(trace.entries[position])

    def probe(self, op: Op, address: int) -> tuple[int, int]:
        """The first cycle in which an access can have what earlier stores wrote, and whether it is split."""
        if op.addresses > 1:
            answer = self._ask_of_lanes(PROBE_LANES, op.access_size, op.addresses << 1 | (op.access == LOADS))
        else:
            answer = self._ask(PROBE, op.access_size, op.access == LOADS, address)
        forwarded = self.journal.base + (answer >> 1) if op.access == LOADS else LONG_AGO
        self.events.forwarded(forwarded)
        return forwarded, answer & 1

    def miss_delay(self, op: Op, address: int, cycle: int) -> int:
        """The cycles that misses add: for a load until its data comes, and otherwise until a miss can start."""
        kind = LOADS if op.access == LOADS else STORES if op.access == STORES else PREFETCHES  # So no other compiles.
        if op.addresses > 1:
            return self._ask_of_lanes(kind, op.access_size, cycle - self.journal.base)
        return self._ask(kind, op.access_size, cycle - self.journal.base, address)

    def probe_answer(self, address: int, size: int, loads: bool, base: int) -> int:
        ready = self.memory.forwarding_cycle(address, size, base + _NO_WAIT) - base if loads else _NO_WAIT
        return 2 * ready + self.memory.is_split(address, size, loads)

    def lanes_answer(self, kind: int, size: int, detail: int, base: int) -> int:
        """The same as `_answer`, for a gather or a scatter. None is taken to be split."""
        if kind != PROBE_LANES:
            return self.lanes.miss_delay(kind, size, base + detail)
        return 2 * (self.lanes.forwarding_cycle(size, base + _NO_WAIT) - base if detail & 1 else _NO_WAIT)

    def _answer(self, kind: int, subject: int, detail: int, address: int, base: int) -> int:
        """Cycles count from `base`, in the question and in the answer."""
        if kind == PROBE:
            return self.probe_answer(address, subject, detail != 0, base)
        if kind == LOADS:
            return self.memory.load(address, subject, base + detail)
        if kind == STORES:
            return self.memory.store(address, subject, base + detail)
        if kind == PREDICT:
            return self.predictor.predict(subject, detail, address)
        if kind == FETCH:
            return self.memory.fetch(subject)
        return self.memory.prefetch(address, base + detail)

    def _ask(self, kind: int, subject: int, detail: int, address: int) -> int:
        journal = self.journal
        if journal.asked < journal.known:
            answer = journal.answers[journal.asked]
        else:
            answer = self._answer(kind, subject, detail, address, journal.base)
        journal.note_question(kind, subject, detail, answer)
        return answer

    @out_of_line
    def _ask_of_lanes(self, kind: int, size: int, detail: int) -> int:
        journal = self.journal
        is_known = journal.asked < journal.known
        answer = journal.answers[journal.asked] if is_known else self.lanes_answer(kind, size, detail, journal.base)
        journal.note_question(kind, size, detail, answer)
        return answer
