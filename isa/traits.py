"""The traits that follow from what an instruction does. Operand classes add those of its addressing."""

from collections.abc import Iterable
from typing import TypeVar

from isa.primitives import Primitive
from isa.recorder import Recorder
from isa.registers import NZCV, SHORTEST_VECTOR, V0
from isa.values import Node

T = TypeVar("T")


def distinct(items: Iterable[T]) -> list[T]:
    """Not a set, because hashing a symbolic register would pin it."""
    found: list[T] = []
    for item in items:
        if item not in found:
            found.append(item)
    return found


def traits_of(cpu: Recorder) -> frozenset[str]:
    shape, branch = cpu.shape, cpu.branch
    read, roles = distinct(register for register, _ in cpu.reads), [role for _, role in cpu.reads]
    values = (register for register, role in cpu.reads if role != "address")
    written = [write.register for write in cpu.writes if write.register <= NZCV]
    # An mrs records a placeholder, and a call its return address.
    result = cpu.writes[0].value if len(cpu.writes) == 1 and not cpu.trap and not branch else None
    holds = {
        str(shape.bits): True,
        "vector": shape.vector,
        "q": shape.bits * shape.lanes >= 128,
        "sve": shape.scalable,
        "wide": shape.scalable and cpu.vector_bits > SHORTEST_VECTOR,
        "general": shape.scalable and any(register < V0 for register in (*values, *written)),
        "predicated": cpu.governing,
        "zero": result and result.op == Primitive.CONST and result.detail == 0,
        "constant": result and result.op == Primitive.CONST,
        "copy": result and _is_register(result),
        "pc": result and any(each.op == Primitive.PC for each in (result, *result.inputs)),
        "two_sources": sum(register <= NZCV for register in read) == 2,
        "register_step": "writeback" in cpu.traits and roles.count("address") == 2,
        "accumulates": "accumulator" in roles,
        "merges": "merged" in roles,
        "sets_flags": NZCV in written,
        "reads_flags": NZCV in read,
        "compare": written == [NZCV],
        "conditional": branch and branch.conditional,
        "indirect": branch and branch.offset is None,
        "call": branch and branch.call,
        "return": branch and branch.returns,
        "system_read": cpu.trap and cpu.trap.kind == "mrs",
    }
    return frozenset(cpu.traits | {trait for trait, held in holds.items() if held})


def _is_register(node: Node) -> bool:
    """A vector move is the `orr` of a register with itself."""
    sources = node.inputs if node.op == Primitive.OR else (node,)
    return all(each.op == Primitive.READ and each.detail == sources[0].detail for each in sources)
