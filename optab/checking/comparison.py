"""Compares a result with what is expected, and describes the first wrong elements."""

from dataclasses import dataclass

import numpy as np

from optab.checking.cases import Array, Expectation
from optab.checking.slack import widened
from optab.checking.ulp import ulp_distances

SHOWN = 5
_BATCH = 1 << 18  # Distances take several times the memory of the elements.


@dataclass(frozen=True)
class Comparison:
    """`max_ulp` is None if an element is unwritten, or NaN on one side only. `complaint` is None if all are right."""

    max_ulp: int | None
    complaint: str | None


def compare(actual: Array, expected: Expectation, unwritten: Array | None = None) -> Comparison:
    """`unwritten` marks, in row-major order, the elements that are wrong whatever they hold."""
    ours, theirs = actual.ravel(), expected.values.ravel()
    slack = None if expected.slack is None else np.broadcast_to(expected.slack, actual.shape).ravel()
    worst, count = 0.0, 0
    first: list[int] = []
    for start in range(0, ours.size, _BATCH):
        batch = slice(start, start + _BATCH)
        if unwritten is None and ours[batch].tobytes() == theirs[batch].tobytes():
            continue
        with np.errstate(all="ignore"):
            distances = ulp_distances(ours[batch], theirs[batch])
            wrong = distances > min(expected.ulp, 2**64)
            if slack is not None:
                errors = np.abs(widened(ours[batch]) - widened(theirs[batch]))
                wrong &= ~((errors <= slack[batch]) | np.isinf(slack[batch]))
        if unwritten is not None:
            wrong |= unwritten[batch]
            distances[unwritten[batch]] = np.inf
        worst, count = max(worst, distances.max()), count + int(wrong.sum())
        first += (start + np.flatnonzero(wrong)[: SHOWN - len(first)]).tolist()
    described = [_describe(at, actual, expected, unwritten is not None and unwritten[at]) for at in first]
    lines = [f"{count} of {ours.size} elements are wrong:", *described]
    return Comparison(int(worst) if np.isfinite(worst) else None, "\n".join(lines) if count else None)


def _describe(position: int, actual: Array, expected: Expectation, unwritten: bool) -> str:
    index = tuple(map(int, np.unravel_index(position, actual.shape)))
    # A byte that is neither 0 nor 1 would be printed as True.
    shown = actual.view(np.uint8) if actual.dtype.kind == "b" and actual.view(np.uint8)[index] > 1 else actual
    found = "was not written" if unwritten else f"is {shown[index]!s}"
    margin = f" within {expected.ulp} ULP" if expected.ulp else ""
    if expected.slack is not None and (slack := float(np.broadcast_to(expected.slack, actual.shape)[index])) > 0:
        margin = f" within {slack:.2g}"
    return f"result{list(index) or ''} {found}, expected {expected.values[index]!s}{margin}"
