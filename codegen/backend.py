"""From a builder's instructions to text: prune, spill, schedule, allocate, render."""

from collections.abc import Sequence

from codegen.emit import apple, gnu, go
from codegen.emit.frames import Parameter, Routine
from codegen.machine.allocation import AVAILABLE, allocate
from codegen.machine.builder import Builder
from codegen.machine.copies import coalesced
from codegen.machine.instructions import Area, Instruction, Placeholder
from codegen.machine.liveness import pruned
from codegen.machine.prefixes import with_copies_sunk
from codegen.machine.scheduling import schedule
from codegen.machine.spilling import SLOT_BYTES, Spiller

RENDERERS = {"gnu": gnu.render, "go": go.render, "apple": apple.render}


def finish(code: Builder, name: str, title: str, parameters: Sequence[Parameter], syntax: str) -> str:
    """The function's source. `code` is left as it was."""
    arrivals = [
        Instruction("ldr", (register.x, Placeholder(Area.PARAMETER, index)), (register,), (), key, pinned=True)
        for index, (key, _, register, _) in enumerate(parameters)
    ]
    spiller = Spiller()
    # Spilling comes first, so that the reloads are scheduled too.
    body = spiller.relieve(coalesced(pruned([*arrivals, *code.body])), AVAILABLE)
    if code.opt and code.core:
        body = schedule(body, code.core)
    body, numbers = allocate(with_copies_sunk(body) if code.sve else body, spiller)
    spill_bytes = spiller.slots * SLOT_BYTES
    routine = Routine(
        name, title, parameters, body, numbers, bytes(code.data), spill_bytes, code.stack_bytes, spiller.scalable_slots
    )
    return RENDERERS[syntax](routine)
