"""A parsed CALL, which makes its arguments for any values of its names."""

import ast
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from numpy.typing import NDArray

from codegen.graph.tensors import DTYPES
from common.errors import Error
from optab.calls.numbers import CONSTANTS
from optab.calls.syntax import Syntax, parse
from optab.calls.values import Values
from optab.npy_files import read_array
from simulator.execution.memory import DEFAULT_LIMIT
from simulator.process.arguments import arrays_in, named


class Arguments(NamedTuple):
    """`values` are for `Machine.call`. `arrays` are those among them at any depth, by the names that warnings use."""

    values: tuple[object, ...]
    arrays: dict[str, NDArray[Any]]


class Call:
    """It holds the files that it names, so a pickle of it makes the same arguments in any process."""

    def __init__(self, text: str) -> None:
        """Parses `text`, and never runs it. What depends on the names' values is left to `check`."""
        if not isinstance(text, str):
            raise Error(f"error: a call is text, such as 'dot(f32[n], f32[n], n)', not {type(text).__name__}")
        self._syntax = parse(text)
        self.text, self.function = self._syntax.text, self._syntax.function
        self.returns = DTYPES[self._syntax.returns].numpy if self._syntax.returns else None
        nodes = [node for argument in self._syntax.arguments for node in ast.walk(argument)]
        self.names = _free_names(nodes)  # In the order of the text.
        self._files = dict(_files(self._syntax, nodes))

    def check(self, vary: Mapping[str, int], max_memory: int = DEFAULT_LIMIT) -> None:
        """Raises what `arguments` would, but quickly, since it makes no array."""
        self._values(vary, max_memory, seed=None)

    def arguments(self, vary: Mapping[str, int], seed: int = 0, max_memory: int = DEFAULT_LIMIT) -> Arguments:
        """New arrays, whose contents depend only on the call, `vary` and `seed`."""
        self.check(vary, max_memory)
        values = self._values(vary, max_memory, seed)
        return Arguments(values, dict(arrays_in(named(values))))

    def _values(self, vary: Mapping[str, int], max_memory: int, seed: int | None) -> tuple[object, ...]:
        return tuple(map(Values(self._syntax, self._files, vary, max_memory, seed).argument, self._syntax.arguments))


def _free_names(nodes: list[ast.AST]) -> tuple[str, ...]:
    heads = {node.func for node in nodes if isinstance(node, ast.Call)}
    heads |= {node.value for node in nodes if isinstance(node, ast.Subscript)}
    names = sorted((node for node in nodes if isinstance(node, ast.Name)), key=lambda node: node.col_offset)
    taken = {*DTYPES, *CONSTANTS, *(node.id for node in names if isinstance(node.ctx, ast.Store))}
    return tuple(dict.fromkeys(node.id for node in names if node not in heads and node.id not in taken))


def _files(syntax: Syntax, nodes: list[ast.AST]) -> Iterator[tuple[str, NDArray[Any]]]:
    places: dict[str, ast.Constant] = {}
    for node in nodes:
        match node:
            case ast.Call(ast.Name("array"), [ast.Constant(str() as path) as place]):
                places.setdefault(path, place)
    for path, place in places.items():
        if not path.isprintable():
            raise syntax.error("a file's name must be printable", place)
        try:
            yield path, read_array(path)
        except Error as error:
            raise syntax.error(str(error).replace("error: ", "", 1), place) from None
