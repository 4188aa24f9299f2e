"""`optab cores`."""

import re

import pytest
from click.testing import CliRunner

from isa.timing_classes import TIMING_CLASSES
from optab.cli import main
from simulator.timing.cores import core_names


def cores(*arguments):
    return CliRunner().invoke(main, ["cores", *map(str, arguments)])


def labels(output):
    return {line.split(" ")[0] for line in output.splitlines()} - {""}


def test_the_list_has_every_choice():
    assert labels(cores().output) == {
        *("cortex-a53", "cortex-a55", "cortex-a72", "cortex-a76", "cortex-x1", "apple-m1", "simple", "none"),
        *("neoverse-n1", "neoverse-n2", "neoverse-v1", "neoverse-v2", "Machines"),
        *("graviton2", "graviton3", "graviton4", "raspberry-pi-3", "raspberry-pi-4", "raspberry-pi-5"),
    }


def test_the_list_says_how_far_to_trust_each_core():
    output = cores().output
    assert re.search(r"^cortex-a72 .*\n +Fitted to 48 routines on silicon: mean error \d\.\d%", output, re.MULTILINE)
    assert re.search(r"^neoverse-v2 .*\n( .*\n)? +From .*not validated", output, re.MULTILINE)


@pytest.mark.parametrize("core", core_names())
def test_a_core_is_shown_whole_within_80_columns(core):
    output = cores(core).output
    assert {core, "width", "pipes", "branches", "Sources", *TIMING_CLASSES} <= labels(output)
    assert [line for line in output.splitlines() if len(line) > 80 and not line.startswith("file")] == []


def test_a_derived_core_shows_the_figures_in_force(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "cortex-a53"\ncaches.l2.kib = 256\nclasses.mulh.latency = 9')
    output = cores(tmp_path / "mine.toml").output
    assert re.search(r"^l2 +kib=256, ways=16", output, re.MULTILINE)
    assert re.search(r"^mulh +latency=9, uses={mul=4}", output, re.MULTILINE)


def test_an_unknown_core_gets_a_hint():
    result = cores("neoverse-nl1")
    assert (result.exit_code, "did you mean 'neoverse-n1'?" in result.stderr) == (2, True)
