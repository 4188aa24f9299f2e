"""The table, in the Arm manual's groups. Where several rows of a mnemonic take a line, the first one encodes it.

SVE's rows are half of it, and are imported only when they are wanted.
"""

from collections.abc import Mapping, Sequence

from isa.row import Entry
from isa.table import (
    atomics,
    authentication,
    branch,
    crypto,
    floating,
    integer,
    memory,
    simd_different,
    simd_element,
    simd_float,
    simd_float_extensions,
    simd_memory,
    simd_misc,
    simd_move,
    simd_permute,
    simd_same,
    simd_shift,
    system,
)

_GROUPS: dict[str, Sequence[Entry]] = {
    "integer": integer.ROWS,
    "branch": branch.ROWS,
    "system": system.ROWS,
    "authentication": authentication.ROWS,
    "memory": memory.ROWS,
    "atomics": atomics.ROWS,
    "floating": floating.ROWS,
    "simd_move": simd_move.ROWS,
    "simd_same": simd_same.ROWS,
    "simd_different": simd_different.ROWS,
    "simd_misc": simd_misc.ROWS,
    "simd_shift": simd_shift.ROWS,
    "simd_element": simd_element.ROWS,
    "simd_permute": simd_permute.ROWS,
    "simd_float": simd_float.ROWS,
    "simd_float_extensions": simd_float_extensions.ROWS,
    "crypto": crypto.ROWS,
    "simd_memory": simd_memory.ROWS,
}


def groups(scalable: bool) -> Mapping[str, Sequence[Entry]]:
    """SVE's, or all the others."""
    if not scalable:
        return _GROUPS
    from isa.table.sve import GROUPS

    return GROUPS
