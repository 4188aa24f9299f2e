"""Reduced inputs on which a fuzz target once failed."""

import numpy as np
import pytest

import optab

HUGE = "0x" + "f" * 5000  # Python will not print it in decimal.


@pytest.mark.parametrize(
    ("shape", "data", "message"),
    [
        ("HUGE", "1", r"a size of 0xf+\.\.\. is past the limit of 2\^28 elements"),
        ("-HUGE", "1", r"a list of sizes, and -0xf+\.\.\. is not one"),
        ("1", "HUGE", r"0xf+\.\.\. is not a value of int32"),
        ("1", "{a: HUGE}", r"\{'a': 0xf+\.\.\.\} is not a number"),
    ],
)
def test_a_huge_number_in_a_vector_file(shape, data, message, tmp_path):
    tensor = f"{{shape: [{shape}], data: [{data}], type: 'int32'}}".replace("HUGE", HUGE)
    path = tmp_path / "relu.json"
    path.write_text(f"{{tests: [{{name: 'relu', inputs: {{x: {tensor}}}}}]}}")
    with pytest.raises(optab.Error, match=message):
        optab.check(path)


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize("shape", [(3, 3), (5, 9), (2, 3, 3)], ids=str)
def test_a_result_that_is_only_a_transpose(shape, opt):
    a = np.arange(np.prod(shape)).reshape(shape)
    assert optab.lower("a.T", {"a": a}, core=None, opt=opt).run(a=a).output.tolist() == a.T.tolist()
