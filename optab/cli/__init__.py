"""The `optab` command. Each subcommand is the `command` of the module with its name, imported when it is used."""

import gc
import io
import os
import signal
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from common.characters import printable
from common.errors import Error
from common.files_read import note_read, noting_reads
from simulator.execution.thresholds import COMPILING_THREAD
from simulator.faults import BROKEN_PIPE

COMMANDS = ("asm", "dis", "run", "exec", "profile", "bench", "loop", "lower", "check", "isa", "cores", "demo")
WIDTH = 80  # Columns of output.
_STANDARD_INPUT = 0
_OBJECTS_BETWEEN_COLLECTIONS = 10_000  # Many more would keep dead machines, and their memory, for too long.
_TURN_SECONDS = 0.0002  # How long the thread that compiles may keep the guest's waiting for Python.


class Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Runs as the whole process. Most objects then live to its end, so looking among them for garbage is waste."""
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        sys.setswitchinterval(_TURN_SECONDS)
        sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115 - for one that was closed, until we exit
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # for text that the locale cannot show
        try:
            return super().__call__(*args, **kwargs)
        except SystemExit as ending:
            if not args and isinstance(ending.code, int):
                _leave_compiler_behind(ending.code)
            raise
        finally:
            gc.freeze()

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"optab.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with noting_reads():
                note_read(_STANDARD_INPUT)
                return super().invoke(ctx)
        except Error as error:
            click.echo(printable(str(error), keep="\n\t"), err=True)
            ctx.exit(error.status)
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)
        except BrokenPipeError:
            _discard_output()
            ctx.exit(BROKEN_PIPE)
        except OSError as error:  # Such as a full disk under standard output.
            with suppress(OSError):
                click.echo(f"error: {error}", err=True)
            _discard_output()
            ctx.exit(Error.status)


def _leave_compiler_behind(status: int) -> None:
    """Python's own exit would have to wait for a thread that is compiling regions, which nothing needs now."""
    if any(thread.name == COMPILING_THREAD for thread in threading.enumerate()):
        from simulator.native import disk_cache

        disk_cache.flush()
        with suppress(OSError):  # Then the usual exit reports it.
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(status)


def _discard_output() -> None:
    """Or Python would fail again when it flushes the streams at exit."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="optab")
def main() -> None:
    """Assemble AArch64 code, run it, and count its cycles.

    \b
    Examples:
      optab demo
      echo 'mov x0, #7; mul x1, x0, x0' | optab run - --regs
    """
