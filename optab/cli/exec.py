"""`optab exec`."""

import click

from optab.cli.grant_options import grant_options
from optab.cli.run_options import (
    RunOptions,
    instruction_limit_option,
    json_option,
    memory_limit_option,
    vector_bits_option,
)
from optab.cli.running import json_writer, load_image, outcome_of, report, runtime_note, start, summary
from optab.result import result_of
from simulator.process.linux.grants import Grants
from simulator.timing.cores import optional_core


@click.command("exec", context_settings={"allow_interspersed_args": False})
@click.option("--core", metavar="CORE", default="none", show_default=True, help="A name, a TOML file, or none.")
@vector_bits_option
@grant_options
@json_option
@instruction_limit_option(0, "0")
@memory_limit_option
@click.argument("program")
@click.argument("arguments", metavar="[ARG...]", nargs=-1, type=click.UNPROCESSED)
def command(
    core: str,
    vector_bits: int | None,
    grants: Grants,
    json_path: str | None,
    max_instructions: int,
    max_memory: int,
    program: str,
    arguments: tuple[str, ...],
) -> None:
    """Stand in for qemu-aarch64, as a test runner's emulator.

    All that follows PROGRAM is the program's, and so is the exit status. With a core, the program's clock counts a
    nanosecond for each cycle, and the counts go to standard error.

    \b
    Examples:
      optab exec ./a.out --verbose
      GOARCH=arm64 go test -exec 'optab exec --core neoverse-n1' -bench .
    """
    model = optional_core(core, vector_bits)
    options = RunOptions((program,), list(arguments), grants, json_path, max_instructions, max_memory, vector_bits)
    process = start(load_image(options, core), model, options)
    write_json = json_writer(options)
    status = outcome_of(lambda: process.run_to_exit(max_instructions), process, options, is_quiet=True)
    result = result_of(process)
    if model:
        click.echo("\n".join([summary(model.name, result), *runtime_note(process.image)]), err=True)
    write_json(report(model.name if model else "none", status, result))
    click.get_current_context().exit(status)
