"""The rows of `optab bench` and `optab.bench`, judged by calls of a `Machine`."""

import json
from dataclasses import asdict
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import optab
from optab.cli import main
from tests.optab.benchmarking.kernels import DOT, DOT_CALL, MOODY, UNROLLED, VECTOR, saved


def called(core, n, times):
    machine, arrays = optab.Machine(optab.load(VECTOR), core), [np.ones(size, np.float32) for size in (n, n, 1)]
    return [machine.call("kernel", *arrays, n) for _ in range(times)][-1]


@pytest.mark.parametrize("cold", [False, True])
def test_each_row_has_the_figures_of_a_new_machine(bench, cold):
    cores, sizes = ["neoverse-n1", "cortex-a53", "none"], [40, 7, 40]
    options = ["--vary=n=40,7,40", *(f"--core={core}" for core in cores), *["--cold"] * cold]
    done = bench(VECTOR, "--call", DOT_CALL, *options)
    assert (done.exit_code, done.stderr) == (0, "")
    for row, (core, n) in zip(done.rows, product(cores, sizes), strict=True):
        result = called(core, n, 1 if cold else 2)
        expected = {"call": DOT_CALL, "core": core, "vary": {"n": n}, "warnings": []}
        expected |= {key: getattr(result, key) for key in ("instructions", "cycles", "breakdown")}
        assert expected.items() <= row.items()
        assert f"{result.cycles or result.instructions:,}" in done.stdout
    assert list(map(asdict, optab.bench(VECTOR, DOT_CALL, {"n": sizes}, cores, cold=cold))) == done.rows


def test_a_row_is_the_same_in_a_large_sweep_as_alone():
    program = optab.load(UNROLLED)
    rows = optab.bench(program, DOT_CALL, {"n": np.arange(30, 46)}, "cortex-a72")
    assert [rows[-1]] == optab.bench(program, DOT_CALL, {"n": 45}, "cortex-a72")


def test_the_rows_go_by_call_then_core_then_each_name(bench):
    options = ["--call=f(a)", "--call=f(b)", "--core=simple", "--core=none", "--vary=a=3..5+2", "--vary=b=4..9x2"]
    rows = bench(saved("p.s", "f: ret"), *options).rows
    expected = list(product(["f(a)", "f(b)"], ["simple", "none"], [3, 5], [4, 8]))
    assert [(row["call"], row["core"], *row["vary"].values()) for row in rows] == expected


def test_the_timed_call_gets_the_arrays_as_they_were_made():
    once = optab.assemble("f: ldr x1, [x0]; cbnz x1, 1f; nop; nop; str x0, [x0]\n1: ret")
    assert optab.bench(once, "f(zeros(u64[1]))")[0].instructions == 6


def test_a_row_names_its_limit_and_its_headroom(bench):
    done = bench(DOT, "--call", DOT_CALL, "--vary=n=200", "--core=neoverse-n1", "--core=cortex-a53")
    wide, narrow = done.rows
    assert (wide["limit"], wide["loop"]["bounds"]["chain"], wide["loop"]["iterations"]) == ("chain", 2, 200)
    assert wide["headroom"] < 0.05
    assert (narrow["limit"], narrow["headroom"]) == ("schedule", pytest.approx(1 - 4 / 5, abs=0.01))
    assert "chain: at the limit" in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 80


def test_each_row_has_its_own_warnings_and_still_passes(bench):
    source = saved("p.s", "f: ldr q0, [x0]; cbz x1, 1f; mov x19, #0\n1: ret")
    done = bench(source, "--call=f(u8[16 - n], n)", "--vary=n=3,0")
    (overrun, clobber), none = (row["warnings"] for row in done.rows)
    assert (done.exit_code, none) == (0, [])
    assert "3 bytes past the end of argument 1" in overrun and "x19" in clobber
    assert f"warning: {clobber}" in done.stdout


def test_a_fault_an_endless_loop_or_a_bad_size_loses_no_other_row(bench):
    done = bench(saved("p.s", MOODY), "--call=f(n, u8[4 - n])", "--vary=n=0,1,2,5,3", "--max-instructions=500")
    assert done.exit_code == 1
    assert [row["instructions"] for row in done.rows] == [6, None, None, None, 6]
    for row, cause in zip(done.rows[1:], ["p.s:4: error: bad address", "limit of 500", "negative"], strict=False):
        assert cause in row["error"] and cause in done.stdout
    assert "3 of 5 rows failed" in done.stdout


