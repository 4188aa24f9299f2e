"""`optab run`."""

import click

from optab.cli.run_options import GuestArguments, RunOptions, run_options
from optab.cli.running import execute, json_writer, load_image, report, runtime_note, start, summary
from optab.result import result_of
from simulator.timing.cores import DEFAULT_CORE, optional_core


@click.command("run", cls=GuestArguments)
@click.option("--core", metavar="CORE", default=DEFAULT_CORE, show_default=True, help="A name, a TOML file, or none.")
@run_options
def command(core: str, options: RunOptions) -> None:
    """Run a program and count its cycles.

    The program's output goes to standard output, and the counts to standard error. The exit status is the program's.

    \b
    Examples (examples/ is in optab's source tree):
      optab run examples/hello.s --core cortex-a53
      optab run examples/fibonacci.s --trace --regs
      optab run examples/fibonacci.s --gdb 1234
    """
    model = optional_core(core, options.vector_bits)
    process = start(load_image(options, core), model, options)
    write_json = json_writer(options)
    status = execute(process, options)
    name, result = model.name if model else "none", result_of(process)
    click.echo("\n".join([summary(name, result), *runtime_note(process.image)]), err=True)
    write_json(report(name, status, result))
    click.get_current_context().exit(status)
