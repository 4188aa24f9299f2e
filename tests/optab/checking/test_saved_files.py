"""Vector files as people save them, and ones that must be refused."""

import json
import os
import re

import pytest
from click.testing import CliRunner

import optab
from optab.checking.json_text import read_json
from optab.checking.json_values import tensor
from optab.cli import main
from tests.oracles import shared_data

CLEAN = """{"tests": [{
  "name": "div // -0 {é}",
  "inputs": {"a": {"shape": [2, 2], "data": [1, 6, -8, 2e-0], "type": "float32"},
             "b": {"shape": [], "data": 2, "type": "float32"}},
  "expected": {"shape": [2, 2], "data": [0.5, 3, -4, 1], "type": "float32"}
}]}
"""
EVERY_BYTE = bytes(range(256)) + "\u2028 ' \" {".encode()


def invoke(*arguments):
    return CliRunner().invoke(main, ["check", "--core", "none", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "mes données.json"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").replace("  ", "\t").rstrip().encode("utf-8-sig"),
        ("// old Mac\n" + CLEAN).replace("\n", "\r").encode(),
        b"/*" + EVERY_BYTE + b"*/" + CLEAN.encode() + b"//" + re.sub(rb"[\r\n]", b"", EVERY_BYTE),
        CLEAN.replace("1]", "1,]").replace("}]}", "},],}").encode(),
        b"[Skip] it's {not} caf\xe9\nRaw\n" + CLEAN.encode(),
        f"```json\n{CLEAN}```\n".encode(),
        b"/*\n{ 1 }\n*/" + CLEAN.encode(),
    ],
    ids=["windows", "mac", "comments", "commas", "page", "fence", "brace in a comment"],
)
def test_a_saved_file_holds_the_clean_values(saved):
    assert read_json(saved).value == json.loads(CLEAN)


def test_page_text_is_passed_over_with_a_note():
    copied = shared_data("vectors/as-saved/matmul-copied-from-a-web-page.txt")
    result = invoke(copied, "-O", 0, "--json", "-")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["passed"]) == (0, 9)
    assert report["notes"] == [f"{copied}: passed over 4 lines of text above the JSON, from 'Source code'"]
    assert "note: " in result.stderr


def test_minus_zero_keeps_its_sign(file):
    saved = CLEAN.replace('"data": 2', '"data": -0').replace(
        "0.5, 3, -4, 1", "-Infinity, -Infinity, Infinity, -Infinity"
    )
    file.write_bytes(saved.encode())
    assert optab.check(file, core=None).passed == 1


@pytest.mark.parametrize("names", ["ba", "bx", "xa"])
def test_operands_go_by_name(names, file):
    (case,) = json.loads(CLEAN)["tests"]
    case["inputs"] = dict(zip(names, reversed(case["inputs"].values()), strict=True))
    file.write_text(json.dumps({"tests": [case]}))
    assert optab.check(file, core=None).passed == 1


@pytest.mark.parametrize(
    ("shape", "dtype", "data", "values"),
    [
        ([2.0, 3], "int8", [[1, 2, 3], [4, 5, 6]], [[1, 2, 3], [4, 5, 6]]),
        ([2, 0], "int8", [[], []], [[], []]),
        ([2, 1], "complex64", [[1, 2], [3, 4]], [[1 + 2j], [3 + 4j]]),
        ([2, 1], "complex64", [[[1, 2]], [3]], [[1 + 2j], [3]]),
        ([2, 2], "complex64", [[1, 2], [3, 4]], [[1, 2], [3, 4]]),
    ],
)
def test_data_may_be_nested_as_its_shape_is(shape, dtype, data, values):
    assert tensor({"shape": shape, "type": dtype, "data": data}).tolist() == values


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-8", "\u22128", "line 3, column 52: .*MINUS SIGN"),
        ("-8", '"\u22128"', "not a number; it has U.2212 MINUS SIGN"),
        ('"name"', "\u201cname\u201d", "line 2, column 3: .*LEFT DOUBLE QUOTATION MARK"),
        ('"name"', '"name\u201d', "line 2, .*RIGHT DOUBLE QUOTATION MARK"),
        ("é", "\udce9", "line 2, .*0xe9, which is not UTF-8"),
        ('"b"', "a", "line 4, column 14: the key 'a' is given twice"),
        ("1, 6", "1 6", "line 3, column 48: a comma .* is missing"),
        ("-8", "1e400", "too large for a double"),
        ("}]}", "}]} {}", "line 6, column 5: the JSON has ended"),
        ("}]}", "}]} /* cut", "not JSON"),
        ("}]}", "", "cut short"),
        ("[1, 6, -8, 2e-0]", "[" * 9000, "nested past the limit"),
        ("[1, 6, -8, 2e-0]", "[[1, 6, -8], [2]]", "axis 1 must have 2 items"),
        ("[1, 6, -8, 2e-0]", "[[1, 6, -8, 2]]", "axis 0 must have 2 items"),
        ('"shape": []', '"shape": [1, 1, 1, 1, 1, 1, 1, 1, 1]', "rank 9 is past the limit"),
        ('"shape": []', '"shape": [134217728, 1, 1]', r"limit of 2\^28"),
        ('"shape": []', '"shape": [67108864, 2, 2]', "MiB of guest memory"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_wrong_file_is_refused_with_its_place_and_cause(old, new, message, file):
    saved = CLEAN.replace(old, new)
    file.write_bytes(saved.replace("float32", "float64").encode(errors="surrogateescape"))
    result = invoke(file)
    assert result.exit_code == 2
    assert re.search(message, result.stderr)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
def test_a_wide_encoding_is_named(encoding):
    with pytest.raises(optab.Error, match="UTF-16 or UTF-32"):
        read_json(CLEAN.encode(encoding))


def test_a_bad_file_does_not_stop_its_folder_but_is_bad_input(tmp_path):
    for name, content in [("a.json", "{"), ("b.JSON", CLEAN), ("c.json", ""), ("._b.json", "\0\5")]:
        (tmp_path / name).write_bytes(content.encode())
    os.truncate(tmp_path / "c.json", 300 << 20)
    (tmp_path / "d.json").mkdir()
    result = invoke(tmp_path, "--json", "-")
    report = json.loads(result.stdout)
    assert result.exit_code == 2
    assert [case["status"] for case in report["cases"]] == ["skipped", "passed", "skipped"]
    assert "limit of 256 MiB" in report["cases"][2]["reason"]
    assert report["bad_files"] == [str(tmp_path / "a.json"), str(tmp_path / "c.json")]
