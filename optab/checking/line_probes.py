"""Chooses inputs on which a kernel fails if it leaves out or repeats one element of a `sum`, `max` or `softmax`.

On random inputs it would pass: only one element is the maximum, and a long sum's bound is larger than a term.
"""

import math
from collections.abc import Iterator, Mapping
from functools import reduce

import numpy as np

from optab.checking import rounded_once
from optab.checking.cases import Array, Trial
from optab.checking.inner_axes import reduced_axes
from optab.checking.operations import TensorOp, parse
from optab.checking.reference import evaluate

_FAR = 1000  # `exp` of it overflows in every type, and of its negative gives 0.
_PEAK = 100  # It fits every integer type.
_FEWEST_PEAKS, _MOST_PEAKS = 128, 1024
_PEAK_WORK = 1 << 23  # elements, in all the calls for one reduction


def line_probes(expression: str, like: Mapping[str, Array]) -> Iterator[Trial]:
    """Trials with the types of `like`."""
    generator = np.random.default_rng(0)
    shapes = {name: array.shape for name, array in like.items()}
    seen = set()
    for node, axes in reduced_axes(parse(expression, like), shapes):
        numbers = {name: sorted(axis.number for axis in axes if axis.input == name) for name in like}
        if not axes or (node.op, axes) in seen or any(axis.length == 0 for axis in axes):
            continue
        seen.add((node.op, axes))
        for values in _Lines(shapes, numbers, generator).draws(node):
            with np.errstate(all="ignore"):
                inputs = {name: rounded_once.cast(np.asarray(values[name]), like[name].dtype) for name in like}
            yield Trial(inputs, evaluate(expression, inputs))


class _Lines:
    """Draws values for the inputs. `axes` has, for each, those along which one reduction runs."""

    def __init__(
        self, shapes: Mapping[str, tuple[int, ...]], axes: Mapping[str, list[int]], generator: np.random.Generator
    ) -> None:
        self._shapes, self._axes, self._generator = shapes, axes, generator
        self._lengths = {name: math.prod(shapes[name][axis] for axis in axes[name]) for name in shapes}
        # The input with the longest lines is the one that is shaped. The others only stay small.
        self._main = max(shapes, key=lambda name: (self._lengths[name], math.prod(shapes[name])))

    def draws(self, node: TensorOp) -> Iterator[dict[str, Array]]:
        small = {name: self._generator.integers(1, 4, shape) for name, shape in self._shapes.items()}
        base = small[self._main]
        if node.op == "reduce_sum":
            yield small
            yield {**small, self._main: base * self._generator.choice([-1, 1], base.shape)}
            yield {**{name: np.ones_like(each) for name, each in small.items()}, self._main: self._cancelling()}
            return
        yield from ({**small, self._main: base + shift} for shift in (_FAR, -_FAR))
        yield {**small, self._main: np.where(self._at(self._lengths[self._main] // 2), np.nan, base)}
        peak = _FAR if node.op == "softmax" else _PEAK
        for position in self._positions():
            # What comes before the reduction may turn a trough into the peak.
            for sign in (1,) if isinstance(node.operands[0], str) else (1, -1):
                yield {**small, self._main: np.where(self._at(position), sign * peak, base)}

    def _cancelling(self) -> Array:
        """1 and -1, as evenly as can be, so that even a bf16 sum of a million terms shows each one."""
        shape = self._shapes[self._main]
        signs = [self._generator.permutation(np.resize([1, -1], size)) for size in shape]
        return np.asarray(reduce(np.multiply, np.ix_(*signs)))

    def _positions(self) -> Array:
        """All of a line, or if that would take too long, both ends and some of the middle."""
        length, size = self._lengths[self._main], math.prod(self._shapes[self._main])
        count = min(max(_PEAK_WORK // max(size, 1), _FEWEST_PEAKS), _MOST_PEAKS)
        if length <= count:
            return np.arange(length)
        head, tail = count // 4, count // 2
        middle = head + self._generator.choice(length - head - tail, count - head - tail, replace=False)
        return np.concatenate([np.arange(head), np.arange(length - tail, length), middle])

    def _at(self, position: int) -> Array:
        """A mask with one place in each line."""
        shape = [size if axis in self._axes[self._main] else 1 for axis, size in enumerate(self._shapes[self._main])]
        return np.asarray(np.arange(math.prod(shape)).reshape(shape) == position)
