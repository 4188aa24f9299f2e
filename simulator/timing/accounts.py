"""Where the cycles went. Each one is charged to one cause and to one instruction's account."""

from typing import Annotated

from simulator.native.structs import Array, Struct, filled

CAUSES = ("issue", "operand", "unit", "cache", "mispredict", "frontend")
ISSUE, OPERAND, UNIT, CACHE, MISPREDICT, FRONTEND, EXECUTED = range(len(CAUSES) + 1)


class Tally(Struct):
    columns: Annotated[Array[int], EXECUTED + 1]  # the cycles by cause, and then the executions


class Accounts(Struct):
    total: Tally
    tallies: Array[Tally]  # by an op's `account`

    def __init__(self, count: int = 0) -> None:
        self.tallies = filled(count)

    def add(self, account: int, column: int, amount: int) -> None:
        self.total.columns[column] += amount
        self.tallies[account].columns[column] += amount
