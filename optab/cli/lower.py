"""`optab lower`"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import click

from codegen.compiler import Function, compile_expression
from codegen.graph.rewrites import Rule, rules_for
from common.characters import as_utf8
from common.errors import Error
from optab import explaining
from optab.cli.collector import collector_paused
from optab.cli.outputs import check_outputs
from optab.cli.run_options import lowering_options
from optab.files import write_output
from optab.kernel import constants_of, types_of
from optab.npy_files import read_array
from simulator.timing.cores import DEFAULT_CORE, optional_core

Command = TypeVar("Command", bound=Callable[..., None])

_OPTION = re.compile(r"--.*|-h|-O\d*|-o[\w./-]*")


def target_options(function: Command) -> Command:
    """--core, -O, --sve and --accumulate."""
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
    return core(level(lowering_options(function)))


class _TakesNegations(click.Command):
    """Takes an argument such as `-a * b` as the expression, where click would see options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        valued = {name for option in options if not option.is_flag for name in option.opts}
        for index, argument in enumerate(args):
            is_value = index > 0 and args[index - 1] in valued
            if not is_value and not _OPTION.fullmatch(argument):
                args[index] = f" {argument}" if argument.startswith("-") else argument
                break
        return super().parse_args(ctx, args)


@click.command("lower", cls=_TakesNegations)
@click.argument("expression", type=as_utf8, metavar="EXPR")
@click.argument("declarations", metavar="NAME=TYPE...", nargs=-1)
@target_options
@click.option("--const", "constant_files", multiple=True, metavar="NAME=FILE.npy", help="Build this array in.")
@click.option("--fast-math", is_flag=True, help="Fuse a + b * c, and allow rewrites that cost up to 4 ULP.")
@click.option("--explain", is_flag=True, help="List the rewrites and their cycles on standard error.")
@click.option(
    "--syntax",
    type=click.Choice(["gnu", "go", "apple"]),
    default="gnu",
    show_default=True,
    help="go writes an ABI0 TEXT, and apple is for macOS.",
)
@click.option("--name", default="kernel", show_default=True, metavar="SYMBOL", help="The function's name.")
@click.option("--header", metavar="OUT.h", help="Also write the declaration, for C and C++.")
@click.option("-o", "output", default="-", metavar="OUT", help="Write to this file.")
def command(
    expression: str,
    declarations: tuple[str, ...],
    core: str | None,
    opt: int,
    sve: bool,
    accumulate: str | None,
    constant_files: tuple[str, ...],
    fast_math: bool,
    explain: bool,
    syntax: str,
    name: str,
    header: str | None,
    output: str,
) -> None:
    """Compile a tensor expression to assembly.

    EXPR is Python syntax: + - * / % @ == .T, numbers, casts such as f32(x), and sqrt, rsqrt, reciprocal, exp, abs,
    round, maximum, minimum, fma, relu, relu6, clamp, div_no_nan and mul_no_nan. Shapes broadcast as in numpy.

    Along axes there are sum(x, axis, keepdims), max(x, axis, keepdims), softmax(x, axis), transpose(x, axes) and .mT.

    TYPE is like 3x4xf32, ?xi32 or f64, with f16 bf16 f32 f64 i8 i16 i32 i64 u8 u16 u32 u64 bool c64 c128.

    The function takes a pointer for each NAME, in the order given, then one for the result, then each ? size.
    One with large temporaries takes a workspace last, and comes with a function that gives its size.

    \b
    Examples:
      optab lower 'a @ b' a=3x4xf32 b=4x5xf32
      optab lower 'relu6(a / b)' 'a=?xi32' 'b=?xi32'
      optab lower 'a % 7 == 0' a=256xu32 --explain
    """
    if header is not None and syntax == "go":
        raise click.UsageError("--header is for C, which cannot call a function in Go's syntax")
    inputs = types_of(declared_types(declarations))
    paths = _assignments(constant_files, "NAME=FILE.npy", "files")
    constants = constants_of({as_utf8(key): read_array(path) for key, path in paths.items()})
    model = optional_core(core)

    @collector_paused()
    def compile_with(rules: Sequence[Rule]) -> Function:
        return compile_expression(
            expression,
            inputs,
            opt,
            name,
            syntax,
            core=model,
            constants=constants,
            rules=rules,
            sve=sve,
            accumulate=accumulate,
        )

    function = compile_with(rules_for(fast_math))
    if header is not None:
        declaration = function.header
        check_outputs([output, header], "-o and --header")
        write_output(header, declaration.encode())
    write_output(output, function.source.encode())
    if explain:
        for line in explaining.explain(function, compile_with, core):
            click.echo(line, err=True)


def declared_types(declarations: Sequence[str]) -> dict[str, str]:
    return _assignments(map(as_utf8, declarations), "NAME=TYPE, as in a=3x4xf32; put the expression in quotes", "types")


def _assignments(arguments: Iterable[str], form: str, plural: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if not equals:
            raise Error(f"{argument!r} is not {form}")
        if name in values:
            raise Error(f"{name!r} is given two {plural}")
        values[name] = value
    return values
