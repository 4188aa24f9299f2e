"""What the stages tell a listener. Compiled code tells nothing, so an event costs a long run nothing."""

from simulator.timing.ops import Op


class Events:
    """Each is about the op that last `started`, unless it names an account. This listener ignores them all."""

    def started(self, op: Op) -> None:
        """An op enters the pipeline."""

    def charged(self, account: int, cause: int, start: int, cycles: int) -> None:
        """The clock moves on."""

    def fetch_missed(self, cycle: int) -> None:
        """Out of order: its line was not in the first cache when dispatch wanted it, in this cycle."""

    def dispatched(self, cycle: int) -> None:
        """Out of order: the last of its micro-ops has entered a queue."""

    def read(self, register: int, cycle: int) -> None:
        """This register lets it issue from this cycle on."""

    def forwarded(self, cycle: int) -> None:
        """Earlier stores let a load issue from this cycle on."""

    def took(self, pipe: int) -> None:
        """One of its micro-ops goes to this pipe."""

    def issued(self, cycle: int) -> None:
        """It starts, or starts again."""

    def wrote(self, register: int, cycle: int) -> None:
        """This register will be ready in this cycle."""

    def retired(self, done: int, cycle: int) -> None:
        """Out of order: its results are ready in `done`, and it has left the window by `cycle`."""

    def mispredicted(self) -> None:
        """Out of order: it is a branch, and the front end had gone another way."""
