"""The processor as operand classes see it while a row's semantics are recorded."""

from typing import NamedTuple

from isa.primitives import Primitive
from isa.shapes import Shape
from isa.values import Node, Value


class Write(NamedTuple):
    """A value narrower than its register clears the rest of it."""

    register: int
    value: Node
    role: str  # "result", or "base" for a written-back address.


class Access(NamedTuple):
    """An instruction's one memory access. A prefetch neither loads nor stores."""

    address: Node
    size: int
    loads: bool
    stores: bool


class Store(NamedTuple):
    value: Node
    condition: Node | None


class Branch(NamedTuple):
    offset: int | None  # From the instruction, for a direct branch.
    target: Node | None  # For an indirect one.
    condition: Node | None
    call: bool = False
    returns: bool = False

    @property
    def conditional(self) -> bool:
        return self.condition is not None


class Alignment(NamedTuple):
    """The instruction faults unless `address` is a multiple of `size`."""

    address: Node
    size: int


class Trap(NamedTuple):
    """The instruction needs the world outside: "call", "breakpoint", "undefined", "probe", "mrs" or "msr"."""

    kind: str
    number: int  # The instruction's immediate, or its system register.
    destination: int | None = None  # The register that awaits an answer.
    source: int | None = None  # The register with the address to probe, unless that is xzr.


class Recorder:
    def __init__(self, shape: Shape, fields: dict[str, int]) -> None:
        self.shape = shape
        self.fields = fields
        self.traits: set[str] = set()
        self.reads: list[tuple[int, str]] = []
        self.read_nodes: list[Node] = []
        self.writes: list[Write] = []
        self.alignments: list[Alignment] = []
        self.access: Access | None = None
        self.stored: Store | None = None
        self.branch: Branch | None = None
        self.trap: Trap | None = None

    @property
    def pc(self) -> Value:
        return Value(Node(Primitive.PC, (), 64, 1))

    def read(self, register: int, bits: int, lanes: int = 1, role: str = "value") -> Value:
        """The low end of a register. The role tells the timing model when the instruction needs it."""
        self.reads.append((register, role))
        self.read_nodes.append(Node(Primitive.READ, (), bits, lanes, register))
        return Value(self.read_nodes[-1])

    def write(self, register: int, value: Value, role: str = "result") -> None:
        self.writes.append(Write(register, value.node, role))

    def load(self, address: Value, bits: int, lanes: int = 1) -> Value:
        self.access = Access(address.node, bits * lanes // 8, loads=True, stores=False)
        return Value(Node(Primitive.LOAD, (address.node,), bits, lanes))

    def store(self, address: Value, value: Value, condition: Value | None = None) -> None:
        self.access = Access(address.node, value.node.size // 8, loads=self.access is not None, stores=True)
        self.stored = Store(value.node, None if condition is None else condition.node)

    def prefetch(self, address: Value) -> None:
        self.access = Access(address.node, 1, loads=False, stores=False)

    def note_registers(self, count: int) -> None:
        """The trait of a load, store or table of this many registers."""
        if count > 1:
            self.traits.add("pair" if count == 2 else f"{count}_registers")

    def require_alignment(self, address: Value, size: int) -> None:
        if size > 1:
            self.alignments.append(Alignment(address.node, size))
