"""The functions that the built-in C runtime leaves to the simulator: `hosted` in assembler/runtime/libc.s."""

from collections.abc import Callable

from simulator.execution.processor import Processor
from simulator.faults import Fault
from simulator.process.linux.abi import c_int
from simulator.process.linux.stdio.arguments import Arguments, read_string
from simulator.process.linux.stdio.printing import formatted
from simulator.process.linux.stdio.reading import ANY, SPACE, Reader, clamped
from simulator.process.linux.stdio.scanning import EOF, Scan
from simulator.process.linux.streams import Streams

_STDOUT = 1
_ABORTED = 128 + 6
_NOT_NEWLINE = ANY.replace(b"\n", b"")


class Stdio:
    """Output is sent at once. Input is read ahead, into one buffer."""

    def __init__(self, cpu: Processor, streams: Streams) -> None:
        self._cpu = cpu
        self._memory = cpu.memory
        self._streams = streams
        self._stdin = Reader(refill=streams.receive)
        # In the order of their numbers in libc.s.
        functions: dict[str, Callable[[Arguments], int]] = {
            "printf": lambda given: self._print(_STDOUT, given),
            "fprintf": lambda given: self._print(self._descriptor(given), given),
            "sprintf": lambda given: self._print_into(given.integer(), 1 << 64, given),
            "snprintf": lambda given: self._print_into(given.integer(), given.integer(), given),
            "__printf_chk": lambda given: self._print(_STDOUT, given.skip(1)),
            "__fprintf_chk": lambda given: self._print(self._descriptor(given), given.skip(1)),
            "scanf": lambda given: self._scan(self._stdin, given),
            "fscanf": lambda given: self._scan(self._input(given), given),
            "sscanf": lambda given: self._scan(Reader(given.string()), given),
            "getchar": lambda _: _next_byte(self._stdin),
            "getc": lambda given: _next_byte(self._input(given)),
            "fgets": lambda given: self._fgets(given.integer(), given),
            "strtol": lambda given: self._strtol(given.integer(), given.integer(), c_int(given.integer())),
            "atoi": lambda given: self._strtol(given.integer(), 0, 10),
            "__assert_fail": _assert_fail,
            "__sprintf_chk": lambda given: self._print_into(given.integer(), 1 << 64, given.skip(2)),
            "__snprintf_chk": lambda given: self._print_into(given.integer(), given.integer(), given.skip(2)),
            "__fgets_chk": lambda given: self._fgets(given.integer(), given.skip(1)),
        }
        self._functions = dict(enumerate(functions.values()))

    def call(self, number: int) -> int | None:
        """The function's result, or None if there is no such function. Raises Fault for a bad pointer."""
        return self._functions[number](Arguments(self._cpu)) if number in self._functions else None

    def _descriptor(self, arguments: Arguments) -> int:
        return self._memory.load(arguments.integer(), 4)

    def _input(self, arguments: Arguments) -> Reader:
        return self._stdin if self._descriptor(arguments) == 0 else Reader()

    def _print(self, descriptor: int, arguments: Arguments) -> int:
        text, result = formatted(self._memory, arguments)
        return result if self._streams.send_all(descriptor, text) else EOF

    def _print_into(self, address: int, room: int, arguments: Arguments) -> int:
        text, result = formatted(self._memory, arguments)
        if room:
            self._memory.write(address, text[: room - 1] + b"\0")
        return result

    def _scan(self, reader: Reader, arguments: Arguments) -> int:
        return Scan(self._memory, reader, arguments).run()

    def _fgets(self, address: int, arguments: Arguments) -> int:
        most, reader = c_int(arguments.integer()) - 1, self._input(arguments)
        line = reader.take(_NOT_NEWLINE, most)
        line += reader.take(b"\n", min(most - len(line), 1))
        if most and not line:
            return 0
        self._memory.write(address, line + b"\0")
        return address

    def _strtol(self, address: int, end: int, base: int) -> int:
        if base == 1 or not 0 <= base <= 36:
            return 0
        text = read_string(self._memory, address)
        reader = Reader(text)
        reader.take(SPACE)
        value = reader.integer(base)
        if end:
            bare_prefix = base in (0, 16) and text[: reader.taken].endswith((b"x", b"X"))  # Of "0x", only 0 counts.
            self._memory.store(end, 8, address + (0 if value is None else reader.taken - bare_prefix))
        return clamped(value or 0, signed=True)


def _next_byte(reader: Reader) -> int:
    return next(iter(reader.take(ANY, 1)), EOF)


def _assert_fail(arguments: Arguments) -> int:
    claim, file, line = arguments.string(), arguments.string(), c_int(arguments.integer())
    raise Fault(_ABORTED, f"the assertion {repr(claim)[1:]} failed, at line {line} of {repr(file)[1:]}")
