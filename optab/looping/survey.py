"""Decodes each different word of a body once, and keeps the little that the later stages ask."""

from typing import NamedTuple

from assembler.text.diagnostics import Diagnostics, SourceError
from isa.effects import Effects, effects, effects_of
from optab.looping.bodies import Body
from simulator.timing.bounds.probe import probe_of
from simulator.timing.cores import Core, cores_with

_BY_OPERANDS = ("div", "fdiv", "fsqrt", "vdiv")  # timing classes


class WordTraits(NamedTuple):
    latency: int | None  # until its last result, if it has any
    access: int  # as an op has it
    addresses: int  # likewise
    address_registers: tuple[int, ...]
    written: tuple[int, ...]
    branches: bool
    forks: bool  # whether it is a conditional branch
    calls: bool  # a function, or the kernel
    varies: bool  # whether on silicon its time may depend on its operands


def survey(core: Core, body: Body) -> dict[int, WordTraits]:
    """Refuses the first word that the core could not run."""
    traits = {}
    for _, word, source in body.instructions:
        if word in traits:
            continue
        if error := _objection(core, word, effects(word)):
            diagnostics = Diagnostics()
            diagnostics.add(source, error)
            diagnostics.check()
        does, op = effects_of(word), probe_of(core).op(word)
        traits[word] = WordTraits(
            latency=max((result.latency for result in op.results), default=None),
            access=op.access,
            addresses=op.addresses,
            address_registers=tuple(register for register, role in does.reads if role == "address"),
            written=tuple(write.register for write in does.writes),
            branches=does.branch is not None,
            forks=bool(does.branch and does.branch.conditional),
            calls=bool((does.branch and does.branch.call) or (does.trap and does.trap.kind == "call")),
            varies=does.timing in _BY_OPERANDS,
        )
    return traits


def _objection(core: Core, word: int, does: Effects | None) -> SourceError | None:
    if does is None or (does.trap and does.trap.kind == "undefined"):
        return SourceError(f"{word:08x} is no instruction that optab can time")
    if does.feature not in core.features:
        hint = f"use --core {', '.join(cores_with(does.feature))}"
        return SourceError(f"{core.name} lacks the {does.feature} feature", hint=hint)
    return None
