"""Translates regions to one LLVM module.

Each region is a function of the arena, the instructions left in the budget, and the trace pointer. Regions tail-call
each other: directly within a module, and otherwise through the jump table. Anything unusual (a failed check, a trap,
a miss in that table) returns to the dispatcher with the state of the instruction that has not yet run.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence

from isa import registers
from isa.effects import Effects, effects_of
from isa.recorder import Branch
from isa.values import Node
from simulator.execution import arena
from simulator.execution.jit.division import Divisions
from simulator.execution.jit.fpsr import write_fpsr
from simulator.execution.jit.guards import Guards
from simulator.execution.jit.primitives import Lowering
from simulator.execution.jit.protocol import CONVENTION, NEEDS_INTERPRETER, PAUSED, Options, jumps_at, symbol
from simulator.execution.jit.regions import BasicBlock, Region, loop_of
from simulator.execution.jit.state import Held, State, merge
from simulator.native.ir import I64, Function, Module, Term, Type, Untranslatable, number, phi_text
from simulator.trace import entry_of, header

_FEW_CHECKS = 4  # A store that is put off must be repeated on the exit path of each check that it passes.
_PARAMETERS = "(ptr %base, i64 %budget, i64 %trace)"


def translate(
    regions: Iterable[Region], entries: Container[int], options: Options, host_features: frozenset[str]
) -> str:
    """`entries` are those of the regions."""
    module = Module(host_features)
    for region in regions:
        translator = _Translator(module, region, entries, options)
        module.parts[symbol(region[0].address)] = translator.translate()
    return str(module)


class _Path:
    """What is known at a point in a region. `done` instructions and `entries` trace entries are not yet counted."""

    def __init__(self, state: State, budget: Term, trace: Term, label: str = "", guards: Guards | None = None) -> None:
        self.state, self.budget, self.trace, self.label = state, budget, trace, label
        self.guards = guards
        self.start = self.done = self.entries = 0


def _read_carried(state: State, node: Node) -> Term:
    bits, lanes = (node.bits, node.lanes) if registers.has_lanes(node.detail) else (64, 1)
    return state.read(node.detail, bits, lanes)


def _writes_flags(block: BasicBlock) -> bool:
    return any(write.register == registers.NZCV for word in block.words for write in effects_of(word).writes)


def _flag_resetters(region: Region) -> set[int]:
    """The blocks that have one predecessor and set the flags, so that the edge to them need not save the old flags."""
    predecessors = Counter(address for block in region for address in block.successors)
    return {block.address for block in region[1:] if predecessors[block.address] == 1 and _writes_flags(block)}


def _fleeting(block: BasicBlock) -> list[set[int]]:
    """For each instruction, the registers that it writes and that are overwritten within a few address checks."""
    checks, checks_at_write, found = 0, dict[int, int](), []
    for does in map(effects_of, reversed(block.words)):
        written = [write.register for write in does.writes]
        found.append({each for each in written if checks - checks_at_write.get(each, -_FEW_CHECKS - 1) <= _FEW_CHECKS})
        checks_at_write |= dict.fromkeys(written, checks)
        checks += does.access is not None
    return found[::-1]


class _Translator:
    def __init__(self, module: Module, region: Region, entries: Container[int], options: Options) -> None:
        self.region, self.entries, self.options = region, entries, options
        self.head = region[0].address
        self.code = Function(module, f"{CONVENTION} void @{symbol(self.head)}{_PARAMETERS} nounwind")
        self.inside = {block.address for block in region}
        self.resetters = _flag_resetters(region)
        self.arrivals: dict[int, list[_Path]] = defaultdict(list)
        self.exits: list[tuple[Term, ...]] = []
        self.path = _Path(State(self.code, options.vector_bits), Term("%budget", I64), Term("%trace", I64))
        self.carried: list[Node] = []
        self.carried_types: list[Type] = []

    def translate(self) -> str:
        code = self.code
        self._preload()
        self._jump(self.head)
        phis = self._open_head()
        for block in self.region:
            if block.address == self.head:
                self._block(block, [])
            elif arrivals := self.arrivals[block.address]:
                code.start(f"at_{block.address:x}")
                budget = code.phi([(path.budget, path.label) for path in arrivals])
                trace = code.phi([(path.trace, path.label) for path in arrivals])
                self.path = _Path(merge(code, [(path.state, path.label) for path in arrivals]), budget, trace)
                self._block(block, [path.guards for path in arrivals if path.guards])
        arrivals = self.arrivals[self.head]
        for index, (line, phi) in enumerate(phis):
            code.lines[line] = (
                f"{phi.name} = {phi_text([(self._carried(path)[index], path.label) for path in arrivals])}"
            )
        self._close_exits()
        return str(code)

    def _effects(self, word: int) -> Effects:
        return effects_of(word, self.options.vector_bits)

    def _preload(self) -> None:
        """Loads the registers that are live on entry to the loop, which then carries them in host registers."""
        widest: dict[int, Node] = {}
        written: set[int] = set()
        for does in (self._effects(word) for block in loop_of(self.region) for word in block.words):
            for node in does.read_nodes:
                if node.detail not in written and node.size >= widest.get(node.detail, node).size:
                    widest[node.detail] = node
            written.update(write.register for write in does.writes)
        self.carried = [node for node in widest.values() if node.detail not in (registers.NZCV, registers.FPSR)]
        self.carried_types = [_read_carried(self.path.state, node).type for node in self.carried]

    def _carried(self, path: _Path) -> list[Term]:
        return [path.budget, path.trace, *(path.state.held[node.detail].value for node in self.carried)]

    def _open_head(self) -> list[tuple[int, Term]]:
        code = self.code
        code.start(f"at_{self.head:x}")
        phis = [(len(code.lines), code.define(term.type, "")) for term in self._carried(self.arrivals[self.head][0])]
        budget, trace, *values = (term for _, term in phis)
        self.path = _Path(State(code, self.options.vector_bits), budget, trace)
        self.path.state.held = {
            node.detail: Held(value, False) for node, value in zip(self.carried, values, strict=True)
        }
        proceed = code.branch_if(code.compare("slt", budget, sum(len(block.words) for block in self.region)))
        self._exit(number(self.head), PAUSED, budget, trace)
        code.start(proceed)
        return phis

    def _block(self, block: BasicBlock, before: Sequence[Guards]) -> None:
        path = self.path
        path.start = block.address
        guards = path.guards = Guards(self.code, self.options.layout, self.options.mode.tagged, self._bail_if, before)
        divisions = Divisions(self.code)
        for index, (word, fleeting) in enumerate(zip(block.words, _fleeting(block), strict=True)):
            does, pc = self._effects(word), block.address + 4 * index
            lowering = Lowering(
                path.state, divisions, pc, "fp" in does.traits, self.options.mode.floating, self._bail_if
            )
            try:
                condition, target = self._instruction(does, lowering, guards, fleeting)
            except Untranslatable:
                self._bail()
                return
        if self.resetters.isdisjoint(block.successors):
            path.state.save_flags()
        path.budget, path.trace = self._counts()
        self._branch(does.branch, pc, condition, target)

    def _instruction(
        self, does: Effects, lowering: Lowering, guards: Guards, fleeting: Container[int]
    ) -> tuple[Term | None, Term | None]:
        """Gives a branch's condition and indirect target."""
        code, path = self.code, self.path
        guards.check(lowering, does)
        # Everything is computed before anything changes.
        values, outcome = lowering.results(does), lowering.outcome(does.branch)
        if does.access and self.options.traced:
            entry = code.pointer("%base", path.trace)
            code.store(lowering.integers(entry_of(does.access)), entry, 8 * (path.entries + 1))
            path.entries += does.access.address.lanes
        lowering.store(does)
        for write, value in zip(does.writes, values, strict=True):
            if not isinstance(value, Term):
                path.state.write_flags(value)
            elif write.register == registers.FPSR:
                write_fpsr(code, value)
            else:
                guards.note(lowering, write.value)
                path.state.write(write.register, value, write.register in fleeting)
        path.done += 1
        return outcome

    def _counts(self) -> tuple[Term, Term]:
        """Writes the trace header for the instructions done so far. Gives the budget and trace pointer after them."""
        code, path, trace = self.code, self.path, self.path.trace
        if self.options.traced and path.done:
            code.store(number(header(path.start, path.done)), code.pointer("%base", trace))
            trace = code.binary("add", trace, 8 * (path.entries + 1))
        return code.binary("sub", path.budget, path.done), trace

    def _bail(self) -> None:
        self.path.state.save_all()
        self._exit(number(self.path.start + 4 * self.path.done), NEEDS_INTERPRETER, *self._counts())

    def _bail_if(self, condition: Term) -> None:
        proceed = self.code.branch_if(condition)
        self._bail()
        self.code.start(proceed)

    def _branch(self, branch: Branch | None, pc: int, condition: Term | None, target: Term | None) -> None:
        if target:
            self._jump_through_table(target, pc)
        elif branch and branch.offset is not None:
            not_taken = condition and self.code.branch_if(condition, unlikely=False)
            self._jump((pc + branch.offset) % (1 << 64), pc, leaves=branch.call)
            if not_taken:
                self.code.start(not_taken)
                self._jump(pc + 4, pc)
        else:
            self._jump(pc + 4, pc)

    def _jump(self, address: int, pc: int = PAUSED, leaves: bool = False) -> None:
        code, path = self.code, self.path
        state = path.state.copy()
        if address not in self.resetters:
            state.save_flags()
        if address in self.inside and not leaves:
            if address == self.head:
                state.held = {
                    node.detail: Held(code.cast(_read_carried(state, node), type), False)
                    for node, type in zip(self.carried, self.carried_types, strict=True)
                }
            self.arrivals[address].append(_Path(state, path.budget, path.trace, code.label, path.guards))
            code.emit(f"br label %at_{address:x}")
        elif address in self.entries:
            self._tail_call(f"@{symbol(address)}")
        else:
            self._jump_through_table(number(address), pc)

    def _jump_through_table(self, target: Term, pc: int) -> None:
        code, table = self.code, jumps_at(self.options.mode)
        entry = code.pointer("%base", code.binary("and", code.binary("shl", target, 2), 16 * (arena.JUMP_ENTRIES - 1)))
        hit = code.branch_if(code.compare("ne", code.load(I64, entry, table), target))
        self._exit(target, pc, self.path.budget, self.path.trace)
        code.start(hit)
        self._tail_call(code.define(I64, f"load ptr, ptr {code.pointer(entry, table + 8)}").name)

    def _tail_call(self, function: str) -> None:
        self.code.emit(f"musttail call {CONVENTION} void {function}(ptr %base, {self.path.budget}, {self.path.trace})")
        self.code.emit("ret void")

    def _exit(self, pc: Term, reason: int, budget: Term, trace: Term) -> None:
        self.exits.append((pc, number(reason), budget, trace, Term(self.code.label, I64)))
        self.code.emit("br label %exit")

    def _close_exits(self) -> None:
        code = self.code
        code.start("exit")
        values = [code.phi([(each[i], each[-1].name) for each in self.exits]) for i in range(4)]
        for value, index in zip(
            values, (arena.EXIT_PC, arena.EXIT_REASON, arena.EXIT_BUDGET, arena.EXIT_TRACE), strict=True
        ):
            code.store(value, "%base", 8 * index)
        code.emit("ret void")
