"""`optab run`."""

import json
import re

import click

from optab.cli.sources import source_options
from optab.cli.watching import watched
from optab.files import check_output, write_output
from optab.program import load_files
from optab.result import Result, result_of
from simulator.cores import DEFAULT_CORE, load_core
from simulator.faults import Fault
from simulator.memory import DEFAULT_LIMIT
from simulator.process import Process
from simulator.processor import DEFAULT_INSTRUCTION_LIMIT


def parse_size(value: str | int) -> int:
    size = re.fullmatch(r"(\d{1,20}) ?(?:([kmgt])i?)?b?", str(value).lower())
    if not size:
        raise click.BadParameter(f"{value!r} is not a size such as 512M or 4GiB")
    return int(size[1]) << 10 * " kmgt".index(size[2] or " ")


class GuestArguments(click.Command):
    """Keeps what follows `--` for the program."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta["guest_arguments"] = args[cut + 1 :]
        return super().parse_args(ctx, args[:cut])


@click.command("run", cls=GuestArguments)
@click.argument("files", metavar="FILE... [-- ARG...]", nargs=-1, required=True)
@click.option("--core", metavar="CORE", default=DEFAULT_CORE, show_default=True, help="A name, a TOML file, or none.")
@click.option("--entry", metavar="SYMBOL", help="Where to start. [default: _start, main, or the first instruction]")
@source_options
@click.option("--json", "json_path", metavar="OUT", help="Write the counts and the final registers.")
@click.option(
    "--max-instructions",
    metavar="N",
    type=click.IntRange(min=0),
    default=DEFAULT_INSTRUCTION_LIMIT,
    help="Stop with status 124 after N; 0 for no limit. [default: 10^10]",
)
@click.option(
    "--max-memory", metavar="SIZE", type=parse_size, default=DEFAULT_LIMIT, help="Guest memory. [default: 2GiB]"
)
@click.pass_context
def command(
    ctx: click.Context,
    files: tuple[str, ...],
    core: str,
    entry: str | None,
    syntax: str | None,
    include_dirs: tuple[str, ...],
    defines: dict[str, str],
    json_path: str | None,
    max_instructions: int,
    max_memory: int,
) -> None:
    """Run a program and count its cycles.

    The program's output goes to standard output, and the counts to standard error. The exit status is the program's.

    \b
    Example:
      optab run examples/hello.s --core cortex-a53
    """
    if json_path is not None:
        check_output(json_path, files)
    model = None if core == "none" else load_core(core)
    process = Process(load_files(files, syntax, include_dirs, defines).image, model, max_memory)
    process.start(entry, [files[0], *ctx.meta["guest_arguments"]])
    try:
        with watched(process.cpu):
            status = process.run_to_exit(max_instructions)
    except Fault as fault:
        click.echo(str(fault), err=True)
        status = fault.status
    name, result = model.name if model else "none", result_of(process)
    click.echo(summary(name, result), err=True)
    if json_path is not None:
        write_output(json_path, (json.dumps(report(name, status, result), indent=2) + "\n").encode(), files)
    ctx.exit(status)


def summary(core: str, result: Result) -> str:
    counted = f"{result.instructions:,} instruction{'s' * (result.instructions != 1)}"
    if not result.cycles:
        return counted
    causes = [f"{cause} {cycles:,}" for cause, cycles in result.breakdown.items() if cycles]
    caches = [f"{level} {counts['hits']:,}/{counts['misses']:,}" for level, counts in result.caches.items()]
    lines = [f"{counted}, {result.cycles:,} cycles on {core} (IPC {result.ipc:.2f})"]
    lines += _listed("cycles", causes) + _listed("hits/misses", caches)
    return "\n".join(lines + _listed("mispredicts", [f"{result.mispredicts:,}"]))


def _listed(label: str, items: list[str]) -> list[str]:
    """Lines of at most 80 columns, broken only between items."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) + 2 <= 80:
            lines[-1] += f", {item}"
        else:
            lines.append(f"  {'' if lines else label:13}{item}")
    return lines


def report(core: str, status: int, result: Result) -> dict[str, object]:
    return {
        "core": core,
        "exit_status": status,
        "instructions": result.instructions,
        "cycles": result.cycles,
        "ipc": result.ipc,
        "breakdown": result.breakdown,
        "caches": result.caches,
        "mispredicts": result.mispredicts,
        "registers": {name: hex(value) for name, value in result.registers.items()},
    }
