"""The arithmetic in a CALL."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from codegen.graph.tensors import DTYPES, DType
from optab.calls.syntax import Syntax

CONSTANTS = {"inf": math.inf, "nan": math.nan}
_MOST_BITS = 128  # Of any step on the way.
_TOO_LARGE = f"this number is past the limit of {_MOST_BITS} bits"
_UNARY: dict[type[ast.AST], Callable[..., Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.inv,
}
_BINARY: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}


class Arithmetic:
    def __init__(self, syntax: Syntax, vary: Mapping[str, int]) -> None:
        self._error, self._vary = syntax.error, vary

    def integer(self, node: ast.expr) -> int:
        value = self.number(node)
        if not isinstance(value, int):
            raise self._error(f"expected a whole number, not {value}", node)
        return value

    def typed(self, dtype: DType, node: ast.expr) -> np.generic:
        value: int | float
        if dtype.is_float or dtype.is_complex:
            value = float(self.number(node, divides=True))
        else:
            value, (low, high) = self.integer(node), dtype.limits
            if not low <= value <= high:
                raise self._error(f"{value:,} does not fit in {dtype.name}, which holds {low:,} to {high:,}", node)
        with np.errstate(over="ignore"):
            number: np.generic = dtype.numpy.type(value)
        if math.isfinite(value) and not np.isfinite(number):
            raise self._error(f"{value:g} is too large for {dtype.name}; for an infinity, write inf", node)
        return number

    def number(self, node: ast.expr, divides: bool = False) -> int | float:
        """Unless it `divides`, `n / 2` is refused: as a double, it would go in another register than was meant."""
        match node:
            case ast.Constant(int() | float() as value):
                return self._bounded(value, node)
            case ast.Name(name):
                return self._bounded(self._named(name, node), node)
            case ast.UnaryOp(op, operand) if type(op) in _UNARY:
                return self._applied(_UNARY[type(op)], [self.number(operand, divides)], node)
            case ast.BinOp(left, op, right) if type(op) in _BINARY:
                a, b = self.number(left, divides), self.number(right, divides)
                if isinstance(a, int) and isinstance(b, int):
                    self._check_integers(a, b, node, divides)
                return self._applied(_BINARY[type(op)], [a, b], node)
        raise self._error("expected a number here, such as 64, 4 * n + 1 or 1.5", node)

    def _named(self, name: str, node: ast.expr) -> int | float:
        if name in DTYPES:
            raise self._error(f"{name} is a type; write {name}[64] for an array, or {name}(1) for a number", node)
        if name in CONSTANTS:
            return CONSTANTS[name]
        if name not in self._vary:
            advice = (
                "a null pointer is None"
                if name.lower() in ("null", "nullptr", "nil", "none")
                else f"give it one with --vary {name}=64"
            )
            raise self._error(f"{name} has no value; {advice}", node)
        return operator.index(self._vary[name])

    def _check_integers(self, a: int, b: int, node: ast.BinOp, divides: bool) -> None:
        is_power = isinstance(node.op, ast.Pow)
        if isinstance(node.op, ast.Div) and not divides:
            raise self._error("/ gives a fraction; write // for a whole number, or put it inside f32() or f64()", node)
        if is_power and b < 0 and not divides:
            raise self._error("a negative power gives a fraction; put it inside f32() or f64()", node)
        if b > _MOST_BITS and ((is_power and abs(a) > 1) or isinstance(node.op, ast.LShift)):
            raise self._error(_TOO_LARGE, node)

    def _applied(self, function: Callable[..., Any], operands: list[int | float], node: ast.expr) -> int | float:
        try:
            value = function(*operands)
        except ZeroDivisionError:
            raise self._error("division by zero", node) from None
        except OverflowError:
            raise self._error("this number is too large for a double", node) from None
        except TypeError:
            raise self._error("this operator takes whole numbers", node) from None
        except ValueError:
            raise self._error("a shift cannot be negative", node) from None
        if isinstance(value, complex):
            raise self._error("this power is not a real number", node)
        return self._bounded(value, node)

    def _bounded(self, value: int | float, node: ast.expr) -> int | float:
        if isinstance(value, int) and value.bit_length() > _MOST_BITS:
            raise self._error(_TOO_LARGE, node)
        return value
