"""One macro: its definition, and its body with the arguments of a call in place."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

from assembler.gnu.cpp.tokens import CLOSING_EDGE, NAME, Token, is_one_token, spell, tokenize
from assembler.text.diagnostics import SourceError

_HEAD = re.compile(rf"[ \t]*+({NAME.pattern})(?:\(([^)]*+)(\)?))?")
_OPTIONAL = "__VA_OPT__"


class BodyPart(NamedTuple):
    """A token of a body, a parameter, or a `__VA_OPT__(...)`."""

    token: Token
    parameter: int | None = None
    optional: "list[BodyPart] | None" = None
    as_string: bool = False  # It follows #.
    pasted: bool = False  # It follows ##.


class Macro(NamedTuple):
    parameters: list[str] | None
    is_variadic: bool
    body: list[BodyPart]


def macro_name(text: str) -> str:
    if not (name := NAME.match(text.lstrip(" \t"))):
        raise SourceError("the preprocessor cannot read this line: expected the name of a macro")
    return name[0]


def parse_definition(text: str) -> Macro:
    """`text` is what follows #define."""
    head = _HEAD.match(text)
    if not head or head[1] == "defined":
        raise SourceError(f"'{macro_name(text)}' cannot be the name of a macro")
    parameters, is_variadic = (None, False) if head[2] is None else _parameters(head[2], bool(head[3]))
    tokens = tokenize(text[head.end() :].lstrip(" \t"))
    places = None if parameters is None else {name: place for place, name in enumerate(parameters)}
    return Macro(parameters, is_variadic, _parts(tokens, places, is_variadic))


def _parameters(text: str, is_closed: bool) -> tuple[list[str], bool]:
    names = [name.strip() for name in text.split(",")] if text.strip() else []
    if is_variadic := text.rstrip().endswith("..."):
        names[-1] = names[-1].removesuffix("...").rstrip() or "__VA_ARGS__"
    if not is_closed or not all(map(NAME.fullmatch, names)) or len(set(names)) < len(names):
        raise SourceError("a macro's parameters are different names, with commas between them and ')' after them")
    return names, is_variadic


def _parts(tokens: list[Token], places: dict[str, int] | None, has_optional: bool) -> list[BodyPart]:
    if tokens and "##" in (tokens[0].text, tokens[-1].text):
        raise SourceError("'##' needs something on each side")
    parts: list[BodyPart] = []
    rest, pasted = iter(tokens), False
    for token in rest:
        if token.text == "##":
            pasted = True
            continue
        optional = None
        if has_optional and token.text == _OPTIONAL:
            optional = _parts(_parenthesised(rest), places, False)
        part = BodyPart(token, (places or {}).get(token.text), optional, pasted=pasted)
        # Before anything else, # is the assembler's sign of an immediate.
        is_operand = part.parameter is not None or optional is not None
        if is_operand and parts and parts[-1].token.text == "#" and not (pasted or parts[-1].as_string):
            sign = parts.pop()
            part = part._replace(token=sign.token, as_string=True, pasted=sign.pasted)
        parts.append(part)
        pasted = False
    return parts


def _parenthesised(rest: Iterator[Token]) -> list[Token]:
    tokens, depth = [], 0
    for token in rest:
        tokens.append(token)
        depth += (token.text == "(") - (token.text == ")")
        if depth <= 0 or token.text == _OPTIONAL:
            break
    if depth or len(tokens) < 2:
        raise SourceError(f"{_OPTIONAL} takes text in parentheses, which cannot hold another")
    return tokens[1:-1]


