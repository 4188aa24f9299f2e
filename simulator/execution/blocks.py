"""Basic blocks: the unit that the interpreter runs."""

from collections.abc import Container

from common.image import PAGE
from isa.scope import omitted_word
from simulator.execution.memory import EXECUTE, WRITE, Memory
from simulator.execution.steps import Prepared, prepare
from simulator.faults import BAD_ADDRESS, ILLEGAL, MISALIGNED, Fault
from simulator.timing.cores import cores_with

LONGEST_BLOCK = 128


class Block:
    """A basic block as execution finds it: from an address that was reached, up to the first branch or trap.

    Two of them overlap if a later branch goes into the middle of one.
    """

    __slots__ = ("address", "end", "gathers", "last", "steps", "stores", "words")

    def __init__(self, address: int, words: list[int], prepared: list[Prepared]) -> None:
        self.address = address
        self.words = words
        self.end = address + 4 * len(words)
        self.steps = [(each.step, address + 4 * i) for i, each in enumerate(prepared)]
        self.stores = any(each.stores for each in prepared)
        self.gathers = any(each.gathers for each in prepared)
        self.last = prepared[-1]


def discover(memory: Memory, address: int, stops: Container[int], features: Container[str], vector_bits: int) -> Block:
    """The block at an address. It ends before an instruction that cannot run. Raises Fault if that is the first."""
    if address % 4:
        raise Fault(MISALIGNED, f"alignment: jump to {address:#x}, which is not a multiple of 4", address)
    rights = memory.rights(address)
    if not rights & EXECUTE:
        state = "not executable" if rights else "not mapped"
        raise Fault(BAD_ADDRESS, f"bad address: jump to {address:#x}, which is {state}", address)
    words: list[int] = []
    prepared = []
    for pc in range(address, address + 4 * LONGEST_BLOCK, 4):
        if words and (pc in stops or (pc % PAGE == 0 and memory.rights(pc) != rights)):
            break
        word = memory.fetch(pc)
        does = prepare(word, vector_bits)
        if does is None or does.feature not in features:
            if words:
                break
            raise _illegal(word, does)
        words.append(word)
        prepared.append(does)
        # In writable code, a store may change the very next instruction.
        if does.branches or does.trap or (does.stores and rights & WRITE):
            break
    return Block(address, words, prepared)


def _illegal(word: int, does: Prepared | None) -> Fault:
    if does is None:
        reason = omitted_word(word) or "is undefined, or belongs to an extension that is out of scope"
        return Fault(ILLEGAL, f"illegal instruction: {word:08x} {reason}")
    choices = ", ".join(cores_with(does.feature)) + " or none"
    return Fault(ILLEGAL, f"illegal instruction: this core lacks the {does.feature} feature; use --core {choices}")
