"""`optab profile`."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import click

from common.characters import masked
from optab.cli.outputs import check_outputs, colour_choice
from optab.cli.reruns import SharedStreams
from optab.cli.run_options import GuestArguments, RunOptions, run_options
from optab.cli.running import execute, json_writer, load_image, report, start, was_interrupted
from optab.files import display_name, output_writer
from optab.profiling.profile import Profile
from optab.profiling.recording import begin_recording, recording_of
from optab.profiling.rendering.report import conclusions, figures
from optab.profiling.selection import check_names
from optab.profiling.window import Window
from optab.result import Result, result_of
from optab.targets import follows_the_core
from simulator.timing.cores import DEFAULT_CORE, Core, optional_core

# Runs on a core, keeping a sample of the window, and gives the exit status and the result.
Runner = Callable[[Core | None, Window | None], tuple[int, Result]]


class Run(NamedTuple):
    status: int
    result: Result


@click.command("profile", cls=GuestArguments)
@click.option(
    "--core",
    "cores",
    metavar="CORE",
    multiple=True,
    default=[DEFAULT_CORE],
    show_default=True,
    help="A name, a TOML file, or none. Repeat it to compare.",
)
@click.option(
    "--function", "functions", metavar="NAME", multiple=True, help="Report on this function alone. Repeat it for more."
)
@click.option("--pipeline", is_flag=True, help="Draw a steady iteration of the hottest loop.")
@click.option("--window", "where", metavar="WHERE", help="Draw cycles such as 100-140, a label, or FILE:LINE.")
@click.option("--html", "html_path", metavar="OUT", help="Write the profile as one web page.")
@click.option("--lower", "expression", metavar="EXPR", help="Profile EXPR's kernel. Give NAME=TYPE... for FILE...")
@click.option("--kernel", metavar="FILE", help="With --lower, this assembly in place of optab's.")
@click.option("--size", type=click.IntRange(min=0), metavar="N", help="With --lower, each ?.  [default: 127]")
@click.option("-O", "opt", type=click.Choice([0, 2]), help="With --lower, 0 for scalar loops.  [default: 2]")
@run_options
def command(
    cores: tuple[str, ...],
    functions: tuple[str, ...],
    pipeline: bool,
    where: str | None,
    html_path: str | None,
    expression: str | None,
    kernel: str | None,
    size: int | None,
    opt: int | None,
    options: RunOptions,
) -> None:
    """Show where a program's cycles go, and why.

    The program's output goes to standard output, and the report to standard error. The exit status is the program's.

    \b
    Examples (examples/ is in optab's source tree):
      optab profile examples/saxpy.s --pipeline
      optab profile examples/saxpy.s --core cortex-a53 --core neoverse-n1
      optab profile --lower 'a @ b' a=64x64xf32 b=64x64xf32 --html matmul.html
    """
    _refuse_misfits(len(cores), expression, (kernel, size, opt), options)
    models, window = list(map(optional_core, cores)), None if where is None else Window.parse(where)
    if expression is None:
        runner = _program_runner(options, cores, models, functions)
    else:
        from optab.cli.lowered import Lowered  # Only a kernel needs numpy.

        runner = Lowered(expression, size, 2 if opt is None else opt, kernel, cores[0], options).run
    check_outputs([options.json_path, html_path])
    write_json, write_html = json_writer(options), None if html_path is None else output_writer(html_path)
    runs = list(_runs(runner, models, window, headed=len(cores) > 1 and (options.regs or options.trace)))
    profiles = [run.result.profile_of(*functions) for run in runs]
    diagrams = _diagrams(profiles, window) if pipeline or window else ()
    _show([*figures(profiles), *diagrams, *conclusions(profiles)])
    if options.json_path is not None:
        documents = list(map(_document, runs, profiles))
        write_json(documents if len(cores) > 1 else documents[0])
    if write_html:
        from optab.profiling.rendering.page import page

        title = expression or " ".join(map(display_name, options.files))
        write_html(page(profiles, title, window).encode(errors="replace"))
    click.get_current_context().exit(next((run.status for run in reversed(runs) if run.status), 0))


def _refuse_misfits(cores: int, expression: str | None, lowering: tuple[object, ...], options: RunOptions) -> None:
    if expression is None and any(each is not None for each in lowering):
        raise click.UsageError("--kernel, --size and -O go with --lower")
    if expression is not None and (options.trace or options.gdb_port is not None or options.guest_arguments):
        raise click.UsageError("--trace, --gdb and arguments are for a program, and do not go with --lower")
    if expression is not None and options.entry is not None and lowering[0] is None:
        raise click.UsageError("--entry names a function of the --kernel file; give that too")
    if cores > 1 and options.gdb_port is not None:
        raise click.UsageError("--gdb takes one --core")


def _program_runner(
    options: RunOptions, names: Sequence[str], cores: Sequence[Core | None], functions: Sequence[str]
) -> Runner:
    shared, streams = len(cores) > 1, SharedStreams()
    if follows_the_core(options.files):
        images = [load_image(options, name) for name in names]
    else:
        images = [load_image(options, names[0])] * len(names)
    check_names(functions, images[0])

    def run(core: Core | None, window: Window | None) -> tuple[int, Result]:
        process = start(images[cores.index(core)], core, options)
        entry = process.cpu.pc
        begin_recording(process, window)
        if shared:
            streams.attach(process.cpu)
        status = execute(process, options)
        return status, result_of(process, recording=recording_of(process, entry))

    return run


def _runs(runner: Runner, cores: Sequence[Core | None], window: Window | None, headed: bool) -> Iterator[Run]:
    """`headed` names each core first, for runs that print something of their own."""
    for core in cores:
        if headed:
            _show([click.style(f"On {masked(core.name) if core else 'none'}:", bold=True)])
        yield Run(*runner(core, window))
        if was_interrupted():
            return


def _document(run: Run, profile: Profile) -> dict[str, object]:
    lines = [
        {
            "address": line.address,
            "file": line.file,
            "line": line.line,
            "text": line.text.encode(errors="replace").decode(),  # A comment may be in any encoding.
            "source": line.source,
            "count": line.count,
            "cycles": None if profile.cycles is None else line.cycles,
            "function": line.function,
            "breakdown": line.breakdown,
        }
        for line in profile.lines
    ]
    functions = [
        {
            "name": function.name,
            "calls": function.calls,
            "instructions": function.instructions,
            "cycles": None if profile.cycles is None else function.cycles,
            "inclusive_instructions": function.inclusive_instructions,
            "inclusive_cycles": None if profile.cycles is None else function.inclusive_cycles,
        }
        for function in profile.functions
    ]
    loops = [
        {
            "function": loop.function,
            "place": loop.place,
            "address": loop.head,
            "depth": loop.depth,
            "iterations": loop.iterations,
            "instructions": loop.instructions,
            "cycles": None if profile.cycles is None else loop.cycles,
            "cycles_per_iteration": None if profile.cycles is None else loop.cycles_per_iteration,
            "bounds": loop.bounds,
            "limit": loop.limit,
            "chain": loop.chain,
        }
        for loop in profile.loops
    ]
    return report(profile.core, run.status, run.result) | {"lines": lines, "functions": functions, "loops": loops}


def _diagrams(profiles: Sequence[Profile], window: Window | None) -> Iterator[str]:
    from optab.profiling.rendering.diagram import diagram

    for profile in profiles:
        yield from diagram(profile, window)


def _show(lines: Sequence[str]) -> None:
    try:
        click.echo("".join(f"{line}\n" for line in lines), nl=False, err=True, color=colour_choice())
    except BrokenPipeError:  # The reader has seen enough. The files and the status are still wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