class MacroCall:
    def __init__(
        self,
        name: str,
        macro: Macro,
        arguments: list[list[Token]],
        expand: Callable[[list[Token]], list[Token]],
        spend: Callable[[Sequence[Token]], None],
    ) -> None:
        """`spend` hears of tokens as they are copied."""
        count = len(macro.parameters or ())
        arguments = [] if arguments == [[]] and count <= macro.is_variadic else arguments
        self._omits_rest = macro.is_variadic and len(arguments) == count - 1
        self._arguments = [*arguments, []] if self._omits_rest else arguments
        if len(self._arguments) != count:
            raise SourceError(f"the macro '{name}' takes {count} arguments, not {len(arguments)}")
        self._rest = count - 1 if macro.is_variadic else -1
        self._expand, self._spend = expand, spend
        self._expanded: dict[int, list[Token]] = {}

    def substituted(self, parts: list[BodyPart], drops_first_edges: bool = False) -> list[Token]:
        result: list[Token] = []
        can_paste = False  # Whether the result ends in the left operand of any ## that comes next.
        for index, part in enumerate(parts):
            pastes_next = index + 1 < len(parts) and parts[index + 1].pasted
            is_plain = part.parameter is None and part.optional is None
            tokens = [part.token] if is_plain else self._operand(part, pastes_next, bool(index))
            if drops_first_edges and not result:
                tokens = list(dropwhile(lambda token: not token.text, tokens))
            if not part.pasted:
                can_paste = False
                if index and not is_plain:
                    result.append(Token("", part.token.space))
            elif part.parameter == self._rest and can_paste and result[-1].text == "," and not part.as_string:
                can_paste = False  # GNU's `, ## __VA_ARGS__` pastes nothing, and drops a comma that would dangle.
                if self._omits_rest:
                    result.pop()
            if can_paste and tokens:
                result[-1:] = self._pasted(result[-1], tokens, pastes_next)
            else:
                result += tokens
            can_paste = can_paste or bool(tokens)
            if not is_plain and not pastes_next:
                result.append(CLOSING_EDGE)
        return result

    def _operand(self, part: BodyPart, pastes_next: bool, follows: bool) -> list[Token]:
        if part.parameter is None:
            tokens = self._optional(part, pastes_next, follows)
        elif part.pasted or pastes_next or part.as_string:
            tokens = self._arguments[part.parameter]
        else:
            tokens = self._expansion(part.parameter)
        self._spend(tokens)
        return [Token(spell(tokens, as_string=True))] if part.as_string else tokens

    def _optional(self, part: BodyPart, pastes_next: bool, follows: bool) -> list[Token]:
        """If it `follows` anything in the body, gcc drops the edges at its start."""
        if not (parts := part.optional) or not without_edges(self._expansion(self._rest)):
            return []
        tokens = self.substituted(parts, follows)
        filled = [index for index, token in enumerate(tokens) if token.text]
        if not filled:
            return [] if part.pasted or pastes_next else tokens
        # An empty argument at either end is what gets pasted.
        if pastes_next:
            tokens = tokens[: filled[-1] + 1] if self._is_filled(parts[-1]) else [*tokens, CLOSING_EDGE]
        if part.pasted:
            tokens = tokens[filled[0] :] if self._is_filled(parts[0]) else [CLOSING_EDGE, *tokens]
        return tokens

    def _is_filled(self, part: BodyPart) -> bool:
        return bool(without_edges(self.substituted([part])))

    def _expansion(self, parameter: int) -> list[Token]:
        if parameter not in self._expanded:
            self._expanded[parameter] = self._expand(self._arguments[parameter])
        return self._expanded[parameter]

    def _pasted(self, left: Token, right: list[Token], pastes_next: bool) -> list[Token]:
        """In assembly, it is no error if they do not make one token."""
        edge, joined = Token("", left.space), Token(left.text + right[0].text, left.space)
        self._spend([joined])
        if not is_one_token(joined.text):
            return [edge, left, CLOSING_EDGE, *right]
        return [edge, joined] if pastes_next and len(right) == 1 else [edge, joined, CLOSING_EDGE, *right[1:]]


def without_edges(tokens: list[Token]) -> list[Token]:
    """Drops those at its ends."""
    filled = [index for index, token in enumerate(tokens) if token.text]
    return tokens[filled[0] : filled[-1] + 1] if filled else []
