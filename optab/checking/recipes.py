"""Inputs of small integers, on which a matrix product is exact in any order and is no larger than one of its terms.

The terms of a sum come in pairs, at random places, that cancel. What is left is one or two small terms. So even a
bf16 result moves if one term of a million is wrong.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from optab.checking.cases import Array
from optab.checking.inner_axes import Axes, InnerAxes

# Small values keep a long sum exact, and powers of four keep roots and quotients so.
_ALPHABETS = (tuple(range(1, 16)), (1, 2, 3, 4), (1, 4, 16), (1, 2), (1,))
_EITHER = 0  # As a sign.
_RANDOM_RECIPES = 48


class Recipe(NamedTuple):
    """Each input is `alphabet` times its `factor`: a signed power of two, or `_EITHER` for random signs.

    The second term of each pair is negated along the axes in `cancels`, where a term that is not live is zero.
    If `small`, the unpaired terms have the smallest values, as have inputs that are not summed.
    """

    alphabet: tuple[int, ...]
    factors: Mapping[str, float]
    cancels: Axes
    small: bool = True


class _Pairing(NamedTuple):
    first: Array
    second: Array
    unpaired: Array


def opening_recipes(names: Sequence[str], products: Sequence[InnerAxes]) -> list[Recipe]:
    """Those that every kernel gets, so that the operations round a product meet both signs, and large values."""
    rights = frozenset().union(*(product.right for product in products))
    positive = dict.fromkeys(names, 1)
    return [
        Recipe(_ALPHABETS[0], positive, rights),
        Recipe(_ALPHABETS[0], {name: 4 if index else -4 for index, name in enumerate(names)}, rights),
        Recipe(_ALPHABETS[0], dict.fromkeys(names, 4), rights, small=False),
        Recipe(_ALPHABETS[0], dict.fromkeys(names, _EITHER), rights, small=False),
    ]


def recipes(names: Sequence[str], products: Sequence[InnerAxes], generator: np.random.Generator) -> Iterator[Recipe]:
    """The likeliest to be useful come first."""
    lefts, rights = (frozenset().union(*side) for side in zip(*products, strict=True))
    for alphabet in _ALPHABETS:
        for factor, cancels in ((1, rights), (1, lefts), (_EITHER, rights)):
            yield Recipe(alphabet, dict.fromkeys(names, factor), cancels)
    for _ in range(_RANDOM_RECIPES):
        reach = generator.choice([0, 1, 2, 4, 6])
        factors = generator.choice([1, 1, -1], len(names)) * 2.0 ** generator.integers(-reach, reach + 1, len(names))
        sides = [sorted(product[generator.integers(2)]) for product in products]
        chosen = [side if generator.integers(2) else [side[generator.integers(len(side))]] for side in sides]
        alphabet = _ALPHABETS[generator.integers(len(_ALPHABETS))]
        yield Recipe(alphabet, dict(zip(names, factors, strict=True)), frozenset().union(*chosen))


def draw(
    recipe: Recipe, like: Mapping[str, Array], summed: Axes, live: Mapping[int, Array], generator: np.random.Generator
) -> dict[str, Array]:
    """Inputs with the types of `like`. `live` has, for each inner size, the indices of the terms that are not zero."""
    pairings = {length: _pairing(indices, generator) for length, indices in live.items()}
    inputs = {}
    for name, example in like.items():
        axes = sorted(axis for axis in summed if axis.input == name)
        factor = recipe.factors[name]
        values = _letters(recipe.alphabet, example.shape, generator)
        if recipe.small:
            for place in [(slice(None),) * axis.number + (pairings[axis.length].unpaired,) for axis in axes] or [()]:
                values[place] = _letters(recipe.alphabet[:2], values[place].shape, generator)
        values *= factor or _letters((1, -1), example.shape, generator)
        for axis in axes:
            along, (first, second, _) = np.moveaxis(values, axis.number, -1), pairings[axis.length]
            along[..., second] = along[..., first]
            if axis in recipe.cancels:
                weights = np.zeros(axis.length, np.float32)
                weights[live[axis.length]], weights[second] = 1, -1
                along *= weights
        # A negative number wraps to an unsigned type only from an integer.
        inputs[name] = (values.astype(np.int64) if example.dtype.kind in "iu" else values).astype(example.dtype)
    return inputs


def _letters(alphabet: Sequence[int], shape: tuple[int, ...], generator: np.random.Generator) -> Array:
    return np.array(np.array(alphabet, np.float32)[generator.integers(len(alphabet), size=shape, dtype=np.uint8)])


def _pairing(indices: Array, generator: np.random.Generator) -> _Pairing:
    shuffled, pairs = generator.permutation(indices), max(len(indices) - 1, 0) // 2
    return _Pairing(*np.split(shuffled, [pairs, 2 * pairs]))
