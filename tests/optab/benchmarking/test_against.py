"""`--against`."""

import pytest

import optab
from tests.optab.benchmarking.kernels import DOT, DOT_CALL, MOODY, UNROLLED, saved

# Each adds STEPS to the bits of one output, which moves a float by as many ULP.
NUDGES = {
    "f(f32[3, 2])": ("ldr w1, [x0, #12]; add w1, w1, #STEPS; str w1, [x0, #12]", "1 of 6 elements: [1, 1] is"),
    "f(bf16[2])": ("ldrh w1, [x0]; add w1, w1, #STEPS; strh w1, [x0]", "argument 1 differs"),
    "f(struct(1, [f64[1]]))": (
        "ldr x0, [x0, #8]; ldr x0, [x0]; ldr x1, [x0]; add x1, x1, #STEPS; str x1, [x0]",
        "entry 1 of member 2 of argument 1 is",
    ),
    "f(f32(1)) -> f32": ("fmov w0, s0; add w0, w0, #STEPS; fmov s0, w0", "the result is 1.0000005, where"),
}


def versions(body, *steps):
    return [optab.assemble(f"STEPS = {each}\nf: {body}; ret") for each in steps]


def test_the_ratio_and_the_other_figures_are_those_of_its_own_run(bench):
    options = ["--call", DOT_CALL, "--vary=n=64"]
    (ours,), (theirs,) = (bench(file, *options).rows for file in (UNROLLED, DOT))
    done = bench(UNROLLED, "--against", DOT, "--ulp=1000", *options)
    (row,) = done.rows
    assert (done.exit_code, row["cycles"], row["ratio"]) == (0, ours["cycles"], ours["cycles"] / theirs["cycles"])
    assert row["against"].items() <= theirs.items()
    assert f"{row['ratio']:.2f}  operand {ours['breakdown']['operand'] - theirs['breakdown']['operand']}" in done.stdout
    assert f"agree within {row['max_ulp']} ULP" in done.stdout
    done = bench(UNROLLED, "--against", DOT, *options)
    assert done.exit_code == 1 and "argument 3 is" in done.stdout


@pytest.mark.parametrize("call", NUDGES)
def test_outputs_may_differ_by_ulp_and_no_more(call):
    body, words = NUDGES[call]
    ours, theirs = versions(body, 4, 1)
    within, beyond = (optab.bench(ours, call, cores=None, against=theirs, ulp=ulp)[0] for ulp in (3, 2))
    assert (within.passed, within.max_ulp, within.difference) == (True, 3, None)
    assert not beyond.passed
    assert words in beyond.difference and "3 ULP apart" in beyond.difference


@pytest.mark.parametrize(
    ("call", "body"),
    [
        ("f(zeros(i32[2]))", "mov w1, #STEPS; str w1, [x0]"),
        ("f(struct(0, 0))", "mov w1, #STEPS; str w1, [x0]"),
        ("f() -> i8", "mov w0, #STEPS"),
        ("f(f32(inf)) -> f32", "fmov w0, s0; add w0, w0, #STEPS; fmov s0, w0"),
    ],
)
def test_no_ulp_excuses_an_integer_or_a_nan(call, body):
    ours, theirs = versions(body, 1, 0)
    assert optab.bench(ours, call, cores=None, against=theirs, ulp=1 << 70)[0].difference
    assert optab.bench(ours, call, cores=None, against=ours)[0].passed


def test_it_says_so_when_there_was_nothing_to_compare(bench):
    done = bench(saved("a.s", "f: mov x0, #1; ret"), "--against", saved("b.s", "f: ret"), "--call=f(u8[4])")
    assert (done.exit_code, done.rows[0]["max_ulp"]) == (0, None)
    assert "agree" not in done.stdout and "changed no array" in done.stdout


def test_a_failure_of_the_other_version_keeps_this_ones_figures(bench):
    done = bench(saved("a.s", "f: ret"), "--against", saved("b.s", MOODY), "--call=f(1)")
    assert (done.exit_code, done.rows[0]["instructions"], done.rows[0]["ratio"]) == (1, 1, None)
    assert "the other version: b.s:4: error: bad address" in done.stdout


def test_a_struct_that_both_versions_change_alike_counts_as_compared():
    ours, theirs = versions("mov w1, #STEPS; str w1, [x0]", 7, 7)
    changed, same = optab.bench(ours, ["f(struct(0, u8[4]))", "f(struct(7, u8[4]))"], cores=None, against=theirs)
    assert (changed.max_ulp, same.max_ulp) == (0, None)
