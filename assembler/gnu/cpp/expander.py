"""Replacing macros in a line, and scanning the result again."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from assembler.gnu.cpp.macros import Macro, MacroCall, without_edges
from assembler.gnu.cpp.tokens import CLOSING_EDGE, Token
from assembler.limits import LINE_LIMIT, NESTING_LIMIT
from assembler.text.budget import Budget
from assembler.text.diagnostics import LimitError, SourceError

# A macro such as __LINE__: its text, from the number of the line where it is used.
Builtin = Callable[[int], str]
# The tokens of the next line, for a call that goes on there. It is told whether the call's '(' is still to come.
Continuation = Callable[[bool], list[Token]]

_CALL_STEPS = 12
_CHARACTERS_IN_A_STEP = 16
_LEAST_GROWTH = 32  # What a call counts as, so that countless empty ones reach the limit soon too.


class _Input:
    """Tokens that are still to be scanned."""

    def __init__(self, tokens: list[Token], active: set[str], continuation: Continuation | None) -> None:
        self.pending: list[Token | str] = [*reversed(tokens)]  # A string is the name of a macro that ends there.
        self.active = active
        self.continuation = continuation

    def take(self) -> Token:
        token = self.pending.pop()
        if isinstance(token, str):
            self.active.remove(token)
            return CLOSING_EDGE
        return token._replace(is_final=True) if token.text in self.active else token

    def has_more(self, before_parenthesis: bool) -> bool:
        if not self.pending and self.continuation:
            self.pending += reversed(self.continuation(before_parenthesis))
        return bool(self.pending)

    def take_parenthesis(self) -> bool:
        edge = None
        while self.has_more(before_parenthesis=True):
            token = self.take()
            if token.text == "(":
                return True
            if token.text:
                self.pending.append(token)
                break
            if edge is None or edge.space is None or (not edge.space and token.space is None):
                edge = token
        self.pending += [edge] if edge else []
        return False

    def take_arguments(self, name: str, last: int | None) -> list[list[Token]]:
        """The argument with the number `last` takes all the rest."""
        arguments: list[list[Token]] = [[]]
        depth = 0
        while self.has_more(before_parenthesis=False):
            token = self.take()
            depth += (token.text == "(") - (token.text == ")")
            if depth < 0:
                return [without_edges(argument) for argument in arguments]
            if token.text == "," and not depth and len(arguments) != last:
                arguments.append([])
            else:
                arguments[-1].append(token)
        raise SourceError(f"the arguments of the macro '{name}' have no closing ')'")


class Expander:
    """Expands one line, with any later ones that a call takes in."""

    def __init__(
        self, macros: Mapping[str, Macro | Builtin], budget: Budget, pragma: Callable[[str], None] | None = None
    ) -> None:
        """`pragma` obeys the string of a `_Pragma`. A directive has none."""
        self._pragma = pragma
        self._macros = macros
        self._budget = budget
        self._active: set[str] = set()  # The macros whose results are being scanned.
        self._depth = 0  # Of arguments.
        self._size = 0
        self._line = 0  # Of the outermost call.

    def expand(
        self, tokens: list[Token], continuation: Continuation | None = None, is_condition: bool = False
    ) -> list[Token]:
        source = _Input(tokens, self._active, continuation and partial(self._continue, continuation))
        result: list[Token] = []
        is_asked_about = False  # Whether the next name is the operand of `defined`.
        while source.pending:
            token = source.take()
            macro = self._macros.get(token.text)
            if macro and not token.is_final and not is_asked_about:
                result.append(self._replace(token, macro, source))
                continue
            result.append(token)
            if is_condition and token.text not in ("", "("):
                is_asked_about = token.text == "defined"
        return result

    def _continue(self, continuation: Continuation, before_parenthesis: bool) -> list[Token]:
        tokens = continuation(before_parenthesis)
        self._spend(tokens)
        return tokens

    def _replace(self, name: Token, macro: Macro | Builtin, source: _Input) -> Token:
        """Puts the macro's result back into `source`, and returns what stands where its name did."""
        if not self._active and not self._depth:
            self._line = name.line
        if name.text == "_Pragma" and self._pragma and not self._depth:
            self._pragma(self._pragma_string(source))
            return Token(";")  # gcc starts a new line.
        if not isinstance(macro, Macro):
            if (text := macro(name.line or self._line)) == name.text:
                return name
            source.pending += CLOSING_EDGE, Token(text)
            return Token("", name.space)
        if macro.parameters is not None and not source.take_parenthesis():
            return name
        last = len(macro.parameters or ()) if macro.is_variadic else None
        arguments = [] if macro.parameters is None else source.take_arguments(name.text, last)
        if len(self._active) + self._depth > NESTING_LIMIT:
            raise LimitError(f"macros nest deeper than the limit of {NESTING_LIMIT}")
        self._size += _LEAST_GROWTH
        self._budget.spend(_CALL_STEPS + len(macro.body) + 2 * sum(map(len, arguments)))
        tokens = MacroCall(name.text, macro, arguments, self._expand_argument, self._spend).substituted(macro.body)
        self._spend(tokens)
        self._active.add(name.text)
        source.pending += name.text, *reversed(tokens)
        return Token("", name.space)

    def _pragma_string(self, source: _Input) -> str:
        operand = source.take_arguments("_Pragma", 1)[0] if source.take_parenthesis() else []
        texts = [token.text for token in self._expand_argument(operand) if token.text]
        if len(texts) != 1 or not texts[0].endswith('"'):
            raise SourceError("_Pragma takes a string in parentheses")
        return texts[0]

    def _expand_argument(self, tokens: list[Token]) -> list[Token]:
        self._depth += 1
        expanded = self.expand(tokens)
        self._depth -= 1
        return expanded

    def _spend(self, tokens: Sequence[Token]) -> None:
        size = sum([len(text) + len(space or "") for text, space, _, _ in tokens])
        self._size += size
        if self._size > LINE_LIMIT:
            raise LimitError(f"the line expands to more than the limit of {LINE_LIMIT >> 20} MiB")
        self._budget.spend(len(tokens) + size // _CHARACTERS_IN_A_STEP)
