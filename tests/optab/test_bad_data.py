"""Constants, sizes and arguments that must be refused with an optab.Error."""

from io import BytesIO

import numpy as np
import pytest

import optab
from optab.npy_files import read_array

A = {"a": "?xf32"}


def saved(array):
    file = BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("array", [np.int8(3), np.arange(6, dtype=">f4").reshape(2, 3).T, np.zeros((0, 2), bool)])
def test_a_saved_array_is_read_back(array, tmp_path):
    (tmp_path / "y.npy").write_bytes(saved(array))
    np.testing.assert_array_equal(read_array(str(tmp_path / "y.npy")), array, strict=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (saved(np.array([print])), "Python objects"),
        (saved(np.array(["text"])), "not a tensor dtype"),
        (saved(np.ones(4))[:-1], "says 4xf64, of 32 bytes, but 31 follow"),
        (saved(np.ones(4)).replace(b"(4,)", b"(3,)"), "of 24 bytes, but 32 follow"),
        (saved(np.ones(4)).replace(b"(4,), }" + b" " * 12, b"(1000000000000,), }"), r"limit of 2\^28"),
        (saved(np.ones(4)).replace(b"(4,), } ", b"(-4,), }"), "not made of sizes"),
        (saved(np.ones((1,) * 9)), "rank 9"),
        (b"1, 2, 3\n", "not an array as numpy.save writes it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_array_file_is_refused(content, message, tmp_path):
    (tmp_path / "y.npy").write_bytes(content)
    with pytest.raises(optab.Error, match=f"y.npy: error: .*{message}"):
        read_array(str(tmp_path / "y.npy"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: optab.check(lower="a", inputs=A, size=10**12), r"limit of 2\^28"),
        (lambda: optab.check(lower="a", inputs={"a": "?xc128"}, size=2**28), "of guest memory"),
        (lambda: optab.lower("a", {"a": "?xf64"}).run(a=np.broadcast_to(1.0, 2**28)), "of guest memory"),
        (lambda: optab.lower("y", {}, constants={"y": np.broadcast_to([1, 2], (2**27, 2))}), "limit of 16 MiB"),
        (lambda: optab.check(lower="a @ a", inputs={"a": np.broadcast_to(1.0, (4000, 4000))}), "instructions"),
        (lambda: optab.lower("+".join(["(a" + "+a" * 40 + ")"] * 40), A), "limit of 1,000 operations"),
        (lambda: optab.lower("a", A, opt=np.ones(2)), "0 or 2"),
        (lambda: optab.lower("a", A, syntax=[]), "unknown syntax"),
        (lambda: optab.lower("a", A, fast_math="no"), "True or False"),
        (lambda: optab.lower("a", A, core="\0.toml"), "null"),
        (lambda: optab.check("", core=None), "cannot read"),
        (lambda: optab.check("\0", core=None), "no file can have this name"),
        (lambda: optab.check(op=[]), "the op is one of"),
        (lambda: optab.check(kernel="k.s", entry=[]), "name of a function"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_argument_is_refused(call, message):
    with pytest.raises(optab.Error, match=message):
        call()
