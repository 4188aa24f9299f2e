"""The page of `optab bench --html`, in a real browser."""

import math
from pathlib import Path

import pytest

from tests.browser import CHROMIUM
from tests.optab.benchmarking.kernels import DOT, DOT_CALL, MOODY, VECTOR, saved
from tests.strategies import QUICK

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not installed")
MARKUP = "</title></svg><script>document.title = 'ran'</script><img src=gone.png> {{ 6 * 7 }}"
FIRST_PLOT = "figure:first-child"


@pytest.fixture
def opened(bench, browser):
    def run(*arguments, width=1200):
        done = bench(*arguments, "--html=page.html")
        browser.open(Path("page.html").resolve(), width)
        return done.rows

    return run


@pytest.mark.parametrize(("sizes", "scale"), [("4..256x4", math.log), *[("0..24+8", float)] * (not QUICK)])
def test_the_axes_give_back_each_rows_size_and_cycles(opened, browser, sizes, scale):
    rows = opened(VECTOR, "--call", DOT_CALL, f"--vary=n={sizes}", "--core=simple", "--core=cortex-a53")
    points = browser.each(f"{FIRST_PLOT} circle", "[element.cx.baseVal.value, element.cy.baseVal.value]")

    def place(value, anchor, axis):
        """Where the first and last labels put a value. A label is written a little under its line."""
        label = f"[+element.textContent.replaceAll(',', ''), +element.getAttribute('{axis}') - {4 * (axis == 'y')}]"
        (low, start), *_, (high, end) = browser.each(f"{FIRST_PLOT} text[text-anchor={anchor}]:not([class])", label)
        return start + (end - start) * (scale(value) - scale(low)) / (scale(high) - scale(low))

    for row, point in zip(rows, points, strict=True):
        assert point == pytest.approx([place(row["vary"]["n"], "middle", "x"), place(row["cycles"], "end", "y")], abs=1)
    assert browser.each(".ob-key", "element.textContent") == ["simple", "cortex-a53"]
    assert len(set(browser.each(f"{FIRST_PLOT} .ob-curve path", "getComputedStyle(element).stroke"))) == 2
    assert browser.each(".ob-main", "element.textContent.trim()") == [f"{row['cycles']:,}" for row in rows]


def test_a_failed_row_leaves_a_gap_and_users_text_stays_text(opened, browser):
    call = f'f(n, "{MARKUP}")'
    opened(saved("<u>&.s", MOODY), "--call", call, "--vary=n=-1,0,1,3,4", "--core=simple")
    assert browser.evaluate("document.title") == "<u>&.s: optab bench"
    assert browser.each("h2.ob-call", "element.textContent") == [call]
    assert browser.each("script, img, u", "element.tagName") == []
    assert len(browser.told("Network.requestWillBeSent")) == 1
    assert browser.each(f"{FIRST_PLOT} .ob-curve path", "element.getAttribute('d').match(/[ML]/g).join('')") == ["MLML"]
    assert "<u>&.s:4: error: bad address" in browser.evaluate("document.body.innerText")


def test_a_comparison_has_both_versions_and_fits_a_phone(opened, browser):
    opened(VECTOR, "--against", DOT, "--call", DOT_CALL, "--vary=n=8,16", width=380)
    assert browser.each("figure h3", "element.textContent") == ["Cycles", "Ratio to the other version"]
    assert len(browser.each(".ob-other circle", "1")) == 2
    assert browser.evaluate("document.documentElement.scrollWidth") <= 380


@pytest.mark.parametrize(
    ("options", "plots"),
    [
        (["--vary=n=0"], 0),
        (["--vary=n=1,1"], 0),
        (["--vary=n=0,3", "--core=none"], 2),
        (["--call=f(3 * n)", "--vary=n=0,3"], 2),
    ],
)
def test_there_are_plots_only_where_there_is_something_to_plot(opened, browser, options, plots):
    rows = opened(saved("p.s", MOODY), "--call=f(n)", *options)
    assert (len(browser.each("svg", "1")), len(browser.each(".ob-row", "1"))) == (plots, len(rows))
