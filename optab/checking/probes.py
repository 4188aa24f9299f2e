"""Chooses inputs on which a kernel fails if it drops, repeats or misplaces one term of a matrix product.

On random inputs that takes luck, since the rounding error that a long sum must be allowed is larger than a term.
"""

import math
from collections.abc import Generator, Iterator, Mapping
from itertools import product
from statistics import fmean

import numpy as np

from common.errors import Error
from optab.checking.cases import Array, Trial
from optab.checking.inner_axes import inner_axes
from optab.checking.operations import parse
from optab.checking.recipes import Recipe, draw, opening_recipes, recipes
from optab.checking.reference import evaluate
from optab.checking.visibility import visibility

_SURE_BITS = 20  # Probing ends when each element would hide a wrong term with a chance under 2^-20.
_MOST_PROBES = 200  # For one set of live terms.
_FEW_PARTS, _MOST_PARTS = 32, 1024
_MOST_WORK = 1 << 28  # The elements of the inputs and the result, in all the parts, if those are more than a few.
_PRECISE_TERMS = 4
_F32_INTEGERS = 1 << 24

Live = Mapping[int, Array]


class Inconclusive(Error):
    """No inputs were found on which every term shows in the result."""


def probes(expression: str, like: Mapping[str, Array], result: Array, search: bool = True) -> Iterator[Trial]:
    """Trials with the types of `like`: a few fixed ones, and if `search`, more until every term has shown.

    Raises Inconclusive if the search fails.
    """
    prober = _Prober(expression, like, result)
    yield from prober.opening()
    parts = 1
    while search and not (yield from prober.in_parts(parts)):
        parts *= 2
        count = math.prod(min(parts, length or 1) for length in prober.lengths)
        work = count * sum(array.size for array in (*like.values(), result))
        if parts >= 2 * max(prober.lengths) or count > _MOST_PARTS or (count > _FEW_PARTS and work > _MOST_WORK):
            raise Inconclusive(
                "one wrong term of a sum would not show in this expression's result at this size; check a smaller "
                "size, or the product alone, or accept a tolerance with --ulp"
            )


class _Prober:
    def __init__(self, expression: str, like: Mapping[str, Array], result: Array) -> None:
        self._expression, self._tree, self._like = expression, parse(expression, like), like
        self._generator = np.random.default_rng(0)
        self._products = inner_axes(self._tree, {name: array.shape for name, array in like.items()})
        self._summed = frozenset().union(*(left | right for left, right in self._products))
        self.lengths = sorted({axis.length for axis in self._summed})
        self._all = {length: np.arange(length) for length in self.lengths}
        self._owed = np.full(result.shape, _SURE_BITS, np.float32)
        self._recipes: list[Recipe] = []

    def opening(self) -> Iterator[Trial]:
        for recipe in opening_recipes(list(self._like), self._products):
            trial, bits = self._draw(recipe, self._all)
            self._owed -= bits
            yield trial
        yield self._precise()

    def _precise(self) -> Trial:
        """A few terms with every bit in use. Their bound is tight, so a kernel fails if it keeps too few bits."""
        few = {length: self._generator.permutation(length)[:_PRECISE_TERMS] for length in self.lengths}
        recipe = opening_recipes(list(self._like), self._products)[0]
        inputs = draw(recipe, self._like, self._summed, few, self._generator)
        for array in inputs.values():
            if array.dtype.kind not in "iub":
                array[...] = array * self._generator.uniform(1, 2, array.shape)
        return Trial(inputs, evaluate(self._expression, inputs))

    def in_parts(self, parts: int) -> Generator[Trial, None, bool]:
        """Tests each sum a part at a time, with its other terms zero. Says whether that showed every term."""
        every = recipes(list(self._like), self._products, self._generator)
        self._recipes = [recipe for recipe in every if self._may_be_exact(recipe, max(self.lengths) / parts)]
        splits = [
            np.array_split(self._generator.permutation(length), min(parts, length or 1)) for length in self.lengths
        ]
        for indices in product(*splits):
            if parts > 1:
                self._owed[...] = _SURE_BITS
            if not (yield from self._cover(dict(zip(self.lengths, indices, strict=True)))):
                return False
        return True

    def _may_be_exact(self, recipe: Recipe, terms: float) -> bool:
        """It saves time not to try large values in a long sum."""
        in_f32 = any(array.dtype.kind in "fV" and array.itemsize < 8 for array in self._like.values())
        return not in_f32 or fmean(recipe.alphabet) ** 2 * terms / 2 < _F32_INTEGERS

    def _cover(self, live: Live) -> Generator[Trial, None, bool]:
        for _ in range(_MOST_PROBES):
            if not (self._owed > 0).any():
                return True
            if (best := self._best(live)) is None:
                break
            self._owed -= best[1]
            yield best[0]
        return False

    def _best(self, live: Live) -> tuple[Trial, Array] | None:
        """The recipe that served last is kept while it shows enough. Otherwise the one that shows most is next."""
        best, most = None, 0.0
        for index, recipe in enumerate(list(self._recipes)):
            trial, bits = self._draw(recipe, live)
            shown = float(np.minimum(bits[self._owed > 0], 1).mean())
            if shown > most:
                best, most = (trial, bits), shown
                self._recipes.insert(0, self._recipes.pop(index))
            if shown > (0.9 if index else 0.25):
                break
        return best

    def _draw(self, recipe: Recipe, live: Live) -> tuple[Trial, Array]:
        inputs = draw(recipe, self._like, self._summed, live, self._generator)
        expected, bits = visibility(self._tree, inputs, live)
        return Trial(inputs, expected), bits
