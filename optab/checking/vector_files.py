"""Reads WebNN test vectors, in both layouts of web-platform-tests: one op a test, or a graph."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyjson5

from isa.errors import Error
from optab.checking.cases import Case, Unrunnable
from optab.checking.json_values import Unsupported, elements, field, tensor
from optab.checking.webnn import OPERATORS, Graph, Term, operator_named
from optab.files import read_input

MAX_FILE_BYTES = 256 << 20


def find_files(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The paths, with each folder replaced by the .json files under it."""
    return [
        file for path in map(Path, paths) for file in (sorted(path.rglob("*.json")) if os.path.isdir(path) else [path])
    ]


def read_cases(files: Iterable[Path], op: str | None = None) -> list[Case | Unrunnable]:
    """`op` selects the cases that use that op, and is taken as the op of any case that names none.

    A malformed case does not stop the others. With no others, it is an error.
    """
    if op is not None and op not in OPERATORS:
        raise Error(f"the op is one of {', '.join(OPERATORS)}, not {op!r}")
    cases = [case for file in files for case in _file_cases(file, op)]
    malformed = [case for case in cases if isinstance(case, Unrunnable) and case.malformed]
    if malformed and len(malformed) == len(cases):
        raise Error(malformed[0].reason)
    return cases


def _file_cases(path: Path, op: str | None) -> Iterator[Case | Unrunnable]:
    for number, test in enumerate(_read_tests(path), 1):
        name = f"case {number}"
        try:
            name = field(test, "name", str)
            yield from _graph_cases(name, test, op) if "graph" in test else _one_op_cases(name, test, path.stem, op)
        except Unsupported as error:
            yield Unrunnable(name, str(error))
        except Error as error:
            yield Unrunnable(name, f"{path}: error: in case {number}, {error}", malformed=True)


def _read_tests(path: Path) -> list[Any]:
    document = _read_json(path)
    try:
        return field(document, "tests", list)
    except Error as error:
        raise Error(f"{path}: error: in the file, {error}") from None


def _read_json(path: Path) -> object:
    try:
        text = read_input(str(path), MAX_FILE_BYTES).decode("utf-8-sig")
        return pyjson5.decode(text)
    except UnicodeDecodeError:
        raise Error(f"{path}: error: the file is not UTF-8 text") from None
    except pyjson5.Json5Exception as error:
        first_line = text.lstrip().partition("\n")[0].rstrip()
        cause = error.message
        if first_line and not first_line.startswith(("{", "/")):
            cause = f"it starts with {first_line[:30]!r}; remove the text before the first '{{'"
        raise Error(f"{path}: error: not JSON: {cause}") from None


def _one_op_cases(name: str, test: dict[str, Any], file_name: str, wanted: str | None) -> Iterator[Case]:
    op = next((word for word in (*name.split()[:1], file_name) if word in OPERATORS), wanted)
    if op is None:
        raise Unsupported("neither its name nor its file's names a known op; give one with --op")
    if wanted not in (None, op):
        return
    graph = Graph()
    operands = [graph.input(tensor(each)) for each in field(test, "inputs", dict).values()]
    options = field(test, "options", dict, {})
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


def _apply(graph: Graph, step: dict[str, Any], terms: Mapping[str, Term]) -> Term:
    op = field(step, "name", str)
    parameters = operator_named(op).parameters
    arguments = _merged(field(step, "arguments", list))
    options = field(arguments, "options", dict, {})
    if "c" in options:
        options = {**options, "c": _look_up(field(options, "c", str), terms)}
    given = [key for key in arguments if key != "options"]
    # WebNN passes operands by position, so the parameters' names count only if they are the usual ones.
    order = parameters if sorted(given) == sorted(parameters) else given
    return graph.apply(op, [_look_up(field(arguments, key, str), terms) for key in order], options)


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


def _look_up(name: str, terms: Mapping[str, Term]) -> Term:
    if name not in terms:
        raise Error(f"{name!r} is neither an input nor the output of an earlier operator")
    return terms[name]
