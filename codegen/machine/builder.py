"""Collects a function's instructions, and is the one place where a size becomes an immediate or a register."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, nullcontext

from codegen.graph.sizes import Polynomial, Size, Unknown, product, terms_of
from codegen.machine.immediates import IMMEDIATE_LIMIT, integer_moves, vector_move
from codegen.machine.instructions import Area, Bank, Body, Instruction, Loop, Operand, Placeholder, Register, Skip
from simulator.timing.cores.core import Core

ALIGNMENT = 16  # of the stack, and of everything in it or in the read-only data
STACK_LIMIT = 256 << 10  # bytes in a frame


class Builder:
    """Constants and run-time sizes are computed once, outside all loops, in registers that nobody may overwrite."""

    def __init__(
        self, core: Core | None = None, opt: int = 2, *, sve: bool = False, accumulate: str | None = None
    ) -> None:
        self.core = core
        self.opt = opt
        self.sve = sve  # whether the loops that have an SVE lowering are to use it
        self.accumulate = accumulate  # "f16" if an f16 product is to be summed in f16
        self.body: Body = []
        self.data = bytearray()
        self.stack_bytes = 0
        self.workspace = Register(Bank.GENERAL)  # a parameter, unless `workspace_bytes` stays 0
        self.workspace_bytes: Size = 0
        self.leads: dict[Register, Size] = {}  # how far each pointer's register is past the pointer's position
        self._outermost = self.body
        self._constants: dict[Hashable, Register] = {}
        self._data_offsets: dict[bytes, int] = {}
        self._pool: dict[int, Register] = {}
        self._pinned = False
        self._scopes: dict[int, Body] = {}  # for each unknown, the body from which on it is known
        self._scratch = range(0)

    def has(self, feature: str) -> bool:
        return self.core is None or feature in self.core.features

    def define(
        self, mnemonic: str, result: Operand, *sources: Operand | Placeholder | str, comment: str = ""
    ) -> Register:
        """Adds an instruction that overwrites its first operand, and returns that register."""
        self.add(mnemonic, (result, *sources), 1, comment=comment)
        return result.register

    def update(self, mnemonic: str, result: Operand, *sources: Operand | str, comment: str = "") -> None:
        """Adds an instruction that both reads and writes its first operand."""
        self.add(mnemonic, (result, *sources), 1, merges=True, comment=comment)

    def consume(self, mnemonic: str, *sources: Operand | str, comment: str = "") -> None:
        """Adds an instruction with no result register, such as a store or a comparison."""
        self.add(mnemonic, sources, 0, comment=comment)

    def add(
        self,
        mnemonic: str,
        operands: tuple[Operand | Placeholder | str, ...],
        results: int,
        *,
        merges: bool = False,
        comment: str = "",
    ) -> None:
        """Adds an instruction that writes its first `results` operands: two for `ldp`."""
        written = [operand for operand in operands[:results] if isinstance(operand, Operand)]
        read = [operand for operand in operands[0 if merges else results :] if isinstance(operand, Operand)]
        defs = [register for operand in written for register in operand.registers]
        defs += [operand.register for operand in read if operand.written_back]
        uses = [register for operand in read for register in operand.registers]
        self.body.append(Instruction(mnemonic, operands, tuple(defs), tuple(uses), comment, self._pinned))

    def bind(self, unknown: Unknown, register: Register) -> None:
        """Says which parameter holds a run-time size."""
        self._constants[unknown] = register
        self._scopes[unknown.index] = self.body

    def computed(self, register: Register) -> Unknown:
        """The size that has just been put into `register`. It holds until the open loop or skip ends."""
        unknown = Unknown(max(self._scopes, default=-1) + 1)
        self.bind(unknown, register)
        return unknown

    def intern(self, data: bytes) -> Placeholder:
        """Where these bytes are in the read-only data."""
        if data not in self._data_offsets:
            self._data_offsets[data] = len(self.data)
            self.data += data + bytes(-len(data) % ALIGNMENT)
        return Placeholder(Area.DATA, self._data_offsets[data])

    def reserve(self, nbytes: int) -> Placeholder:
        """That many new bytes of the frame."""
        offset = self.stack_bytes
        self.stack_bytes += nbytes + -nbytes % ALIGNMENT
        return Placeholder(Area.STACK, offset)

    def scratch(self, nbytes: int) -> Placeholder:
        """That many bytes of the frame, which the next call may hand out again."""
        if nbytes > len(self._scratch):
            self.stack_bytes = self.lasting_stack_bytes
            self._scratch = range(self.reserve(nbytes).position, self.stack_bytes)
        return Placeholder(Area.STACK, self._scratch.start)

    @property
    def lasting_stack_bytes(self) -> int:
        """Those that a larger `scratch` cannot take over."""
        return self._scratch.start if self._scratch.stop == self.stack_bytes else self.stack_bytes

    def address(self, placeholder: Placeholder, comment: str) -> Register:
        """A new register that holds the address of something in the read-only data or the frame."""
        return self.define("adr", Register(Bank.GENERAL).x, placeholder, comment=comment)

    def constant(self, key: Hashable, make: Callable[[], Register]) -> Register:
        """The register that `make` fills, the first time that `key` is asked for."""
        if key not in self._constants:
            unknowns = [index for monomial in key.terms for index in monomial] if isinstance(key, Polynomial) else []
            with self._hoisted(self._scopes.get(max(unknowns, default=-1), self._outermost)):
                self._constants[key] = make()
        return self._constants[key]

    def vector_constant(self, data: bytes) -> Register:
        """A register that is filled with copies of `data`, which has 1, 2, 4, 8 or 16 bytes."""
        data *= ALIGNMENT // len(data)
        return self.constant(data, lambda: self._fill(data))

    def integer_constant(self, size: Size) -> Register:
        """A register that holds `size`, modulo 2^64."""
        return self.constant(size, lambda: self.materialize(size) if isinstance(size, int) else self._compute(size))

    def materialize(self, size: Size) -> Register:
        """A new register that holds `size`, and may be overwritten."""
        register = Register(Bank.GENERAL)
        if isinstance(size, Polynomial):
            return self.define("mov", register.x, self.integer_constant(size).x)
        first, *rest = integer_moves(size)
        self.define("mov", register.x, *first)
        for operands in rest:
            self.update("movk", register.x, *operands)
        return register

    def amount(self, size: Size) -> Operand | str:
        """`size` as the last operand of `add`, `sub` or `cmp`."""
        return f"#{size}" if isinstance(size, int) and 0 <= size < IMMEDIATE_LIMIT else self.integer_constant(size).x

    def offset(self, result: Register, base: Register, distance: Size) -> None:
        """result = base + distance"""
        if max(terms_of(distance).values()) < 0:
            self.define("sub", result.x, base.x, self.amount(-distance))
        elif distance:
            self.define("add", result.x, base.x, self.amount(distance))
        elif result is not base:
            self.define("mov", result.x, base.x)

    def seek(self, register: Register, lead: Size) -> None:
        """Brings a pointer's register to `lead` bytes past the pointer's position."""
        if lead != self.leads[register]:
            self.offset(register, register, lead - self.leads[register])
            self.leads[register] = lead

    @contextmanager
    def loop(self, count: Size, comment: str, step: Size = 1) -> Iterator[Register]:
        """Repeats what the `with` block adds `count // step` times, which may be none.

        After a loop over a run-time size or step, the register that this yields holds `count % step - step`.
        """
        if isinstance(count, int) and isinstance(step, int):
            counter = self.materialize(count // step)
            with self._nested() as body:
                yield counter
            if count >= step:
                self.body.append(Loop([*body, self._count_down(counter, 1)], comment))
            return
        counter = self.define("subs", Register(Bank.GENERAL).x, self.integer_constant(count).x, self.amount(step))
        with self._nested() as body:
            yield counter
        self.body.append(Skip([Loop([*body, self._count_down(counter, step)], comment, "hs")], "", "lo"))

    @contextmanager
    def use_up(self, counter: Register, step: Size, comment: str) -> Iterator[None]:
        """Runs what the `with` block adds and takes `step` from `counter`, for as long as that leaves any."""
        with self._nested() as body:
            yield
        self.body.append(Loop([*body, self._count_down(counter, step)], comment, "hi"))

    @contextmanager
    def skip_if(self, condition: str, comment: str = "") -> Iterator[None]:
        """Jumps over what the `with` block adds if the flags meet `condition`, such as "eq".

        A register that is written inside and read afterwards needs a value beforehand too.
        """
        with self._nested() as body:
            yield
        self.body.append(Skip(body, comment, condition))

    @contextmanager
    def unless_zero(self, size: Size) -> Iterator[None]:
        """Jumps over what the `with` block adds if `size` is a run-time size and zero."""
        if isinstance(size, Polynomial):
            self.consume("cmp", self.integer_constant(size).x, "#0")
        with self.skip_if("eq") if isinstance(size, Polynomial) else nullcontext():
            yield

    @contextmanager
    def in_order(self) -> Iterator[None]:
        """Keeps the scheduler from moving what the `with` block adds."""
        before, self._pinned = self._pinned, True
        yield
        self._pinned = before

    @contextmanager
    def _nested(self) -> Iterator[Body]:
        """However often a body runs, what follows must find each pointer's register as far ahead as it was."""
        leads = self.leads.copy()
        outer, self.body = self.body, []
        yield self.body
        for register, lead in leads.items():
            self.seek(register, lead)
        self.body = outer

    @contextmanager
    def _hoisted(self, body: Body) -> Iterator[None]:
        # A loop joins the outer body when it ends, so this code comes before all those that are open.
        before = self.body, self._pinned
        self.body, self._pinned = body, False
        yield
        self.body, self._pinned = before

    def _count_down(self, counter: Register, step: Size) -> Instruction:
        amount = self.amount(step)
        uses = (counter,) if isinstance(amount, str) else (counter, amount.register)
        return Instruction("subs", (counter.x, counter.x, amount), (counter,), uses)

    def _fill(self, data: bytes) -> Register:
        register = Register(Bank.VECTOR)
        if move := vector_move(data):
            mnemonic, arrangement, *operands = move
            return self.define(mnemonic, register.spelled(f"v#.{arrangement}"), *operands)
        page, offset = divmod(self.intern(data).position, IMMEDIATE_LIMIT)
        if page not in self._pool:
            self._pool[page] = self.address(Placeholder(Area.DATA, page * IMMEDIATE_LIMIT), "constants")
        address = Operand(self._pool[page], f"[x#, #{offset}]", array="constants")
        return self.define("ldr", register.spelled("q#"), address)

    def _compute(self, size: Polynomial) -> Register:
        result = Register(Bank.GENERAL)
        *rest, (monomial, factor) = size.terms.items()
        unknowns: list[Size] = [Unknown(index) for index in monomial]
        if rest:
            last = product([factor, *unknowns])
            self.offset(result, self.integer_constant(last), size - last)
        elif factor > 1 and factor.bit_count() == 1:
            self.define("lsl", result.x, self.integer_constant(product(unknowns)).x, f"#{factor.bit_length() - 1}")
        else:
            assert not isinstance(size, Unknown), "a run-time size was not bound"
            first, *others = unknowns if factor == 1 else [factor, *unknowns]
            self.define("mul", result.x, self.integer_constant(first).x, self.integer_constant(product(others)).x)
        return result
