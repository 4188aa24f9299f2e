"""Findings on SVE's loops, in the shapes that gcc gives them."""

import re

import numpy
import pytest

import optab

ELEMENTS = 4096
LOAD = "ld1w {z1.s}, p0/z, [x0, x2, lsl #2]"


def profiled(body, counting="incw x2; whilelo p0.s, x2, x1; b.ne 1b", core="neoverse-v1"):
    source = f"f: mov x2, #0; ptrue p0.s; ptrue p1.s\n1:\n{body}; {counting}; ret".replace("; ", "\n")
    machine, data = optab.Machine(optab.assemble(source), core=core), numpy.zeros(ELEMENTS, numpy.float32)
    machine.call("f", data, ELEMENTS)
    return machine.call("f", data, ELEMENTS).profile


@pytest.mark.parametrize("core", ["neoverse-v1", "neoverse-v2"])
def test_a_sum_is_told_to_unroll_under_ptrue_and_gets_what_was_promised(core):
    before = profiled(f"{LOAD}; add z0.s, p0/m, z0.s, z1.s", core=core)
    hint, promise = before.findings[0].hint, before.findings[0].promise
    assert "separate accumulators" in hint
    assert "under ptrue" in hint
    copies = int(re.search(r"Unroll (\d)", hint)[1])
    body = "; ".join(
        f"ld1w {{z{at + 8}.s}}, p0/z, [x0, #{at}, mul vl]; add z{at}.s, z{at}.s, z{at + 8}.s" for at in range(copies)
    )
    after = profiled(body, f"addvl x0, x0, #{copies}; decw x1, all, mul #{copies}; cbnz x1, 1b", core)
    assert after.loops[0].cycles_per_iteration / copies == pytest.approx(promise, rel=0.25)


@pytest.mark.parametrize(
    ("body", "waits", "advice"),
    [
        (f"{LOAD}; fadda s0, p0, s0, z1.s", "s0 from", "faddv"),
        (f"{LOAD}; fsqrt z0.d, p0/m, z1.d", "z0 from", "movprfx"),
        (f"{LOAD}; cmpeq p1.s, p1/z, z1.s, #0", "p1 from", "Shorten the chain"),
        ("ld1w {z0.s}, p0/z, [x0, z0.s, uxtw #2]", "z0 from", "needs the last for its address"),
    ],
)
def test_a_chain_is_named_by_its_register_and_gets_its_own_advice(body, waits, advice):
    finding = profiled(body, core="neoverse-v2").findings[0]
    assert f"waits for {waits}" in finding.text
    assert advice in finding.hint


def test_a_chain_runs_from_a_scatter_to_a_gather():
    table = "[x0, z1.s, uxtw #2]"
    finding = profiled(f"ld1w {{z0.s}}, p0/z, {table}; add z0.s, z0.s, #1; st1w {{z0.s}}, p0, {table}").findings[0]
    assert "the data of an earlier store" in finding.text
