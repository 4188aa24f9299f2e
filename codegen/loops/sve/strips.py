"""Covers an axis with whole vectors and then with predicated ones, and loads and stores those."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from codegen.graph.sizes import Size, Unknown
from codegen.graph.tensors import DType
from codegen.loops.nests import Axis
from codegen.loops.sve.lanes import all_lanes, new_vector, sized
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Operand, Register
from codegen.machine.pointers import Pointer
from isa.registers import LONGEST_VECTOR, SHORTEST_VECTOR

_DOUBLEWORDS = Unknown(-1)  # in a vector: a run-time size like the kernel's own
_MEMORY_LETTERS = {1: "b", 2: "h", 4: "w", 8: "d"}
_REPEATED_REACH = range(64)  # of `ld1rw` and its kin, in elements


@dataclass(frozen=True)
class Strip:
    """That many `vectors` with lanes of `size` bytes, of which `active` has those that lie in the arrays.

    `cursors` has a pointer to the strip for each pointer of the axis.
    """

    size: int
    vectors: int
    active: Register
    cursors: Mapping[Pointer, Pointer]

    def load(self, pointer: Pointer, dtype: DType, index: int = 0, offset: Size = 0) -> Register:
        """The vector of this index, of those that start at `offset`. Its inactive lanes are zero."""
        operands = _listed(new_vector(), self.size), self.active.spelled("p#/z"), _address(pointer, index, offset)
        return pointer.code.define(f"ld1{_MEMORY_LETTERS[dtype.size]}", *operands, comment=pointer.name)

    def store(self, value: Register, pointer: Pointer, dtype: DType, index: int = 0, offset: Size = 0) -> None:
        operands = _listed(value, self.size), self.active.spelled("p#"), _address(pointer, index, offset)
        pointer.code.consume(f"st1{_MEMORY_LETTERS[dtype.size]}", *operands, comment=pointer.name)

    def following(self, axis: Axis) -> Axis:
        """Another axis, which moves the strip's pointers."""
        return Axis(axis.extent, {self.cursors[pointer]: stride for pointer, stride in axis.strides.items()})


def load_repeated(pointer: Pointer, dtype: DType, size: int, offset: Size = 0) -> Register:
    """One element, in every lane of `size` bytes."""
    code, address = pointer.code, pointer.at(offset, dtype.size, _REPEATED_REACH)
    operands = _listed(new_vector(), size), all_lanes(code).spelled("p#/z"), address
    return code.define(f"ld1r{_MEMORY_LETTERS[dtype.size]}", *operands, comment=f"{pointer.name}, repeated")


def first_lanes(code: Builder, count: Register, size: int) -> Register:
    return code.define("whilelo", sized(Register(Bank.PREDICATE), size), "xzr", count.x)


def vector_strips(code: Builder, axis: Axis, size: int, vectors: int, name: str) -> Iterator[Strip]:
    """Yields a strip of several whole vectors, in a loop, and then one of a single vector, in a loop over the rest.

    They have pointers of their own, so those of `axis` stay where they are.
    """
    extent, fewest, most = axis.extent, SHORTEST_VECTOR // 8 // size, LONGEST_VECTOR // 8 // size
    cursors = {pointer: pointer.fork() for pointer in axis.strides}
    if isinstance(extent, int) and extent <= fewest:
        if extent:
            yield Strip(size, 1, first_lanes(code, code.integer_constant(extent), size), cursors)
        return
    code.constant(_DOUBLEWORDS, lambda: code.define("cntd", Register(Bank.GENERAL).x))
    lanes = _DOUBLEWORDS * (8 // size)

    def move(count: Size) -> None:
        for pointer, stride in axis.strides.items():
            cursors[pointer].move(stride * count)

    def last_vectors(rest: Register) -> Iterator[Strip]:
        with code.use_up(rest, lanes, f"the rest of the {name}, a vector at a time"):
            yield Strip(size, 1, first_lanes(code, rest, size), cursors)
            move(lanes)

    if isinstance(extent, int) and extent < vectors * fewest:
        yield from last_vectors(code.materialize(extent))
        return
    comment = f"{extent} {name}, {f'{vectors} vectors' if vectors > 1 else 'a vector'} at a time"
    with code.loop(extent, comment, vectors * lanes) as counter:
        yield Strip(size, vectors, all_lanes(code), cursors)
        move(vectors * lanes)
    if not (isinstance(extent, int) and extent % (vectors * most) == 0):
        rest = code.define("adds", Register(Bank.GENERAL).x, counter.x, code.amount(vectors * lanes))
        with code.skip_if("eq"):
            yield from last_vectors(rest)


def _listed(register: Register, size: int) -> Operand:
    return register.spelled(f"{{{sized(register, size).spelling}}}")


def _address(pointer: Pointer, index: int, offset: Size) -> Operand:
    pointer.seek(offset)
    return Operand(pointer.register, f"[x#, #{index}, mul vl]" if index else "[x#]", array=pointer.array)
