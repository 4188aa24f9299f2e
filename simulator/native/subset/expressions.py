"""Compiles the expressions of one function."""

import ast
import builtins
from collections.abc import Callable, Sequence
from functools import partial, reduce
from types import FunctionType, ModuleType
from typing import Protocol

from simulator.native.ir import I64, Function
from simulator.native.structs import FieldKind, Struct, StructField, locate
from simulator.native.subset.values import (
    Elements,
    Evaluated,
    Known,
    Listener,
    Lvalue,
    Method,
    OutsideSubset,
    Scalar,
    ScalarType,
    ir_type,
)

_OPERATORS = {
    **{ast.Add: "add nsw", ast.Sub: "sub nsw", ast.Mult: "mul nsw"},
    **{ast.LShift: "shl", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"},
}
_COMPARISONS = {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "slt", ast.LtE: "sle", ast.Gt: "sgt", ast.GtE: "sge"}
_INVARIANT = ", !invariant.load !{}"
ZERO, ONE = Scalar("0"), Scalar("1")


class Callees(Protocol):
    roots: tuple[type, ...]

    def call(self, code: Function, function: Callable[..., object], arguments: Sequence[Scalar]) -> Evaluated: ...

    def alias_tag(self, field: StructField) -> str: ...


class Expressions:
    """Local variables live in stack slots, which LLVM turns into registers."""

    def __init__(self, program: Callees, code: Function, function: Callable[..., object]) -> None:
        self.program, self.code = program, code
        self.variables: dict[str, Lvalue] = {}
        self._function = function

    def value(self, node: ast.expr) -> Evaluated:
        match node:
            case ast.Constant(int() as constant):
                return _known(constant)
            case ast.Name(name) if name in self._function.__code__.co_varnames:
                return self.load(self.cell(node))
            case ast.Name(name) if name in self._function.__globals__ or name in vars(builtins):
                return _known(self._function.__globals__.get(name, vars(builtins).get(name)))
            case ast.Attribute(owner, name):
                return self._attribute(self.value(owner), name)
            case ast.Subscript(array, index):
                return self.element(self.elements(array), self.integer(index))
            case ast.Tuple(items):
                return [self.scalar(item) for item in items]
            case ast.BinOp(left, operator, right):
                return self.arithmetic(operator, self.integer(left), self.integer(right))
            case ast.UnaryOp(ast.Not(), operand):
                return self._compare("eq", self.integer(operand), ZERO)
            case ast.UnaryOp(ast.USub(), operand):
                return self.arithmetic(ast.Sub(), ZERO, self.integer(operand))
            case ast.UnaryOp(ast.Invert(), operand):
                return self.arithmetic(ast.BitXor(), self.integer(operand), Scalar("-1"))
            case ast.BoolOp(operator, operands):
                return self._short_circuit(isinstance(operator, ast.And), operands)
            case ast.Compare(left, operators, rights):
                return self._chain(self.integer(left), operators, rights)
            case ast.IfExp(test, then, otherwise):
                return self._choose(self.integer(test), partial(self.scalar, then), partial(self.scalar, otherwise))
            case ast.Call(ast.Attribute(number, "bit_length"), [], []):
                self.code.module.require("ctlz", lambda: "declare i64 @llvm.ctlz.i64(i64, i1)")
                zeros = self._define(f"call i64 @llvm.ctlz.i64({self._magnitude(self.integer(number))}, i1 false)")
                return self.arithmetic(ast.Sub(), Scalar("64"), zeros)
            case ast.Call(callee, arguments, []):
                return self._call(self.value(callee), arguments)
        raise OutsideSubset(f"cannot compile `{ast.unparse(node)}`")

    def scalar(self, node: ast.expr) -> Scalar:
        if isinstance(value := self.value(node), Scalar):
            return value
        raise OutsideSubset(f"`{ast.unparse(node)}` is neither an integer nor a struct")

    def integer(self, node: ast.expr) -> Scalar:
        if (value := self.scalar(node)).type is int:
            return value
        raise OutsideSubset(f"`{ast.unparse(node)}` is not an integer")

    def elements(self, node: ast.expr) -> Elements:
        if isinstance(value := self.value(node), Elements):
            return value
        raise OutsideSubset(f"`{ast.unparse(node)}` is not an array")

    def cell(self, node: ast.expr) -> Lvalue:
        match node:
            case ast.Name(name) if name in self.variables:
                return self.variables[name]
            case ast.Attribute(owner, name):
                struct = self.scalar(owner)
                field = getattr(struct.type, "FIELDS", {}).get(name)
                if field and field.kind is FieldKind.NUMBER:
                    return Lvalue(self._offset(struct.name, field.offset), int, self.program.alias_tag(field))
            case ast.Subscript(array, index):
                elements = self.elements(array)
                if elements.field.type is int:
                    return self._number_in(elements, self.integer(index))
        raise OutsideSubset(f"`{ast.unparse(node)}` is not a variable")

    def element(self, array: Elements, index: Scalar) -> Scalar:
        if array.field.type is int:
            return self.load(self._number_in(array, index))
        address = f"getelementptr inbounds [{array.field.stride} x i64], ptr {array.start}, {index}"
        return self._define(address, array.field.type)

    def new_variable(self, type: ScalarType = int) -> Lvalue:
        name = f"%{self.code.fresh()}"
        self.code.lines.insert(2, f"{name} = alloca {ir_type(type)}")  # in the entry block
        return Lvalue(name, type)

    def load(self, cell: Lvalue) -> Scalar:
        return self._define(f"load {ir_type(cell.type)}, ptr {cell.pointer}{cell.metadata}", cell.type)

    def store(self, cell: Lvalue, value: Scalar) -> None:
        if value.type is not cell.type:
            raise OutsideSubset(f"one variable cannot hold both {cell.type.__name__} and {value.type.__name__}")
        self.code.emit(f"store {value}, ptr {cell.pointer}{cell.metadata}")

    def branch(self, condition: Scalar, then: str, otherwise: str) -> None:
        holds = self._define(f"icmp ne {condition}, 0")
        self.code.emit(f"br i1 {holds.name}, label %{then}, label %{otherwise}")

    def jump(self, label: str, then_start: str) -> None:
        self.code.emit(f"br label %{label}")
        self.code.start(then_start)

    def arithmetic(self, operator: ast.operator, a: Scalar, b: Scalar) -> Scalar:
        if type(operator) in _OPERATORS:
            return self._define(f"{_OPERATORS[type(operator)]} {a}, {b.name}")
        if isinstance(operator, ast.RShift):
            return self._define(f"ashr {a}, {self._intrinsic('umin', b, Scalar('63')).name}")
        if not isinstance(operator, ast.FloorDiv | ast.Mod):
            raise OutsideSubset(f"cannot compile the operator {type(operator).__name__}")
        # LLVM rounds a quotient towards zero, and Python rounds it down.
        quotient, remainder = self._define(f"sdiv {a}, {b.name}"), self._define(f"srem {a}, {b.name}")
        signs_differ = self._compare("slt", self.arithmetic(ast.BitXor(), remainder, b), ZERO)
        too_high = self.arithmetic(ast.BitAnd(), signs_differ, self._compare("ne", remainder, ZERO))
        if isinstance(operator, ast.FloorDiv):
            return self.arithmetic(ast.Sub(), quotient, too_high)
        return self.arithmetic(ast.Add(), remainder, self.arithmetic(ast.Mult(), too_high, b))

    def less(self, a: Scalar, b: Scalar) -> Scalar:
        return self._compare("slt", a, b)

    def _compare(self, predicate: str, a: Scalar, b: Scalar) -> Scalar:
        return self._define(f"zext i1 {self._define(f'icmp {predicate} {a}, {b.name}').name} to i64")

    def _chain(self, left: Scalar, operators: Sequence[ast.cmpop], rights: Sequence[ast.expr]) -> Scalar:
        if type(operators[0]) not in _COMPARISONS:
            raise OutsideSubset(f"cannot compile the comparison {type(operators[0]).__name__}")
        right = self.integer(rights[0])
        holds = self._compare(_COMPARISONS[type(operators[0])], left, right)
        if len(operators) == 1:
            return holds
        return self._choose(holds, partial(self._chain, right, operators[1:], rights[1:]), lambda: ZERO)

    def _short_circuit(self, needs_all: bool, operands: Sequence[ast.expr]) -> Scalar:
        first = self.integer(operands[0])
        if len(operands) == 1:
            return first
        rest = partial(self._short_circuit, needs_all, operands[1:])
        return self._choose(first, rest, lambda: first) if needs_all else self._choose(first, lambda: first, rest)

    def _choose(self, condition: Scalar, then: Callable[[], Scalar], otherwise: Callable[[], Scalar]) -> Scalar:
        yes, no, after = (self.code.fresh() for _ in range(3))
        self.branch(condition, yes, no)
        self.code.start(yes)
        value = then()
        result = self.new_variable(value.type)
        self.store(result, value)
        self.jump(after, no)
        self.store(result, otherwise())
        self.jump(after, after)
        return self.load(result)

    def _attribute(self, owner: Evaluated, name: str) -> Evaluated:
        match owner:
            case Listener():
                return owner
            case Known(ModuleType() as module):
                return _known(getattr(module, name))
            case Scalar(pointer, cls) if issubclass(cls, Struct):
                if name in cls.FIELDS:
                    return self._field(pointer, cls.FIELDS[name])
                member = getattr(cls, name, None)
                if isinstance(member, property) and isinstance(member.fget, FunctionType):
                    return self.program.call(self.code, member.fget, [owner])
                if isinstance(member, FunctionType):
                    return Method(member, owner)
        raise OutsideSubset(f"cannot compile the attribute `{name}`")

    def _field(self, struct: str, field: StructField) -> Evaluated:
        pointer = self._offset(struct, field.offset)
        match field.kind:
            case FieldKind.NUMBER:
                return self.load(Lvalue(pointer, int, self.program.alias_tag(field)))
            case FieldKind.CONSTANT:
                return self.load(Lvalue(pointer, int, _INVARIANT))
            case FieldKind.STRUCT:
                return Scalar(pointer, field.type)
            case FieldKind.ARRAY if field.length:
                return Elements(field, pointer, Scalar(str(field.length)))
            case FieldKind.ARRAY:
                distance, length = (self.load(Lvalue(self._offset(pointer, at), int, _INVARIANT)) for at in (0, 1))
                return Elements(field, self._offset(pointer, distance.name), length)
        if not issubclass(field.type, Struct):
            return Listener()
        root, offset, cls = locate(self.program.roots, field.type)
        return Scalar(self._offset(self.load(Lvalue(self._offset("%board", root), cls, _INVARIANT)).name, offset), cls)

    def _call(self, callee: Evaluated, arguments: Sequence[ast.expr]) -> Evaluated:
        match callee, arguments:
            case Known(builtins.len), [array]:
                return self.elements(array).length
            case Known(builtins.min | builtins.max as function), [_, _, *_]:
                name = "smin" if function is min else "smax"
                return reduce(partial(self._intrinsic, name), [self.integer(each) for each in arguments])
            case Known(builtins.abs), [argument]:
                return self._magnitude(self.integer(argument))
            case Known(builtins.int), [argument]:
                return self.integer(argument)
            case Known(builtins.bool), [argument]:
                return self._compare("ne", self.integer(argument), ZERO)
        values = [self.scalar(each) for each in arguments]
        match callee:
            case Listener():
                return []
            case Method(method, receiver):
                return self.program.call(self.code, method, [receiver, *values])
            case Known(FunctionType() as plain):
                return self.program.call(self.code, plain, values)
        raise OutsideSubset("cannot compile this call")

    def _magnitude(self, number: Scalar) -> Scalar:
        return self._intrinsic("smax", number, self.arithmetic(ast.Sub(), ZERO, number))

    def _number_in(self, array: Elements, index: Scalar) -> Lvalue:
        return Lvalue(self._offset(array.start, index.name), int, self.program.alias_tag(array.field))

    def _offset(self, pointer: str, cells: int | str) -> str:
        return self._define(f"getelementptr inbounds i64, ptr {pointer}, i64 {cells}").name if cells else pointer

    def _intrinsic(self, name: str, a: Scalar, b: Scalar) -> Scalar:
        self.code.module.require(name, lambda: f"declare i64 @llvm.{name}.i64(i64, i64)")
        return self._define(f"call i64 @llvm.{name}.i64({a}, {b})")

    def _define(self, instruction: str, type: ScalarType = int) -> Scalar:
        return Scalar(self.code.define(I64, instruction).name, type)


def _known(value: object) -> Evaluated:
    if not isinstance(value, int):
        return Known(value)
    if not -(1 << 63) <= value < 1 << 63:
        raise OutsideSubset(f"{value} does not fit in 64 bits")
    return Scalar(str(int(value)))
