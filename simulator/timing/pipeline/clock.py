"""The count of cycles."""

from simulator.native.structs import Wired
from simulator.timing.accounts import EXECUTED, Accounts
from simulator.timing.ops import Op
from simulator.timing.pipeline.events import Events
from simulator.timing.pipeline.journal import Journal
from simulator.timing.pipeline.state import Cycle, PipelineState


class Clock(PipelineState):
    """It moves only in `charge`, which gives each cycle to one cause and one op. So the accounts always sum to it."""

    cycle: Cycle  # the first that is not accounted for
    accounts: Wired[Accounts]
    journal: Wired[Journal]
    events: Wired[Events]

    def charge(self, cycles: int, cause: int, account: int) -> None:
        self.events.charged(account, cause, self.cycle, cycles)
        self.cycle += cycles
        self.accounts.add(account, cause, cycles)
        self.journal.note_charge(account, cause, cycles)

    def count(self, op: Op) -> None:
        self.events.started(op)
        self.accounts.add(op.account, EXECUTED, 1)
        self.journal.note_charge(op.account, EXECUTED, 1)
