"""The `optab` command. Each subcommand is the `command` of the module with its name, imported when it is used."""

import gc
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from isa.errors import Error
from simulator.faults import BROKEN_PIPE

COMMANDS = ("asm", "dis", "run", "profile", "lower", "check", "isa", "cores", "demo")
_OBJECTS_BETWEEN_COLLECTIONS = 10_000  # Many more would keep dead machines, and their memory, for too long.


class Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Runs as the whole process. Most objects then live to its end, so looking among them for garbage is waste."""
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        try:
            return super().__call__(*args, **kwargs)
        finally:
            gc.freeze()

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
        except BrokenPipeError:
            for stream in (sys.stdout, sys.stderr):  # Or Python would fail again when it flushes them at exit.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            ctx.exit(BROKEN_PIPE)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="optab")
def main() -> None:
    """Assemble AArch64 code, run it, and count its cycles.

    \b
    Example:
      optab run examples/hello.s
    """
