"""An expression's text: its limits, its syntax tree, and errors that point into it."""

import ast
import re
import warnings

from common.characters import describe_character, is_odd, masked
from common.errors import Error

MAX_NESTING = 100
MAX_LENGTH = 10_000
MAX_OPERATIONS = 1000  # That many take about ten seconds to compile.
TOO_DEEP = f"the expression is nested past the limit of {MAX_NESTING}"
_SHOWN = 76  # columns of the text, in an error


class ExpressionError(Error):
    """An error that points at `text[start:end]`."""

    source = "<expression>"

    def __init__(self, cause: str, text: str, start: int, end: int) -> None:
        first = max(min(start - _SHOWN // 2, len(text) - _SHOWN), 0)
        shown = masked(text[first : first + _SHOWN])
        marker = " " * (start - first) + "^" * max(min(end, first + _SHOWN) - start, 1)
        super().__init__(f"{self.source}:1:{start + 1}: error: {cause}\n  {shown}\n  {marker}")


def syntax_tree(text: str) -> ast.expr:
    _require_limits(text)
    for index, character in enumerate(text):
        if is_odd(character):
            raise ExpressionError(f"unexpected {describe_character(character)}", text, index, index)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text, mode="eval").body
    except SyntaxError as error:
        start = error.offset - 1 if error.offset else len(text)
        raise ExpressionError(error.msg, text, start, start) from None
    except (RecursionError, MemoryError):
        raise Error(TOO_DEEP) from None


def span_of(tree: ast.expr | ast.keyword, text: str) -> tuple[int, int]:
    """In characters, where `ast` counts UTF-8 bytes."""
    start, end = (len(text.encode()[:at].decode()) for at in (tree.col_offset, tree.end_col_offset))
    return start, end


def _require_limits(text: str) -> None:
    depth = 0
    for bracket in re.findall(r"[][(){}]", text[:MAX_LENGTH]):
        depth += 1 if bracket in "([{" else -1
        if depth > MAX_NESTING:
            raise Error(TOO_DEEP)
    if len(text) > MAX_LENGTH:
        raise Error(f"the expression is longer than the limit of {MAX_LENGTH:,} characters")
