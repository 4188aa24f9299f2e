"""`optab bench`."""

import json
import shutil
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from common.characters import masked
from optab.cli import WIDTH
from optab.cli.collector import collector_paused
from optab.cli.outputs import check_outputs, colour_choice
from optab.cli.run_options import cores_option, instruction_limit_option, memory_limit_option, vector_bits_option
from optab.cli.running import runtime_note
from optab.cli.sources import source_options
from optab.cli.vary_option import varied_values
from optab.cli.watching import ENDING_SIGNALS, is_on_terminal
from optab.files import display_name, write_output
from optab.program import Program, load_files
from optab.targets import CoreName
from simulator.execution.processor import DEFAULT_INSTRUCTION_LIMIT

if TYPE_CHECKING:
    from optab.benchmarking.baseline import Baseline
    from optab.benchmarking.building import Builder
    from optab.benchmarking.sweep import Sweep

_MOST_JOBS = 1024


def _percentage(text: str) -> float:
    return float(text.removesuffix("%"))


@click.command("bench")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--call", "calls", metavar="CALL", multiple=True, required=True, help="A function and its arguments. Repeatable."
)
@click.option(
    "--vary",
    metavar="NAME=N,N,...",
    multiple=True,
    callback=varied_values,
    help="Values for a name in CALL, or ranges such as 1..64, 16..256+16 and 64..4096x2. Repeatable.",
)
@cores_option
@vector_bits_option
@click.option("--cold", is_flag=True, help="Time the first call, with cold caches and predictor.")
@click.option("--against", metavar="FILE", multiple=True, help="Compare with this version. Repeat it for more files.")
@click.option("--ulp", type=click.IntRange(min=0), metavar="N", help="Let floats differ from it by N ULP. [default: 0]")
@click.option("--baseline", metavar="OLD.json", help="Fail if a row is slower than in this saved --json.")
@click.option("--tolerance", type=_percentage, metavar="PERCENT", help="Let a row be that much slower. [default: 1]")
@click.option(
    "--jobs", type=click.IntRange(1, _MOST_JOBS), default=1, metavar="N", help="Use N processes. [default: 1]"
)
@click.option("--json", "json_path", metavar="OUT", help="Write the rows as JSON.")
@click.option("--html", "html_path", metavar="OUT", help="Write the rows and their plots as one web page.")
@source_options
@click.option("--cflags", metavar="TEXT", default="", help="More flags for the C or C++ compiler, after -O2 -g.")
@click.option("--sysroot", metavar="DIR", type=click.Path(exists=True, file_okay=False), help="Link DIR's C library.")
@instruction_limit_option(DEFAULT_INSTRUCTION_LIMIT, "10^10", "Fail a row whose call runs more than N")
@memory_limit_option
def command(
    files: tuple[str, ...],
    calls: tuple[str, ...],
    vary: dict[str, list[int]],
    cores: tuple[str, ...],
    vector_bits: int | None,
    cold: bool,
    against: tuple[str, ...],
    ulp: int | None,
    baseline: str | None,
    tolerance: float | None,
    jobs: int,
    json_path: str | None,
    html_path: str | None,
    max_instructions: int,
    max_memory: int,
    **loading: Any,
) -> None:
    """Time a function's calls, and name what limits each.

    There is a row for each call, core and combination of --vary. In a CALL, f32[n] is an array of random floats, and
    f32(2) is one float. The status is 1 if a row fails, its outputs differ from those of --against, or it is over its
    --baseline.

    \b
    Examples (examples/ is in optab's source tree):
      optab bench examples/c/dot.c --call 'dot(f32[n], f32[n], n)' \\
          --vary n=64,1024 --core neoverse-v2 --core apple-m1
      optab bench new.s --against old.s --call 'sum(i32[64], 64) -> i32'
    """
    from optab.benchmarking.baseline import DEFAULT_TOLERANCE, Baseline  # Help does without numpy.
    from optab.benchmarking.measuring import Settings
    from optab.benchmarking.sweep import Sweep

    if ulp is not None and not against:
        raise click.UsageError("--ulp goes with --against")
    if tolerance is not None and baseline is None:
        raise click.UsageError("--tolerance goes with --baseline")
    if [*files, *against, baseline].count("-") > 1:
        raise click.UsageError("standard input can be read only once")
    allowed = DEFAULT_TOLERANCE if tolerance is None else tolerance
    budget = None if baseline is None else Baseline(baseline, allowed, cold, vector_bits)
    ours, theirs = _builder(files, **loading), _builder(against, **loading) if against else None
    sweep = Sweep(ours, theirs, calls, cores, vary, Settings(cold, ulp or 0, max_instructions, max_memory, vector_bits))
    _note_builds(ours.programs + (theirs.programs if theirs else []))
    check_outputs([json_path, html_path])
    status = _run(sweep, jobs, budget)
    try:
        _save(sweep, json_path, html_path, files, against, cold, vector_bits)
    finally:
        _show(sweep, to_stderr="-" in (json_path, html_path))
    click.get_current_context().exit(status or int(not all(row.passed for row in sweep.rows)))


