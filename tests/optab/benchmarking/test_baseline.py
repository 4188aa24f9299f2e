"""`--baseline`."""

import json
from pathlib import Path

import pytest

import optab
from tests.optab.benchmarking.kernels import saved

CALL = 'f(n, m, "a b")'
OPTIONS = ["--call", CALL, "--vary=n=1", "--vary=m=2"]
ROW = {"call": CALL, "core": "none", "vary": {"n": 1, "m": 2}, "instructions": 1000}
CLEAN = json.dumps({"rows": [ROW]}, indent=2)


def nops(count):
    return f"f: .rept {count - 1}\nnop\n.endr\nret"


def judged(text, **options):
    Path("old.json").write_bytes(text if isinstance(text, bytes) else text.encode())
    return optab.bench(optab.assemble("f: ret"), CALL, ROW["vary"], None, baseline="old.json", **options)[0]


def test_a_saved_run_is_a_budget(bench):
    bench(saved("p.s", nops(40)), *OPTIONS, "--core=simple")
    Path("rows.json").rename("old.json")
    for count, status in [(40, 0), (20, 0), (41, 1)]:
        done = bench(saved("p.s", nops(count)), *OPTIONS, "--core=simple", "--baseline=old.json")
        assert (done.exit_code, done.rows[0]["baseline"], bool(done.rows[0]["over_budget"])) == (status, 40, status)
    assert "+2.5%" in done.stdout and "1 of 1 row failed the baseline" in done.stdout
    done = bench("p.s", *OPTIONS, "--core=simple", "--baseline=old.json", "--json=old.json")
    assert done.exit_code == 2 and "an input too" in done.stderr


@pytest.mark.parametrize(
    ("count", "options", "status"),
    [(1010, [], 0), (1011, [], 1), (1001, ["--tolerance=0"], 1), (1003, ["--tolerance=0.3%"], 0)],
)
def test_the_tolerance_is_exact(bench, count, options, status):
    files = saved("p.s", nops(count)), "--baseline", saved("old.json", CLEAN)
    assert bench(*files, *OPTIONS, "--core=none", *options).exit_code == status


@pytest.mark.usefixtures("bench")
@pytest.mark.parametrize(
    "other",
    [{"vary": {"n": 1, "m": 3}}, {"call": 'f(n, m, "ab")'}, {"core": "simple", "cycles": 9}, {"instructions": None}],
)
def test_a_row_that_the_baseline_lacks_fails(other):
    row = judged(json.dumps({"rows": [ROW | other]}))
    assert (row.passed, row.baseline) == (False, None)


@pytest.mark.usefixtures("bench")
@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "// raised for the new tail\n" + CLEAN.replace("1000", "1000.0, /* was 990 */"),
        json.dumps([ROW, ROW]),
        json.dumps({"rows": [ROW | {"vary": {"m": 2, "n": 1}, "call": 'f(n,m,"a b") -> u8', "later": []}]}),
    ],
    ids=["windows", "edited", "list", "respelled"],
)
def test_a_baseline_is_read_as_people_save_it(text):
    assert judged(text).baseline == 1000


@pytest.mark.usefixtures("bench")
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (CLEAN[:-9], "cut short"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        ('{"cycles": 3}', "what `optab bench --json` writes"),
        ('{"cold": true, "rows": []}', "saved with --cold"),
        ("[3]", "row 1 is not an object"),
        (CLEAN.replace('"core"', '"cpu"'), 'needs "core"'),
        (CLEAN.replace('"none"', '"simple"'), 'has no "cycles"'),
        (CLEAN.replace("1000", '"1,000"'), "must be a whole number"),
        (CLEAN.replace("1000", "NaN"), "must be a whole number"),
        (json.dumps([ROW, ROW | {"instructions": 5}]), "row 2 repeats"),
    ],
    ids=lambda each: each if len(each) < 32 else "file",
)
def test_a_bad_baseline_is_refused_with_its_cause(text, cause):
    with pytest.raises(optab.Error, match=f"^old.json: error: .*{cause}"):
        judged(text)


@pytest.mark.usefixtures("bench")
@pytest.mark.parametrize("tolerance", [-1, float("nan"), float("inf"), "1"])
def test_a_tolerance_that_means_nothing_is_refused(tolerance):
    with pytest.raises(optab.Error, match="tolerance"):
        judged(CLEAN, tolerance=tolerance)
