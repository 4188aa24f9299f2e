"""The `optab` command. Each subcommand is the `command` of the module with its name, imported when it is used."""

import signal
from importlib import import_module
from typing import Any

import click

from isa.errors import Error

COMMANDS = ("asm", "dis", "run", "lower", "check", "isa", "cores", "demo")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"optab.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Error as error:
            click.echo(str(error), err=True)
            ctx.exit(error.status)
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="optab")
def main() -> None:
    """Assemble AArch64 code, run it, and count its cycles.

    \b
    Example:
      optab run examples/hello.s
    """
