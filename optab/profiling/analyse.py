"""Makes a profile from what a run recorded, by the stages in order."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby

from common.characters import masked
from common.image import Image
from optab.profiling.analysis.flow import Flow
from optab.profiling.analysis.loops import Nest, find_loops
from optab.profiling.explanation.findings import Diagnosis
from optab.profiling.layout.listing import listing
from optab.profiling.profile import Function, Line, Loop, Totals, total
from optab.profiling.recording import Recording
from optab.profiling.rendering.display import DisplayedProfile
from optab.profiling.text.places import Places
from optab.profiling.text.wording import counted, percent


def analyse(totals: Totals, recording: Recording) -> DisplayedProfile:
    image, core, timeline = recording.image, recording.core, recording.timeline
    accounts = recording.accounts()
    # The words that ran before the guest rewrote some code have been forgotten.
    words = {pc: recording.words[pc] if pc in recording.words else _loaded_word(image, pc) for pc in accounts}
    flow = Flow(image, recording.entry, {pc: account.executed for pc, account in accounts.items()}, words)
    places = Places(image, accounts, recording.entry)
    lines = {}
    for start, addresses in groupby(accounts, key=flow.function_of):
        function = places.function(start)
        for pc in addresses:
            count, breakdown = accounts[pc]
            file, number, text = image.lines.get(pc) or (None, None, None)
            source = text and text.strip()
            lines[pc] = Line(breakdown if core else {}, pc, words[pc], file, number, source, function, count)
    ran = tuple(lines.values())
    loops = tuple(_loops([nest for nest in find_loops(flow) if not places.is_built_in(nest.head)], lines, places))
    diagnosis = Diagnosis(core, timeline, totals, lines, loops, places) if core and timeline and totals.cycles else None
    return DisplayedProfile(
        core=masked(core.name) if core else "none",
        instructions=totals.instructions,
        cycles=totals.cycles,
        breakdown=totals.breakdown,
        caches=totals.caches,
        mispredicts=totals.mispredicts,
        lines=ran,
        listing=tuple(listing(ran, loops, image.lines, places)),
        functions=tuple(sorted(_functions(ran, flow), key=_heaviest_first)),
        loops=loops,
        findings=diagnosis.findings() if diagnosis else (),
        notes=tuple(_runtime_note([line for line in ran if places.is_built_in(line.address)], image, totals)),
        places=places,
        timeline=timeline,
        measure_pipes=partial(diagnosis.busy, ran) if diagnosis else dict,
    )


def _loaded_word(image: Image, pc: int) -> int:
    for segment in image.segments:
        if 0 <= (offset := pc - segment.address) < segment.size:
            return int.from_bytes(segment.data[offset : offset + 4], "little")
    return 0


def _heaviest_first(part: Function | Loop) -> tuple[int, int]:
    return -part.cycles, -part.instructions


def _functions(lines: Sequence[Line], flow: Flow) -> Iterator[Function]:
    for start, group in groupby(lines, key=lambda line: flow.function_of(line.address)):
        own = list(group)
        yield Function(total(own), own[0].function, sum(line.count for line in own), flow.calls(start))


def _loops(nests: Sequence[Nest], lines: Mapping[int, Line], places: Places, depth: int = 1) -> Iterator[Loop]:
    def loop_of(nest: Nest) -> Loop:
        head, body = lines[nest.head], [lines[pc] for pc in nest.addresses]
        return Loop(
            breakdown=total(body),
            function=head.function,
            place=places.of_span(nest.addresses),
            head=nest.head,
            addresses=nest.addresses,
            depth=depth,
            iterations=nest.iterations,
            instructions=sum(line.count for line in body),
            makes_calls=nest.makes_calls,
        )

    for loop, nest in sorted(((loop_of(nest), nest) for nest in nests), key=lambda pair: _heaviest_first(pair[0])):
        yield loop
        yield from _loops(nest.inner, lines, places, depth + 1)


def _runtime_note(built_in: Sequence[Line], image: Image, totals: Totals) -> Iterator[str]:
    if not built_in:
        return
    ran = {line.address for line in built_in}
    names = ", ".join(name for name in image.runtime if image.symbols.get(name) in ran)
    if totals.cycles:
        cycles = sum(line.cycles for line in built_in)
        cost = f"{counted(cycles, 'cycle')} ({percent(cycles, totals.cycles)} of the run)"
    else:
        cost = counted(sum(line.count for line in built_in), "instruction")
    yield f"The built-in runtime ({names}) took {cost}. Its cycles are not glibc's."
