"""The build hook prefixes every import of a moved package, or refuses the file. `make test-install` tries the wheel."""

from pathlib import Path

import pytest

pytest.importorskip("hatchling")

from hatch_build import MOVED, Prefixer, Unmovable

ROOT = Path(__file__).parents[1]


@pytest.fixture
def rewrite(tmp_path):
    (tmp_path / "isa" / "go").mkdir(parents=True)
    (tmp_path / "isa" / "go" / "__init__.py").touch()
    (tmp_path / "isa" / "row.py").touch()

    def rewritten(source):
        (tmp_path / "example.py").write_bytes(source.encode())
        return Prefixer(tmp_path, Path("example.py")).rewritten().decode()

    return rewritten


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from isa import row", "from optab.isa import row"),
        ("from isa.row import (\n    isa,\n)", "from optab.isa.row import (\n    isa,\n)"),
        ("from \\\r\n  isa import row", "from \\\r\n  optab.isa import row"),
        ("import os, isa, common as c", "import os, optab.isa as isa, optab.common as c"),
        ("import isa.row as row", "import optab.isa.row as row"),
        ("def f():\n\f\n    é = '·'; import isa", "def f():\n\f\n    é = '·'; import optab.isa as isa"),
        ('load("isa.go" if go else "isa.row")', 'load("optab.isa.go" if go else "optab.isa.row")'),
    ],
)
def test_prefixed(rewrite, source, expected):
    assert rewrite(source) == expected


@pytest.mark.parametrize(
    "source",
    [
        "import isabelle.row, commonmark",
        "from optab.cli import isa",
        "from .isa import row",
        '"""As in `from isa import row`."""  # import isa',
        'COMMANDS = ("asm", "isa")',
        'note = "This is a comment to the assembler."',
    ],
)
def test_left_alone(rewrite, source):
    assert rewrite(source) == source


@pytest.mark.parametrize(
    "source",
    [
        "import isa.row",
        'import_module("isa")',
        'importlib.import_module(".row", package="isa")',
        'jinja2.PackageLoader("codegen")',
        'load(f"isa.{name}")',
        'load(f"isa.go{suffix}")',
        'load("isa." + name)',
        'load("isa.%s" % name)',
        'load("isa.{}".format(name))',
        'load("isa.row:Row")',
        'load("isa.missing")',
        'load("isa" ".row")',
        'exec("from isa.row import Row")',
        'exec(f"import simulator; {code}")',
    ],
)
def test_refused_by_file_and_line(rewrite, source):
    with pytest.raises(Unmovable, match=r"^example\.py:2: "):
        rewrite("\n" + source)


@pytest.mark.parametrize("package", ["optab", *MOVED])
def test_our_sources_can_be_moved_and_keep_their_lines(package):
    for file in (ROOT / package).rglob("*.py"):
        moved = Prefixer(ROOT, file.relative_to(ROOT)).rewritten()
        compile(moved, file, "exec")
        assert moved.count(b"\n") == file.read_bytes().count(b"\n")


def test_no_module_of_optab_has_a_moved_name():
    assert not {path.stem for path in (ROOT / "optab").iterdir()} & {*MOVED}
