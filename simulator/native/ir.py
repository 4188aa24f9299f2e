"""Writes LLVM IR as text, which is several times faster than building llvmlite's objects."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import NamedTuple

from isa.operands.base import sign_extend

UNLIKELY = "!prof !0"
_FLOATS = {16: "half", 32: "float", 64: "double"}


class Untranslatable(Exception):
    """The host cannot do this exactly, so the instruction is left to the interpreter."""


class Type(NamedTuple):
    bits: int
    lanes: int = 1
    floating: bool = False

    def __str__(self) -> str:
        lane = _FLOATS[self.bits] if self.floating else f"i{self.bits}"
        return lane if self.lanes == 1 else f"<{self.lanes} x {lane}>"

    @property
    def size(self) -> int:
        return self.bits * self.lanes

    @property
    def mangled(self) -> str:
        return f"v{self.lanes}" * (self.lanes > 1) + f"{'f' if self.floating else 'i'}{self.bits}"

    def of(self, bits: int, floating: bool = False) -> "Type":
        """As many lanes, of another kind."""
        return Type(bits, self.lanes, floating)


I1, I8, I64 = Type(1), Type(8), Type(64)


class Term(NamedTuple):
    """An IR value. `str()` gives it with its type."""

    name: str
    type: Type

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def number(value: int, type: Type = I64) -> Term:
    signed = sign_extend(value, type.bits)
    return Term(str(signed) if type.lanes == 1 else f"splat (i{type.bits} {signed})", type)


def numbers(values: Iterable[int], type: Type) -> Term:
    return Term(f"<{', '.join(str(number(value, Type(type.bits))) for value in values)}>", type)


class Module:
    def __init__(self, host_features: frozenset[str]) -> None:
        self.host_features = host_features
        self.parts: dict[str, str] = {"weights": '!0 = !{!"branch_weights", i32 1, i32 100000}'}
        self._tables: dict[Term, str] = {}

    def require(self, name: str, make: Callable[[], str]) -> None:
        """Adds a declaration or a helper function, once."""
        if name not in self.parts:
            self.parts[name] = make()

    def stored(self, vector: Term) -> str | None:
        """A pointer to the lanes in read-only memory, if they are a list of constants."""
        if not vector.name.startswith("<"):
            return None
        name = self._tables.setdefault(vector, f"@table.{len(self._tables)}")
        self.require(name, lambda: f"{name} = internal constant {vector}, align 8")
        return name

    def __str__(self) -> str:
        return "\n".join(self.parts.values())


class Function:
    def __init__(self, module: Module, signature: str) -> None:
        self.module = module
        self.lines = [f"define {signature} {{"]
        self._count = 0
        self._resized: dict[str, tuple[str, Term]] = {}  # How, and from what.
        self.start("entry")

    def __str__(self) -> str:
        return "\n".join([*self.lines, "}"])

    def fresh(self) -> str:
        self._count += 1
        return f"n{self._count}"

    def start(self, label: str) -> None:
        self.label = label
        self.lines.append(f"{label}:")

    def emit(self, line: str) -> int:
        """Gives the line's index, by which it can be rewritten."""
        self.lines.append(line)
        return len(self.lines) - 1

    def define(self, type: Type, instruction: str) -> Term:
        name = f"%{self.fresh()}"
        self.lines.append(f"{name} = {instruction}")
        return Term(name, type)

    def binary(self, op: str, a: Term, b: Term | int) -> Term:
        return self.define(a.type, f"{op} {a}, {(number(b, a.type) if isinstance(b, int) else b).name}")

    def compare(self, predicate: str, a: Term, b: Term | int) -> Term:
        op = f"{'fcmp' if a.type.floating else 'icmp'} {predicate}"
        return Term(self.binary(op, a, b).name, a.type.of(1))

    def select(self, condition: Term, then: Term, otherwise: Term) -> Term:
        return self.define(then.type, f"select {condition}, {then}, {otherwise}")

    def convert(self, op: str, a: Term, type: Type) -> Term:
        if a.type == type:
            return a
        how, source = self._resized.get(a.name, ("", a))
        if (how, op, source.type) == ("zext", "trunc", type):
            return source
        result = self.define(type, f"{op} {a} to {type}")
        if op in ("zext", "trunc"):
            self._resized[result.name] = op, a
        return result

    def identity(self, a: Term) -> object:
        """Equal for terms that are the same value, or the same part of one."""
        return self._resized.get(a.name, a), a.type

    def cast(self, a: Term, type: Type) -> Term:
        return self.convert("bitcast", a, type)

    def resize(self, a: Term, bits: int) -> Term:
        return self.convert("zext" if bits > a.type.bits else "trunc", a, a.type.of(bits))

    def call(self, name: str, type: Type, *arguments: Term) -> Term:
        return self.define(type, f"call {type} @{name}({', '.join(map(str, arguments))})")

    def intrinsic(self, name: str, *arguments: Term, type: Type | None = None) -> Term:
        """An LLVM intrinsic, named for its result's type if that is given, and for its first argument's."""
        name = ".".join(["llvm", name, *([type.mangled] if type else []), arguments[0].type.mangled])
        result = type or arguments[0].type
        self.module.require(name, lambda: f"declare {result} @{name}({', '.join(str(a.type) for a in arguments)})")
        return self.call(name, result, *arguments)

    def overflowing(self, op: str, a: Term, b: Term) -> tuple[Term, Term]:
        """The result of `sadd`, `uadd` or `ssub`, and whether it overflowed."""
        name, pair = f"llvm.{op}.with.overflow.{a.type.mangled}", f"{{{a.type}, i1}}"
        self.module.require(name, lambda: f"declare {pair} @{name}({a.type}, {b.type})")
        both = self.define(a.type, f"call {pair} @{name}({a}, {b})").name
        return self.define(a.type, f"extractvalue {pair} {both}, 0"), self.define(I1, f"extractvalue {pair} {both}, 1")

    def any(self, condition: Term) -> Term:
        if condition.type.lanes == 1:
            return condition
        return self.compare("ne", self.cast(condition, Type(condition.type.lanes)), 0)

    def all_of(self, *conditions: Term) -> Term:
        return reduce(partial(self.binary, "and"), conditions)

    def any_of(self, *conditions: Term) -> Term:
        return reduce(partial(self.binary, "or"), conditions)

    def shuffle(self, parts: Sequence[Term], indices: Sequence[int]) -> Term:
        """Lanes of one or two values of the same type, which may be scalars."""
        source = parts[0].type
        type = source._replace(lanes=len(indices))
        if len(indices) == 1:
            part, lane = divmod(indices[0], source.lanes)
            return parts[part] if source.lanes == 1 else self.define(type, f"extractelement {parts[part]}, i32 {lane}")
        if source.lanes == 1:
            wide = source._replace(lanes=2)
            parts = [self.define(wide, f"insertelement {wide} poison, {part}, i32 0") for part in parts]
            indices = [2 * index for index in indices]
        second = parts[1] if len(parts) > 1 else Term("poison", parts[0].type)
        return self.define(type, f"shufflevector {parts[0]}, {second}, {numbers(indices, Type(32, len(indices)))}")

    def pointer(self, base: str, offset: Term | int) -> str:
        return self.define(
            I64, f"getelementptr i8, ptr {base}, {number(offset) if isinstance(offset, int) else offset}"
        ).name

    def load(self, type: Type, base: str, offset: int = 0) -> Term:
        return self.define(type, f"load {type}, ptr {self.pointer(base, offset) if offset else base}, align 1")

    def store(self, value: Term, base: str, offset: int = 0) -> None:
        # Volatile, or LLVM joins neighbouring 8-byte moves, and the host stalls on a load that spans two stores.
        self.emit(f"store volatile {value}, ptr {self.pointer(base, offset) if offset else base}, align 1")

    def phi(self, incoming: Sequence[tuple[Term, str]]) -> Term:
        if len({term for term, _ in incoming}) == 1:
            return incoming[0][0]
        return self.define(incoming[0][0].type, phi_text(incoming))

    def branch_if(self, condition: Term, unlikely: bool = True) -> str:
        """Starts the block for when the condition holds. Gives the label of the one for when it does not."""
        taken, otherwise = self.fresh(), self.fresh()
        self.emit(f"br {condition}, label %{taken}, label %{otherwise}" + f", {UNLIKELY}" * unlikely)
        self.start(taken)
        return otherwise

    @contextmanager
    def rarely(self, condition: Term) -> Iterator[None]:
        """What is written inside is a cold block, which runs if the condition holds."""
        after = self.branch_if(condition)
        yield
        self.emit(f"br label %{after}")
        self.start(after)

    def unless(self, rare: Term, usual: Term, instead: Callable[[], Term]) -> Term:
        """`usual`, except that in the rare case a cold block computes the value."""
        before = self.label
        with self.rarely(rare):
            incoming = [(usual, before), (instead(), self.label)]
        return self.phi(incoming)


def phi_text(incoming: Sequence[tuple[Term, str]]) -> str:
    return f"phi {incoming[0][0].type} " + ", ".join(f"[{term.name}, %{label}]" for term, label in incoming)
