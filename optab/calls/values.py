"""Turns a CALL's syntax tree into the values that `Machine.call` takes."""

import ast
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from codegen.graph.tensors import DTYPES, DType, TensorType, TooLarge, dtype_from_numpy
from optab.arguments import VECTOR_SIZES, vector
from optab.calls.contents import default_range, fill_randomly
from optab.calls.numbers import Arithmetic
from optab.calls.syntax import Syntax
from simulator.process.arguments import ByValue, Interior, Struct
from simulator.process.structs import LARGEST_STRUCT

# An example of each function, which also shows how many arguments it takes.
FUNCTIONS = {
    "zeros": "zeros(f32[n])",
    "full": "full(f32[n], 1)",
    "random": "random(u8[n], 0, 65)",
    "array": 'array("x.npy")',
    "struct": "struct(n, f32[n])",
    "by_value": "by_value(struct(n, n))",
    "vector": "vector(f32[4])",
}
_C_TYPES = {"float": "f32", "double": "f64", "int": "i32", "char": "u8", "long": "i64", "size_t": "u64"}
_SPELLINGS = _C_TYPES | {each.numpy_name + end: name for name, each in DTYPES.items() for end in ("", "_t")}


class Values:
    """Without a `seed` it only checks the call: its arrays then have their shapes, but take no memory."""

    def __init__(
        self, syntax: Syntax, files: Mapping[str, NDArray[Any]], vary: Mapping[str, int], room: int, seed: int | None
    ) -> None:
        self._error, self._files, self._seed = syntax.error, files, seed
        self._numbers = Arithmetic(syntax, vary)
        self._room, self._used, self._made = room, 0, 0
        self._named: dict[str, NDArray[Any]] = {}
        self._views: dict[int, NDArray[Any]] = {}  # By identity.

    def argument(self, node: ast.expr) -> object:
        value = self._value(node)
        if isinstance(value, ByValue) and not isinstance(value.content, Struct):
            raise self._error("C passes an array by value only as a struct's member", node)
        return value

    def _value(self, node: ast.expr) -> object:
        match node:
            case ast.Constant(None | bytes() as value):
                return value
            case ast.Constant(str() as text):
                if any("\ud800" <= each <= "\udfff" for each in text):
                    raise self._error('UTF-8 has no surrogates; write bytes, as in b"\\xff"', node)
                return text
            case ast.List(entries):
                return list(map(self._entry, entries))
            case ast.Call(ast.Name("struct"), []):
                raise self._error(f"a struct needs a member, as in {FUNCTIONS['struct']}", node)
            case ast.Call(ast.Name("struct"), members):
                return Struct(tuple(map(self._value, members)))
            case ast.Call(ast.Name("by_value")):
                return self._by_value(*self._operands(node))
            case ast.Call(ast.Name("vector")):
                return self._vector(*self._operands(node))
            case ast.Call(ast.Name(name)) if name in DTYPES:
                return self._numbers.typed(DTYPES[name], *self._operands(node))
            case ast.BinOp(op=ast.Add() | ast.Sub()) if self._is_pointer(node):
                array, offset = self._pointer(node)
                if not 0 <= offset <= array.nbytes:
                    raise self._error(f"byte {offset:,} is outside the array, which has {array.nbytes:,}", node)
                return Interior(array, offset)
            case _ if self._is_pointer(node):
                return self._array(node)
            case ast.Constant() | ast.Name() | ast.UnaryOp() | ast.BinOp():
                number = self._numbers.number(node)
                if isinstance(number, int) and not -(1 << 63) <= number < 1 << 64:
                    raise self._error(f"{number:,} does not fit in 64 bits", node)
                return number
        raise self._error('expected an argument, such as n, f32(2), f32[n], "text", None, struct(...) or [...]', node)

    def _operands(self, node: ast.Call) -> list[ast.expr]:
        assert isinstance(node.func, ast.Name)
        name = node.func.id
        example = FUNCTIONS.get(name, f"{name}(1)")
        count = 1 if name == "by_value" else example.count(",") + 1
        if len(node.args) != count:
            raise self._error(f"{name} takes {count} argument{'s' * (count > 1)}, as in {example}", node)
        return node.args

    def _entry(self, node: ast.expr) -> object:
        value = self._value(node)
        if not isinstance(value, np.ndarray | Interior | Struct | list | str | bytes | None):
            raise self._error("a table holds pointers; for numbers, write struct(...) or an array", node)
        return value

    def _by_value(self, node: ast.expr) -> ByValue:
        content = self._value(node)
        if not isinstance(content, Struct | np.ndarray):
            raise self._error(f"by_value takes a struct or an array, as in {FUNCTIONS['by_value']}", node)
        if isinstance(content, np.ndarray) and not 0 < content.nbytes <= LARGEST_STRUCT:
            raise self._error(f"an array by value has from 1 byte to {LARGEST_STRUCT >> 20} MiB", node)
        return ByValue(content)

    def _vector(self, node: ast.expr) -> object:
        array = self._array(node)
        if array.nbytes not in VECTOR_SIZES:
            raise self._error(f"a vector has 8 or 16 bytes, and this has {array.nbytes:,}", node)
        return vector(array)

    def _is_pointer(self, node: ast.expr) -> bool:
        match node:
            case ast.BinOp(left, ast.Add() | ast.Sub(), right):
                return self._is_pointer(left) or self._is_pointer(right)
            case ast.Name(name):
                return name in self._named
            case ast.Call(ast.Name(name)):
                return name not in DTYPES
        return isinstance(node, ast.Subscript | ast.Attribute | ast.NamedExpr)

    def _pointer(self, node: ast.expr) -> tuple[NDArray[Any], int]:
        """An array, and an offset in bytes."""
        match node:
            case ast.BinOp(left, ast.Add() | ast.Sub() as op, right) if self._is_pointer(left):
                (array, offset), step = self._pointer(left), self._numbers.integer(right)
                return array, offset + (step if isinstance(op, ast.Add) else -step)
            case ast.BinOp(left, ast.Add(), right):
                step, (array, offset) = self._numbers.integer(left), self._pointer(right)
                return array, offset + step
        if id(array := self._array(node)) in self._views:
            raise self._error("an offset goes with a whole array, and not with a view", node)
        return array, 0

    def _array(self, node: ast.expr) -> NDArray[Any]:
        match node:
            case ast.Name(name) if name in self._named:
                return self._named[name]
            case ast.NamedExpr(ast.Name(name) as target, value):
                if name in self._named or name in DTYPES:
                    raise self._error(f"the name {name} is taken", target)
                return self._named.setdefault(name, self._array(value))
            case ast.Subscript(ast.Name(name)) if name not in self._named:
                array, dtype = self._new(node)
                return self._random(array, dtype, *default_range(dtype))
            case ast.Subscript(whole, index):
                return self._noted(self._view(self._array(whole), index))
            case ast.Attribute(whole, "T"):
                return self._noted(self._array(whole).T)
            case ast.Call(ast.Name("zeros")):
                return self._new(*self._operands(node))[0]
            case ast.Call(ast.Name("full")):
                shape, value = self._operands(node)
                array, dtype = self._new(shape)
                return self._filled(array, self._numbers.typed(dtype, value))
            case ast.Call(ast.Name("random")):
                shape, low, high = self._operands(node)
                array, dtype = self._new(shape)
                return self._random(array, dtype, *self._range(dtype, low, high))
            case ast.Call(ast.Name("array"), [ast.Constant(str() as path)]):
                saved = self._files[path]
                order = saved if saved.flags.c_contiguous else saved.T
                array = self._filled(self._allocated(order.shape, dtype_from_numpy(saved.dtype.name), node), order)
                return array if order is saved else array.T
            case ast.Call(ast.Name("array")):
                raise self._error(f"array takes a file's name in quotes, as in {FUNCTIONS['array']}", node)
            case ast.Call(ast.Name(name) as function) if name not in FUNCTIONS and name not in DTYPES:
                raise self._unknown("function or type", name, [*FUNCTIONS, *DTYPES], function)
        raise self._error("expected an array here, such as f32[n] or zeros(u8[m, k])", node)

    def _new(self, node: ast.expr) -> tuple[NDArray[Any], DType]:
        """The zeros for a type such as `f32[m, k]`."""
        if not (isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name)):
            raise self._error("expected a type and its sizes here, such as f32[n] or u8[m, k]", node)
        if node.value.id not in DTYPES:
            raise self._unknown("type", node.value.id, list(DTYPES), node.value)
        dtype = DTYPES[node.value.id]
        return self._allocated(tuple(map(self._size, _items(node.slice))), dtype, node), dtype

    def _size(self, node: ast.expr) -> int:
        if (size := self._numbers.integer(node)) < 0:
            raise self._error(f"a size cannot be negative, and this is {size:,}", node)
        return int(size)

    def _allocated(self, shape: tuple[int, ...], dtype: DType, node: ast.expr) -> NDArray[Any]:
        try:
            self._used += TensorType(shape, dtype).nbytes
        except TooLarge as error:
            raise self._error(str(error), node) from None
        if self._used > self._room:
            raise self._error(f"the arrays pass the limit of {self._room >> 20:,} MiB of guest memory", node)
        self._made += 1
        if self._seed is None:
            return np.ndarray(shape, dtype.numpy, bytes(dtype.size), strides=[0] * len(shape))
        return np.zeros(shape, dtype.numpy)

    def _filled(self, array: NDArray[Any], content: object) -> NDArray[Any]:
        if self._seed is not None:
            array[...] = content
        return array

    def _random(self, array: NDArray[Any], dtype: DType, low: Any, high: Any) -> NDArray[Any]:
        if self._seed is not None:
            fill_randomly(array, dtype, low, high, (self._seed, self._made))
        return array

    def _range(self, dtype: DType, first: ast.expr, second: ast.expr) -> tuple[Any, Any]:
        low, high = (self._numbers.typed(dtype, first).item().real, 0)
        if dtype.is_float or dtype.is_complex:
            high = self._numbers.typed(dtype, second).item().real
        elif (high := self._numbers.integer(second)) > dtype.limits[1] + 1:
            raise self._error(f"the range of {dtype.name} ends at {dtype.limits[1] + 1:,}", second)
        if not -math.inf < low < high < math.inf:
            raise self._error(f"the range from {low} up to {high} must be finite, and not empty", second)
        return low, high

    def _noted(self, view: NDArray[Any]) -> NDArray[Any]:
        return self._views.setdefault(id(view), view)

    def _view(self, array: NDArray[Any], index: ast.expr) -> NDArray[Any]:
        cuts: list[slice | int] = []
        for axis, item in enumerate(_items(index)):
            if axis == array.ndim:
                raise self._error(f"the array has no more than {array.ndim} dimension{'s' * (array.ndim != 1)}", item)
            if not isinstance(item, ast.Slice):
                raise self._error(
                    "a view takes slices, as in f32[m, k][:, :8]; the sizes go in one pair of brackets", item
                )
            start, stop, step = (each and self._numbers.integer(each) for each in (item.lower, item.upper, item.step))
            if step == 0:
                raise self._error("a slice's step cannot be zero", item)
            cuts.append(slice(start, stop, step))
        return array[(*cuts, ...)]

    def _unknown(self, noun: str, name: str, known: list[str], node: ast.expr) -> Exception:
        from isa.diagnosis import closest  # It loads the table.

        close = _SPELLINGS.get(name) or closest(name, known)
        advice = f"did you mean {close}?" if close else f"there are {' '.join(known)}"
        return self._error(f"no {noun} is called {name}; {advice}", node)


def _items(index: ast.expr) -> list[ast.expr]:
    return index.elts if isinstance(index, ast.Tuple) else [index]
