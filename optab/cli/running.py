"""The steps of every command that runs a program: load it, start it, run it, and report."""

import json
from collections.abc import Callable
from textwrap import wrap

import click

from common.characters import masked
from common.errors import DynamicallyLinked, Error, plural
from common.image import ENTRIES, START_UP, Image
from optab.cli import WIDTH
from optab.cli.collector import collector_paused
from optab.cli.run_options import RunOptions
from optab.cli.watching import watched
from optab.files import check_output, output_writer
from optab.program import Program, load_files
from optab.result import Result, result_of
from simulator.faults import Fault
from simulator.process.process import Process
from simulator.timing.cores import Core

# The parts of the built-in runtime that stand for a dynamic loader, and not for a function of the C library.
_LOADER = {START_UP, "__glibc_init", "__bind_ifunc", "__tls_get_addr", "__getauxval"}
_INTERRUPTED = "optab.interrupted"


def load_image(options: RunOptions, core: str) -> Image:
    try:
        return _linked_image(options, core)
    except DynamicallyLinked as executable:
        if options.grants.sysroot is None:
            raise
        if options.entry is not None:
            raise Error("error: a dynamic executable starts in its loader; for --entry, link it with -static") from None
        from optab.dynamic import with_loader

        check_output(options.json_path)
        return with_loader(executable, options.grants.sysroot)


def _linked_image(options: RunOptions, core: str) -> Image:
    """Also refuses now, before the run, a JSON path that could not be written after it."""
    with collector_paused():
        sources = options.files, options.syntax, options.include_dirs, options.defines, core, options.cflags
        program = load_files(*sources, options.grants.sysroot, [options.entry] if options.entry else ENTRIES)
    note_compiler(program)
    check_output(options.json_path)
    return program.image


def note_compiler(program: Program) -> None:
    if program.compiler:
        click.echo(f"note: {masked(program.compiler)}", err=True)


def loaded(image: Image, core: Core | None, options: RunOptions) -> Process:
    return Process(image, core, options.max_memory, options.grants, options.vector_bits)


def start(image: Image, core: Core | None, options: RunOptions) -> Process:
    process = loaded(image, core, options)
    if image.loader:
        from optab.dynamic import name_libraries

        name_libraries(process)
    process.start(options.entry, [options.files[0], *options.guest_arguments])
    return process


def execute(process: Process, options: RunOptions) -> int:
    """Runs a started process to its end, and gives the exit status."""
    return outcome_of(lambda: _run_to_exit(process, options), process, options)


def outcome_of(run: Callable[[], int], process: Process, options: RunOptions, is_quiet: bool = False) -> int:
    """The status that `run` gives, or that of its fault. Prints the fault, and `--regs`."""
    try:
        with watched(process.cpu, shows_progress=not (is_quiet or options.trace) and options.gdb_port is None):
            status = run()
    except Fault as fault:
        click.echo("\n".join(map(masked, str(fault).split("\n"))), err=True)
        status = fault.status
        click.get_current_context().meta[_INTERRUPTED] = process.cpu.interrupted
    finally:
        _save_shared_files(process)
    if options.regs:
        from optab.debugging.registers import register_listing

        click.echo(register_listing(process.cpu), err=True)
    return status


def was_interrupted() -> bool:
    """Whether a signal to optab ended a run. The status cannot tell, since a program may exit with any."""
    return bool(click.get_current_context().meta.get(_INTERRUPTED))


def _save_shared_files(process: Process) -> None:
    try:
        process.linux.mappings.save_shared_files()
    except OSError as error:
        raise Error(f"error: cannot save what the program stored in a mapped file: {error.strerror}") from None


def _run_to_exit(process: Process, options: RunOptions) -> int:
    tracer = None
    if options.trace:
        from optab.debugging.trace import Tracer

        tracer = Tracer(process, options.max_instructions)
    if options.gdb_port is not None:
        from optab.debugging.debuggee import Debuggee
        from optab.debugging.gdb.server import serve
        from optab.debugging.gdb.stub import Stub
        from optab.debugging.symbol_file import symbol_file

        debuggee = Debuggee(process, options.max_instructions, tracer.step if tracer else None)
        stub = Stub(debuggee, symbol_file(process.image, options.files[0]), lambda: _counts(process))
        if (status := serve(stub, options.gdb_port)) is not None:
            return status
    return tracer.run_to_exit() if tracer else process.run_to_exit(options.max_instructions)


def _counts(process: Process) -> str:
    return summary(process.cpu.core.name if process.cpu.core else "none", result_of(process))


def json_writer(options: RunOptions) -> Callable[[object], None]:
    """Get it before the run. It does nothing without `--json`."""
    if options.json_path is None:
        return lambda document: None
    write = output_writer(options.json_path)
    return lambda document: write((json.dumps(document, indent=2) + "\n").encode())


def runtime_note(image: Image) -> list[str]:
    """Lines that say whose functions were counted, if any are the built-in runtime's."""
    note = f"note: built-in {', '.join(image.runtime)}: these cycles are not glibc's"
    return wrap(note, WIDTH, subsequent_indent="  ") if set(image.runtime) - _LOADER else []


def summary(core: str, result: Result) -> str:
    counted = f"{result.instructions:,} {plural('instruction', result.instructions)}"
    if result.cycles is None:
        return counted
    causes = [f"{cause} {cycles:,}" for cause, cycles in result.breakdown.items() if cycles]
    caches = [f"{level} {counts['hits']:,}/{counts['misses']:,}" for level, counts in result.caches.items()]
    lines = [f"{counted}, {result.cycles:,} cycles on {masked(core)} (IPC {result.ipc or 0:.2f})"]
    lines += _listed("cycles", causes) + _listed("hits/misses", caches)
    return "\n".join(lines + _listed("mispredicts", [f"{result.mispredicts:,}"]))


def _listed(label: str, items: list[str]) -> list[str]:
    """Lines of at most 80 columns, broken only between items."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) + 2 <= WIDTH:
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
