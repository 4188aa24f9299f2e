"""The processor as operand classes see it while a row's semantics are recorded."""

from typing import NamedTuple

from isa.primitives import Primitive
from isa.shapes import Shape
from isa.values import Node, Value, where


class Write(NamedTuple):
    """A value narrower than its register clears the rest of it."""

    register: int
    value: Node
    role: str  # "result", or "base" for a written-back address.


class Access(NamedTuple):
    """An instruction's one memory access. A prefetch neither loads nor stores.

    A gather or a scatter has an address for each lane. Those are zero in its inactive lanes.
    """

    address: Node
    size: int  # Bytes at each address.
    loads: bool
    stores: bool
    active: Node | None = None  # A truth for each lane of the data. The others never fault, and load anything.
    certain: Node | None = None  # The lanes of a speculative load that can fault. It may run past its data in the rest.
    governor: Node | None = None  # `active`, with only one truth for all the members of a structure.

    @property
    def speculative(self) -> bool:
        """Whether it is a load that stops short of unmapped memory."""
        return self.certain is not None


class Governing(NamedTuple):
    """A predicate that says which lanes an instruction works on."""

    active: Value
    merges: bool  # Whether the destination keeps its other lanes. If not, they become zero.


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


class Authentication(NamedTuple):
    """The instruction faults if `pointer` has the wrong code."""

    pointer: Node
    fails: Node


class Trap(NamedTuple):
    """The instruction needs the world outside: "call", "breakpoint", "undefined", "probe", "mrs" or "msr"."""

    kind: str
    number: int  # The instruction's immediate, or its system register.
    destination: int | None = None  # The register that awaits an answer.
    source: int | None = None  # The register with the address to probe, unless that is xzr.


class Recorder:
    def __init__(self, shape: Shape, fields: dict[str, int], vector_bits: int) -> None:
        self.shape = shape.at(vector_bits)
        self.fields = fields
        self.vector_bits = vector_bits
        self.governing: Governing | None = None
        self.sources: dict[str, Value] = {}  # The scalable vectors that have been read, by field.
        self.traits: set[str] = set()
        self.reads: list[tuple[int, str]] = []
        self.read_nodes: list[Node] = []
        self.writes: list[Write] = []
        self.alignments: list[Alignment] = []
        self.authentication: Authentication | None = None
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

    def load(
        self, address: Value, bits: int, lanes: int = 1, active: Value | None = None, certain: Value | None = None
    ) -> Value:
        """`active` has a truth for each lane, or for each structure of several."""
        known = None if certain is None else certain.node
        self.access = _access(address, bits, lanes, active)._replace(loads=True, certain=known)
        return Value(Node(Primitive.LOAD, (self.access.address,), bits, lanes))

    def readable(self, address: Value, bits: int, lanes: int) -> Value:
        """The lanes of such a load that would not fault."""
        return Value(Node(Primitive.READABLE, (address.node,), 1, lanes, bits // 8))

    def store(self, address: Value, value: Value, condition: Value | None = None, active: Value | None = None) -> None:
        self.access = _access(address, value.bits, value.lanes, active)._replace(loads=bool(self.access), stores=True)
        self.stored = Store(value.node, None if condition is None else condition.node)

    def prefetch(self, address: Value, active: Value | None = None) -> None:
        self.access = _access(address, 8, address.lanes, active)

    def note_registers(self, count: int) -> None:
        """The trait of a load, store or table of this many registers."""
        if count > 1:
            self.traits.add("pair" if count == 2 else f"{count}_registers")

    def require_alignment(self, address: Value, size: int) -> None:
        if size > 1:
            self.alignments.append(Alignment(address.node, size))


def _access(address: Value, bits: int, lanes: int, active: Value | None) -> Access:
    size = bits * lanes // 8 // address.lanes
    if active is None:
        return Access(address.node, size, loads=False, stores=False)
    address = where(active, address, 0) if address.lanes > 1 else address
    each = active
    if (members := lanes // active.lanes) > 1:  # They are widened first, since LLVM shuffles single bits badly.
        each = active.resize(bits).pick(lane // members for lane in range(lanes)).resize(1)
    return Access(address.node, size, loads=False, stores=False, active=each.node, governor=active.node)
