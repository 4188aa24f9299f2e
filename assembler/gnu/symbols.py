"""What the names in an expression mean: labels, numeric labels, `.`, and symbols given a value by `.set`."""

from collections import Counter
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from assembler.limits import NESTING_LIMIT, STATEMENT_LIMIT
from assembler.objects import Object, Symbol
from assembler.text.diagnostics import LimitError, SourceError
from assembler.text.expressions import GNU, Expression, Identifier, Operation, combine, substitute
from assembler.text.scanner import Scanner
from common.image import SourceLine

# In the names that we make up. They start with .L too, which keeps them out of the image.
_MARK = "\1"


class Relocatable(NamedTuple):
    """`symbol + addend - origin`: a value that only the linker can finish."""

    symbol: str
    addend: int = 0
    origin: str | None = None


Value = int | Relocatable


class UndefinedError(SourceError):
    """A symbol has no value, or none yet."""


def symbol_name(scanner: Scanner) -> str:
    name = scanner.peek(GNU.name)
    if not name or name[0][0].isdigit():
        raise scanner.expected("the name of a symbol")
    scanner.move_to(name.end())
    return name[0].strip('"')


class Symbols:
    """An expression is first bound, where it is written, and may then be evaluated at any later time."""

    def __init__(self, unit: Object) -> None:
        self.labels = unit.symbols
        self._sections = unit.sections
        self.complete = False  # Once it is, an unknown name is another object's.
        self.is_fragment = False  # Then so is a numeric label that is missing.
        self.latest: dict[str, str] = {}  # Each assignment makes a new variable; the first has the symbol's own name.
        self.aliases: dict[str, str] = {}  # The label from which each assigned address was taken, in order.
        self._definitions: dict[str, Expression] = {}
        self._assigned: dict[str, SourceLine] = {}  # The line of each variable that an assignment made.
        self._values: dict[str, Value] = {}
        self._formulas: dict[str, Expression] = {}  # From .eqv: unbound, so that each use binds them anew.
        self._numeric: Counter[str] = Counter()

    def __contains__(self, name: str) -> bool:
        return name in self.labels or name in self.latest

    def close(self) -> None:
        """Every label is now in its final place."""
        self.complete = True
        self._values.clear()

    def define_label(self, name: str, symbol: Symbol, column: int) -> None:
        if len(self.labels) > STATEMENT_LIMIT:
            raise LimitError("the source has more labels than the limit of 2 million statements", column)
        if name[0] in "0123456789":
            number = name.lstrip("0")
            self._numeric[number] += 1
            name = _numeric_name(number, self._numeric[number])
        elif name in self.latest:
            raise SourceError(f"'{name}' already has a value", column)
        self._refuse_label(name, column)
        self.labels[name] = symbol

    def anonymous_label(self, symbol: Symbol) -> str:
        name = _numeric_name("anonymous", len(self.labels))
        self.labels[name] = symbol
        return name

    def add_formula(self, name: str, expression: Expression) -> None:
        self._formulas[name] = expression

    def add_synonym(self, name: str, target: str) -> None:
        """Unlike an assignment, this makes no symbol."""
        self.latest[name] = name
        self._definitions[name] = Identifier(target, 0)

    def assign(self, name: str, bound: Expression, line: SourceLine, column: int) -> None:
        self._refuse_label(name, column)
        if name in self._formulas:
            raise SourceError(f"'{name}' already has a value", column)
        variable = f"{name}{_MARK}{len(self._definitions)}" if name in self.latest else name
        self.latest[name] = variable
        self._definitions[variable] = bound
        self._assigned[variable] = line
        if self.latest[name] != name:
            # A counter that a repeat steps must not become a chain as long as the repeat.
            with suppress(SourceError):
                self._value(Identifier(variable, column), 0)

    def _refuse_label(self, name: str, column: int) -> None:
        if first := self.labels.get(name):
            raise SourceError(f"'{name}' is already defined at {first.line.file}:{first.line.line}", column)

    def bind(self, expression: Expression, here: Symbol) -> Expression:
        """Fix the meaning of every name whose meaning changes along the source."""
        return substitute(expression, partial(self._meaning, here, {}))

    def _meaning(self, here: Symbol, formulas: dict[str, str], variable: Identifier) -> Expression:
        """`formulas` are those bound so far. Each is bound once, or a chain of them could double at every link."""
        name, column = variable
        if name == ".":
            return Identifier(self.anonymous_label(here), column)
        if name[0] in "0123456789":
            number = name[:-1].lstrip("0")
            count = self._numeric[number] + name.endswith("f")
            if not count and not self.is_fragment:
                raise SourceError(f"no label '{name[:-1]}:' comes before this", column)
            return Identifier(_numeric_name(number, count), column)
        if name in self._formulas:
            if name not in formulas:
                definition = substitute(self._formulas[name], partial(self._meaning, here, formulas))
                formulas[name] = f"{name}{_MARK}{len(self._definitions)}"
                self._definitions[formulas[name]] = definition
            return Identifier(formulas[name], column)
        if name not in self.latest:
            return variable
        definition = self._definitions[self.latest[name]]
        return definition if isinstance(definition, int) else Identifier(self.latest[name], column)

    def evaluate(self, bound: Expression, depth: int = 0) -> Value:
        if isinstance(bound, int):
            return bound
        if isinstance(bound, Identifier):
            return self._value(bound, depth)
        return self._operate(
            bound.sign, self.evaluate(bound.left, depth), self.evaluate(bound.right, depth), bound.column
        )

    def constant(self, bound: Expression, column: int) -> int:
        value = self.evaluate(bound)
        if isinstance(value, Relocatable):
            raise self._not_a_number("expected a number, not an address", column, value)
        return value

    def is_number(self, bound: Expression) -> bool:
        """Whether it is known to be one by now."""
        try:
            return isinstance(self.evaluate(bound), int)
        except SourceError:
            return False

    def decide_comparisons(self, bound: Expression) -> Expression:
        """To == and !=, a name with no value equals itself and nothing else: macros compare registers that way."""
        if not isinstance(bound, Operation):
            return bound
        sign, column = bound.sign, bound.column
        left, right = self.decide_comparisons(bound.left), self.decide_comparisons(bound.right)
        if sign in ("==", "!=", "<>"):
            names = self._undefined_name(left), self._undefined_name(right)
            if any(names):
                return combine(sign, int(names[0] == names[1]), 1, column)
        return combine(sign, left, right, column)

    def _undefined_name(self, bound: Expression) -> str | None:
        if isinstance(bound, Identifier) and bound.name not in self and bound.name not in self._definitions:
            return bound.name
        return None

    def _value(self, variable: Identifier, depth: int) -> Value:
        name, column = variable
        if name in self._definitions:
            if name not in self._values:
                self._values[name] = self._pinned(name, self._expand(variable, depth))
            return self._values[name]
        if name not in self.labels:
            if name in self._sections:
                start = _numeric_name(f"start of {name}", 0)
                self.labels[start] = Symbol(self._sections[name], 0, SourceLine("", 0, ""))
                return Relocatable(start)
            if not self.complete:
                raise UndefinedError(f"undefined symbol '{name}'", column)
            if _MARK in name and not self.is_fragment:
                raise SourceError(f"no label '{name[2:].partition(_MARK)[0] or 0}:' comes after this", column)
        elif self.labels[name].section is None:
            return self.labels[name].value
        return Relocatable(name)

    def _pinned(self, variable: str, value: Value) -> Value:
        """An assignment of an address makes a label of its own. It stays here when a weak original gives way."""
        if not self.complete or variable not in self._assigned or isinstance(value, int) or value.origin:
            return value
        if not (label := self.labels.get(value.symbol)):
            return value
        name = variable.partition(_MARK)[0]
        name = name if self.latest[name] == variable else f".L{_MARK}{variable}"
        self.labels[name] = Symbol(label.section, label.value + value.addend, self._assigned[variable])
        self.aliases[name] = value.symbol
        return Relocatable(name)

    def _expand(self, variable: Identifier, depth: int) -> Value:
        if depth > NESTING_LIMIT:
            name = variable.name.partition(_MARK)[0]
            raise SourceError(f"'{name}' is defined by itself, or nests deeper than the limit of {NESTING_LIMIT}")
        try:
            return self.evaluate(self._definitions[variable.name], depth + 1)
        except SourceError as error:
            error.column = variable.column  # The definition is on another line.
            raise

    def _operate(self, sign: str, left: Value, right: Value, column: int) -> Value:
        if isinstance(left, Relocatable) and isinstance(right, Relocatable) and not (left.origin or right.origin):
            first, second = self.labels.get(left.symbol), self.labels.get(right.symbol)
            if first and second and first.section is second.section and sign in ("-", "==", "!=", "<", "<=", ">", ">="):
                left, right = first.value + left.addend, second.value + right.addend
            elif second and sign == "-":
                return Relocatable(left.symbol, left.addend - right.addend, right.symbol)
        if isinstance(left, int) and isinstance(right, int):
            return self.evaluate(combine(sign, left, right, column))
        if sign == "+" and isinstance(left, int):
            left, right = right, left
        if sign in ("+", "-") and isinstance(left, Relocatable) and isinstance(right, int):
            return left._replace(addend=self.constant(combine(sign, left.addend, right, column), column))
        raise self._not_a_number(
            f"'{sign}' cannot be applied to an address that only the linker knows", column, left, right
        )

    def _not_a_number(self, cause: str, column: int, *values: Value) -> SourceError:
        for value in values:
            if isinstance(value, Relocatable) and value.symbol not in self.labels:
                return SourceError(f"undefined symbol '{value.symbol}'", column)
        return SourceError(cause, column)


def _numeric_name(number: str, count: int) -> str:
    return f".L{number}{_MARK}{count}"
