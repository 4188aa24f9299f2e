"""The interpreter's predicated loads and stores, which touch only their active lanes.

`where` is the address of the first lane, or a list with that of each.
"""

from collections.abc import Sequence

from simulator.execution.memory import READ, WRITE, Memory

Addresses = int | list[int]


def _each(where: Addresses, size: int, lanes: int) -> list[int]:
    return where if isinstance(where, list) else [(where + size * lane) % (1 << 64) for lane in range(lanes)]


def load_lanes(memory: Memory, where: Addresses, size: int, active: Sequence[int]) -> list[int]:
    addresses = _each(where, size, len(active))
    return [memory.load(address, size) if wanted else 0 for address, wanted in zip(addresses, active, strict=True)]


def store_lanes(memory: Memory, where: Addresses, size: int, active: Sequence[int], values: Sequence[int]) -> None:
    """If any lane faults, none is stored."""
    lanes = zip(_each(where, size, len(active)), values, active, strict=True)
    stores = [(address, value) for address, value, wanted in lanes if wanted]
    for address, _ in stores:
        memory.check(address, size, WRITE)
    for address, value in stores:
        memory.store(address, size, value)


def readable_lanes(memory: Memory, where: Addresses, size: int, lanes: int) -> list[bool]:
    return [memory.accessible(address, size, READ) == size for address in _each(where, size, lanes)]
