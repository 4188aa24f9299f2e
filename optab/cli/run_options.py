"""The options of every command that runs a program."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

import click

from isa.registers import VECTOR_LENGTHS
from optab.cli.grant_options import grant_options
from optab.cli.sources import Command, source_options
from simulator.execution.memory import DEFAULT_LIMIT
from simulator.execution.processor import DEFAULT_INSTRUCTION_LIMIT
from simulator.process.linux.grants import Grants
from simulator.timing.cores import DEFAULT_CORE


@dataclass(frozen=True)
class RunOptions:
    files: tuple[str, ...]
    guest_arguments: list[str]
    grants: Grants
    json_path: str | None
    max_instructions: int
    max_memory: int
    vector_bits: int | None
    entry: str | None = None
    syntax: str | None = None
    include_dirs: tuple[str, ...] = ()
    defines: dict[str, str] = field(default_factory=dict)
    cflags: str = ""
    regs: bool = False
    trace: bool = False
    gdb_port: int | None = None


def parse_size(value: str | int) -> int:
    size = re.fullmatch(r"(\d{1,20}) ?(?:([kmgt])i?)?b?", str(value).lower())
    if not size:
        raise click.BadParameter(f"{value!r} is not a size such as 512M or 4GiB")
    return int(size[1]) << 10 * " kmgt".index(size[2] or " ")


class GuestArguments(click.Command):
    """Keeps what follows `--` for the program."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.params["guest_arguments"] = args[cut + 1 :]
        return super().parse_args(ctx, args[:cut])


def instruction_limit_option(
    default: int, shown: str, effect: str = "Stop with status 124 after N"
) -> Callable[[Command], Command]:
    text = f"{effect}; 0 for no limit. [default: {shown}]"
    return click.option("--max-instructions", metavar="N", type=click.IntRange(min=0), default=default, help=text)


def lowering_options(function: Command) -> Command:
    """--sve and --accumulate, for every command that lowers."""
    sve = click.option("--sve", is_flag=True, help="Write loops for SVE, of any vector length.")
    accumulate = click.option("--accumulate", type=click.Choice(["f16"]), help="Sum an f16 product in f16, not in f32.")
    return sve(accumulate(function))


cores_option = click.option(
    "--core",
    "cores",
    metavar="CORE",
    multiple=True,
    default=[DEFAULT_CORE],
    show_default=True,
    help="A name, a TOML file, or none. Repeat it to compare.",
)
vector_bits_option = click.option(
    "--vector-bits",
    metavar="N",
    type=click.Choice(VECTOR_LENGTHS),
    help="SVE's length on none and simple: 128, 256, 512, 1024 or 2048. [default: the core's, or 128]",
)
json_option = click.option("--json", "json_path", metavar="OUT", help="Write the counts and the final registers.")
memory_limit_option = click.option(
    "--max-memory", metavar="SIZE", type=parse_size, default=DEFAULT_LIMIT, help="Guest memory. [default: 2GiB]"
)
_OPTIONS = (
    click.argument("files", metavar="FILE... [-- ARG...]", nargs=-1, required=True),
    vector_bits_option,
    click.option("--entry", metavar="SYMBOL", help="Where to start. [default: _start, main, or the first instruction]"),
    source_options,
    click.option("--cflags", metavar="TEXT", default="", help="More flags for the C or C++ compiler, after -O2 -g."),
    grant_options,
    click.option("--regs", is_flag=True, help="Show the final registers."),
    click.option("--trace", is_flag=True, help="Show each instruction, its cycle and what it changed."),
    click.option(
        "--gdb",
        "gdb_port",
        metavar="PORT",
        type=click.IntRange(0, 65535),
        help="Wait for GDB on this loopback port; 0 picks one.",
    ),
    json_option,
    instruction_limit_option(DEFAULT_INSTRUCTION_LIMIT, "10^10"),
    memory_limit_option,
)


def run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command of the class `GuestArguments` the parameter `options`, a `RunOptions`."""

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        options = RunOptions(**{each.name: given.pop(each.name) for each in fields(RunOptions)})
        command(options=options, **given)

    decorated: Callable[..., None] = gathered
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
