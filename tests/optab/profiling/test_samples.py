"""What a profile finds in its samples does not depend on which tier ran the code."""

import pytest

import optab
from tests.simulator.tiers import INTERPRETER, REGIONS, STENCILS, set_tier

# A long and a short way round the loop, chosen at random.
SOURCE = """
f:  mov x1, #1
1:  eor x1, x1, x1, lsl #13
    eor x1, x1, x1, lsr #7
    eor x1, x1, x1, lsl #17
    tbz x1, #20, 2f
    fdiv d0, d0, d1
2:  subs x0, x0, #1
    b.ne 1b
    ret
"""


@pytest.mark.parametrize("core", ["cortex-a53", "neoverse-n1"])
def test_every_tier_gives_the_same_samples(core):
    seen = []
    for tier in (INTERPRETER, STENCILS, REGIONS):
        machine = optab.Machine(optab.assemble(SOURCE), core)
        set_tier(machine._process.cpu.thresholds, tier, hot=1000)
        result = machine.call("f", 50_000)
        sampled = result._recording.timeline.around(result._recording.entry + 4, 50)
        seen.append(([each.issue for each in sampled], result.profile))
    assert seen[0][0] and seen[0] == seen[1] == seen[2]
