"""Reads WebNN test vectors, in both layouts of web-platform-tests: one op a test, or a graph."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from common.errors import Error, plural, quoted
from optab.checking.cases import Case, Suite, Unrunnable
from optab.checking.json_text import read_json
from optab.checking.json_values import Unsupported, elements, field, tensor
from optab.checking.webnn import OPERATORS, OTHER_OPERATORS, Graph, GraphValue, operator_named
from optab.files import display_name, read_input

MAX_FILE_BYTES = 256 << 20
_ERRORS_SHOWN = 20


def find_files(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    """The paths, with each folder replaced by the .json files under it."""
    return [file for path in map(os.fsdecode, paths) for file in (_files_in(path) if os.path.isdir(path) else [path])]


def _files_in(folder: str) -> list[str]:
    """Leaves out hidden files, such as the `._div.json` that macOS adds, and pipes, which might never end."""
    paths = sorted(Path(folder).rglob("[!.]*.[jJ][sS][oO][nN]"))
    return [str(path) for path in paths if os.path.isfile(path) or not os.path.exists(path)]


def read_suite(files: Iterable[str], op: str | None = None) -> Suite:
    """`op` selects the cases that use that op, and is taken as the op of any case that names none.

    A malformed case or file does not stop the others. With no others, it is an error.
    """
    if op is not None and not (isinstance(op, str) and op in OPERATORS):
        raise Error(f"the op is one of {', '.join(OPERATORS)}, not {quoted(op)}")
    suite = Suite()
    for file in files:
        try:
            suite.cases.extend(_file_cases(file, op, suite.notes))
        except Error as error:
            suite.cases.append(Unrunnable(file, str(error), malformed=True))
            suite.bad_files.append(file)
    reasons = [case.reason for case in suite.cases if isinstance(case, Unrunnable) and case.malformed]
    if reasons and len(reasons) == len(suite.cases):
        raise Error("\n".join(reasons[:_ERRORS_SHOWN]))
    return suite


def _file_cases(path: str, op: str | None, notes: list[str]) -> Iterator[Case | Unrunnable]:
    for number, test in enumerate(_read_tests(path, notes), 1):
        name = f"case {number}"
        try:
            name = field(test, "name", str)
            yield from _graph_cases(name, test, op) if "graph" in test else _one_op_cases(name, test, path, op)
        except Unsupported as error:
            yield Unrunnable(name, str(error))
        except Error as error:
            yield Unrunnable(name, f"{display_name(path)}: error: in case {number}, {error}", malformed=True)


def _read_tests(path: str, notes: list[str]) -> list[Any]:
    data = read_input(path, MAX_FILE_BYTES)
    try:
        document, above = read_json(data)
        tests = field(document, "tests", list)
    except Error as error:
        raise Error(f"{display_name(path)}: error: {error}") from None
    if above:
        lines = f"{len(above)} {plural('line', len(above))}"
        notes.append(f"{display_name(path)}: passed over {lines} of text above the JSON, from {above[0][:40]!r}")
    return tests


def _one_op_cases(name: str, test: dict[str, Any], path: str, wanted: str | None) -> Iterator[Case]:
    words = (*name.split()[:1], Path(path).stem)
    op = next((word for known in (OPERATORS, OTHER_OPERATORS) for word in words if word in known), wanted)
    if op is None:
        raise Unsupported("neither its name nor its file's names a known op; give one with --op")
    if wanted not in (None, op):
        return
    graph, parameters = Graph(), operator_named(op).parameters
    inputs = field(test, "inputs", dict)
    operands = [graph.input(tensor(inputs[key])) for key in _in_order(list(inputs), parameters)]
    options = field(test, "options", dict, {})
    if "type" in operator_named(op).options and "type" in test:
        options = {**options, "type": test["type"]}
    if "c" in options and operands:
        c = options["c"]
        array = tensor(c) if isinstance(c, dict) else elements([c], operands[0].type.dtype).reshape(())
        options = {**options, "c": graph.input(array)}
    yield graph.case(name, graph.apply(op, operands, options), tensor(field(test, "expected", dict)))


def _graph_cases(name: str, test: dict[str, Any], wanted: str | None) -> Iterator[Case]:
    """One case for each of the graph's expected outputs."""
    description = field(test, "graph", dict)
    steps = field(description, "operators", list)
    if wanted is not None and all(field(step, "name", str) != wanted for step in steps):
        return
    graph = Graph()
    terms = {key: graph.input(tensor(each)) for key, each in field(description, "inputs", dict).items()}
    for step in steps:
        result = _apply(graph, step, terms)
        terms[_output_of(step)] = result
    outputs = field(description, "expectedOutputs", dict)
    if not outputs:
        raise Error("'expectedOutputs' is empty")
    for key, expected in outputs.items():
        yield graph.case(name if len(outputs) == 1 else f"{name}: {key}", _look_up(key, terms), tensor(expected))


def _apply(graph: Graph, step: dict[str, Any], terms: Mapping[str, GraphValue]) -> GraphValue:
    op = field(step, "name", str)
    operator = operator_named(op)
    arguments = _merged(field(step, "arguments", list))
    options = field(arguments, "options", dict, {})
    # One that an op needs, such as a cast's type, is an argument of its own.
    options |= {key: arguments.pop(key) for key in operator.options if key in arguments}
    if "c" in options:
        options = {**options, "c": _look_up(field(options, "c", str), terms)}
    order = _in_order([key for key in arguments if key != "options"], operator.parameters)
    return graph.apply(op, [_look_up(field(arguments, key, str), terms) for key in order], options)


def _in_order(keys: Sequence[str], parameters: Sequence[str]) -> list[str]:
    """A key that names a parameter takes its place. The others fill the rest, in the file's order."""
    ordered = [key for key in keys if key not in parameters]
    for position, parameter in enumerate(parameters):
        if parameter in keys:
            ordered.insert(position, parameter)
    return ordered


def _merged(arguments: Sequence[object]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for argument in arguments:
        if not isinstance(argument, dict):
            raise Error("each of 'arguments' must be an object")
        merged |= argument
    return merged


def _output_of(step: dict[str, Any]) -> str:
    match step.get("outputs"):
        case str(name) | [str(name)]:
            return name
    raise Error("an operator's 'outputs' must be one name")


def _look_up(name: str, terms: Mapping[str, GraphValue]) -> GraphValue:
    if name not in terms:
        raise Error(f"{name!r} is neither an input nor the output of an earlier operator")
    return terms[name]
