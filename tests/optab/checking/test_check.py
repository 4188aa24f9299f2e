import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import optab
from optab.checking.ulp import ulp_distances
from optab.cli import main
from tests.oracles import shared_data
from tests.strategies import thorough

VECTORS = Path(__file__).parents[2] / "vectors"


def invoke(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)


def tensor(data, shape=(2,), dtype="float32"):
    return {"shape": shape, "data": data, "type": dtype}


def document(**changes):
    case = {"name": "div", "inputs": {"x": tensor([1, 6]), "y": tensor(2)}, "expected": tensor([0.5, 3])}
    return json.dumps({"tests": [case | changes]}, indent=1)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "cases.json"


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(("op", "count", "ulp"), [("div", 10, 0), ("mul", 10, 0), ("matmul", 9, 2)])
def test_the_vectors_pass(op, count, ulp, opt):
    report = optab.check(VECTORS, op=op, opt=opt)
    assert (report.passed, report.failed, report.skipped) == (count, 0, 0)
    assert all(case.max_ulp <= ulp and case.instructions > 0 and case.cycles > 0 for case in report.cases)


@thorough
def test_all_the_ops_of_layers_pass():
    report = optab.check(shared_data("vectors/layers"), core=None)
    assert [(case.name, case.reason) for case in report.cases if case.status != "passed"] == []
    assert report.passed == 249


@pytest.mark.parametrize(("layout", "count"), [("old", 111), ("current", 253)])
def test_all_of_webnn_passes(layout, count):
    report = optab.check(shared_data(f"vectors/webnn/{layout}"), core=None)
    assert [(case.name, case.reason) for case in report.cases if case.status != "passed"] == []
    assert report.passed == count


def test_demo_checks_them_all_in_80_columns():
    result = invoke("demo")
    assert result.exit_code == 0
    assert "29 of 29 passed" in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80


@pytest.mark.parametrize("op", ["div", "mul", "matmul"])
def test_a_spoiled_expected_value_fails(op, file):
    vectors = json.loads((VECTORS / f"{op}.json").read_text())
    vectors["tests"][1]["expected"]["data"][-1] *= 1.00001
    file.write_text(json.dumps(vectors))
    result = invoke("check", file, "--core", "none", "--json", "-")
    assert result.exit_code == 1
    assert [case["status"] for case in json.loads(result.stdout)["cases"]][:3] == ["passed", "failed", "passed"]
    assert invoke("check", file, "--core", "none", "--ulp", 200).exit_code == 0


@pytest.mark.parametrize("expected", [tensor([0.5, "NaN"]), tensor([0.5, 3], (1, 2))])
def test_a_nan_or_another_shape_fails_at_any_tolerance(expected, file):
    file.write_text(document(expected=expected))
    assert optab.check(file, ulp=2**70).failed == 1


def test_cold_takes_no_fewer_cycles_and_no_core_counts_none(file):
    file.write_text(document())
    warm, cold, untimed = (optab.check(file, **options).cases[0] for options in ({}, {"cold": True}, {"core": None}))
    assert cold.cycles >= warm.cycles
    assert (untimed.cycles, untimed.instructions) == (None, warm.instructions)


@pytest.mark.parametrize("changes", [{"name": "pow"}, {"options": {"axis": 1}}, {"expected": tensor(1, dtype="int4")}])
def test_a_case_that_cannot_run_is_skipped_and_is_no_success(changes, file):
    file.write_text(document(**changes))
    result = invoke("check", file)
    assert result.exit_code == 1
    assert "0 of 1 passed, 0 failed, 1 skipped" in result.stdout


@pytest.mark.parametrize("changes", [{"name": "pow"}, {"name": "mul", "expected": tensor([1])}])
def test_one_unchecked_case_spoils_the_status_unless_op_leaves_it_out(changes, file):
    file.write_text(
        json.dumps({"tests": [*json.loads(document())["tests"], *json.loads(document(**changes))["tests"]]})
    )
    every, chosen = (invoke("check", file, "--core", "none", *options) for options in ([], ["--op", "div"]))
    assert (every.exit_code, every.stdout.splitlines()[-1]) == (1, "1 of 2 passed, 0 failed, 1 skipped")
    assert (chosen.exit_code, chosen.stdout.splitlines()[-1]) == (0, "1 of 1 passed, 0 failed, 0 skipped")


def test_op_names_the_op_of_a_case_without_one_and_names_stay_text(file):
    file.write_text(document(name="halves\u00a0\x1b[2J"))
    result = invoke("check", file, "--op", "div")
    assert result.exit_code == 0
    assert r"halves \x1b[2J" in result.stdout


def test_a_bom_crlf_and_comments_change_nothing(file):
    file.write_text("// mine\n" + document(), encoding="utf-8-sig", newline="\r\n")
    assert optab.check(file).passed == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (document().encode("utf-16"), "not UTF-8"),
        (document()[:-9].encode(), "not JSON"),
        (b"", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[]", "'tests' is missing"),
        (document(inputs={}).encode(), "in case 1, div takes 2 inputs"),
        (document(expected=tensor([1])).encode(), "2xf32 has 1 values"),
        (document(expected=tensor([1, None])).encode(), "list of numbers"),
        (document(expected=tensor(1, [-1])).encode(), "list of sizes"),
        (document(expected=tensor(1, [2**40])).encode(), "limit of 2^28"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_its_cause(content, message, file):
    file.write_bytes(content)
    result = invoke("check", file)
    assert result.exit_code == 2
    assert result.stderr.startswith(f"{file}: error: ")
    assert message in result.stderr


def test_the_report_never_replaces_a_vector_file(file):
    file.write_text(document())
    assert invoke("check", file.parent, "--json", file).exit_code == 2
    assert file.read_text() == document()


@pytest.mark.parametrize(
    ("one", "other", "distance"),
    [
        (0.0, -0.0, 0),
        (1, 1 + 2**-23, 1),
        (1, 1 - 2**-23, 2),
        (2**-149, -(2**-149), 2),
        (np.inf, -np.inf, 2 * 0x7F800000),
        (np.nan, -np.nan, 0),
        (np.nan, np.inf, np.inf),
    ],
)
def test_ulp_distance(one, other, distance):
    assert ulp_distances(np.float32([one, other]), np.float32([other, one])).tolist() == [distance] * 2
