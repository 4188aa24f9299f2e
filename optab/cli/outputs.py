"""What the commands that write several files have in common."""

import os
from collections.abc import Sequence

import click

from optab.files import check_output


def check_outputs(paths: Sequence[str | None], options: str = "--json and --html") -> None:
    given = [path for path in paths if path is not None]
    for path in given:
        check_output(path)
    if len(set(map(os.path.realpath, given))) < len(given):
        raise click.UsageError(f"{options} need a file each")


def colour_choice() -> bool | None:
    """For `click.echo`, which with None keeps styles only for a terminal."""
    return False if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" else None
