"""Compiled code must do what Python does with the same source, or be refused."""

from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator.native.host import host
from simulator.native.routines import CompiledMethod, Signature
from simulator.native.structs import Array, Board, Constant, Struct, Wired, cells_of, copy, filled, lay_out, listed
from simulator.native.subset import out_of_line
from simulator.native.subset.program import CompileError, translate

LIMIT = 7


class Log:
    def __init__(self):
        self.seen = []

    def saw(self, value):
        self.seen.append(value)


class Counter(Struct):
    count: int = 5

    def bump(self):
        self.count += 1
        return self.count


class Point(Struct):
    x: int
    y: Constant

    @property
    def sum(self):
        return self.x + self.y


def both(a, b):
    return a + b, a - b


class Sample(Struct):
    total: int
    points: Array[Point]
    numbers: Annotated[Array[int], 8]
    counter: Wired[Counter]
    log: Wired[Log]

    def arithmetic(self, a, b):
        self.numbers[0], self.numbers[1] = (a // b if b else 0), (a % b if b else 0)
        self.numbers[2] = a >> abs(b) ^ a << (b & 15)
        self.numbers[3] = -a * b | a & b
        self.numbers[4] = ~a * b.bit_length()
        return max(a, b, 3) - min(a, b) + bool(a) + int(not b)

    def logic(self, a, b):
        self.numbers[0] = a and b
        self.numbers[1] = a or self.counter.bump() or b
        self.numbers[2] = a < self.counter.bump() <= b != self.counter.bump()
        return (a == b) + (a > b) * 2 + (a >= 0 and b) * 4

    def loops(self, a, b):
        stop = b & 7
        for index in range(a & 3, stop):
            stop = 0  # A range has read its bounds.
            self.numbers[index] += index
            index += 2
            self.total += index
        for point in self.points:
            if point.y == a & 3:
                continue
            point.x, self.total = self.total + b, point.sum
        while True:
            if self.counter.bump() > LIMIT:
                break
        return self.total

    def calls(self, a, b):
        a, b = both(b, a)
        point = self.further(self.points[0], self.points[2]) if a > b else self.points[1]
        point.x = self.total = a
        self.log.saw(self.counter.bump())
        self.numbers[self.counter.bump() & 7] += self.counter.bump()
        return point.sum

    @out_of_line
    def further(self, one, other):
        if one.sum > other.sum:
            return one
        else:
            return other

    def true_division(self, a, b):
        return a / b

    def a_float(self, a, b):
        return a * 1.5

    def a_list(self, a, b):
        return [a, b][0]

    def a_step(self, a, b):
        for _ in range(a, b, 2):
            self.total += 1

    def a_constant_assigned(self, a, b):
        self.points[0].y = a

    def a_struct_as_a_condition(self, a, b):
        return a if self.counter else b

    def a_huge_number(self, a, b):
        return a & 0xFFFF_FFFF_FFFF_FFFF

    def recursion(self, a, b):
        return self.recursion(a, b)

    def no_return(self, a, b):
        if a:
            return b

    def identity(self, a, b):
        return a is b


def roots():
    return [lay_out(Counter()), lay_out(Sample(points=listed([(1, 0), (2, 1), (3, 2)])))]


def signature(method):
    return Signature((Counter, Sample), Sample, method, (int, int))


@pytest.mark.parametrize("method", ["arithmetic", "logic", "loops", "calls"])
def test_compiled_code_does_what_python_does(method):
    routine = CompiledMethod(
        signature(method), host().backend.optimise_and_compile(translate(*signature(method), "entry"))
    )
    numbers = st.integers(-9, 70) | st.integers(-(1 << 30), 1 << 30)

    @given(numbers, numbers)
    def check(a, b):
        plain, compiled = Board(roots(), [Log()]), Board(roots(), [Log()])
        assert routine(compiled, a, b) == getattr(plain[Sample], method)(a, b)
        assert compiled.cells == plain.cells
        assert (compiled[Log].seen, plain[Log].seen) == ([], [6] if method == "calls" else [])

    check()


@pytest.mark.parametrize(
    "method",
    [
        *("true_division", "a_float", "a_list", "a_step", "a_constant_assigned", "a_struct_as_a_condition"),
        *("a_huge_number", "recursion", "identity"),
    ],
)
def test_anything_else_is_refused_by_file_and_line(method):
    line = getattr(Sample, method).__code__.co_firstlineno + 1
    with pytest.raises(CompileError, match=rf"test_subset\.py:{line}: "):
        translate(*signature(method), "entry")


def test_a_function_must_return_a_value_on_every_path_or_none():
    with pytest.raises(CompileError, match="without returning a value"):
        translate(*signature("no_return"), "entry")


@pytest.mark.parametrize("index", [-1, 8])
def test_python_checks_every_index(index):
    sample = roots()[1]
    for array in (sample.numbers, sample.points):
        with pytest.raises(IndexError):
            array[index]


def test_a_copy_shares_nothing():
    sample = lay_out(Sample(points=filled(2)))
    other = copy(sample)
    other.points[1].x = 9
    assert (sample.points[1].x, other.points[1].x) == (0, 9)
    assert len(cells_of(other)) == 1 + 2 + 8 + 2 * 2


def test_a_wire_needs_exactly_one_part():
    with pytest.raises(TypeError, match="one Counter on its board, not 0"):
        Board(roots()[1:])[Sample].counter.bump()
