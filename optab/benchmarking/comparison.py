"""Whether two versions of a function left the same outputs."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from optab.checking.cases import Array
from optab.checking.ulp import ulp_distances


class Agreement(NamedTuple):
    max_ulp: int | None = None
    difference: str | None = None


def agreement(ours: Mapping[str, Array], theirs: Mapping[str, Array], ulp: int) -> Agreement:
    """Both have the same names, types and shapes. Integers must be equal, whatever `ulp` is."""
    furthest, differences = [], []
    for name, array in ours.items():
        distances = ulp_distances(array, theirs[name])
        furthest.append(distances.max(initial=0))
        is_exact = array.dtype.kind in "iub"
        if wrong := np.count_nonzero(distances > (0 if is_exact else min(ulp, 1 << 64))):
            differences.append(_difference(name, array, theirs[name], distances, int(wrong), is_exact))
    is_measurable = furthest and np.isfinite(furthest).all()
    return Agreement(int(max(furthest)) if is_measurable else None, "; ".join(differences) or None)


def _difference(name: str, ours: Array, theirs: Array, distances: Array, wrong: int, is_exact: bool) -> str:
    worst = int(distances.argmax())
    values = f"{ours.flat[worst]!s}, where the other version has {theirs.flat[worst]!s}"
    if not is_exact and np.isfinite(distances[worst]):
        values += f" ({distances[worst]:,.0f} ULP apart)"
    if ours.size == 1:
        return f"{name} is {values}"
    index = ", ".join(map(str, np.unravel_index(worst, ours.shape)))
    return f"{name} differs in {wrong:,} of {ours.size:,} elements: [{index}] is {values}"
