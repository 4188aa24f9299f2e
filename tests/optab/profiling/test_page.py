"""The HTML report, in a real browser."""

import numpy
import pytest
from click.testing import CliRunner

import optab
from optab.cli import profile
from tests.browser import CHROMIUM

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not installed")

MARKUP = "</td></style><script>document.title = 'ran'</script><img src=gone.png> &amp; {{ 6 * 7 }}"
DOT = f"""\
.global _start, dot
_start: mov   x2, #200
        sub   x0, sp, #1024
        mov   x1, x0
        bl    dot
        mov   x0, #0
        mov   x8, #93
        svc   #0
dot:    ldr   s1, [x0], #4
        ldr   s2, [x1], #4
        fmul  s1, s1, s2    // {MARKUP}
        fadd  s0, s0, s1
        subs  x2, x2, #1
        b.ne  dot
        ret
"""
BACKGROUND = "getComputedStyle(element).backgroundColor"


@pytest.fixture
def report(tmp_path):
    def write(*cores):
        source, page = tmp_path / "<u>dot&.s", tmp_path / "page.html"
        source.write_text(DOT)
        result = CliRunner().invoke(
            profile.command, [str(source), "--html", str(page), *(f"--core={c}" for c in cores)]
        )
        assert result.exit_code == 0, result.output
        return page

    return write


@pytest.mark.parametrize("cores", [["cortex-a53"], ["neoverse-n1", "simple"], ["none"], ["none", "simple"]])
def test_the_page_needs_nothing_else_and_text_stays_text(browser, report, cores):
    page = report(*cores)
    browser.open(page)
    assert [each["request"]["url"] for each in browser.told("Network.requestWillBeSent")] == [page.as_uri()]
    assert browser.told("Log.entryAdded") == browser.told("Runtime.exceptionThrown") == []
    assert browser.each("script, img, link, a, u", "element.outerHTML") == []
    assert "<u>dot&.s" in browser.evaluate("document.title")
    assert browser.evaluate("document.body.innerText").count(MARKUP) == len(cores)


def test_the_chart_and_the_heat_follow_the_cycles(browser, report):
    browser.open(report("simple"))
    # An iteration issues 6 instructions, waits 1 + 3 cycles for operands, and loses 2 to its branch.
    widths = browser.each(".op-core .op-bar span", "element.offsetWidth / element.parentElement.offsetWidth")
    assert widths == pytest.approx([6 / 12, 4 / 12, 2 / 12], abs=0.01)
    rows = browser.each(".op-heat", f"[{BACKGROUND}, element.innerText]")
    assert "fadd" in max(rows, key=lambda row: float(row[0].strip(")").split()[-1]))[1]


def test_pointing_at_an_instruction_shows_its_dependencies(browser, report):
    browser.open(report("cortex-a53", "neoverse-n1"))
    source, reader = browser.each(".op-source, .op-reader", BACKGROUND)[:2]
    before = browser.each(".op-lane", BACKGROUND)
    browser.point_at(".op-n2")  # the fmul
    after = browser.each(".op-lane", BACKGROUND)
    assert [at for at, colour in enumerate(after) if colour != before[at]] == [0, 1, 2, 3]
    assert (after[0], after[1], after[3]) == (source, source, reader)
    (details,) = filter(None, browser.each(".op-details", "element.checkVisibility() && element.innerText"))
    assert "Reads s1 from line 9, s2 from line 10." in details


def test_among_many_cores_only_the_first_starts_unfolded(report):
    page = report("cortex-a53", "cortex-a55", "neoverse-v1", "apple-m1").read_text()
    assert page.count("<details open><summary><h3>cortex-a53<") == page.count("<details open>") > 0
    assert page.count("<details>") == 3 * page.count("<details open>")


def test_it_follows_the_colour_scheme(browser, report):
    page, reds = report("simple"), {}
    for scheme in ("light", "dark"):
        browser.open(page, scheme=scheme)
        colours = browser.each(".op-card", f"[{BACKGROUND}, getComputedStyle(element).color]")[0]
        reds[scheme] = [int(colour[4:].partition(",")[0]) > 128 for colour in colours]
    assert reds == {"light": [True, False], "dark": [False, True]}


def test_a_narrow_window_does_not_scroll_sideways(browser, report):
    browser.open(report("cortex-a53", "neoverse-n1"), width=380)
    assert browser.evaluate("document.documentElement.scrollWidth") == 380


def test_a_result_leaves_the_rest_of_a_notebook_as_it_was(browser, tmp_path):
    ones = numpy.ones(50, numpy.float32)
    html = optab.Machine(optab.assemble(DOT)).call("dot", ones, ones, 50)._repr_html_()
    notebook = '<!doctype html><meta charset="utf-8"><div id="cell"><h2>a</h2><p class="op-quiet">b</p><table><tr><td>c'
    appearance = "[...getComputedStyle(element)].map(name => getComputedStyle(element).getPropertyValue(name))"
    styles = []
    for output in ("", html):
        (tmp_path / "notebook.html").write_text(f"{notebook}</table></div>{output}", encoding="utf-8")
        browser.open(tmp_path / "notebook.html")
        styles.append([browser.each("#cell, #cell *", appearance), browser.each("html, body", BACKGROUND)])
    assert styles[0] == styles[1]
    assert browser.each("script", "1") == [] and len(browser.each(".op-lane", "1")) == 12
