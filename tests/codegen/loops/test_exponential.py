"""`exp` against higher precision: numpy's f64 for the narrower types, and decimals for f64."""

from decimal import Decimal

import numpy as np
import pytest

from codegen.graph.tensors import DTYPES, float_limits
from tests.codegen.loops.test_casts import TARGETS
from tests.codegen.loops.test_operations import run
from tests.strategies import thorough

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def worst_error(x, target):
    """In ULP from the exact value. Overflow and NaN must be exactly where they belong."""
    actual, exact = run("exp(a)", target, a=x).astype(float), np.exp(x.astype(float))
    special = ~np.isfinite(exact.astype(x.dtype))
    np.testing.assert_array_equal(actual[special], exact[special] * np.inf)
    limits = float_limits(x.dtype)
    spacing = np.ldexp(float(limits.eps), np.frexp(np.maximum(exact, float(limits.smallest_normal)))[1] - 1)
    return (abs(actual - exact) / spacing)[~special].max()


@thorough
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", ["f16", "bf16"])
def test_every_16_bit_float(name, target):
    assert worst_error(np.arange(1 << 16, dtype=np.uint16).view(DTYPES[name].numpy), target) < 1


@thorough
def test_a_dense_sample_of_f32():
    spread = np.arange(0, 1 << 32, 1021).astype(np.uint32).view(np.float32)
    even = np.linspace(-105, 90, 1 << 21, dtype=np.float32)
    assert worst_error(np.concatenate([spread, even]), TARGETS[1]) < 1.5


@pytest.mark.parametrize("target", TARGETS[1:])
def test_f32_where_it_overflows_turns_subnormal_and_vanishes(target):
    edges = np.log([2.0**128, 2.0**-126, 2.0**-149, 2.0**-150, 1, np.inf, 0]).astype(np.float32)
    around = edges.view(np.int32)[:, None] + np.arange(-500, 501, dtype=np.int32)
    assert worst_error(around.view(np.float32).ravel(), target) < 1.5


@thorough
@pytest.mark.parametrize("target", TARGETS[1:])
def test_a_sample_of_f64(target):
    generator = np.random.default_rng(0)
    ranges = [(-746, 709.78), (-746, -707), (709, 709.78), (-1, 1), (-1e-9, 1e-9)]
    x = np.concatenate([generator.uniform(*each, 601) for each in ranges])
    for given, actual in zip(x, run("exp(a)", target, a=x), strict=True):
        exact = Decimal(given).exp()
        assert abs(Decimal(actual) - exact) < Decimal("1.5") * Decimal(np.spacing(float(exact))), given
    special = np.array([np.nan, np.inf, -np.inf, 0, -0.0, 709.7827128933841, 1e300, -1e300, -745.14])
    np.testing.assert_array_equal(run("exp(a)", target, a=special), np.exp(special))
