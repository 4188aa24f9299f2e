"""For each pipeline state, a tree of what has followed it: segments, their questions forking by answer, and endings."""

from simulator.native.structs import Array, Struct, Wired, filled
from simulator.native.subset import out_of_line
from simulator.timing.accounts import Accounts
from simulator.timing.memo import layout
from simulator.timing.memo.layout import LINK_BITS, NONE, link_in
from simulator.timing.pipeline.journal import LONGEST, Journal
from simulator.timing.pipeline.questions import FETCH, PREDICT, PROBE, PROBE_LANES, Questions
from simulator.trace import Trace, address_in

MOST_ADDED = layout.ROOT_CELLS + layout.SEGMENT_CELLS + layout.ENDING_CELLS + 2 * LONGEST  # cells, for one segment


class Trees(Struct):
    used: int = 1
    first_unpaid: int  # an ending
    # Where `follow` stopped: the cell whose link the new branch takes, and the segment's header and prediction.
    fork: int
    forks_at_step: bool
    header: int
    prediction: int
    cells: Array[int]
    journal: Wired[Journal]
    questions: Wired[Questions]
    accounts: Wired[Accounts]

    def __init__(self, length: int) -> None:
        assert length <= 1 << LINK_BITS
        self.cells = filled(length)

    def is_full(self) -> bool:
        return self.used + MOST_ADDED > len(self.cells)

    def add_root(self, saved: int, branch_kind: int, branch_pc: int) -> int:
        root = self.used
        self.cells[root + layout.BRANCH], self.cells[root + layout.SAVED] = (
            layout.branch_cell(branch_kind, branch_pc),
            saved,
        )
        for at in range(root + layout.SAVED + 1, root + layout.ROOT_CELLS):
            self.cells[at] = NONE
        self.used += layout.ROOT_CELLS
        return root

    def saved(self, root: int) -> int:
        return self.cells[root + layout.SAVED]

    @out_of_line
    def follow(self, trace: Trace, position: int, end: int, root: int, base: int) -> tuple[int, int, int]:
        """The position, root and base at the first segment that is not known. The journal gets its answers so far."""
        while position < end:
            header = trace.entries[position]
            at, answered = self._enter(root, header)
            if at == NONE or position + layout.entries_in(self.cells[at + layout.DETAILS]) > end:
                self.header, self.forks_at_step, self.journal.known = header, False, answered
                break
            at, entry, answered = self._ask_all(at + layout.SEGMENT_CELLS, trace, position, base, answered)
            if at == NONE:
                self.header, self.forks_at_step, self.journal.known = header, True, answered
                break
            ending, uses = self.cells[at], self.cells[at + layout.USES]
            self.cells[at + layout.USES] = (uses if uses else self.first_unpaid) + (1 << LINK_BITS)
            self.first_unpaid = self.first_unpaid if uses else at
            position, root, base = entry + 1, link_in(ending), base + layout.cycles_in(ending)
        return position, root, base

    def _enter(self, root: int, header: int) -> tuple[int, int]:
        """Resolves the pending branch. Returns the segment, or NONE, and the number of answers."""
        kind, pc = layout.branch_in(self.cells[root + layout.BRANCH])
        prediction = self.questions.predictor.predict(kind, pc, address_in(header)) if kind else 0
        self.journal.answers[0] = prediction
        fork = root + layout.outcome(prediction, address_in(header) != pc + 4)
        at = self.cells[fork]
        while at != NONE:
            details = self.cells[at + layout.DETAILS]
            if (self.cells[at] ^ header) | (layout.prediction_in(details) ^ prediction) == 0:
                return at, kind != 0
            at = link_in(details)
        self.fork, self.prediction = fork, prediction
        return NONE, kind != 0

    def _ask_all(self, at: int, trace: Trace, position: int, base: int, answered: int) -> tuple[int, int, int]:
        """A segment's ending, or NONE on a new answer; its last entry in the trace; and the number of answers."""
        memory, entry = self.questions.memory, position
        while at != NONE:
            step = self.cells[at]
            kind, size = layout.kind_in(step), layout.size_in(step)
            if kind == layout.ENDING:
                break
            if kind >= layout.FETCHING:
                detail = layout.detail_in(step)
                if kind == layout.FETCHING:
                    answer = memory.fetch(self.questions.line_of(address_in(trace.entries[position])) + detail)
                else:
                    self.questions.lanes.take(trace, entry + 1, detail >> 1)
                    entry += detail >> 1
                    at = self._after(at, self.questions.lanes_answer(PROBE_LANES, size, detail, base), answered)
                    answered += 1
                    if at == NONE:
                        break
                    step = self.cells[at]
                    answer = self.questions.lanes_answer(layout.kind_in(step), size, layout.detail_in(step), base)
            else:
                entry += 1
                address = address_in(trace.entries[entry])
                if kind == layout.LOADING:
                    at = self._after(at, self.questions.probe_answer(address, size, True, base), answered)
                    answered += 1
                    if at == NONE:
                        break
                    answer = memory.load(address, size, base + layout.detail_in(self.cells[at]))
                else:
                    at = self._after(at, self.questions.probe_answer(address, size, False, base), answered)
                    answered += 1
                    if at == NONE:
                        break
                    cycle = base + layout.detail_in(self.cells[at])
                    stores = layout.kind_in(self.cells[at]) == layout.STORING
                    answer = memory.store(address, size, cycle) if stores else memory.prefetch(address, cycle)
            at = self._after(at, answer, answered)
            answered += 1
        return at, entry, answered

    def _after(self, at: int, answer: int, answered: int) -> int:
        """The step that follows this answer to a step's question, or NONE."""
        self.journal.answers[answered] = answer
        while layout.answer_in(self.cells[at]) != answer:
            if link_in(self.cells[at]) == NONE:
                self.fork = at
                return NONE
            at = link_in(self.cells[at])
        return at + 1

    @out_of_line
    def graft(self, entries: int, next_root: int, cycles: int) -> None:
        """Adds the journal where `follow` stopped, unless one of its numbers is too large for its cell."""
        journal, start = self.journal, self.used
        fits, at = layout.ending_fits(cycles), start if self.forks_at_step else start + layout.SEGMENT_CELLS
        for index in range(journal.known - 1 if self.forks_at_step else 0, journal.asked):
            question = journal.questions[index]
            if question.kind != PREDICT:
                kind, size, detail = self._step_for(question.kind, question.subject, question.detail)
                fits &= layout.step_fits(size, detail, question.answer)
                self.cells[at] = layout.step_cell(kind, size, detail, question.answer) if fits else 0
                at += 1
        self.cells[at] = layout.ending_cell(next_root, cycles, journal.charged) if fits else 0
        self.cells[at + layout.USES] = 0
        at += layout.ENDING_CELLS
        for index in range(journal.charged):
            charge = journal.charges[index]
            fits &= layout.charge_fits(charge.amount)
            self.cells[at + index] = layout.charge_cell(charge.account, charge.column, charge.amount) if fits else 0
        if not fits:
            return
        self.used = at + journal.charged
        if self.forks_at_step:
            self.cells[self.fork] |= start
        else:
            self.cells[start] = self.header
            self.cells[start + layout.DETAILS] = layout.details_cell(self.prediction, entries) | self.cells[self.fork]
            self.cells[self.fork] = start

    def _step_for(self, kind: int, subject: int, detail: int) -> tuple[int, int, int]:
        if kind == FETCH:
            return layout.FETCHING, 0, subject - self.questions.line_of(address_in(self.header))
        if kind == PROBE:
            return layout.LOADING if detail else layout.STORING, subject, 0
        return layout.PROBING_LANES if kind == PROBE_LANES else kind, subject, detail

    @out_of_line
    def pay(self) -> None:
        """Makes the charges of the segments that were followed, once for all of each one's uses."""
        while self.first_unpaid != NONE:
            at = self.first_unpaid
            uses, first = self.cells[at + layout.USES], at + layout.ENDING_CELLS
            for index in range(first, first + layout.charges_in(self.cells[at])):
                account, column, amount = layout.charge_in(self.cells[index])
                self.accounts.add(account, column, amount * (uses >> LINK_BITS))
            self.cells[at + layout.USES], self.first_unpaid = 0, link_in(uses)
