"""What `sum`, `max` and `softmax` mean, and how far from that a right kernel may be."""

import math

import numpy as np

from codegen.graph.tensors import float_limits
from optab.checking import rounded_once, slack, sums
from optab.checking.cases import Array
from optab.checking.operations import Along
from optab.checking.slack import Estimate, magnitude, widened

_EXP_EPSILONS = 2


def total(x: Estimate, along: Along) -> Estimate:
    """terms * eps * sum(|x|), as for a product, and nothing if no order rounds."""
    dtype, axes = x.values.dtype, along.reduced(x.values.ndim)

    def summed(values: Array) -> Array:
        return np.asarray(values.sum(axes, values.dtype, keepdims=along.keepdims))

    if dtype.kind in "iu":  # An uncertain sum may wrap.
        result, span = summed(x.values), np.iinfo(dtype)
        if x.is_known:
            return Estimate(result)
        exact, reach = summed(widened(x.values)), summed(x.radius)
        fits = (exact - reach >= span.min) & (exact + reach <= span.max)
        return Estimate(result, np.where(fits | (reach == 0), reach, np.inf))
    exact, size = summed(widened(x.values)), summed(magnitude(x.values))
    result = rounded_once.cast(exact, dtype)
    terms = summed(((x.values != 0) | (x.radius > 0)).astype(np.int64))
    if dtype.kind != "c" and x.is_known:
        bounds = sums.one_term(x.values, known=True)._replace(reach=(size + magnitude(exact)) / 2)
        if bounds.is_exact(dtype):
            return Estimate(result, np.where(result == exact, 0, slack.rounding(result)))
    limits = np.finfo(dtype) if dtype.kind == "c" else sums.accumulator_limits(dtype)
    bound = summed(x.radius) + terms * float(limits.eps) * (size + summed(x.radius))
    bound = bound + slack.rounding(result) if dtype.itemsize == 2 else bound
    # Whether a partial sum overflows depends on the order.
    return Estimate(result, np.where(size > float(limits.max), np.inf, bound))


def greatest(x: Estimate, along: Along) -> Estimate:
    dtype, axes = x.values.dtype, along.reduced(x.values.ndim)

    def largest(values: Array) -> Array:
        lowest = 0 if values.dtype.kind == "b" else np.iinfo(values.dtype).min if values.dtype.kind in "iu" else -np.inf
        return np.asarray(values.max(axes, keepdims=along.keepdims, initial=lowest))

    result = largest(x.values) if dtype.kind in "iub" else largest(widened(x.values)).astype(dtype)
    if x.slack is None:
        return Estimate(result)
    middle = widened(result)
    low, high = (largest(widened(x.values) + sign * x.radius) for sign in (-1, 1))
    bound = np.maximum(np.where(low < middle, middle - low, 0), np.where(high > middle, high - middle, 0))
    return Estimate(result, np.where(np.isinf(largest(x.radius)), np.inf, bound))


def softmax(x: Estimate, along: Along) -> Estimate:
    """Each step of `exp(x - max) / sum` may round to the dtype, except that the sum is at least in f32."""
    dtype, axes = x.values.dtype, along.reduced(x.values.ndim)
    eps, wide = float(float_limits(dtype).eps), widened(x.values)
    gaps = wide - wide.max(axes, keepdims=True, initial=-np.inf)
    powers = np.exp(gaps)
    shares = powers / powers.sum(axes, keepdims=True)
    result = rounded_once.cast(np.asarray(shares), dtype)
    # How far each exponent may be off. An error in the maximum is the same in all, and so cancels.
    drift = x.radius + eps / 2 * (magnitude(gaps) + x.radius) + _EXP_EPSILONS * eps
    low, high = np.exp(gaps - drift), np.exp(gaps + drift)
    most = np.minimum(high / low.sum(axes, keepdims=True), 1)
    least = low / high.sum(axes, keepdims=True)
    terms = math.prod(wide.shape[axis] for axis in axes)
    bound = np.maximum(most - shares, shares - least) + terms * float(sums.accumulator_limits(dtype).eps) / 2 * most
    bound = np.where(np.isnan(bound), np.inf, bound + slack.rounding(result, 2))
    certain_nan = np.isnan(shares) & np.isfinite(x.radius.sum(axes, keepdims=True))
    return Estimate(result, np.where(certain_nan, 0, bound))


REDUCTIONS = {"reduce_sum": total, "reduce_max": greatest, "softmax": softmax}
