"""`optab lower`"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import click

from isa.errors import Error
from optab.files import write_output
from optab.kernel import lower
from simulator.cores import DEFAULT_CORE

Command = TypeVar("Command", bound=Callable[..., None])


def target_options(function: Command) -> Command:
    """--core and -O, for every command that lowers."""
    core = click.option(
        "--core",
        default=DEFAULT_CORE,
        show_default=True,
        metavar="CORE",
        callback=lambda context, option, name: None if name == "none" else name,
        help="A core's name, a TOML file, or none.",
    )
    level = click.option(
        "-O", "opt", type=click.Choice([0, 2]), default=2, show_default=True, help="0 for scalar loops, 2 for NEON."
    )
    return core(level(function))


@click.command("lower")
@click.argument("expression", metavar="EXPR")
@click.argument("declarations", metavar="NAME=TYPE...", nargs=-1)
@target_options
@click.option(
    "--syntax", type=click.Choice(["gnu", "go"]), default="gnu", show_default=True, help="go writes an ABI0 TEXT."
)
@click.option("--name", default="kernel", show_default=True, metavar="SYMBOL", help="The function's name.")
@click.option("-o", "output", default="-", metavar="OUT", help="Write to this file.")
def command(
    expression: str, declarations: tuple[str, ...], core: str | None, opt: int, syntax: str, name: str, output: str
) -> None:
    """Compile a tensor expression to assembly.

    EXPR is a @ b, or any mix of * and /, on f32 tensors that broadcast as in numpy. The function takes a pointer
    for each NAME, in the order given, and then one for the result.

    \b
    Example:
      optab lower 'a @ b' a=3x4xf32 b=4x5xf32
    """
    kernel = lower(expression, _types(declarations), core=core, opt=opt, name=name, syntax=syntax)
    write_output(output, kernel.source.encode(), [core] if core else [])


def _types(declarations: Sequence[str]) -> dict[str, str]:
    types: dict[str, str] = {}
    for declaration in declarations:
        name, equals, type_ = declaration.partition("=")
        if not equals:
            raise Error(f"{declaration!r} is not NAME=TYPE, as in a=3x4xf32; put the expression in quotes")
        if name in types:
            raise Error(f"{name!r} is given two types")
        types[name] = type_
    return types
