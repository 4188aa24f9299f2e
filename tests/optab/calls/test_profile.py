"""`optab profile --call`."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import optab
from optab.cli import main

SOURCE = """
sum:    ldr q1, [x0], #16
        subs x1, x1, #4
        b.gt sum
        ret
drain:  ldr x1, [x0]            // Counts its input down to zero.
        subs x1, x1, #1
        str x1, [x0]
        b.gt drain
        ret
"""


@pytest.fixture
def profile(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.s").write_text(SOURCE)

    def invoke(*options):
        done = CliRunner().invoke(main, ["profile", "k.s", "--json", "-", *options], catch_exceptions=False)
        return done, json.loads(done.stdout or "null")

    return invoke


def test_the_second_call_is_profiled_and_its_warnings_are_shown(profile):
    done, document = profile("--call", "sum(f32[n], n)", "--vary", "n=101")
    machine, x = optab.Machine(optab.assemble(SOURCE)), np.zeros(101, np.float32)
    cold, warm = (machine.call("sum", x, 101) for _ in range(2))
    assert (done.exit_code, document["cycles"]) == (0, warm.cycles) != (0, cold.cycles)
    assert document["warnings"][0].startswith("read 12 bytes past the end of argument 1")
    assert "warning: read 12 bytes past" in done.stderr


def test_each_call_on_each_core_starts_from_the_same_inputs(profile):
    _, documents = profile("--call", "drain(full(i64[1], 10))", "--core", "none", "--core", "simple")
    assert [each["instructions"] for each in documents] == [41, 41]


def test_a_fault_names_the_argument_and_leaves_a_profile(profile):
    done, document = profile("--call", "sum(f32[8], 10**6)")
    assert (done.exit_code, document["exit_status"]) == (139, 139)
    assert "of argument 1, which has 32" in done.stderr


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        (["--call", "sun()"], "did you mean sum"),
        (["--call", "sum(f32[n], 4)"], "--vary n=64"),
        (["--call", "sum(n)", "--vary", "n=1,2"], "one value of n"),
        (["--vary", "n=1"], "goes with --call"),
        (["--call", "sum()", "--entry", "sum"], "--entry"),
        (["--call", "sum()", "--trace"], "--trace"),
    ],
)
def test_a_misuse_is_refused(options, phrase, profile):
    done, document = profile(*options)
    assert (done.exit_code, document) == (2, None)
    assert phrase in done.stderr
