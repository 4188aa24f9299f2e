import json

import pytest

import optab
from optab.checking.vector_files import read_suite


def tensor(data, shape=(2,), dtype="float32"):
    return {"data": data, "descriptor": {"shape": shape, "dataType": dtype}}


def step(op, output, *operands, **options):
    arguments = [{f"operand{number}": name} for number, name in enumerate(operands)]
    return {"name": op, "arguments": [*arguments, {"options": options}], "outputs": output}


def graph(inputs, operators, **outputs):
    return {"name": "mine", "graph": {"inputs": inputs, "operators": operators, "expectedOutputs": outputs}}


LAYER = graph(
    {"x": tensor([1, 2, 3, -4, -5, -6], (2, 3)), "w": tensor(1, (3, 1)), "the bias": tensor(2, ())},
    [
        step("matmul", "product", "x", "w"),
        step("sub", "sum", "product", "the bias"),
        step("relu", "active", "sum"),
        step("mul", "y", "active", "active"),
    ],
    y=tensor([16, 0], (2, 1)),
)


@pytest.fixture
def write(tmp_path):
    def write(*tests):
        (tmp_path / "graphs.json").write_text(json.dumps({"tests": tests}))
        return tmp_path / "graphs.json"

    return write


def test_a_graph_is_one_kernel_with_each_operator_s_tolerance_counted_once(write):
    assert [case.expected.ulp for case in read_suite([write(LAYER)]).cases] == [2 * 3 + 1 + 0 + 1]
    assert optab.check(write(LAYER), core=None).passed == 1


@pytest.mark.parametrize(("op", "count"), [("relu", 1), ("div", 0)])
def test_op_selects_the_graphs_that_use_it(op, count, write):
    assert len(read_suite([write(LAYER)], op).cases) == count


@pytest.mark.parametrize(
    ("options", "ulp"),
    [
        ({}, 6),
        ({"aTranspose": True, "bTranspose": True}, 4),
        ({"alpha": 2, "beta": 2}, 7),
        ({"c": "c"}, 7),
        ({"c": "c", "beta": 0}, 6),
        ({"c": "c", "alpha": 2, "beta": 2}, 9),
    ],
)
def test_the_tolerance_of_gemm(options, ulp, write):
    inputs = {"a": tensor(1, (2, 3)), "b": tensor(1, (3, 2)), "c": tensor(1, ())}
    (case,) = read_suite([write(graph(inputs, [step("gemm", "y", "a", "b", **options)], y=tensor(0)))]).cases
    assert case.expected.ulp == ulp


def test_gemm_keeps_a_nan_in_c_when_beta_is_zero(write):
    inputs = {"a": tensor(1, (3, 2)), "b": tensor(1, (2, 1)), "c": tensor(["NaN", "Infinity", 5], (3, 1))}
    steps = [step("gemm", "y", "a", "b", c="c", beta=0)]
    tests = [graph(inputs, steps, y=tensor(data, (3, 1))) for data in (["NaN", "NaN", 2], 2)]
    assert [case.status for case in optab.check(write(*tests), core=None).cases] == ["passed", "failed"]


def test_each_output_is_a_case(write):
    steps = [step("sqrt", "root", "x"), step("reciprocal", "inverse", "root")]
    test = graph({"x": tensor([4, 16])}, steps, root=tensor([2, 4]), inverse=tensor([0.5, 0.3]))
    outcomes = [(case.name, case.status) for case in optab.check(write(test), core=None).cases]
    assert outcomes == [("mine: root", "passed"), ("mine: inverse", "failed")]


@pytest.mark.parametrize(
    ("dtype", "a", "b", "result", "right", "wrong"),
    [
        ("int64", ["9007199254740995n", -7], [1, 2], "int64", ["9007199254740995n", -3], ["9007199254740996n", -3]),
        ("uint64", [2**64 - 1, 5], [1, 0], "uint64", [2**64 - 1, 0], [2**64 - 2, 0]),
        ("bfloat16", [1, "-Infinity"], [3, 2], "bfloat16", [0.334, "-Infinity"], [0.35, "-Infinity"]),
        ("bool", [True, False], [False, False], "float32", ["Infinity", "NaN"], ["Infinity", 0]),
        ("complex64", [[0, 2], 1], [[1, 1], [0, 3]], "complex64", [[1, 1], [0, -1 / 3]], [[1, 1], [0, -0.33334]]),
    ],
)
def test_division_on_other_dtypes(dtype, a, b, result, right, wrong, write):
    inputs = {"a": tensor(a, dtype=dtype), "b": tensor(b, dtype=dtype)}
    tests = [graph(inputs, [step("div", "y", "a", "b")], y=tensor(data, dtype=result)) for data in (right, wrong)]
    assert [case.status for case in optab.check(write(*tests), core=None).cases] == ["passed", "failed"]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (7, "'name' is missing"),
        (graph({"x": tensor([1])}, [], x=tensor(1)), "2xf32 has 1 values"),
        (graph({"x": tensor(300, dtype="uint8")}, [], x=tensor(1)), "300 is not a value of uint8"),
        (graph({"x": tensor(1, (10**6, 10**6))}, [], x=tensor(1)), "limit of 2^28"),
        (graph({"x": tensor(1)}, [step("relu", "y", "z")], y=tensor(1)), "'z' is neither an input"),
        (graph({"x": tensor(1)}, [step("gelu", "y", "x")], y=tensor(1)), "'gelu' is not supported"),
        (graph({"x": tensor(1), "z": tensor(1, (3,))}, [step("add", "y", "x", "z")], y=tensor(1)), "cannot broadcast"),
        (graph({"x": tensor(1)}, [step("add", "x", "x", "x")] * 40, x=tensor(1)), "limit of 1,000 op"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_case_does_not_stop_the_rest(bad, reason, write):
    first, second = optab.check(write(bad, LAYER), core=None).cases
    assert (first.status, second.status) == ("skipped", "passed")
    assert reason in first.reason
