"""What the oracles cannot see of the operands that widen and narrow."""

import pytest

import optab
from isa.effects import effects
from isa.registers import V0


def effects_of(line):
    return effects(int.from_bytes(optab.assemble(line, "gnu").text, "little"))


@pytest.mark.parametrize(
    ("lower", "upper"),
    [("saddl v0.4s, v1.4h, v2.4h", "saddl2 v0.4s, v1.8h, v2.8h"), ("xtn v0.8b, v1.8h", "xtn2 v0.16b, v1.8h")],
)
def test_both_halves_are_timed_as_128_bit_operations(lower, upper):
    assert "q" in effects_of(lower).traits
    kept_half = {"merges", "two_sources"} if "narrow" in effects_of(lower).traits else set()
    assert effects_of(lower).traits | kept_half == effects_of(upper).traits


def test_only_narrowing_into_the_upper_half_waits_for_the_destination():
    assert V0 not in dict(effects_of("xtn v0.8b, v1.8h").reads)
    assert V0 in dict(effects_of("xtn2 v0.16b, v1.8h").reads)
