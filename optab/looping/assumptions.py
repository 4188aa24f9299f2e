"""Says where a body's figure rests on something that only a run could know."""

from collections.abc import Iterator, Mapping, Sequence

from isa.codec import text_or_inst
from optab.looping.bodies import Body, Instruction
from optab.looping.steady import Steady
from optab.looping.survey import WordTraits
from optab.profiling.text.places import Places
from optab.profiling.text.wording import counted
from simulator.timing.cores import Core
from simulator.timing.ops import LOADS, STORES

_NOTICEABLE = 1.02  # between two steady states


def assumptions(
    core: Core, body: Body, traits: Mapping[int, WordTraits], states: Sequence[Steady], places: Places
) -> Iterator[str]:
    """`states` are in order of their cycles."""

    def named(found: Sequence[Instruction]) -> str:
        address, word, _ = found[0]
        more = f" (and {len(found) - 1:,} more)" * (len(found) > 1)
        return f"{places.instruction(address, word).split()[0]} on {places.of(address)}{more}"

    if not body.is_closed:
        yield "No branch closes the body, so it is timed as if it were unrolled without end."
    if forks := [each for each in body.instructions[: -1 if body.is_closed else None] if traits[each.word].forks]:
        yield f"The {named(forks)} falls through, unless that would leave the loop."
    if body.skipped:
        yield f"This path passes over {counted(body.skipped, 'instruction')}."
    if calls := [each for each in body.instructions if traits[each.word].calls]:
        yield f"What the {named(calls)} calls is not counted."
    if divides := [each for each in body.instructions if traits[each.word].varies]:
        latency = traits[divides[0].word].latency
        cost = f"is timed at {counted(latency, 'cycle')}" if latency else "takes the same time"
        yield f"The {named(divides)} {cost} whatever its operands. On silicon it may depend on them."
    if core.memory.forward and (reloads := _reloads(body, traits)):
        yield (
            f"The {named(reloads)} loads what the body stores, but no load waits for a store here. "
            "'optab bench' counts that wait."
        )
    fastest, slowest = states[0].cycles, states[-1].cycles
    if slowest > _NOTICEABLE * fastest:
        yield f"It settles at {fastest:,.2f} to {slowest:,.2f} cycles, according to the code that leads into it."


def _reloads(body: Body, traits: Mapping[int, WordTraits]) -> list[Instruction]:
    """The loads whose address is spelled as a store's is, with registers that never change."""
    written = {register for each in traits.values() for register in each.written}
    spellings = {
        word: text_or_inst(word).rpartition("[")[2]
        for word, each in traits.items()
        if each.access in (LOADS, STORES) and written.isdisjoint(each.address_registers)
    }
    stored = {spelling for word, spelling in spellings.items() if traits[word].access == STORES}
    return [
        each for each in body.instructions if traits[each.word].access == LOADS and spellings.get(each.word) in stored
    ]
