"""`optab profile`."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import click

from common.characters import masked
from optab.cli.outputs import check_outputs, colour_choice
from optab.cli.reruns import SharedStreams
from optab.cli.run_options import GuestArguments, RunOptions, cores_option, lowering_options, run_options
from optab.cli.running import execute, json_writer, load_image, loaded, report, start, was_interrupted
from optab.cli.vary_option import varied_values
from optab.files import display_name, output_writer
from optab.profiling.profile import Profile
from optab.profiling.recording import begin_recording, recording_of
from optab.profiling.rendering.columns import paragraph
from optab.profiling.rendering.report import conclusions, figures
from optab.profiling.selection import check_names
from optab.profiling.window import Window
from optab.result import Result, result_of
from optab.targets import follows_the_core
from simulator.timing.cores import Core, optional_core

if TYPE_CHECKING:
    from optab.cli.called import Called

# Runs on a core, keeping a sample of the window, and gives the exit status and the result.
Runner = Callable[[Core | None, Window | None], tuple[int, Result]]


class Run(NamedTuple):
    status: int
    result: Result


@click.command("profile", cls=GuestArguments)
@cores_option
@click.option(
    "--function", "functions", metavar="NAME", multiple=True, help="Report on this function alone. Repeat it for more."
)
@click.option("--call", metavar="CALL", help="Profile a warm call, such as 'dot(f32[n], f32[n], n)'.")
@click.option("--vary", metavar="NAME=N", multiple=True, callback=varied_values, help="The value of a name in CALL.")
@click.option("--pipeline", is_flag=True, help="Draw a steady iteration of the hottest loop.")
@click.option("--window", "where", metavar="WHERE", help="Draw cycles such as 100-140, a label, or FILE:LINE.")
@click.option("--html", "html_path", metavar="OUT", help="Write the profile as one web page.")
@click.option("--lower", "expression", metavar="EXPR", help="Profile EXPR's kernel. Give NAME=TYPE... for FILE...")
@click.option("--kernel", metavar="FILE", help="With --lower, this assembly in place of optab's.")
@click.option("--size", type=click.IntRange(min=0), metavar="N", help="With --lower, each ?.  [default: 127]")
@click.option("-O", "opt", type=click.Choice([0, 2]), help="With --lower, 0 for scalar loops.  [default: 2]")
@lowering_options
@run_options
def command(
    cores: tuple[str, ...],
    functions: tuple[str, ...],
    call: str | None,
    vary: dict[str, list[int]],
    pipeline: bool,
    where: str | None,
    html_path: str | None,
    expression: str | None,
    kernel: str | None,
    size: int | None,
    opt: int | None,
    sve: bool,
    accumulate: str | None,
    options: RunOptions,
) -> None:
    """Show where a program's cycles go, and why.

    The program's output goes to standard output, and the report to standard error. The exit status is the program's.

    \b
    Examples (examples/ is in optab's source tree):
      optab profile examples/saxpy.s --pipeline
      optab profile examples/saxpy.s --core cortex-a53 --core neoverse-n1
      optab profile examples/saxpy.s --call 'saxpy(64, f32(2), f32[64], f32[64])'
      optab profile --lower 'a @ b' a=64x64xf32 b=64x64xf32 --html matmul.html
    """
    _refuse_misfits(len(cores), expression, (kernel, size, opt, sve or None, accumulate), options)
    models = [optional_core(core, options.vector_bits) for core in cores]
    window = None if where is None else Window.parse(where)
    called = _called(call, vary, expression, options)
    if expression is None:
        runner = _program_runner(options, cores, models, functions, called)
    else:
        from optab.cli.lowered import Choices, Lowered  # Only a kernel needs numpy.

        runner = Lowered(
            expression, size, Choices(2 if opt is None else opt, sve, accumulate), kernel, cores[0], options
        ).run
    check_outputs([options.json_path, html_path])
    write_json, write_html = json_writer(options), None if html_path is None else output_writer(html_path)
    runs = list(_runs(runner, models, window, headed=len(cores) > 1 and (options.regs or options.trace)))
    profiles = [run.result.profile_of(*functions) for run in runs]
    diagrams = _diagrams(profiles, window) if pipeline or window else ()
    _show([*figures(profiles), *diagrams, *conclusions(profiles), *_warnings(runs)])
    if options.json_path is not None:
        documents = list(map(_document, runs, profiles))
        write_json(documents if len(cores) > 1 else documents[0])
    if write_html:
        from optab.profiling.rendering.page import page

        title = called.title if called else expression or " ".join(map(display_name, options.files))
        write_html(page(profiles, title, window).encode(errors="replace"))
    click.get_current_context().exit(next((run.status for run in reversed(runs) if run.status), 0))


def _refuse_misfits(cores: int, expression: str | None, lowering: tuple[object, ...], options: RunOptions) -> None:
    if expression is None and any(each is not None for each in lowering):
        raise click.UsageError("--kernel, --size, -O, --sve and --accumulate go with --lower")
    if expression is not None and (options.trace or options.gdb_port is not None or options.guest_arguments):
        raise click.UsageError("--trace, --gdb and arguments are for a program, and do not go with --lower")
    if expression is not None and options.entry is not None and lowering[0] is None:
        raise click.UsageError("--entry names a function of the --kernel file; give that too")
    if cores > 1 and options.gdb_port is not None:
        raise click.UsageError("--gdb takes one --core")


def _called(
    call: str | None, vary: dict[str, list[int]], expression: str | None, options: RunOptions
) -> "Called | None":
    if call is None:
        if vary:
            raise click.UsageError("--vary goes with --call")
        return None
    if expression is not None or options.entry is not None or options.guest_arguments:
        raise click.UsageError("--call names the function and its arguments, so it takes no --lower, --entry or ARG")
    if options.trace or options.gdb_port is not None:
        raise click.UsageError("--trace and --gdb are for a program, and do not go with --call")
    from optab.cli.called import Called  # It needs numpy.

    return Called(call, vary, options)


def _program_runner(
    options: RunOptions,
    names: Sequence[str],
    cores: Sequence[Core | None],
    functions: Sequence[str],
    called: "Called | None",
) -> Runner:
    if called:
        options = replace(options, entry=called.call.function)
    shared, streams = len(cores) > 1, SharedStreams()
    if follows_the_core(options.files):
        images = [load_image(options, name) for name in names]
    else:
        images = [load_image(options, names[0])] * len(names)
    check_names(functions, images[0])

    def run(core: Core | None, window: Window | None) -> tuple[int, Result]:
        image = images[cores.index(core)]
        process = loaded(image, core, options) if called else start(image, core, options)
        entry = process.cpu.pc
        begin_recording(process, window)
        if shared:
            streams.attach(process.cpu)
        if called:
            return called.run(process)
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


def _warnings(runs: Sequence[Run]) -> list[str]:
    warnings = dict.fromkeys(warning for run in runs for warning in run.result.warnings)
    return [line for warning in warnings for line in ("", *paragraph(f"warning: {warning}"))]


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
    parts = {"lines": lines, "functions": functions, "loops": loops, "warnings": run.result.warnings}
    return report(profile.core, run.status, run.result) | parts


def _diagrams(profiles: Sequence[Profile], window: Window | None) -> Iterator[str]:
    from optab.profiling.rendering.diagram import diagram

    for profile in profiles:
        yield from diagram(profile, window)


def _show(lines: Sequence[str]) -> None:
    try:
        click.echo("".join(f"{line}\n" for line in lines), nl=False, err=True, color=colour_choice())
    except BrokenPipeError:  # The reader has seen enough. The files and the status are still wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
