"""Collects a function's instructions, and is the one place where a size becomes an immediate or a register."""

from collections.abc import Iterator
from contextlib import contextmanager

from codegen.instructions import Bank, Block, Instruction, Loop, Operand, Register
from codegen.tensors import Size

IMMEDIATE_LIMIT = 1 << 12  # of `add`, and of a load's scaled offset


class Builder:
    def __init__(self) -> None:
        self.block: Block = []

    def define(self, mnemonic: str, result: Operand, *sources: Operand | str, comment: str = "") -> Register:
        """Adds an instruction that overwrites its first operand, and returns that register."""
        self._add(mnemonic, (result, *sources), (result.register,), sources, comment)
        return result.register

    def update(self, mnemonic: str, result: Operand, *sources: Operand | str) -> None:
        """Adds an instruction that both reads and writes its first operand."""
        self._add(mnemonic, (result, *sources), (result.register,), (result, *sources))

    def consume(self, mnemonic: str, *sources: Operand | str, comment: str = "") -> None:
        """Adds an instruction with no result register, such as a store."""
        self._add(mnemonic, sources, (), sources, comment)

    def materialize(self, size: Size) -> Register:
        """A new register that holds `size`, which is not negative."""
        register = self.define("mov", Register(Bank.GENERAL).x, f"#{size & 0xFFFF}")
        for shift in (16, 32, 48):
            if part := size >> shift & 0xFFFF:
                self.update("movk", register.x, f"#{part}", f"lsl #{shift}")
        return register

    def offset(self, result: Register, base: Register, distance: Size) -> None:
        """result = base + distance"""
        if distance:
            amount = f"#{abs(distance)}" if abs(distance) < IMMEDIATE_LIMIT else self.materialize(abs(distance)).x
            self.define("add" if distance > 0 else "sub", result.x, base.x, amount)
        elif result is not base:
            self.define("mov", result.x, base.x)

    @contextmanager
    def loop(self, count: Size, comment: str) -> Iterator[None]:
        """Repeats what the `with` block adds. `count` is at least 1."""
        counter = self.materialize(count)
        outer, self.block = self.block, []
        yield
        self.define("subs", counter.x, counter.x, "#1")
        outer.append(Loop(self.block, comment))
        self.block = outer

    def _add(
        self,
        mnemonic: str,
        operands: tuple[Operand | str, ...],
        results: tuple[Register, ...],
        sources: tuple[Operand | str, ...],
        comment: str = "",
    ) -> None:
        read = [source for source in sources if isinstance(source, Operand)]
        defs = results + tuple(source.register for source in read if source.written_back)
        self.block.append(Instruction(mnemonic, operands, defs, tuple(source.register for source in read), comment))
