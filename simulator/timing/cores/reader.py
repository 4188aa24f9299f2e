"""Checks a parsed core file and turns it into a `Core`."""

from collections.abc import Collection, Mapping
from typing import Any

from isa.features import BASE, FEATURES, contradiction
from isa.timing_classes import TIMING_CLASSES, TRAITS
from simulator.timing.cores.core import (
    MAX_LIMIT,
    MAX_LIMITS,
    MAX_PIPES,
    MAX_QUEUES,
    QUEUE_BITS,
    UNNAMED_PRODUCT,
    Branches,
    Cache,
    Core,
    Cost,
    InFlight,
    MemoryFigures,
    OutOfOrder,
    TimingClass,
    Tlb,
    Validation,
)
from simulator.timing.cores.section import MAX_CYCLES, Section

_TOP_KEYS = (
    "extends",
    "description",
    "source",
    "validation",
    "vector_bits",
    "midr",
    "features",
    "width",
    "pipes",
    "out_of_order",
    "branches",
    "caches",
    "tlb",
    "memory",
    "counter_waits",
    "classes",
)
_ROLES = ("value", "shifted", "address", "stored", "merged")
_CACHE_LEVELS = ("l1i", "l1d", "l2", "l3")
_TLB_LEVELS = ("l1", "l2")
_MAX_TABLE = 1 << 20
_MAX_WINDOW = 4096
_OPTIONAL_FIGURES = {"queue_hold": (0, 64), "window_hold": (0, 64), "pair_slots": (1, 2), "load_lag": (0, 64)}


def read_core(name: str, file: Section) -> Core:
    file.allow(_TOP_KEYS)
    features = _features(file)
    pipes = _pipes(file.section("pipes"))
    caches = file.section("caches", ("line", *_CACHE_LEVELS))
    line = caches.power_of_two("line", 16, 4096)
    tlb = file.section("tlb", ("page", *_TLB_LEVELS)) if "tlb" in file.values else None
    return Core(
        name=name,
        description=file.get("description", str),
        source=file.get("source", str),
        validation=_validation(file.section("validation", Validation._fields)) if "validation" in file.values else None,
        midr=file.number("midr", 0, 0xFFFF_FFFF) if "midr" in file.values else UNNAMED_PRODUCT,
        features=features,
        width=file.number("width", 1, 16),
        pipes=pipes,
        classes=_classes(file.section("classes", TIMING_CLASSES), pipes),
        branches=_branches(file.section("branches", Branches._fields)),
        line=line,
        caches={level: _cache(caches.section(level), line) for level in _CACHE_LEVELS if level in caches.values},
        page=tlb.power_of_two("page", 4096, 1 << 30) if tlb else 4096,
        tlbs={level: _tlb(tlb.section(level)) for level in _TLB_LEVELS if tlb and level in tlb.values},
        counter_waits=file.get("counter_waits", bool) if "counter_waits" in file.values else True,
        memory=_memory(file.section("memory", MemoryFigures._fields)) if "memory" in file.values else MemoryFigures(),
        out_of_order=_out_of_order(file.section("out_of_order"), pipes) if "out_of_order" in file.values else None,
        vector_bits=_vector_bits(file, features),
    )


def _features(file: Section) -> frozenset[str]:
    if file.values.get("features") == "all":
        return frozenset(FEATURES)
    names = frozenset([BASE.name, *(file.require_known("features", name, FEATURES) for name in file.names("features"))])
    if cause := contradiction(names):
        raise file.error("features", cause)
    return names


def _vector_bits(file: Section, features: frozenset[str]) -> int:
    """A core without SVE has no use for the length that it may inherit."""
    bits = file.power_of_two("vector_bits", 128, 2048) if "vector_bits" in file.values else 128
    return bits if "sve" in features else 128


def _validation(section: Section) -> Validation:
    errors = (section.get(key, float) for key in ("mean_error", "worst_error"))
    return Validation(section.number("routines", 1), *errors)


