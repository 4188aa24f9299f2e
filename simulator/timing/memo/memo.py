"""Remembers what a trace segment did to the pipeline, so that a repeat costs only its questions.

From one state, a segment asks the same questions for as long as it gets the same answers, and then makes the same
charges and ends in the same state. So each state has a tree of questions, which forks by answer; the first question is
which segment comes next. Following the tree still asks the real caches and predictor. On a new answer the pipeline
times the segment, and the journal of that is added to the tree.
"""

from simulator.native.structs import Array, Constant, Struct, Wired, filled
from simulator.native.subset import out_of_line
from simulator.timing.accounts import Accounts
from simulator.timing.memo.states import NONE, States
from simulator.timing.pipeline.base import Pipeline
from simulator.timing.pipeline.journal import LONGEST, Charge, Journal, Question
from simulator.timing.pipeline.questions import PROBE, Questions
from simulator.trace import Trace, address_in

_HEADER, _ENDING = -1, -2  # kinds of node, besides those of the questions
_MOST_CREDIT, _CREDIT_TO_RESUME = 1 << 20, 1 << 16
_MISS_COST, _NUMBERS_AN_ENTRY = 32, 2  # a miss costs that much, and more for a long state
_STAKE = 16  # where the memo does not pay, it may still spend one part in this many on learning


class MemoNode(Question):
    """The next node follows from its answer.

    A header's `subject` is its segment's length in the trace. An ending has the next state as its `subject`, the cycles
    that pass as its `detail`, and its `Bill` as its `answer`. It counts its unpaid uses in `other`, which spares the
    host a miss on the bill.
    """

    other: int  # the node for another answer to the same question


class Bill(Struct):
    """A segment's charges. They are made once for all its uses, at the end of a trace."""

    first_charge: int
    end_charge: int
    next_unpaid: int  # an ending


