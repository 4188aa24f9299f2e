"""What a run or a call gives back."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from simulator.process import Process

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Result:
    """`cycles` is None without a core. `breakdown` gives the cycles by cause, and sums to `cycles`."""

    instructions: int
    cycles: int | None
    breakdown: dict[str, int]
    registers: dict[str, int]
    value: Any = None  # A call's result, if `returns` named its type.
    output: "NDArray[Any] | None" = None  # A kernel's output.


def result_of(process: Process, value: Any = None) -> Result:
    timing = process.cpu.timing
    return Result(
        instructions=process.cpu.instructions,
        cycles=timing.cycles if timing else None,
        breakdown=dict(timing.breakdown) if timing else {},
        registers=process.registers(),
        value=value,
    )