def test_sources_are_built_for_each_core(bench):
    source = saved("p.S", "#ifdef __ARM_FEATURE_DOTPROD\ng: nop\nf: nop\n#else\nf:\n#endif\nret")
    rows = bench(source, "--call=f()", "--call=g()", "--core=cortex-a53", "--core=cortex-a55").rows
    assert [row["instructions"] for row in rows] == [1, 2, None, 3]
    assert "no symbol 'g'" in rows[2]["error"]
    for program in (source, lambda core: optab.load(source, core=core)):
        assert [row.instructions for row in optab.bench(program, "f()", cores=["cortex-a53", "cortex-a55"])] == [1, 2]


def test_it_says_when_the_built_in_runtime_is_counted(bench):
    done = bench(saved("p.s", "f: b strlen"), '--call=f("abc")', "--core=none")
    assert "built-in strlen" in done.stderr


def test_a_cpp_function_is_offered_by_its_symbol(bench):
    assert "did you mean _Z3sumPKfl?" in bench(saved("p.s", "_Z3sumPKfl: ret"), "--call=sum()").stderr


def test_a_profile_of_the_call_has_the_rows_cycles(bench):
    options = [str(UNROLLED), "--call", DOT_CALL, "--vary=n=77"]
    profile = CliRunner().invoke(main, ["profile", *options, "--json=-"])
    assert json.loads(profile.stdout)["breakdown"] == bench(*options).rows[0]["breakdown"]


def test_cores_of_one_name_go_by_their_paths(bench):
    for folder in "ab":
        Path(folder).mkdir()
        saved(f"{folder}/mine.toml", 'extends = "simple"')
    assert [row.core for row in optab.bench(optab.assemble("f: ret"), "f()", cores="a/mine.toml")] == ["mine"]
    rows = bench(saved("p.s", "f: ret"), "--call=f()", "--core=a/mine.toml", "--core=b/mine.toml").rows
    assert [row["core"] for row in rows] == ["a/mine.toml", "b/mine.toml"]


def test_json_on_standard_output_is_alone_there():
    source = "f: mov x1, x0; mov x0, #1; mov x2, #5; mov x8, #64; svc #0; ret"
    done = CliRunner().invoke(main, ["bench", "-", '--call=f("noise")', "--json=-"], input=source)
    assert json.loads(done.stdout)["rows"][0]["instructions"] == 6
    assert "cycles" in done.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--call=f(n"], "^"),
        (["--call=f(n)"], "--vary n="),
        (["--call=f(u8[n])", "--vary=n=-1,-2"], "negative"),
        (["--call=fun()"], "p.s has no symbol 'fun'"),
        (["--call=f() -> float"], "the result's type"),
        (["--vary=n=1..1000", "--vary=m=1..101"], "101,000 rows are past the limit of 100,000"),
        (["--vary=n=1..99999999999999"], "limit of 100,000"),
        (["--vary=n=1,024"], "'024' is not a whole number"),
        (["--vary=n="], "not a whole number"),
        (["--vary=64"], "not a name and its values"),
        (["--vary=n=0..8x2"], "must rise"),
        (["--vary=n=1", "--vary=n=2"], "twice"),
        (["--core=a53"], "cortex-a53"),
        (["--against=absent.s"], "absent.s: error: cannot read it"),
        (["--ulp=1"], "goes with --against"),
        (["--tolerance=1"], "goes with --baseline"),
        (["--html=p.s"], "an input too"),
        (["--html=rows.json"], "a file each"),
        (["--against=-", "--baseline=-"], "only once"),
    ],
)
def test_what_no_row_could_survive_is_refused(bench, options, cause):
    done = bench(saved("p.s", "f: ret"), "--call=f()", *options)
    assert (done.exit_code, done.rows, done.stdout) == (2, None, "")
    assert cause in done.stderr


@pytest.mark.parametrize(
    "wrong",
    [
        {"program": 3},
        {"program": lambda core: None},
        {"calls": []},
        {"calls": [3]},
        {"vary": ["n"]},
        {"vary": {"n": [1.5]}},
        {"vary": {"n": "64"}},
        {"vary": {"n": range(1 << 60)}},
        {"vary": {3: [1]}},
        {"cores": [3]},
        {"executor": 4},
        {"against": [None]},
        {"ulp": -1},
        {"baseline": 3},
        {"max_memory": "1G"},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
def test_python_refuses_wrong_types(wrong):
    with pytest.raises(optab.Error):
        optab.bench(**{"program": optab.assemble("f: ret"), "calls": "f()"} | wrong)
