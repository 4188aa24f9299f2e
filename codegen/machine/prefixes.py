"""Turns the copy that an SVE instruction works on in place into a `movprfx`, which a core fuses with it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest

from codegen.machine.encoding import feature_of
from codegen.machine.instructions import Body, Instruction, Item, Operand, Register


def with_copies_sunk(body: Body) -> Body:
    """Moves each copy of an SVE vector down to its first use. That never takes another register."""
    items: Body = []
    waiting: list[Instruction] = []
    for item in body:
        due = [copy for copy in waiting if _must_precede(copy, item)]
        waiting = [copy for copy in waiting if copy not in due]
        items += sorted(due, key=lambda copy: isinstance(item, Instruction) and copy.defs[0] in item.defs)
        if not isinstance(item, Instruction):
            items.append(replace(item, body=with_copies_sunk(item.body)))
        else:
            (waiting if item.is_copy and item.defs[0].scalable else items).append(item)
    return items + waiting


def with_prefixes(body: Body, numbers: Mapping[Register, int]) -> Iterator[Item]:
    for item, following in zip_longest(body, body[1:]):
        if not isinstance(item, Instruction):
            yield replace(item, body=list(with_prefixes(item.body, numbers)))
        elif isinstance(following, Instruction) and _can_prefix(item, following, numbers):
            yield replace(item, mnemonic="movprfx", operands=tuple(r.spelled("z#") for r in item.defs + item.uses))
        else:
            yield item


def _must_precede(copy: Instruction, item: Item) -> bool:
    return not isinstance(item, Instruction) or copy.defs[0] in item.uses + item.defs or copy.uses[0] in item.defs


def _can_prefix(copy: Instruction, user: Instruction, numbers: Mapping[Register, int]) -> bool:
    """The user must merge into the copy under a predicate, and have it for no other source."""
    if not (copy.is_copy and copy.defs[0].scalable and user.defs == copy.defs):
        return False
    result = copy.defs[0]
    _, governor, *sources = user.operands
    if len(sources) < 2 or not (isinstance(governor, Operand) and governor.spelling == "p#/m"):
        return False
    # An instruction of two sources names its result again as the first. One that accumulates does not.
    apart = (replace(each, register=replace(each.register)) if isinstance(each, Operand) else each for each in sources)
    tied = feature_of(replace(user, operands=(*user.operands[:2], *apart))) is None
    others = [each.register for each in sources[tied:] if isinstance(each, Operand)]
    return numbers[result] not in (numbers[each] for each in (copy.uses[0], *others))