def _builder(
    files: Sequence[str],
    syntax: str | None,
    include_dirs: Sequence[str],
    defines: dict[str, str],
    cflags: str,
    sysroot: str | None,
) -> "Builder":
    from optab.benchmarking.building import Builder

    def load(core: CoreName, functions: Sequence[str] | None) -> Program:
        with collector_paused():
            return load_files(files, syntax, include_dirs, defines, core, cflags, sysroot, functions)

    return Builder(load, files)


def _note_builds(programs: Sequence[Program]) -> None:
    notes = [f"note: {masked(program.compiler)}" for program in programs if program.compiler]
    notes += ["\n".join(runtime_note(program.image)) for program in programs]
    for note in filter(None, dict.fromkeys(notes)):
        click.echo(note, err=True)


def _run(sweep: "Sweep", jobs: int, budget: "Baseline | None") -> int:
    """Gives 0, or the status for the signal that ended it early."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    try:
        with ExitStack() as stack:
            for number in ENDING_SIGNALS:
                if signal.getsignal(number) != signal.SIG_IGN:
                    stack.callback(signal.signal, number, signal.signal(number, interrupt))
            executor = None
            if jobs > 1:
                from optab.benchmarking.workers import LocalProcesses

                executor = stack.enter_context(LocalProcesses(jobs))
            sweep.run(executor, budget, stack.enter_context(_progress(sweep.size)))
    except KeyboardInterrupt:
        return 128 + (received[0] if received else signal.SIGINT)
    return 0


@contextmanager
def _progress(size: int) -> Iterator[Callable[[], None]]:
    """Gives the function that counts a row."""
    if not is_on_terminal():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    parts = BarColumn(), "{task.completed:,.0f} of {task.total:,} rows", TimeElapsedColumn()
    with Progress(*parts, console=Console(stderr=True), transient=True, refresh_per_second=4) as progress:
        task = progress.add_task("", total=size)
        yield lambda: progress.advance(task)


def _save(
    sweep: "Sweep",
    json_path: str | None,
    html_path: str | None,
    files: Sequence[str],
    against: Sequence[str],
    cold: bool,
    vector_bits: int | None,
) -> None:
    """A run that was interrupted before its first row leaves the old files as they are."""
    if not (rows := sweep.rows):
        return
    if json_path is not None:
        document = {"cold": cold, "unfinished": sweep.unfinished, "rows": list(map(asdict, rows))}
        document |= {"vector_bits": vector_bits} if vector_bits else {}
        write_output(json_path, f"{json.dumps(document, indent=2)}\n".encode())
    if html_path is not None:
        from optab.benchmarking.rendering.page import page

        names = (" ".join(map(display_name, each)) for each in (files, against))
        write_output(html_path, page(rows, sweep.unfinished, next(names), next(names), cold).encode(errors="replace"))


def _show(sweep: "Sweep", to_stderr: bool) -> None:
    from optab.benchmarking.rendering.table import table

    stream = sys.stderr if to_stderr else sys.stdout
    room = shutil.get_terminal_size().columns if stream and stream.isatty() else WIDTH
    click.echo("\n".join(table(sweep.rows, sweep.unfinished, room)).rstrip("\n"), err=to_stderr, color=colour_choice())
