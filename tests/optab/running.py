"""Runs a source through the CLI, from a file in the current folder."""

from pathlib import Path

from click.testing import CliRunner

from optab.cli import main


def run(source, *options):
    Path("p.s").write_text(source + "\n")
    return CliRunner().invoke(main, ["run", "p.s", *options], catch_exceptions=False)
