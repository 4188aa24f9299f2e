"""docs/compatibility.md lists exactly what the product offers. A name may join both, and leave neither."""

import inspect
import json
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest
from click.testing import CliRunner

import optab
import optab.testing
from optab.cli import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "compatibility.md").read_text(encoding="utf-8")


def table(heading):
    """Each row's first name, and the names that follow it."""
    text = PAGE.partition(f"\n| {heading} |")[2].partition("\n\n")[0]
    rows = {}
    for first, rest in re.findall(r"^\| `(.+?)` \|(.*)", text, re.MULTILINE):
        rows[first] = re.findall("`(.+?)`", rest) + (rows["run"] if "Those of run" in rest else [])
    assert rows
    return rows


def test_commands_and_options():
    offered = {
        name: {flag for option in main.get_command(None, name).params for flag in option.opts if flag[0] == "-"}
        for name in COMMANDS
    }
    assert offered == {name: set(flags) for name, flags in table("Command").items()}


@pytest.mark.parametrize("output", table("Output"))
def test_json_keys(output, tmp_path):
    command, _, listed = output.partition(".")
    inputs = ["--lower", "a * b", "a=f32", "b=f32"] if command == "check" else [str(ROOT / "examples" / "saxpy.s")]
    if command == "bench":
        inputs = [str(ROOT / "examples" / "saxpy.s"), "--call", "saxpy(4, f32(2), f32[4], f32[4])"]
    if command == "loop":
        inputs = [str(ROOT / "examples" / "kernels" / "dot.s")]
    CliRunner().invoke(main, [command, *inputs, "--json", str(tmp_path / "out.json")])
    written = json.loads((tmp_path / "out.json").read_text())
    assert set(written[listed][0] if listed else written) == set(table("Output")[output])


@pytest.mark.parametrize(("call", "parameters"), table("Call").items())
def test_parameters(call, parameters):
    assert [name for name in inspect.signature(resolve_name(call)).parameters if name != "self"] == parameters


def test_attributes():
    examples = {
        "optab.Program": optab.assemble("f: ret"),
        "optab.Kernel": optab.lower("a * a", {"a": "f32"}),
        "optab.Result": optab.Machine(optab.assemble("f: ret")).call("f"),
        "optab.Row": optab.bench(optab.assemble("f: ret"), "f()")[0],
        "optab.Error": optab.Error("no"),
        "optab.testing.Instruction": optab.testing.Instruction("ret", "ret", 0xD65F03C0),
    }
    for name, attributes in table("Type").items():
        assert isinstance(examples[name], resolve_name(name))
        assert set(attributes) <= set(dir(examples[name]))


@pytest.mark.parametrize("module", [optab, optab.testing])
def test_every_public_name_is_on_the_page(module):
    assert [name for name in module.__all__ if f"`{module.__name__}.{name}`" not in PAGE] == []
