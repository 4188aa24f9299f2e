"""The wheel's build hook, which makes `optab` the only installed name.

A checkout has the other packages at its top, where a user's own `assembler.py` would hide ours. So the wheel has them
inside `optab`: pyproject.toml moves their data files, and this adds the Python files with their imports prefixed.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MOVED = ("common", "isa", "assembler", "simulator", "codegen")
_PREFIX = b"optab."
_PACKAGE = f"(?:{'|'.join(MOVED)})"
_DOTTED_NAME = re.compile(rf"{_PACKAGE}\.[\w.:{{}}%]*")
_IMPORT_IN_TEXT = re.compile(rf"\b(?:import {_PACKAGE}\b|from {_PACKAGE}[\w.]* import\b)")
_FROM = re.compile(rb"from[\s\\]+")
# Where a bare "isa" is a module. Elsewhere it is a word, such as the name of a command.
_IMPORTERS = {"__import__", "import_module", "find_spec", "resolve_name", "files", "get_data", "PackageLoader"}


class Unmovable(Exception):
    """Code that would import the wrong module from the wheel."""


class Prefixer:
    """Rewrites one file. It only inserts text within lines, so a traceback has the checkout's line numbers."""

    def __init__(self, root: Path, path: Path) -> None:
        self._root, self._path = root, path
        self._source = (root / path).read_bytes()  # The AST's columns count bytes.
        self._lines = self._source.splitlines(keepends=True)

    def rewritten(self) -> bytes:
        source = self._source
        for offset, text in sorted(self._insertions(ast.parse(source, self._path)), reverse=True):
            source = source[:offset] + text + source[offset:]
        return source

    def _insertions(self, node: ast.AST) -> Iterator[tuple[int, bytes]]:
        match node:
            case ast.ImportFrom(module=str(module), level=0) if _is_moved(module):
                keyword = _FROM.match(self._source, self._offset(node))
                assert keyword
                yield keyword.end(), _PREFIX
            case ast.alias(name=name, asname=None) if "." in name and _is_moved(name):
                raise self._refusal(node, f"`import {name}` would bind optab; use `from` or `as`")
            case ast.Import():
                for alias in node.names:
                    if _is_moved(alias.name):
                        binding = "" if alias.asname else f"{alias.name} as "
                        yield self._offset(alias), _PREFIX + binding.encode()
            case ast.Expr(value=ast.Constant()):
                return  # A docstring.
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _IMPORTERS:
                if any(isinstance(each, ast.Constant) and each.value in MOVED for each in ast.walk(node)):
                    raise self._refusal(node, f"{name} is given a package's name; use an import statement")
            case ast.Constant(value=str(text)) if _IMPORT_IN_TEXT.search(text):
                raise self._refusal(node, "an import in a string; pass the module to the code that needs it")
            case ast.Constant(value=str(text)) if _DOTTED_NAME.fullmatch(text):
                start = self._offset(node)
                if not (self._is_module(text) and self._source.startswith(f'"{text}"'.encode(), start)):
                    raise self._refusal(node, f"{text!r} is not a module's whole name in plain double quotes")
                yield start + 1, _PREFIX
        for child in ast.iter_child_nodes(node):
            yield from self._insertions(child)

    def _is_module(self, name: str) -> bool:
        path = self._root.joinpath(*name.split("."))
        return not name.endswith(".") and (path.with_suffix(".py").is_file() or (path / "__init__.py").is_file())

    def _offset(self, node: ast.stmt | ast.expr | ast.alias) -> int:
        return sum(map(len, self._lines[: node.lineno - 1])) + node.col_offset

    def _refusal(self, node: ast.expr | ast.alias, reason: str) -> Unmovable:
        return Unmovable(f"{self._path.as_posix()}:{node.lineno}: cannot be moved into optab: {reason}")


def _is_moved(module: str) -> bool:
    return module.partition(".")[0] in MOVED


class Hook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._staging = TemporaryDirectory(prefix="optab-wheel-")
        if version == "editable":  # That imports from the checkout, by the names that it has there.
            return
        root = Path(self.root)
        for package in ("optab", *MOVED):
            for file in (root / package).rglob("*.py"):
                path = file.relative_to(root)
                staged = Path(self._staging.name, "optab" if package in MOVED else "", path)
                staged.parent.mkdir(parents=True, exist_ok=True)
                staged.write_bytes(Prefixer(root, path).rewritten())
        build_data["force_include"][str(Path(self._staging.name, "optab"))] = "optab"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._staging.cleanup()
