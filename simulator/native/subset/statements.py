"""Compiles the statements of one function."""

import ast
from collections.abc import Callable, Sequence

from simulator.native.subset.expressions import ONE, ZERO, Expressions
from simulator.native.subset.values import Evaluated, Known, OutsideSubset, Scalar, ir_type

Result = type | tuple[type, ...]  # what a function returns; None is the empty tuple


class Statements:
    def __init__(self, expressions: Expressions) -> None:
        self.result: Result | None = None
        self.line = 0  # of the statement being compiled
        self._expressions, self._code = expressions, expressions.code
        self._loops: list[tuple[str, str]] = []  # where `continue` and `break` go

    def function(self, body: Sequence[ast.stmt]) -> None:
        self._block(body)
        if self.result in (None, ()):
            self._return([])
        elif not _returns(body):
            raise OutsideSubset("the function can end without returning a value")
        self._code.emit("unreachable")

    def define(self, name: str, value: Scalar) -> None:
        variables = self._expressions.variables
        if name not in variables:
            variables[name] = self._expressions.new_variable(value.type)
        self._expressions.store(variables[name], value)

    def _block(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self.line = statement.lineno
            self._statement(statement)

    def _statement(self, statement: ast.stmt) -> None:
        expressions = self._expressions
        match statement:
            case ast.Pass() | ast.Expr(ast.Constant(str())):
                pass
            case ast.Expr(expression):
                expressions.value(expression)
            case ast.Assign(targets, source):
                value = expressions.value(source)
                for target in targets:
                    self._assign(target, value)
            case ast.AugAssign(target, operator, source):
                cell = expressions.cell(target)
                old = expressions.load(cell)
                expressions.store(cell, expressions.arithmetic(operator, old, expressions.integer(source)))
            case ast.If(test, then, otherwise):
                self._if(expressions.integer(test), then, otherwise)
            case ast.While(test, body, []):
                self._loop(lambda: expressions.integer(test), lambda: self._block(body), lambda: None)
            case ast.For(target, source, body, []):
                self._for(target, source, body)
            case ast.Continue() | ast.Break():
                expressions.jump(self._loops[-1][isinstance(statement, ast.Break)], self._code.fresh())
            case ast.Return(result):
                self._return(expressions.value(result) if result else [])
            case _:
                raise OutsideSubset(f"cannot compile `{ast.unparse(statement).splitlines()[0]}`")

    def _assign(self, target: ast.expr, value: Evaluated) -> None:
        match target, value:
            case ast.Tuple(targets), list(values) if len(targets) == len(values):
                for pair in zip(targets, values, strict=True):
                    self._assign(*pair)
            case ast.Name(name), Scalar() as scalar:
                self.define(name, scalar)
            case _, Scalar() as scalar:
                self._expressions.store(self._expressions.cell(target), scalar)
            case _:
                raise OutsideSubset(f"cannot assign this to `{ast.unparse(target)}`")

    def _if(self, condition: Scalar, then: Sequence[ast.stmt], otherwise: Sequence[ast.stmt]) -> None:
        yes, no, after = (self._code.fresh() for _ in range(3))
        self._expressions.branch(condition, yes, no)
        self._code.start(yes)
        self._block(then)
        self._expressions.jump(after, no)
        self._block(otherwise)
        self._expressions.jump(after, after)

    def _for(self, target: ast.expr, source: ast.expr, body: Sequence[ast.stmt]) -> None:
        expressions, array = self._expressions, None
        match source:
            case ast.Call(callee, [_] | [_, _] as bounds, []) if expressions.value(callee) == Known(range):
                start, stop = [ZERO, *map(expressions.integer, bounds)][-2:]
            case _:
                array = expressions.elements(source)
                start, stop = ZERO, array.length
        counter = expressions.new_variable()
        expressions.store(counter, start)

        def trip() -> None:
            index = expressions.load(counter)
            self._assign(target, expressions.element(array, index) if array else index)
            self._block(body)

        def step() -> None:
            expressions.store(counter, expressions.arithmetic(ast.Add(), expressions.load(counter), ONE))

        self._loop(lambda: expressions.less(expressions.load(counter), stop), trip, step)

    def _loop(self, goes_on: Callable[[], Scalar], trip: Callable[[], None], step: Callable[[], None]) -> None:
        test, body, latch, after = (self._code.fresh() for _ in range(4))
        self._expressions.jump(test, test)
        self._expressions.branch(goes_on(), body, after)
        self._code.start(body)
        self._loops.append((latch, after))
        trip()
        self._loops.pop()
        self._expressions.jump(latch, latch)
        step()
        self._expressions.jump(test, after)

    def _return(self, value: Evaluated) -> None:
        if isinstance(value, Scalar):
            result: Result = value.type
            returned = value.name
        elif isinstance(value, list):
            result, returned = tuple(each.type for each in value), "poison"
            for index, each in enumerate(value):
                name = f"%{self._code.fresh()}"
                self._code.emit(f"{name} = insertvalue {result_type(result)} {returned}, {each}, {index}")
                returned = name
        else:
            raise OutsideSubset("a function returns integers and structs only")
        if self.result not in (None, result):
            raise OutsideSubset("the function returns values of two types")
        self.result = result
        self._code.emit(f"ret {result_type(result)} {returned}")
        self._code.start(self._code.fresh())


def result_type(result: Result) -> str:
    return f"{{{', '.join(map(ir_type, result))}}}" if isinstance(result, tuple) else ir_type(result)


def _returns(body: Sequence[ast.stmt]) -> bool:
    """Whether every way through these statements ends in a `return`."""
    match body:
        case [*_, ast.If(_, then, otherwise)]:
            return _returns(then) and _returns(otherwise)
    return bool(body) and isinstance(body[-1], ast.Return)
