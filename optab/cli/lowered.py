"""Runs a tensor expression's kernel for a profile, on the inputs and in the way that `optab check --lower` does."""

from typing import NamedTuple

import click

from codegen.compiler import Function, compile_expression
from common.errors import Error
from optab.checking.random_cases import DEFAULT_SIZE, expression_case
from optab.checking.strict_calls import Calls, EntryPoint, call_twice, entry_of, sized_by, strict_arguments
from optab.checking.trials import first_failure
from optab.cli.lower import declared_types
from optab.cli.run_options import RunOptions
from optab.cli.running import loaded, note_compiler, outcome_of
from optab.profiling.recording import begin_recording, recording_of
from optab.profiling.rendering.columns import paragraph
from optab.profiling.window import Window
from optab.program import assemble, load_files
from optab.result import Result, result_of
from simulator.process.calling import Caller
from simulator.timing.cores import Core


class Choices(NamedTuple):
    """What -O, --sve and --accumulate ask of the compiler."""

    opt: int
    sve: bool
    accumulate: str | None


class Lowered:
    """`options.files` are the inputs' types. `kernel` is a file with the user's own function, in place of ours."""

    def __init__(
        self, expression: str, size: int | None, choices: Choices, kernel: str | None, core: str, options: RunOptions
    ) -> None:
        """`core` is the one that `kernel` is built for."""
        self._case = expression_case(expression, declared_types(options.files), DEFAULT_SIZE if size is None else size)
        self._choices, self._options = choices, options
        self._theirs = None
        if kernel is not None:
            program = load_files([kernel], options.syntax, options.include_dirs, options.defines, core, options.cflags)
            note_compiler(program)
            self._theirs = entry_of(program, kernel, options.entry or "kernel")

    def run(self, core: Core | None, window: Window | None) -> tuple[int, Result]:
        """The exit status, and the result of a second call, which finds the caches warm."""
        case, options = self._case, self._options
        opt, sve, accumulate = self._choices._replace(opt=0, sve=False) if self._theirs else self._choices
        function = compile_expression(case.expression, case.types, opt, core=core, sve=sve, accumulate=accumulate)
        program, symbol = entry = self._theirs or EntryPoint(assemble(function.source), function.name)
        function = sized_by(entry, function, case.inputs)
        arguments = strict_arguments(function, case.inputs)
        process = loaded(program.image, core, options)
        begin_recording(process, window)
        finished: list[Calls] = []

        def call() -> int:
            caller = Caller(process, options.max_instructions, warns=False)
            finished.append(call_twice(caller, symbol, arguments, case.expected.values))
            return 0

        status = outcome_of(call, process, options)
        if self._theirs and finished and (doubt := self._doubt(self._theirs, function, core, finished[0])):
            click.echo("\n".join(paragraph(f"warning: {symbol} {doubt}")), err=True)
        return status, result_of(process, recording=recording_of(process, process.address_of(symbol)))

    def _doubt(self, entry: EntryPoint, function: Function, core: Core | None, calls: Calls) -> str | None:
        """Why `optab check` would not pass the kernel."""
        comparison = calls.compared_with(self._case.expected)
        try:
            if not comparison.complaint:
                process, limit = loaded(entry.program.image, core, self._options), self._options.max_instructions
                comparison = first_failure(process, entry.symbol, function, self._case, limit) or comparison
        except Error as error:
            return f"may not give numpy's answer: {error}"
        return comparison.complaint and f"does not give numpy's answer: {comparison.complaint}"
