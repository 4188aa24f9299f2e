"""Makes a profile from what a run recorded, by the stages in order."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby

from common.characters import masked
from common.image import Image
from optab.profiling.analysis.calls import CallGraph
from optab.profiling.analysis.flow import Flow
from optab.profiling.analysis.limits import LoopLimits
from optab.profiling.analysis.loops import Nest, find_loops
from optab.profiling.explanation.findings import Diagnosis
from optab.profiling.layout.listing import listing
from optab.profiling.profile import CompiledLine, Function, Line, Loop, Totals, total
from optab.profiling.recording import Recording
from optab.profiling.rendering.display import DisplayedProfile
from optab.profiling.selection import starts_named
from optab.profiling.text.places import Places
from optab.profiling.text.wording import counted, percent


def analyse(totals: Totals, recording: Recording, functions: Sequence[str] = ()) -> DisplayedProfile:
    """With the names of some `functions`, all but the totals is kept to those."""
    image, core, timeline = recording.image, recording.core, recording.timeline
    accounts = recording.accounts()
    words = recording.words_at(accounts)
    counts = {pc: account.executed for pc, account in accounts.items()}
    branches = {pc: word for pc, word in words.items() if timeline.may_branch(pc)}
    flow = Flow(image, recording.entry, counts, branches, recording.cycle)
    places = Places(image, accounts, recording.entry)
    bodies: dict[int, list[Line]] = {}
    for start, addresses in groupby(accounts, key=flow.function_of):
        name = places.function(start)
        bodies[start] = [
            _line(pc, words[pc], accounts[pc].executed, accounts[pc].breakdown if core else {}, name, places)
            for pc in addresses
        ]
    lines = {line.address: line for body in bodies.values() for line in body}
    graph = CallGraph(flow, bodies, timeline)
    named = {name: starts_named(name, image, bodies) for name in functions}
    kept = {start: body for start, body in bodies.items() if not named or any(start in each for each in named.values())}
    ran = tuple(line for body in kept.values() for line in body)
    nests = [nest for nest in find_loops(flow) if flow.function_of(nest.head) in kept]
    limits = LoopLimits(core, flow, accounts, words, timeline) if core else None
    loops = tuple(_loops([nest for nest in nests if not places.is_built_in(nest.head)], lines, places, limits))
    diagnosis = Diagnosis(core, timeline, totals, lines, loops, places, ran) if core and totals.cycles else None
    notes = [
        *_selection_notes(named, ran, totals),
        *(f"{masked(problem)}." for problem in places.problems),
        *_runtime_note([line for line in ran if places.is_built_in(line.address)], image, totals),
    ]
    return DisplayedProfile(
        core=masked(core.name) if core else "none",
        instructions=totals.instructions,
        cycles=totals.cycles,
        breakdown=totals.breakdown,
        caches=totals.caches,
        mispredicts=totals.mispredicts,
        lines=ran,
        all_lines=lines,
        listing=tuple(listing(ran, loops, places)),
        functions=tuple(sorted(_functions(kept, flow, graph), key=_heaviest_first)),
        loops=loops,
        source_lines=tuple(sorted(_source_lines(ran, places), key=_heaviest_first)),
        call_tree=graph.tree(list(kept) if named else None),
        findings=diagnosis.findings() if diagnosis and any(line.cycles for line in ran) else (),
        notes=tuple(notes),
        places=places,
        timeline=timeline if core else None,
        measure_pipes=partial(diagnosis.busy, ran) if diagnosis and ran else dict,
    )


def _line(pc: int, word: int, count: int, breakdown: Mapping[str, int], function: str, places: Places) -> Line:
    file, number, _ = places.line(pc) or (None, None, None)
    assembly, compiled = places.assembly.get(pc), places.compiled.get(pc)
    source = compiled.text.strip() or None if compiled else None
    return Line(breakdown, pc, word, file, number, assembly.text.strip() if assembly else None, source, function, count)


def _heaviest_first(part: Function | Loop | CompiledLine) -> tuple[int, int]:
    return -part.cycles, -part.instructions


def _functions(bodies: Mapping[int, Sequence[Line]], flow: Flow, graph: CallGraph) -> Iterator[Function]:
    for start, own in bodies.items():
        instructions, addresses = sum(line.count for line in own), tuple(line.address for line in own)
        yield Function(total(own), own[0].function, instructions, flow.calls(start), addresses, *graph.inclusive(start))


def _source_lines(lines: Sequence[Line], places: Places) -> Iterator[CompiledLine]:
    made = defaultdict(list)
    for line in lines:
        if source := places.compiled.get(line.address):
            made[source].append(line)
    for (file, number, text), own in made.items():
        addresses, instructions = tuple(line.address for line in own), sum(line.count for line in own)
        yield CompiledLine(total(own), file, number, masked(text.strip().expandtabs()), addresses, instructions)


def _loops(
    nests: Sequence[Nest], lines: Mapping[int, Line], places: Places, limits: LoopLimits | None, depth: int = 1
) -> Iterator[Loop]:
    def loop_of(nest: Nest) -> Loop:
        head, body = lines[nest.head], [lines[pc] for pc in nest.addresses]
        return Loop(
            breakdown=total(body),
            function=head.function,
            place=places.of_loop(nest.addresses, nest.latch),
            head=nest.head,
            addresses=nest.addresses,
            depth=depth,
            iterations=nest.iterations,
            instructions=sum(line.count for line in body),
            makes_calls=nest.makes_calls,
            is_innermost=not nest.inner,
            measure_limits=partial(limits.of, nest) if limits else None,
        )

    for loop, nest in sorted(((loop_of(nest), nest) for nest in nests), key=lambda pair: _heaviest_first(pair[0])):
        yield loop
        yield from _loops(nest.inner, lines, places, limits, depth + 1)


def _runtime_note(built_in: Sequence[Line], image: Image, totals: Totals) -> Iterator[str]:
    if not built_in:
        return
    ran = {line.address for line in built_in}
    names = ", ".join(name for name in image.runtime if image.symbols.get(name) in ran)
    yield f"The built-in runtime ({names}) took {_cost(built_in, totals)}. Its cycles are not glibc's."


def _selection_notes(named: Mapping[str, Collection[int]], kept: Sequence[Line], totals: Totals) -> Iterator[str]:
    for name in (name for name, starts in named.items() if not starts):
        yield f"No function named {masked(name)} ran. If it was inlined, name its caller."
    if names := ", ".join(masked(name) for name, starts in named.items() if starts):
        yield f"The totals are the whole run's. The rest is kept to {names}, which took {_cost(kept, totals)}."


def _cost(lines: Sequence[Line], totals: Totals) -> str:
    if not totals.cycles:
        return counted(sum(line.count for line in lines), "instruction")
    cycles = sum(line.cycles for line in lines)
    return f"{counted(cycles, 'cycle')} ({percent(cycles, totals.cycles)} of the run)"
