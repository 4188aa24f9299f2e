"""Memory latency: loads that follow one another through the lines of a buffer, in random order."""

import numpy as np

import optab

CORES = ("neoverse-n1",)
# KiB -> cycles a load. Graviton2 at 2.5 GHz, from ArmDeveloperEcosystem/arm-learning-paths@25f14d46,
# content/learning-paths/servers-and-cloud-computing/memory-subsystem/pointer-chase-latency.md.
MEASURED = {16: 4.0, 256: 13.5, 128 << 10: 238.0}

_LINE = 64
_TIMED_LOADS = 100_000
_SOURCE = """
address_of:
        ret
chase:  ldr     x0, [x0]
        subs    x1, x1, #1
        b.ne    chase
        ret
"""


def cycles_per_load(core: str, kib: int) -> float:
    """After one lap, which warms the caches."""
    machine = optab.Machine(optab.assemble(_SOURCE), core)
    lines = np.zeros((kib * 1024 // _LINE, _LINE // 8), np.int64)
    order = np.random.default_rng(0).permutation(len(lines))
    lines[order, 0] = machine.call("address_of", lines, returns=int).value + _LINE * np.roll(order, -1)
    machine.call("chase", lines, len(lines))
    cycles = machine.call("chase", lines, _TIMED_LOADS).cycles
    assert cycles is not None
    return cycles / _TIMED_LOADS
