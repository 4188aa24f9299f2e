"""Pointers into arrays, which move their registers only when an access or a loop needs it."""

from dataclasses import dataclass

from codegen.builder import IMMEDIATE_LIMIT, Builder
from codegen.instructions import Bank, Operand, Register
from codegen.tensors import Size


@dataclass(eq=False)
class Pointer:
    """A position in an array. Offsets are in bytes from that position, and the register is `ahead` bytes past it."""

    code: Builder
    name: str
    register: Register
    ahead: Size = 0

    def move(self, distance: Size) -> None:
        """Moves the position, at no cost."""
        self.ahead -= distance

    def seek(self, offset: Size) -> None:
        """Brings the register to `offset`."""
        self.code.offset(self.register, self.register, offset - self.ahead)
        self.ahead = offset

    def fork(self, offset: Size = 0) -> "Pointer":
        """A pointer to `offset`, with a register of its own."""
        register = Register(Bank.GENERAL)
        self.code.offset(register, self.register, offset - self.ahead)
        return Pointer(self.code, self.name, register)

    def at(self, offset: Size, width: int) -> Operand:
        """The address operand for `width` bytes at `offset`."""
        scaled, misaligned = divmod(offset - self.ahead, width)
        if misaligned or not 0 <= scaled < IMMEDIATE_LIMIT:
            self.seek(offset)
        displacement = offset - self.ahead
        return self.register.spelled(f"[x#, #{displacement}]" if displacement else "[x#]")

    def stream(self, offset: Size, width: int) -> Operand:
        """Like `at`, but post-indexed: the register is left at the bytes that follow."""
        self.seek(offset)
        self.ahead += width
        return Operand(self.register, f"[x#], #{width}", written_back=True)
