"""`optab check`"""

import json
import textwrap
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from common.characters import printable
from common.errors import Error
from optab.cli import WIDTH
from optab.cli.lower import declared_types, target_options
from optab.cli.run_options import vector_bits_option
from optab.files import check_output, write_output

if TYPE_CHECKING:
    from optab.checking.cases import Suite
    from optab.checking.checker import Checker, Report

INDENT = " " * 8
# The heading of each figure, its field of an Outcome, and its width.
COLUMNS = (("ULP", "max_ulp", 4), ("instructions", "instructions", 12), ("cycles", "cycles", 9))
OUR_CYCLES = ("optab's", "lowered_cycles", 9)


@click.command("check")
@click.argument("arguments", metavar="PATH...", nargs=-1)
@click.option("--lower", "expression", metavar="EXPR", help="Check EXPR against numpy. Give NAME=TYPE... for PATH...")
@click.option("--size", type=click.IntRange(min=0), metavar="N", help="The size for each ?.  [default: 127]")
@click.option("--kernel", metavar="FILE", help="Check this assembly in place of optab's.")
@click.option("--entry", metavar="SYMBOL", help="The function in FILE.  [default: kernel]")
@target_options
@vector_bits_option
@click.option(
    "--op", metavar="OP", help="Check only the cases of this WebNN op. A case that names none is taken as OP."
)
@click.option("--ulp", type=click.IntRange(min=0), metavar="N", help="Allow N ULP, in place of the usual tolerances.")
@click.option("--cold", is_flag=True, help="Count cycles with cold caches and predictor.")
@click.option("--json", "json_path", metavar="OUT", help="Also write the results as JSON.")
def command(
    arguments: tuple[str, ...],
    expression: str | None,
    size: int | None,
    kernel: str | None,
    entry: str | None,
    core: str | None,
    opt: int,
    sve: bool,
    accumulate: str | None,
    vector_bits: int | None,
    op: str | None,
    ulp: int | None,
    cold: bool,
    json_path: str | None,
) -> None:
    """Check kernels against WebNN test vectors or numpy.

    Each PATH is a JSON file, or a folder of them. With --lower, the inputs are seeded random numbers. A --kernel has
    the signature that `optab lower` prints. The status is 1 if a case failed or was skipped, or none ran, and 2 if a
    file could not be read.

    \b
    Examples (tests/ is in optab's source tree):
      optab check tests/vectors --op matmul --ulp 2
      optab check --lower 'relu6(a / b)' 'a=?xi32' 'b=?xi32' --size 1000
      optab check --lower 'a * b' 'a=?xf32' 'b=?xf32' --kernel mine.s
    """
    from optab.checking.checker import Checker, find_suite
    from optab.checking.vector_files import find_files

    if expression is None and not arguments:
        raise click.UsageError("give vector files, or --lower and an expression")
    files, types = (find_files(arguments), None) if expression is None else ([], declared_types(arguments))
    checker = Checker(core, opt, ulp, cold, kernel, entry, vector_bits, sve, accumulate)
    suite = find_suite(files, op, expression, types, size)
    check_output(json_path)
    report = show(checker, suite, beside_ours=kernel is not None, to_stderr=json_path == "-")
    if json_path:
        write_output(json_path, f"{json.dumps(asdict(report), indent=2)}\n".encode())
    exit_with(report)


def show(checker: "Checker", suite: "Suite", beside_ours: bool = False, to_stderr: bool = False) -> "Report":
    """Prints each case as it finishes, and then the totals."""
    from optab.checking.checker import summarize

    headings, fields, widths = zip(*COLUMNS, *[OUR_CYCLES] * beside_ours, strict=True)
    click.echo(_row("status", "case", headings, widths), err=to_stderr)
    seen = []
    for outcome in checker.run(suite.cases):
        figures = [getattr(outcome, field) for field in fields]
        click.echo(_row(outcome.status, outcome.name, figures, widths), err=to_stderr)
        for line in outcome.reason.split("\n") if outcome.reason else ():
            click.echo(
                textwrap.fill(printable(line), WIDTH, initial_indent=INDENT, subsequent_indent=INDENT), err=to_stderr
            )
        seen.append(outcome)
    for note in suite.notes:
        click.echo(textwrap.fill(printable(f"note: {note}"), WIDTH, subsequent_indent="  "), err=to_stderr)
    report = summarize(seen, suite)
    totals = f"{report.passed} of {len(seen)} passed, {report.failed} failed, {report.skipped} skipped"
    click.echo(totals if seen else "no cases were found", err=to_stderr)
    return report


def exit_with(report: "Report") -> None:
    unsuccessful = 1 if report.failed or report.skipped or not report.passed else 0
    click.get_current_context().exit(Error.status if report.bad_files else unsuccessful)


def _row(status: str, name: str, figures: Iterable[object], widths: Iterable[int]) -> str:
    """The name wraps in the room that the figures leave."""
    right = "".join(f" {'-' if each is None else each!s:>{width}}" for each, width in zip(figures, widths, strict=True))
    room = WIDTH - len(INDENT) - len(right)
    first, *rest = textwrap.wrap(printable(name), room) or [""]
    return "\n".join([f"{status:<{len(INDENT)}}{first:<{room}}{right}", *(INDENT + line for line in rest)])
