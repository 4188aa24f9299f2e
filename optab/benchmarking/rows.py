"""What a benchmark gives back. The fields are the JSON's keys."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Figures:
    """One call of one program. If it failed it has an `error` and no counts. Without a core it has no cycles."""

    instructions: int | None = None
    cycles: int | None = None
    breakdown: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    limit: str | None = None  # The hottest loop's, as are the next two.
    headroom: float | None = None  # The share of its cycles that is above its largest bound.
    loop: dict[str, Any] | None = None
    error: str | None = None

    @property
    def cost(self) -> int | None:
        """What is compared and plotted: cycles, or without a core instructions."""
        return self.instructions if self.cycles is None else self.cycles


@dataclass(frozen=True, kw_only=True)
class _Label:
    call: str
    core: str
    vary: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Row(Figures, _Label):
    """One call, on one core, with one value for each name that varies."""

    against: Figures | None = None  # The other program's.
    ratio: float | None = None  # This program's cycles over the other's.
    max_ulp: int | None = None  # Between their outputs. None if there are none, or only one has a NaN somewhere.
    difference: str | None = None  # Where the outputs are further apart than is allowed.
    baseline: int | None = None  # The cycles that were saved.
    over_budget: str | None = None  # How the row fails its baseline.

    @property
    def problems(self) -> list[str]:
        """Why the row does not pass."""
        theirs = self.against and self.against.error and f"the other version: {self.against.error}"
        judged = [f"error: {each}" for each in (self.difference, self.over_budget) if each]
        return [each for each in (self.error, theirs, *judged) if each]

    @property
    def passed(self) -> bool:
        """It ran, agrees with the other program, and is within its budget. A warning does not fail it."""
        return not self.problems
