"""Reduced inputs on which a fuzz target once failed."""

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
