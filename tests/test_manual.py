"""The README and docs/ run as written, and all that they point at exists.

The blocks of a page run in order, in a scratch folder. A command's status is 0 unless its comment gives
`status N`. In a `console` block, its output follows it, with `...` for lines that are left out.
"""

import argparse
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import pytest
from click.testing import CliRunner

import optab
from optab.cli import COMMANDS, main
from tests.oracles import tool

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", "CHANGELOG.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)
PACKAGES = ("common", "isa", "assembler", "simulator", "codegen", "optab")
FOLDERS = (*PACKAGES, "tests", "benchmarks", "fuzz", "examples", "docs")
ONLY_IN_THE_WHEEL = "optab/demo_vectors"
each_page = pytest.mark.parametrize("page", PAGES)


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", read(page))


def commands(language, block):
    """Each command line, and the output that is shown for it."""
    block = block.replace("\\\n", "")
    if language == "console":
        return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)
    return [(line, "...\n") for line in block.splitlines()] if language == "sh" else []


def split(words, separator):
    return [list(part) for between, part in groupby(words, separator.__eq__) if not between]


def check_optab(arguments):
    assert arguments[0] in COMMANDS
    offered = {name for parameter in main.get_command(None, arguments[0]).params for name in parameter.opts}
    assert {word for word in arguments if re.match(r"--?[a-zA-Z]", word)} <= offered


def check_make(arguments):
    for word in arguments:
        variable, assigns, _ = word.partition("=")
        assert f"$({variable})" in read("Makefile") if assigns else f"\n{word}:" in read("Makefile")


def check_pip(arguments):
    extras = tomllib.loads(read("pyproject.toml"))["project"]["optional-dependencies"]
    assert arguments in [["install", "."], *(["install", f".[{extra}]"] for extra in extras)]


def check_script(arguments):
    """Runs a script only until it has accepted its options."""
    if arguments[0] == "-m":
        assert find_spec(arguments[1])
        return

    def parse_and_stop(parser):
        assert parser.parse_known_args(arguments[1:])[1] == []
        raise StopIteration

    with pytest.MonkeyPatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
        patch.syspath_prepend((ROOT / arguments[0]).parent)
        runpy.run_path(str(ROOT / arguments[0]), run_name="__main__")


def check_pytest(arguments):
    assert all((ROOT / word).exists() for word in arguments if "/" in word)


CHECKS = {"optab": check_optab, "make": check_make, "pip": check_pip, "python": check_script, "pytest": check_pytest}


def program_of(words):
    """The program's name and its arguments, without the variables that are set for it."""
    first = next(index for index, word in enumerate(words) if "=" not in word)
    return words[first].removeprefix(".venv/bin/"), words[first + 1 :]


def execute(words, stdin):
    """The status and the output. What installs, measures or waits for a debugger is checked and not run."""
    program, arguments = program_of(words)
    if program == "optab" and "--gdb" not in arguments:
        done = CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)
        return done.exit_code, done.output
    if program in CHECKS and arguments[0] != "-c":
        CHECKS[program](arguments)
        return 0, ""
    if program == "gdb-multiarch":  # tests/optab/debugging has its conversations.
        return 0, ""
    path = sys.executable if program == "python" else tool(program)
    done = subprocess.run([path, *arguments], input=stdin, stdout=subprocess.PIPE, text=True, timeout=120)
    return done.returncode, done.stdout


def check_line(line, shown):
    expected = re.search(r"#.*\bstatus (\d+)", line)
    for pipeline in split(shlex.split(line, comments=True), "&&"):
        output = ""
        for words in split(pipeline, "|"):
            status, output = execute(words, output)
        assert status == (int(expected[1]) if expected else 0), f"{line}\n{output}"
        assert "warning" not in output, line
    assert re.fullmatch(".*".join(map(re.escape, shown.split("...\n"))), output, re.DOTALL), f"{line}\n{output}"


def check_source(language, block):
    if language == "python":
        exec(block, {})
    elif language == "asm":
        assert optab.assemble(block).text
    elif language == "json":
        Path("shown.json").write_text(block, encoding="utf-8")
        assert optab.check("shown.json").passed == 1


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for folder in ("examples", "tests/vectors"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)


@each_page
@pytest.mark.usefixtures("checkout")
def test_the_blocks_run_as_shown(page):
    skips = []
    for language, block in FENCE.findall(read(page)):
        assert language or not re.match(r"(\$|optab|make) ", block), "a block of commands must name its language"
        check_source(language, block)
        for line, shown in commands(language, block):
            try:
                check_line(line, shown)
            except pytest.skip.Exception as skip:  # The lines that need no such tool still run.
                skips.append(skip)
    if skips:
        raise skips[0]


@each_page
def test_the_commands_in_the_text_have_such_options(page):
    for span in re.findall(r"`([^`]+)`", prose(page)):
        if re.match(rf"(\.venv/bin/)?({'|'.join(CHECKS)}) (?!-c)", span):
            program, arguments = program_of(shlex.split(span))
            CHECKS[program](arguments)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_the_source_paths_exist(page):
    """A path may be given from a folder that the text has named, so any file that ends with it will do."""
    known = [f"/{path.relative_to(ROOT).as_posix()}" for name in (*FOLDERS, ".ci") for path in (ROOT / name).rglob("*")]
    known += [f"/{path.name}" for path in ROOT.glob("*.py")]
    named = re.findall(rf"`((?:{'|'.join(FOLDERS)}|\.ci)/[\w./-]+|[\w/]+\.py)`", prose(page))
    for name in set(named) - {ONLY_IN_THE_WHEEL}:
        assert any(path.endswith(f"/{name.rstrip('/')}") for path in known), name


def test_a_quoted_example_is_the_file():
    quoted = re.findall(r"\]\(\.\./(examples/[^)]+)\):\n\n```\w+\n(.*?)```", "".join(map(read, PAGES)), re.DOTALL)
    assert quoted
    for name, block in quoted:
        assert block == read(name)


def test_the_readme_lists_every_page():
    assert sorted(re.findall(r"^\| \[.*?\]\((.*?)\)", read("README.md"), re.MULTILINE)) == PAGES[1:]


def test_the_tutorial_gains_what_it_says():
    page = read("docs/tutorial.md")
    first, *_, last = (int(each.replace(",", "")) for each in re.findall(r"^cycles +([\d,]+)", page, re.MULTILINE))
    assert first > 3 * last
    assert f"{first / last:.1f} times" in page
