"""Removes the copies that protect a value from an instruction that overwrites it, where nothing needs it later."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from codegen.machine.instructions import Bank, Body, Instruction, Item, Register, flatten


def coalesced(body: Body) -> Body:
    """It comes before scheduling, which could otherwise move a reader of the source past the copy, and so keep it."""
    mentions = Counter(register for each in flatten(body) for register in each.defs + each.uses)
    names: dict[Register, Register] = {}
    written: set[Register] = set()

    def kept(items: Body) -> Iterator[Item]:
        local = Counter[Register]()  # the mentions so far in this basic block
        for item in items:
            if not isinstance(item, Instruction):
                yield replace(item, body=list(kept(item.body)))
                local.clear()
                continue
            local.update(item.defs + item.uses)
            first_write = written.isdisjoint(item.defs)
            written.update(item.defs)
            if item.is_copy and first_write and local[item.uses[0]] == mentions[item.uses[0]]:
                (copy,), (source,) = item.defs, item.uses
                if copy.bank is Bank.VECTOR:
                    names[copy] = names.get(source, source)
                    continue
            yield item.renamed(names)

    return list(kept(body))
