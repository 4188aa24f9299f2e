"""A CALL's text: its limits, its syntax tree, and errors that point into it."""

import ast
import re
import warnings
from typing import NamedTuple

from codegen.graph.expression_text import MAX_LENGTH, ExpressionError, span_of
from codegen.graph.tensors import DTYPES
from common.characters import as_utf8, describe_character, is_odd
from simulator.process.arguments import MAX_NESTING

_DEEPEST_TREE = 100
_TOO_MANY_OPERATORS = f"the call has more operators in a row than the limit of {_DEEPEST_TREE}"
_FUNCTION = re.compile(r"[^\s()\[\],'\"]*")  # A symbol need not be a name in Python: `lambda`, `f.part.0`.
_RESULT = re.compile(r"(?<=\)) *-> *(\w*)$")
_TOKEN = re.compile(r"""(?P<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(?P<word>\w+) *(?P<after>[(\[])?|.""")


class CallError(ExpressionError):
    source = "<call>"


class Syntax(NamedTuple):
    text: str
    function: str
    arguments: list[ast.expr]
    returns: str | None = None  # The type after `->`.

    def error(self, cause: str, node: ast.expr) -> CallError:
        return CallError(cause, self.text, *span_of(node, self.text))


def parse(given: str) -> Syntax:
    if len(given) > MAX_LENGTH:
        raise CallError(f"the call is longer than the limit of {MAX_LENGTH:,} characters", given, MAX_LENGTH, 0)
    text = re.sub(r"[\t\r\n]", " ", as_utf8(given)).strip(" ")
    function = _FUNCTION.findall(text)[0]
    _check_characters(text, len(function))
    if not function:
        raise CallError("a call starts with the function's name, as in dot(f32[n], f32[n], n)", text, 0, 0)
    if not text[len(function) :].lstrip().startswith("("):
        raise CallError(f"expected ( and the arguments; with none, write {function:.40}()", text, len(function), 0)
    result = _RESULT.search(text)
    if result and result[1] not in DTYPES:
        raise CallError(f"expected the result's type, one of {' '.join(DTYPES)}", text, *result.span(1))
    syntax = Syntax(text, function, [], result[1] if result else None)
    stop = result.start() if result else len(text)
    tree = _tree(text, function, stop)
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and node.col_offset == 0]
    call = calls[-1]  # The innermost, in `f(1)(2)`.
    if (end := span_of(call, text)[1]) < stop:
        raise CallError("unexpected text after the call", text, len(text) - len(text[end:].lstrip()), stop)
    _check_tree(syntax, call)
    return syntax._replace(arguments=call.args)


def _check_characters(text: str, start: int) -> None:
    """The function's name ends at `start`. Neither its brackets nor a type's count as nesting."""
    levels = [-1]
    for token in _TOKEN.finditer(text):
        for index, character in enumerate(token[0], token.start()):
            is_free = token["string"] or index < start
            if not character.isprintable() if is_free else is_odd(character):
                raise CallError(f"unexpected {describe_character(character)}", text, index, 0)
        if token["after"] or token[0] in "([{":
            levels.append(levels[-1] + (token["word"] not in DTYPES or token.start() < start))
        elif token[0] in ")]}" and len(levels) > 1:
            levels.pop()
        if levels[-1] > MAX_NESTING:
            raise CallError(f"the call is nested past the limit of {MAX_NESTING}", text, token.start(), token.end())


def _tree(text: str, function: str, stop: int) -> ast.expr:
    # The stand-in has as many bytes as the name, since the tree's columns count bytes.
    stand_in = "f" * len(function.encode())
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(stand_in + text[len(function) : stop], mode="eval").body
    except SyntaxError as error:
        start = error.offset - 1 - len(stand_in) + len(function) if error.offset else stop
        raise CallError(error.msg.partition(";")[0], text, max(start, 0), 0) from None
    except (RecursionError, MemoryError):
        raise CallError(_TOO_MANY_OPERATORS, text, 0, len(text)) from None


def _check_tree(syntax: Syntax, call: ast.Call) -> None:
    level: list[ast.AST] = [call]
    for _ in range(_DEEPEST_TREE + MAX_NESTING):
        for node in level:
            if isinstance(node, ast.keyword):
                raise CallError("arguments go by position, and have no names", syntax.text, *span_of(node, syntax.text))
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise syntax.error(_TOO_MANY_OPERATORS, call)
