"""What a run or a call gives back."""

from collections.abc import Sequence
from dataclasses import InitVar, dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

from common.errors import Error
from simulator.process.process import Process

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from optab.profiling.hottest import HotLoop
    from optab.profiling.recording import Recording
    from optab.profiling.rendering.display import DisplayedProfile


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
    warnings: list[str] = field(default_factory=list)  # A call's accesses outside its arrays, and clobbered registers.
    _recording: InitVar["Recording | None"] = None  # No field, so that `asdict` and `==` see only the figures.

    def __post_init__(self, _recording: "Recording | None") -> None:
        vars(self)["_recording"] = _recording

    def __getstate__(self) -> dict[str, Any]:
        """A pickle has the figures, without the samples of the run."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def ipc(self) -> float | None:
        """Instructions a cycle."""
        return self.instructions / self.cycles if self.cycles else None

    @cached_property
    def profile(self) -> "DisplayedProfile":
        """Where the cycles of this call went. Printing it gives the report of `optab profile`."""
        return self.profile_of()

    def profile_of(self, *functions: str) -> "DisplayedProfile":
        """The profile, kept to the functions with these names."""
        from optab.profiling.analyse import analyse
        from optab.profiling.profile import Totals

        recording = vars(self).get("_recording")
        if recording is None:
            raise Error("error: this result has no profile: it was run without a core, or it is a copy")
        totals = Totals(self.instructions, self.cycles, self.breakdown, self.caches, self.mispredicts)
        return analyse(totals, recording, functions)

    @cached_property
    def hottest_loop(self) -> "HotLoop | None":
        """With its cycles an iteration, bounds and limit. None if no loop ran, or there is no profile."""
        from optab.profiling.hottest import hottest_loop

        recording = vars(self).get("_recording")
        return hottest_loop(recording) if recording else None

    def _repr_html_(self) -> str | None:
        return self.profile._repr_html_() if vars(self).get("_recording") else None


def result_of(
    process: Process, value: Any = None, recording: "Recording | None" = None, warnings: Sequence[str] = ()
) -> Result:
    timing = process.cpu.timing if process.cpu.core else None
    return Result(
        instructions=process.cpu.instructions,
        cycles=timing.cycles if timing else None,
        breakdown=timing.breakdown if timing else {},
        registers=process.registers(),
        value=value,
        caches=timing.caches if timing else {},
        mispredicts=timing.mispredicts if timing else None,
        warnings=list(warnings),
        _recording=recording,
    )
