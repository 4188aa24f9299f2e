"""What a word does: its row's semantics, recorded once for each tier of execution and the timing model."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, cast

from isa.primitives import Kind
from isa.recorder import Access, Alignment, Authentication, Branch, Recorder, Store, Trap, Write
from isa.registers import SHORTEST_VECTOR
from isa.traits import distinct, traits_of
from isa.values import Node, Value

if TYPE_CHECKING:
    from isa.forms import Form
    from isa.symbolic import Derivation


class Effects(NamedTuple):
    """Every node reads the state from before the instruction. Of two writes to one register, the later holds."""

    feature: str
    timing: str
    traits: frozenset[str]  # What a core file may time differently within the class.
    reads: tuple[tuple[int, str], ...]
    read_nodes: tuple[Node, ...]
    writes: tuple[Write, ...]
    alignments: tuple[Alignment, ...]
    authentication: Authentication | None
    access: Access | None
    store: Store | None
    branch: Branch | None
    trap: Trap | None
    discarded: Node | None  # A result for the zero register, which must be computed for its floating-point exceptions.
    vector_bits: int

    @property
    def addresses(self) -> int:
        """How many it accesses, and so leaves in a trace: a gather or a scatter has one for each lane."""
        return self.access.address.lanes if self.access else 0


@lru_cache(maxsize=1 << 13)
def effects(word: int, vector_bits: int = SHORTEST_VECTOR) -> Effects | None:
    """None if the word is undefined. The vector length changes only the values, the access and the trait `wide`."""
    from isa.codec import decode  # Only a word that has no template needs the table.

    instruction = decode(word)
    return instruction and _record(instruction.form, instruction.fields, vector_bits, for_timing=True)


def derived_effects(derivation: "Derivation", vector_bits: int, for_timing: bool) -> Effects:
    """Of a defined word and those that are like it. Registers and immediates stay symbolic where they can.

    Unless they are `for_timing`, they have only the operands' own traits, and a register may be read twice. Then fewer
    guards are needed, since it does not matter which registers are the same.
    """
    from isa.codec import decode

    instruction = decode(derivation.word.example)
    assert instruction, f"{derivation.word.example:#010x} is undefined"
    form = instruction.form
    derivation.pinned |= form.pattern.mask
    fields = form.pattern.unpack(cast(int, derivation.word))
    for operand in form.operands:
        if operand.can_be_reserved:
            operand.decode(fields, form.shape)  # For the guards that shut out such words.
    return _record(form, fields, vector_bits, for_timing)


def _record(form: "Form", fields: dict[str, int], vector_bits: int, for_timing: bool) -> Effects:
    row = form.base
    assert row is not None
    cpu = Recorder(form.shape, fields, vector_bits)
    for operand in row.operands:
        operand.prepare(cpu)
    results = row.semantics(*[operand.read(cpu) for operand in row.operands if operand.reads])
    destinations = [operand for operand in row.operands if operand.writes]
    if destinations:
        for operand, value in zip(destinations, results if len(destinations) > 1 else [results], strict=True):
            operand.write(cpu, value)
    is_discarded = isinstance(results, Value) and not cpu.writes and Kind.FLOAT in results.node.op.takes
    return Effects(
        form.feature,
        row.timing,
        traits_of(cpu) if for_timing else frozenset(cpu.traits),
        tuple(distinct(cpu.reads) if for_timing else cpu.reads),
        tuple(cpu.read_nodes),
        tuple(sorted(cpu.writes, key=lambda write: write.role == "base")),
        tuple(cpu.alignments),
        cpu.authentication,
        cpu.access,
        cpu.stored,
        cpu.branch,
        cpu.trap,
        results.node if is_discarded else None,
        vector_bits,
    )


def effects_of(word: int, vector_bits: int = SHORTEST_VECTOR) -> Effects:
    """For a word that is known to be defined."""
    does = effects(word, vector_bits)
    assert does is not None, f"{word:#010x} is undefined"
    return does
