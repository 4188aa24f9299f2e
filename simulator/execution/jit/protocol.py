"""What compiled code and its caller agree on, besides the arena's slots."""

from itertools import product
from typing import NamedTuple

from common.image import PAGE
from isa.primitives import Primitive
from simulator.execution import arena
from simulator.execution.arena import FLAGS_KIND, FLAGS_SECOND, NZCV, Layout
from simulator.execution.interpreter import nzcv
from simulator.execution.jit.modes import Mode
from simulator.execution.softfloat import FORMATS

LARGEST_REGION = 512  # Instructions. LLVM's time grows faster than a function's size.
OVERSHOOT = PAGE // 4  # In stencils only a branch or a page's end looks at the budget, so this many more may run.
CONVENTION = "preserve_nonecc"  # Of regions and stencils, none of which then saves a host register.

# What EXIT_REASON holds, other than the address of a jump whose target has no code.
PAUSED, NEEDS_INTERPRETER, NEEDS_STENCIL, HAS_REGION = range(4)

# What FLAGS_KIND holds: NZCV is the flags themselves, or with FLAGS_SECOND the operands that set them.
PACKED = 0
FLAG_SETTERS = (Primitive.SUBFLAGS, Primitive.ADDFLAGS, Primitive.FCMPFLAGS)
MEANINGS = dict(enumerate(product(FLAG_SETTERS, (64, 32)), start=1))
KINDS = {meaning: kind for kind, meaning in MEANINGS.items()}

# What ORDINARY_MASK holds once FPSR is inexact, and zero until then: the top three bits of any exponent.
TOP_OF_EXPONENT = 0x7 << 60


class Options(NamedTuple):
    """All that compiled code depends on, besides the guest's own and the host."""

    layout: Layout
    traced: bool
    mode: Mode
    vector_bits: int


def symbol(address: int) -> str:
    return f"region_{address:x}"


def jumps_at(mode: Mode) -> int:
    return arena.JUMPS_AT + 16 * arena.JUMP_ENTRIES * (2 * mode.floating + mode.tagged)


def jump_offset(address: int) -> int:
    """Of the entry in a jump table that an address hashes to."""
    return 16 * (address >> 2 & arena.JUMP_ENTRIES - 1)


def settle_flags(slots: memoryview) -> None:
    """Packs the saved flags, as the interpreter expects them."""
    if slots[FLAGS_KIND] != PACKED:
        op, bits = MEANINGS[slots[FLAGS_KIND]]
        ones, subtracts = (1 << bits) - 1, op == Primitive.SUBFLAGS
        a, b = slots[NZCV] & ones, slots[FLAGS_SECOND] & ones
        if op == Primitive.FCMPFLAGS:
            slots[NZCV] = FORMATS[bits].relation(a, b)
        else:
            slots[NZCV] = nzcv(a, b ^ subtracts * ones, subtracts, bits)
        slots[FLAGS_KIND] = PACKED