def _pipes(section: Section) -> dict[str, tuple[int, ...]]:
    numbers: dict[str, int] = {}
    groups = {}
    synonyms = [name for name, value in section.values.items() if isinstance(value, str)]
    for group in (name for name in section.values if name not in synonyms):
        members = section.names(group)
        groups[group] = tuple(numbers.setdefault(pipe, len(numbers)) for pipe in members)
        if not members:
            raise section.error(group, "must name at least one pipe")
        if not all(name.isprintable() for name in (group, *members)):
            raise section.error(group, "a pipe's name must be printable text")
        if len(numbers) > MAX_PIPES:
            raise section.error(group, f"a core has at most {MAX_PIPES} pipes")
    renamed = {name: groups[section.choice(name, groups)] for name in synonyms}  # A report takes the first name.
    if unprintable := [name for name in renamed if not name.isprintable()]:
        raise section.error(unprintable[0], "a pipe's name must be printable text")
    return {pipe: (number,) for pipe, number in numbers.items()} | renamed | groups


def _out_of_order(section: Section, pipes: Mapping[str, tuple[int, ...]]) -> OutOfOrder:
    section.allow(OutOfOrder._fields)
    figures = OutOfOrder(
        window=section.number("window", 1, _MAX_WINDOW),
        micro_ops=section.number("micro_ops", 1, 16),
        writeback=section.choice("writeback", pipes),
        queues=_numbers(section, "queues", pipes, 1, (1 << QUEUE_BITS) - 1),
        shared_queues=_numbers(section, "shared_queues", pipes, 1, (1 << QUEUE_BITS) - 1),
        dispatch_limits=_numbers(section, "dispatch_limits", pipes, 1, MAX_LIMIT),
        address_pipes=_groups(section, "address_pipes", pipes),
        wide_pairs=_groups(section, "wide_pairs", pipes),
        in_flight=InFlight(**_numbers(section, "in_flight", InFlight._fields, 0, _MAX_WINDOW)),
        **{key: section.number(key, *limits) for key, limits in _OPTIONAL_FIGURES.items() if key in section.values},
    )
    queues = figures.every_queue(pipes)
    queued = [pipe for queue in queues for pipe in set(queue.pipes)]
    if len(queues) > MAX_QUEUES:
        raise section.error("queues", f"at most {MAX_QUEUES} pipes or groups can have a queue")
    if len(set(queued)) < len(queued):
        raise section.error("shared_queues", "a pipe can be in only one")
    if len(figures.dispatch_limits) > MAX_LIMITS:
        raise section.error("dispatch_limits", f"there can be at most {MAX_LIMITS}")
    for group, members in pipes.items():
        if len(members) > 1 and not set(queued) >= set(members):
            raise section.error(f"queues.{group}", "missing; a choice of pipes is made by the room in their queues")
    return figures


def _groups(section: Section, key: str, pipes: Collection[str]) -> list[str]:
    """An optional list."""
    return [section.require_known(key, name, pipes) for name in section.names(key)] if key in section.values else []


def _numbers(section: Section, key: str, names: Collection[str], low: int, high: int) -> dict[str, int]:
    """An optional table of numbers."""
    if key not in section.values:
        return {}
    table = section.section(key, names)
    return {name: table.number(name, low, high) for name in table.values}


def _branches(section: Section) -> Branches:
    return Branches(
        mispredict=section.number("mispredict"),
        taken_interval=section.number("taken_interval"),
        history=section.number("history", 0, 20),
        counters=section.number("counters", 0, _MAX_TABLE) and section.power_of_two("counters", 1, _MAX_TABLE),
        targets=section.power_of_two("targets", 1, _MAX_TABLE),
        returns=section.power_of_two("returns", 1, _MAX_TABLE),
        **{
            key: section.number(key)
            for key in ("indirect_interval", "far_interval", "run_ahead")
            if key in section.values
        },
        near_targets=section.power_of_two("near_targets", 4, 1 << 16) if "near_targets" in section.values else 0,
        ends_group=section.get("ends_group", bool) if "ends_group" in section.values else True,
    )


