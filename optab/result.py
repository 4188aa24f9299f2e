"""What a run or a call gives back."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from simulator.process import Process

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Result:
    """`breakdown` gives the cycles by cause, and sums to `cycles`. `caches` gives each level's "hits" and "misses".

    Without a core, `cycles`, `ipc` and `mispredicts` are None, and `breakdown` and `caches` are empty.
    """

    instructions: int
    cycles: int | None
    breakdown: dict[str, int]
    registers: dict[str, int]
    value: Any = None  # A call's result, if `returns` named its type.
    output: "NDArray[Any] | None" = None  # A kernel's output.
    caches: dict[str, dict[str, int]] = field(default_factory=dict)
    mispredicts: int | None = None

    @property
    def ipc(self) -> float | None:
        """Instructions a cycle."""
        return self.instructions / self.cycles if self.cycles else None


def result_of(process: Process, value: Any = None) -> Result:
    timing = process.cpu.timing
    return Result(
        instructions=process.cpu.instructions,
        cycles=timing.cycles if timing else None,
        breakdown=dict(timing.breakdown) if timing else {},
        registers=process.registers(),
        value=value,
        caches=timing.caches if timing else {},
        mispredicts=timing.mispredicts if timing else None,
    )
