"""What compiled code and its caller agree on, besides the arena's slots."""

from simulator import arena
from simulator.arena import FLAGS_KIND, FLAGS_SECOND, NZCV
from simulator.interpreter import nzcv
from simulator.jit.modes import Mode

LARGEST_REGION = 512  # Instructions. LLVM's time grows faster than a function's size.
ENTER = "enter"  # In each library, the C function that calls a region.

# What EXIT_REASON holds, other than the address of a jump whose target has no code.
PAUSED, NEEDS_INTERPRETER = 0, 1

# What FLAGS_KIND holds: NZCV is the flags themselves, or with FLAGS_SECOND the operands that set them.
PACKED = 0
KINDS = {("subflags", 64): 1, ("subflags", 32): 2, ("addflags", 64): 3, ("addflags", 32): 4}
MEANINGS = {kind: meaning for meaning, kind in KINDS.items()}


def symbol(address: int) -> str:
    return f"region_{address:x}"


def jumps_at(mode: Mode) -> int:
    return arena.JUMPS_AT + 16 * arena.JUMP_ENTRIES * mode


def settle_flags(slots: memoryview) -> None:
    """Packs the saved flags, as the interpreter expects them."""
    if slots[FLAGS_KIND] != PACKED:
        op, bits = MEANINGS[slots[FLAGS_KIND]]
        subtracts = op == "subflags"
        slots[NZCV] = nzcv(slots[NZCV], slots[FLAGS_SECOND] ^ subtracts * ((1 << bits) - 1), subtracts, bits)
        slots[FLAGS_KIND] = PACKED