class Memo(Struct):
    active: bool
    credit: int  # what the memo has saved, less what it has cost, in trace entries
    size: Constant  # the states that it has room for
    largest_state: Constant  # in numbers
    recorded_state: int  # that the journal's segment started from
    recorded_header: int
    recorded_position: int  # of that header in the trace
    first_unpaid: int
    node_count: int = 1
    bill_count: int = 1
    charge_count: int
    journal: Journal
    states: States
    nodes: Array[MemoNode]
    bills: Array[Bill]
    charges: Array[Charge]
    pipeline: Wired[Pipeline]
    questions: Wired[Questions]
    accounts: Wired[Accounts]

    def __init__(self, size: int = 0, largest_state: int = 0, credit: int = _MOST_CREDIT) -> None:
        """It takes about 1.7 KiB for each of `size`. With a size of 0 it is never used."""
        spare = LONGEST + 1 if size else 0  # for one more segment
        self.size, self.largest_state, self.credit = size, largest_state, credit
        self.journal, self.states = Journal(spare), States(size, 140 * size + largest_state)
        self.nodes, self.bills, self.charges = filled(7 * size + spare), filled(size), filled(8 * size + spare)

    def is_full(self) -> bool:
        states = self.states
        return (
            max(states.count, self.bill_count) + 1 >= self.size
            or states.used + self.largest_state > len(states.tape.numbers)
            or self.node_count + LONGEST >= len(self.nodes)
            or self.charge_count + LONGEST >= len(self.charges)
        )

    def stake(self, entries: int) -> None:
        """Decides whether the memo is used for a trace of this length."""
        self.credit = min(self.credit + entries // _STAKE, _MOST_CREDIT)
        self.active |= self.credit >= _CREDIT_TO_RESUME

    @out_of_line
    def recall(self, trace: Trace, position: int, end: int) -> int:
        """Between two segments: keeps the last, passes over all that are known, and returns the next one's position."""
        journal = self.journal
        if self.is_full():
            return self._give_up(position)
        state, base = self.states.find_present(), self.pipeline.present()
        self.credit -= _MISS_COST + self.states.saved[state].length // _NUMBERS_AN_ENTRY
        if journal.recording and journal.is_whole():
            self._add_segment(position - self.recorded_position, state, base - journal.base)
        if self.credit < 0:
            return self._give_up(position)
        journal.close()
        reached, state, base, answered = self._follow(trace, position, end, state, base)
        if reached > position:
            self.credit += reached - position
            self.states.restore(state, base)
        if reached < end:
            self.recorded_state, self.recorded_position, self.recorded_header = state, reached, trace.entries[reached]
            journal.open(base, answered)
        return reached

    def pay_bills(self) -> None:
        """Makes the charges of the segments that were passed over."""
        self.journal.close()
        while self.first_unpaid != NONE:
            ending = self.nodes[self.first_unpaid]
            bill = self.bills[ending.answer]
            for index in range(bill.first_charge, bill.end_charge):
                charge = self.charges[index]
                self.accounts.add(charge.account, charge.column, charge.amount * ending.other)
            ending.other, self.first_unpaid = 0, bill.next_unpaid

    def _give_up(self, position: int) -> int:
        self.journal.close()
        self.active = False
        return position

    def _follow(self, trace: Trace, position: int, end: int, state: int, base: int) -> tuple[int, int, int, int]:
        """The position, state and base at the first segment that is not known, and how many answers it has had."""
        while position < end:
            index = self._with_answer(self.states.saved[state].first_node, trace.entries[position])
            if index == NONE or position + self.nodes[index].subject > end:
                break
            node, entry, answered = self.nodes[index + 1], position, 0
            while node.kind != _ENDING:
                entry += node.kind == PROBE
                address = address_in(trace.entries[entry])
                answer = self.questions.answer(node.kind, node.subject, node.detail, address, base)
                self.journal.answers[answered] = answer
                answered += 1
                index = self._with_answer(index + 1, answer)
                if index == NONE:
                    return position, state, base, answered
                node = self.nodes[index + 1]
            if not node.other:
                self.bills[node.answer].next_unpaid, self.first_unpaid = self.first_unpaid, index + 1
            node.other += 1
            position, state, base = entry + 1, node.subject, base + node.detail
        return position, state, base, 0

    def _with_answer(self, index: int, answer: int) -> int:
        while index != NONE and self.nodes[index].answer != answer:
            index = self.nodes[index].other
        return index

    def _add_segment(self, entries: int, next_state: int, elapsed: int) -> None:
        """Grafts the journal onto its state's tree, from its first new answer on."""
        journal, start, asked = self.journal, self.states.saved[self.recorded_state], 0
        known = self._with_answer(start.first_node, self.recorded_header)
        if known == NONE:
            start.first_node = self._add_node(_HEADER, entries, 0, self.recorded_header, start.first_node)
        else:
            while self._with_answer(known + 1, journal.questions[asked].answer) != NONE:
                known = self._with_answer(known + 1, journal.questions[asked].answer)
                asked += 1
            fork, answer = self.nodes[known + 1], journal.questions[asked].answer
            fork.other = self._add_node(fork.kind, fork.subject, fork.detail, answer, fork.other)
            asked += 1
        for index in range(asked, journal.asked):
            question = journal.questions[index]
            self._add_node(question.kind, question.subject, question.detail, question.answer, NONE)
        self._add_node(_ENDING, next_state, elapsed, self._add_bill(), NONE)

    def _add_node(self, kind: int, subject: int, detail: int, answer: int, other: int) -> int:
        node = self.nodes[self.node_count]
        node.kind, node.subject, node.detail, node.answer, node.other = kind, subject, detail, answer, other
        self.node_count += 1
        return self.node_count - 1

    def _add_bill(self) -> int:
        bill = self.bills[self.bill_count]
        bill.first_charge = self.charge_count
        for index in range(self.journal.charged):
            made, kept = self.journal.charges[index], self.charges[self.charge_count]
            kept.account, kept.column, kept.amount = made.account, made.column, made.amount
            self.charge_count += 1
        bill.end_charge = self.charge_count
        self.bill_count += 1
        return self.bill_count - 1
