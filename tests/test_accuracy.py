"""The fit to the published latencies and throughputs. `benchmarks/accuracy.py` lists the misses."""

import pytest

from benchmarks.silicon import chase, forms
from tests.oracles import shared_data


@pytest.mark.parametrize("core", forms.CORES)
def test_enough_forms_are_within_a_tenth_of_silicon(core):
    cases = forms.read_cases(shared_data("silicon/instructions.tsv"), core)
    results = forms.outcomes(cases, core, forms.simulate)
    for kind, target in forms.TARGETS.items():
        close, total = forms.score(results, kind)
        assert close >= target * total > 0, kind


@pytest.mark.parametrize(("kib", "measured"), chase.MEASURED.items())
def test_a_pointer_chase_costs_what_it_does_on_silicon(kib, measured):
    assert chase.cycles_per_load("neoverse-n1", kib) == pytest.approx(measured, rel=0.1)
