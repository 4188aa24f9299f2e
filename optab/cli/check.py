"""`optab check`"""

import json
import textwrap
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from optab.cli.lower import target_options
from optab.files import refuse_overwrite, write_output

if TYPE_CHECKING:
    from optab.checking import Outcome, Report

NAME_WIDTH = 45
ROW = f"{{:<7}} {{:<{NAME_WIDTH}}} {{:>4}} {{:>12}} {{:>8}}"
INDENT = " " * 8


@click.command("check")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@target_options
@click.option("--op", metavar="OP", help="Check only div, mul or matmul. A case that names no op is taken as OP.")
@click.option("--ulp", type=click.IntRange(min=0), metavar="N", help="Allow N ULP, in place of WebNN's tolerances.")
@click.option("--cold", is_flag=True, help="Count cycles with cold caches and predictor.")
@click.option("--json", "json_path", metavar="OUT", help="Also write the results as JSON.")
def command(
    paths: tuple[str, ...],
    core: str | None,
    opt: int,
    op: str | None,
    ulp: int | None,
    cold: bool,
    json_path: str | None,
) -> None:
    """Lower, assemble and run WebNN test vectors.

    Each PATH is a JSON file, or a folder of them. The status is 1 if a case failed or none ran.

    \b
    Example:
      optab check tests/vectors --op matmul --ulp 2
    """
    from optab.checking import Checker
    from optab.webnn import find_files, read_cases

    files = find_files(paths)
    inputs = [*map(str, files), *([core] if core else [])]
    if json_path:
        refuse_overwrite(json_path, inputs)
    report = show(Checker(core, opt, ulp, cold).run(read_cases(files, op)), to_stderr=json_path == "-")
    if json_path:
        write_output(json_path, f"{json.dumps(asdict(report), indent=2)}\n".encode(), inputs)
    exit_with(report)


def show(outcomes: Iterable["Outcome"], to_stderr: bool = False) -> "Report":
    """Prints each case as it finishes, and then the totals."""
    from optab.checking import summarize

    click.echo(ROW.format("status", "case", "ULP", "instructions", "cycles"), err=to_stderr)
    seen = []
    for outcome in outcomes:
        click.echo("\n".join(_lines(outcome)), err=to_stderr)
        seen.append(outcome)
    report = summarize(seen)
    totals = f"{report.passed} of {len(seen)} passed, {report.failed} failed, {report.skipped} skipped"
    click.echo(totals if seen else "no cases were found", err=to_stderr)
    return report


def exit_with(report: "Report") -> None:
    click.get_current_context().exit(1 if report.failed or not report.passed else 0)


def _lines(outcome: "Outcome") -> list[str]:
    first, *rest = textwrap.wrap(_printable(outcome.name), NAME_WIDTH) or [""]
    figures = ("-" if figure is None else figure for figure in (outcome.max_ulp, outcome.instructions, outcome.cycles))
    reason = textwrap.wrap(_printable(outcome.reason or ""), 80 - len(INDENT))
    return [ROW.format(outcome.status, first, *figures), *(INDENT + line for line in rest + reason)]


def _printable(text: str) -> str:
    """A vector file's text must not drive the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
