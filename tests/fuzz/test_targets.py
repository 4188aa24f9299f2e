"""Each fuzz target for a moment, seeded and with no atheris. OPTAB_SAMPLES and OPTAB_SEED give more and others."""

import marshal
import os
import time
from pathlib import Path
from random import Random

import pytest

import optab
from fuzz import NAMES, confinement, target_named
from fuzz.findings import Recorder
from fuzz.sources import check_source
from simulator.execution.processor import Processor
from simulator.native import disk_cache
from simulator.timing.timing import Timing
from tests.strategies import SCALE

INPUTS = {
    "loops": 30,
    "expressions": 9,
    "engines": 10,
    "programs": 1,
    "cores": 40,
    "timing": 3,
    "cache": 4,
    "dwarf": 15,
}
GENERATIONS = 3


@pytest.mark.parametrize("name", NAMES)
def test_a_target_finds_nothing(name):
    target, random = target_named(name), Random(f"{os.environ.get('OPTAB_SEED', '')} {name}")
    for count in range(SCALE * INPUTS.get(name, 90)):
        if count % GENERATIONS == 0:
            data = random.choice(target.seeds())
        data = target.mutate(data, random)
        try:
            target.check(data)
        except BaseException as error:
            error.add_note(f"the input was {data!r}")
            raise


def test_engines_that_differ_are_a_failure(monkeypatch):
    run_native = Processor._run_native

    def spoil(cpu, *arguments):
        run_native(cpu, *arguments)
        cpu[9] += 1

    monkeypatch.setattr(Processor, "_run_native", spoil)
    with pytest.raises(AssertionError, match="x9"):
        target_named("engines").check(optab.assemble("add x0, x0, #1").text)


def test_timing_models_that_differ_are_a_failure(monkeypatch):
    monkeypatch.setattr(Timing, "mispredicts", property(lambda timing: timing._compiled))
    with pytest.raises(AssertionError, match="compiled=True"):
        target_named("timing").check(b'extends = "cortex-a53"')


def test_a_cache_that_trusts_a_swapped_entry_is_a_failure(monkeypatch):
    def first_found(key):
        entries = sorted(Path(os.environ["OPTAB_CACHE"]).iterdir())
        return marshal.loads(entries[0].read_bytes()[32:])

    check = target_named("cache").check
    check(b"")
    monkeypatch.setattr(disk_cache, "load", first_found)
    with pytest.raises(AssertionError, match="damaged entry"):
        check(b"")


def test_each_kind_of_failure_is_kept_reduced(tmp_path):
    def check(data):
        assert b"!" not in data
        bytes.fromhex(data.decode())

    record = Recorder(check, tmp_path)
    for data in (b"00", b"0011!223", b"!!", b"0011zz"):
        record(data)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "AssertionError-test_targets-check": b"!",
        "ValueError-test_targets-check": b"z",
    }


def test_a_hang_is_a_failure(monkeypatch):
    monkeypatch.setattr(confinement, "CPU_SECONDS", 0.01)
    with pytest.raises(confinement.Overrun, match="still running"), confinement.confined():
        while True:
            time.process_time()


@pytest.mark.parametrize(("syntax", "line"), [("gnu", ".include"), ("gnu", "#include"), ("go", "#include")])
def test_a_fuzzed_source_includes_nothing_from_outside(syntax, line, tmp_path, monkeypatch):
    linked = []
    monkeypatch.setattr("fuzz.sources.executable", linked.append)
    (tmp_path / "outside.h").write_text("\n")
    source = f'{line} "{tmp_path}/outside.h"\nRET\n'
    assert optab.assemble(source, syntax).text
    check_source(syntax, source.encode())
    assert not linked
    check_source(syntax, b"RET\n")
    assert linked
