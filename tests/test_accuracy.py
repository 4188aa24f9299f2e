"""The cycle counts against measurements of silicon. `benchmarks/accuracy.py` lists the misses."""

import os
from pathlib import Path
from statistics import fmean

import pytest

from benchmarks.silicon import chase, forms, routines, sve
from simulator.timing.cores import core_names, load_core
from tests.oracles import needs, shared_data

QUICK = bool(os.environ.get("OPTAB_QUICK"))


@pytest.mark.parametrize("core", forms.CORES)
def test_enough_forms_are_within_a_tenth_of_silicon(core):
    cases = [case for case in forms.read_cases(shared_data("silicon"), core, 7 if QUICK else 1) if not case.caveat]
    results = forms.outcomes(cases, core, forms.simulate)
    for kind, target in forms.TARGETS.items():
        close, total = forms.score(results, kind)
        assert close >= target * total > 0, kind


@pytest.mark.parametrize("core", sve.CORES[:1] if QUICK else sve.CORES)
def test_sve_is_as_close_to_arms_figures_as_the_manual_says(core):
    results = forms.outcomes(sve.read_cases(shared_data("silicon"), core), core, sve.simulate)
    scores = [forms.score(results, kind) for kind in sve.KINDS]
    row = " | ".join([f"`{core}`", *(f"{close} of {total}" if total else "-" for close, total in scores)])
    assert f"| {row} |" in (Path(__file__).parents[1] / "docs/accuracy.md").read_text(encoding="utf-8")
    assert all(close >= sve.TARGET * total for close, total in scores)


@needs("aarch64-linux-gnu-gcc")
@needs("apt-get")
def test_the_error_on_routines_is_what_each_core_file_says():
    """So an error cannot grow unseen. One test has all the cores, since they share the downloaded packages."""
    found = {}
    for core in ["neoverse-n1"] if QUICK else routines.CORES:
        points = routines.points(shared_data("silicon"), routines.WORK, core)
        errors = [100 * abs(point.error(point.cycles)) for point in points]
        found[core] = len(errors), round(fmean(errors), 1), round(max(errors), 1)
    assert found == {core: load_core(core).validation for core in found}


def test_only_the_measured_cores_claim_an_error():
    assert {name for name in core_names() if load_core(name).validation} == {*routines.CORES}


@pytest.mark.parametrize(("kib", "measured"), chase.MEASURED.items())
def test_a_pointer_chase_costs_what_it_does_on_silicon(kib, measured):
    assert chase.cycles_per_load("neoverse-n1", kib) == pytest.approx(measured, rel=0.1)