def _cache(section: Section, line: int) -> Cache:
    section.allow(("kib", "ways", "miss", "bandwidth"))
    ways = section.number("ways", 1, 64)
    sets, left_over = divmod(section.number("kib", 1, 1 << 17) * 1024, ways * line)
    if left_over or sets.bit_count() != 1:
        raise section.error("kib", f"must make a power of two of sets, each of {ways} lines of {line} bytes")
    bandwidth = section.number("bandwidth") if "bandwidth" in section.values else 0
    return Cache(sets, ways, section.number("miss"), bandwidth)


def _tlb(section: Section) -> Tlb:
    section.allow(Tlb._fields)
    tlb = Tlb(section.number("entries", 1, 1 << 16), section.number("ways", 1, 64), section.number("miss"))
    sets, left_over = divmod(tlb.entries, tlb.ways)
    if left_over or sets.bit_count() != 1:
        raise section.error("entries", f"must make a power of two of sets, each of {tlb.ways}")
    return tlb


def _memory(section: Section) -> MemoryFigures:
    return MemoryFigures(**{key: _memory_field(section, key) for key in section.values})


def _memory_field(section: Section, key: str) -> int:
    match key:
        case "misses" | "stride" | "split_beats":
            return section.number(key, 1, 64)
        case "streams" | "distance":
            return section.number(key, 0, 64)
        case "load_boundary" | "store_boundary":
            return section.power_of_two(key, 1, 4096)
        case _:
            return section.number(key)


def _classes(section: Section, pipes: Collection[str]) -> dict[str, TimingClass]:
    classes: dict[str, TimingClass] = {}
    for name in section.values:
        classes[name] = _timing_class(section.section(name, ("like", "when", *Cost._fields)), classes, pipes)
    return classes | {name: _inherited(name, classes, section) for name in TIMING_CLASSES if name not in classes}


def _inherited(name: str, given: Mapping[str, TimingClass], section: Section) -> TimingClass:
    """The figures of the nearest ancestor that the file gives."""
    while name not in given:
        parent = TIMING_CLASSES[name].parent
        if parent is None:
            raise section.error(name, f"missing (the class of {TIMING_CLASSES[name].members})")
        name = parent
    return given[name]


def _timing_class(section: Section, earlier: dict[str, TimingClass], pipes: Collection[str]) -> TimingClass:
    if "like" in section.values:
        like = section.get("like", str)
        if like not in earlier:
            raise section.error("like", f"'{like}' is not a class given earlier in the file")
        cost, overrides = earlier[like]
    else:
        cost, overrides = Cost(section.number("latency"), uses={}, reads={}), ()
    if "when" in section.values:
        when = section.section("when")
        for key in when.values:
            traits = frozenset(when.require_known(key, trait, TRAITS) for trait in key.split("+"))
            overrides += ((traits, _cost_fields(when.section(key, Cost._fields), pipes)),)
    return TimingClass(cost._replace(**_cost_fields(section, pipes)), overrides)


def _cost_fields(section: Section, pipes: Collection[str]) -> dict[str, Any]:
    return {key: _cost_field(section, key, pipes) for key in section.values if key in Cost._fields}


def _cost_field(section: Section, key: str, pipes: Collection[str]) -> object:
    match key:
        case "uses":
            uses = section.section(key, pipes)
            return {pipe: uses.number(pipe, 1) for pipe in uses.values}
        case "reads":
            reads = section.section(key, _ROLES)
            return {role: reads.number(role, -MAX_CYCLES) for role in reads.values}
        case "slot":
            return section.choice(key, ("any", "first", "alone", "serial"))
        case "chain" | "starts_pair" | "ends_pair" | "region":
            return section.get(key, str)
        case "reenters":
            return section.number(key, 0, 15)
        case "early" | "yields" | "yields_every_beat":
            return section.get(key, bool)
        case "dispatch":
            return section.number(key, 1, 64)
        case "renames":
            return section.number(key, 0, 4)
        case _:
            return section.number(key)
