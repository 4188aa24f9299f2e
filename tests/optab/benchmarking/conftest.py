import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from optab.cli import main


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """Runs the command in a new folder. The result's `rows` are those of its JSON, if it wrote any."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, **options):
        Path("rows.json").unlink(missing_ok=True)
        done = CliRunner().invoke(
            main, ["bench", "--json", "rows.json", *map(str, arguments)], catch_exceptions=False, **options
        )
        done.rows = json.loads(Path("rows.json").read_text())["rows"] if Path("rows.json").exists() else None
        return done

    return run
