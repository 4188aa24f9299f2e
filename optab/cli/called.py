"""Makes a CALL for a profile, warm as `optab bench` makes it."""

from collections.abc import Mapping, Sequence

import click

from optab.calls.call import Call
from optab.calls.repeating import WARM, repeat
from optab.cli.run_options import RunOptions
from optab.cli.running import outcome_of
from optab.profiling.recording import recording_of
from optab.result import Result, result_of
from simulator.process.calling import Caller
from simulator.process.process import Process


class Called:
    def __init__(self, text: str, vary: Mapping[str, Sequence[int]], options: RunOptions) -> None:
        self.call, self._options = Call(text), options
        for name, values in vary.items():
            if len(values) > 1:
                raise click.UsageError(f"a profile takes one value of {name}; optab bench takes several")
        self._vary = {name: values[0] for name, values in vary.items()}
        self.call.check(self._vary, options.max_memory)

    @property
    def title(self) -> str:
        return ", ".join([self.call.text, *(f"{name}={value}" for name, value in self._vary.items())])

    def run(self, process: Process) -> tuple[int, Result]:
        """The exit status, and the result of a second call with the same inputs, or of the call that faulted."""
        call, options = self.call, self._options
        entry = process.address_of(call.function)
        arguments = call.arguments(self._vary, max_memory=options.max_memory)
        warnings: list[str] = []

        def call_twice() -> int:
            repeat(Caller(process, options.max_instructions), call, arguments, WARM, warnings)
            return 0

        status = outcome_of(call_twice, process, options)
        return status, result_of(process, None, recording_of(process, entry), warnings)
