"""A list scheduler for straight-line code. It never makes a spill necessary."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import groupby

from codegen.machine.allocation import AVAILABLE, SCRATCH
from codegen.machine.encoding import mentions, sample_word
from codegen.machine.instructions import Area, Bank, Body, Instruction, Item, Operand, Register
from codegen.machine.liveness import Liveness
from isa.registers import NZCV, STACK, V0
from simulator.timing.cores.core import Core
from simulator.timing.forecast import Forecast
from simulator.timing.ops import LOADS, STORES, Op

WINDOW = 128  # how far an instruction may move up, which keeps the time linear
LONG_BUSY, HEAD_START = 8, 4  # cycles
FLAGS = Register(Bank.GENERAL)  # stands for NZCV in dependencies


def schedule(block: Body, core: Core) -> Body:
    return list(_Scheduler(block, core).reorder(block))


@dataclass(eq=False)
class _Node:
    index: int
    instruction: Instruction
    op: Op  # of its sample word
    followers: list[tuple["_Node", int]] = field(default_factory=list)  # each with the cycles it must wait
    waits_for: int = 0
    ready: int = 0  # the cycle from which its operands allow it to issue
    height: int = 0  # the cycles from its issue to the end, by its longest chain of followers

    @cached_property
    def head_start(self) -> int:
        """A divider is worth a short wait, since other instructions can issue while it works."""
        return HEAD_START if any(each.busy >= LONG_BUSY for each in self.op.micro_ops) else 0

    def follow(self, leader: "_Node", delay: int = 0) -> None:
        leader.followers.append((self, delay))
        self.waits_for += 1


class _Scheduler:
    def __init__(self, block: Body, core: Core) -> None:
        self.forecast = Forecast(core)
        self.live = Liveness(block)
        self.indices = {instruction: index for index, instruction in enumerate(self.live.instructions)}
        self.pressures = {bank: self.live.pressure(bank) for bank in Bank}
        # Outside loops, a better order is not worth saving a register for.
        self.other_limits = {
            bank: min(max(len(SCRATCH[bank]), *self.pressures[bank]), AVAILABLE[bank]) for bank in Bank
        }

    def reorder(self, block: Body) -> Iterator[Item]:
        for movable, items in groupby(block, lambda item: isinstance(item, Instruction) and not item.pinned):
            if movable:
                yield from self._stretch([item for item in items if isinstance(item, Instruction)])
                continue
            for item in items:
                yield item if isinstance(item, Instruction) else replace(item, body=list(self.reorder(item.body)))

    def _stretch(self, instructions: Sequence[Instruction]) -> Iterator[Instruction]:
        nodes = [_Node(index, each, self.forecast.op(sample_word(each))) for index, each in enumerate(instructions)]
        _link_registers(nodes)
        _link_memory(nodes)
        for node in reversed(nodes):
            node.height = max((follower.height + delay for follower, delay in node.followers), default=0)
        first = self.indices[instructions[0]]
        limits = AVAILABLE if self.live.depths[first] else self.other_limits
        room = _Room(instructions, first, self.live.spans, self.pressures, limits)
        return _issue(nodes, self.forecast, room)


def _link_registers(nodes: Sequence[_Node]) -> None:
    writers: dict[Register, tuple[_Node, int]] = {}
    readers: dict[Register, list[_Node]] = {}
    for node in nodes:
        instruction = node.instruction
        needed, latencies = _cycles_by_register(node)
        for register in instruction.uses + (FLAGS,) * (FLAGS in needed):
            if register in writers:
                writer, latency = writers[register]
                node.follow(writer, max(latency - needed.get(register, 0), 0))
            readers.setdefault(register, []).append(node)
        for register in instruction.defs + (FLAGS,) * (FLAGS in latencies):
            if register in writers:
                node.follow(writers[register][0])
            for reader in readers.pop(register, []):
                if reader is not node:
                    node.follow(reader)
            writers[register] = node, latencies.get(register, 1)


def _cycles_by_register(node: _Node) -> tuple[dict[Register, int], dict[Register, int]]:
    """When the instruction needs each register that it reads, and the latency of each that it writes."""
    op, registers = node.op, mentions(node.instruction)

    def own(number: int) -> Register:
        return FLAGS if number == NZCV else registers[number % V0]

    writes = [*op.results, op.base] if op.writes_back else op.results
    return (
        {own(read.register): read.needed for read in op.reads if read.register != STACK},
        {own(write.register): write.latency for write in writes if write.register != STACK},
    )


def _link_memory(nodes: Sequence[_Node]) -> None:
    """A store keeps its order with every access to its array. An access to an unknown array may be to any."""
    accesses = {node: _array(node.instruction) for node in nodes if node.op.access in (LOADS, STORES)}
    for array in dict.fromkeys(accesses.values()):
        store, loads = None, list[_Node]()
        for node in (node for node, own in accesses.items() if own in (array, "")):
            if store:
                node.follow(store, node.op.access == LOADS)
            if node.op.access == STORES:
                for load in loads:
                    node.follow(load)
                store, loads = node, []
            else:
                loads.append(node)


def _array(instruction: Instruction) -> str:
    if (place := instruction.placeholder) and place.area in (Area.SPILL, Area.PARAMETER):
        return str(place)
    return next((each.array for each in instruction.operands if isinstance(each, Operand) and each.array), "")


class _Room:
    """The free registers at each waiting instruction, if all of them were now issued in their first order.

    An instruction may jump the queue only if that leaves none of these negative, so there is always a way to finish.
    """

    def __init__(
        self,
        instructions: Sequence[Instruction],
        first: int,
        spans: Mapping[Register, range],
        pressures: Mapping[Bank, list[int]],
        limits: Mapping[Bank, int],
    ) -> None:
        writes = range(2 * first + 1, 2 * (first + len(instructions)), 2)
        self.free = {bank: [limits[bank] - max(pressures[bank][at - 1 : at + 1]) for at in writes] for bank in Bank}
        self.born = [
            [register for register in each.defs if spans[register].start == position]
            for each, position in zip(instructions, writes, strict=True)
        ]
        self.results = [each.defs for each in instructions]
        self.dying = [
            [register for register in dict.fromkeys(each.uses + each.defs) if spans[register].stop <= writes[-1] + 1]
            for each in instructions
        ]
        self.users: dict[Register, list[int]] = {}
        for index, registers in enumerate(self.dying):
            for register in registers:
                self.users.setdefault(register, []).append(index)

    def allows(self, index: int, front: int) -> bool:
        if index == front or not self.born[index]:
            return True
        bank = self.born[index][0].bank
        sources = (register for register in self.dying[index] if register not in self.results[index])
        freed = sum(register.bank is bank and len(self.users[register]) == 1 for register in sources)
        growth = len(self.born[index]) - freed
        return growth <= 0 or growth <= min(self.free[bank][front:index])

    def issue(self, index: int, front: int) -> None:
        for register in self.born[index]:
            self._change(register.bank, front, index, -1)
        for register in self.dying[index]:
            users = self.users[register]
            users.remove(index)
            self._change(register.bank, users[-1] + 1 if users else front, index, 1)
        for free in self.free.values():
            free[index] = len(free) + WINDOW  # no longer a constraint

    def _change(self, bank: Bank, start: int, stop: int, by: int) -> None:
        self.free[bank][start:stop] = [count + by for count in self.free[bank][start:stop]]


def _issue(nodes: Sequence[_Node], forecast: Forecast, room: _Room) -> Iterator[Instruction]:
    """Takes whatever can issue soonest, and of those the one with the longest way to go."""
    forecast.restart()
    ready = [node for node in nodes if not node.waits_for]
    issued = set()
    for front in range(len(nodes)):
        while front not in issued:
            earliest = cache(forecast.issue_stage.earliest)  # Many of the choices are alike.
            near = (node for node in ready if node.index < front + WINDOW)
            choices = sorted(
                (earliest(node.op, node.ready) - node.head_start, -node.height, node.index) for node in near
            )
            index = next(index for *_, index in choices if room.allows(index, front))
            node = nodes[index]
            cycle = earliest(node.op, node.ready)
            forecast.issue_stage.issue(node.op, node.ready)
            room.issue(index, front)
            issued.add(index)
            ready.remove(node)
            for follower, delay in node.followers:
                follower.ready = max(follower.ready, cycle + delay)
                follower.waits_for -= 1
                if not follower.waits_for:
                    ready.append(follower)
            yield node.instruction
