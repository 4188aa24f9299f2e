"""How a pipeline declares its state. The memo's snapshot follows from the declaration alone.

    width: Constant         a figure of the core, which no snapshot needs
    slots: int              kept as it is
    ready: Cycle            kept as a distance from the present, so that the trips of a steady loop look alike
    hint: Scratch           left out, and set to zero when a snapshot is restored

That is always right. For snapshots to repeat, though, what can no longer affect a count must be left out of them, and
`matters` and `simplify` are the places to say so.
"""

import linecache
from collections.abc import Callable, Iterator
from functools import cache
from typing import Annotated, Any

from simulator.native.structs import FieldKind, Struct, StructField

LONG_AGO = -(1 << 32)  # a cycle that delays nothing
Cycle = Annotated[int, "cycle"]
Scratch = Annotated[int, "scratch"]


class _Derived:
    """A method whose source is written from its class's fields, when it is first needed."""

    def __init__(self, write: Callable[[Any], Iterator[str]]) -> None:
        self._write = write

    def __get__(self, instance: object, owner: type) -> Callable[..., None]:
        method: Callable[..., None] = _defined(self._write, owner).__get__(instance, owner)
        return method


@cache
def _defined(write: Callable[[Any], Iterator[str]], owner: type) -> Any:
    signature, *body = write(owner)
    lines = [f"{signature}\n", *(f"    {line}\n" for line in body or ["pass"])]
    name = f"<{owner.__module__}.{owner.__name__}.{write.__name__}>"
    linecache.cache[name] = 0, None, lines, name  # The compiler reads the source from there.
    namespace: dict[str, Any] = {}
    exec(compile("".join(lines), name, "exec"), globals(), namespace)
    return namespace.popitem()[1]


def _save(cls: type["PipelineState"]) -> Iterator[str]:
    yield "def save(self, snapshot):"
    yield "self.simplify()"
    for field in _kept(cls):
        own = f"self.{field.name}"
        if field.kind is FieldKind.NUMBER and "scratch" not in field.marks:
            yield f"snapshot.put{_suffix(field)}({own})"
        elif field.kind is FieldKind.STRUCT:
            yield f"snapshot.put({own}.matters())"
            yield f"if {own}.matters(): {own}.save(snapshot)"
        elif field.kind is FieldKind.ARRAY:
            count, element = _elements(cls, field)
            yield f"for index in range({count}):"
            yield f"    if {element}.matters(): snapshot.put(index); {element}.save(snapshot)"
            yield "snapshot.put(-1)"


def _restore(cls: type["PipelineState"]) -> Iterator[str]:
    """Into a blank struct."""
    yield "def restore(self, snapshot):"
    for field in _kept(cls):
        own = f"self.{field.name}"
        if field.kind is FieldKind.NUMBER and "scratch" not in field.marks:
            yield f"{own} = snapshot.take{_suffix(field)}()"
        elif field.kind is FieldKind.STRUCT:
            yield f"if snapshot.take(): {own}.restore(snapshot)"
        elif field.kind is FieldKind.ARRAY:
            yield "index = snapshot.take()"
            yield f"while index >= 0: {_elements(cls, field)[1]}.restore(snapshot); index = snapshot.take()"


def _blank(cls: type["PipelineState"]) -> Iterator[str]:
    yield "def blank(self):"
    for field in reversed(_kept(cls)):  # A ring's elements go before its count of them.
        if field.kind is FieldKind.NUMBER:
            yield f"self.{field.name} = {cls.BLANK[field.offset]}"
        elif field.kind is FieldKind.STRUCT:
            yield f"self.{field.name}.blank()"
        else:
            yield "for index in range({}): {}.blank()".format(*_elements(cls, field))


def _kept(cls: type["PipelineState"]) -> list[StructField]:
    """A ring's `first` is no state: any value will do, since elements are saved by their places in the ring."""
    fields = (field for field in cls.FIELDS.values() if field is not Ring.FIELDS["first"])
    return [field for field in fields if field.kind not in (FieldKind.CONSTANT, FieldKind.WIRE)]


def _suffix(field: StructField) -> str:
    return "_cycle" if "cycle" in field.marks else ""


def _elements(cls: type["PipelineState"], field: StructField) -> tuple[str, str]:
    """How many elements an array has, and the one at `index`."""
    if not issubclass(field.type, PipelineState):
        raise TypeError(f"{cls.__name__}.{field.name}: a pipeline's arrays hold only subclasses of PipelineState")
    if issubclass(cls, Ring):
        return "self.live", f"self.{field.name}[self.first + index & len(self.{field.name}) - 1]"
    return f"len(self.{field.name})", f"self.{field.name}[index]"


class PipelineState(Struct):
    """A part of a pipeline."""

    save = _Derived(_save)
    restore = _Derived(_restore)
    blank = _Derived(_blank)

    def matters(self) -> bool:
        """False if a blank one in its place would change no later count."""
        return True

    def simplify(self) -> None:
        """Just before a snapshot, gives one usual value to those of its fields where several would count alike."""


class Ring(PipelineState):
    """A state with one array, whose length is a power of two. Only `live` elements, from `first` on, are saved."""

    first: int
    live: int
