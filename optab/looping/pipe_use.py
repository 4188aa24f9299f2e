"""Spreads each instruction's micro-ops over the pipes that could take them, as evenly as the whole body allows."""

from collections import Counter
from collections.abc import Mapping, Sequence

from simulator.timing.bounds.probe import probe_of
from simulator.timing.bounds.throughput import demands
from simulator.timing.cores import Core

_ROUNDS = 200  # Groups that overlap settle long before.
_DIGITS = 6


def pipe_use(core: Core, words: Sequence[int]) -> list[Mapping[str, float]]:
    """For each instruction, the cycles for which it keeps each pipe busy. The second of a fused pair needs none."""
    probe = probe_of(core)
    kinds = list(zip(words, probe.fused(words), strict=True))
    needs = {(word, fused): [] if fused else list(demands(probe.op(word))) for word, fused in set(kinds)}
    asked: Counter[int] = Counter()
    for kind in kinds:
        for group, busy in needs[kind]:
            asked[group] += busy
    shares, names = _balanced(asked), pipe_names(core)

    def use(need: Sequence[tuple[int, int]]) -> dict[str, float]:
        cycles = [sum(busy * shares[group].get(pipe, 0) for group, busy in need) for pipe in range(len(names))]
        return {name: round(each, _DIGITS) for name, each in zip(names, cycles, strict=True) if round(each, _DIGITS)}

    uses = {need: use(need) for need in set(map(tuple, needs.values()))}
    return [uses[tuple(needs[kind])] for kind in kinds]


def pipe_names(core: Core) -> list[str]:
    """By their numbers. A group of one pipe comes later than the pipe's own name."""
    names = {pipes[0]: name for name, pipes in reversed(list(core.pipes.items())) if len(pipes) == 1}
    return [names[number] for number in range(len(names))]


def _balanced(asked: Mapping[int, int]) -> dict[int, dict[int, float]]:
    """For each group, by its mask, each pipe's share of its work. The groups take turns to level their own pipes."""
    placed = {group: {pipe: 0.0 for pipe in range(group.bit_length()) if group >> pipe & 1} for group in sorted(asked)}
    totals = {pipe: 0.0 for pipes in placed.values() for pipe in pipes}
    for _ in range(_ROUNDS):
        for group in sorted(placed, key=int.bit_count):
            others = {pipe: totals[pipe] - own for pipe, own in placed[group].items()}
            loads = sorted(others.values())
            level = min((asked[group] + sum(loads[:count])) / count for count in range(1, len(loads) + 1))
            placed[group] = {pipe: max(level - load, 0) for pipe, load in others.items()}
            totals |= {pipe: max(level, load) for pipe, load in others.items()}
    return {group: {pipe: own / asked[group] for pipe, own in pipes.items()} for group, pipes in placed.items()}
