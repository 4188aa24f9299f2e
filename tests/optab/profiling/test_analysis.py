"""Profiles from Python. The figures on `simple` can be worked out by hand from docs/timing.md."""

import pickle
from dataclasses import asdict

import numpy as np
import pytest

import optab

SUM = """\
sum:    mov  x2, #0
next:   ldr  x3, [x0], #8
        add  x2, x2, x3
        subs x1, x1, #1
        b.ne next
        mov  x0, x2
        ret
"""


def profile_of(source, *arguments, core="simple", symbol="f"):
    machine = optab.Machine(optab.assemble(source), core)
    machine.call(symbol, *arguments)
    return machine.call(symbol, *arguments).profile


def counted_loop(body):
    return f"f: mov x9, #60\n1:\n{body}\nsubs x9, x9, #1\nb.ne 1b\nret"


def findings_of(source, *arguments, core):
    return [f"{finding.text} | {finding.hint}" for finding in profile_of(source, *arguments, core=core).findings]


def test_the_manuals_loop_line_by_line():
    profile = profile_of(SUM, np.arange(3), 3, symbol="sum")
    assert [(line.line, line.count, line.cycles, line.stall) for line in profile.lines] == [
        (1, 1, 1, None),
        (2, 3, 3, None),
        (3, 3, 6, "operand"),
        (4, 3, 3, None),
        (5, 3, 7, "mispredict"),
        (6, 1, 1, None),
        (7, 1, 1, None),
    ]
    assert [(loop.place, loop.iterations, loop.cycles) for loop in profile.loops] == [("lines 2-5", 3, 19)]
    assert [(each.name, each.calls, each.cycles) for each in profile.functions] == [("sum", 1, 22)]
    texts = [finding.text for finding in profile.findings]
    assert "line 3 waits 1 cycle an iteration for x3 from the ldr on line 2: 14% of the run" in texts


@pytest.mark.parametrize(
    ("source", "loops"),
    [
        pytest.param(
            "f: mov x0, 3\n1: mov x1, 4\n2: subs x1, x1, 1\nb.ne 2b\nsubs x0, x0, 1\nb.ne 1b\nret",
            [(1, "lines 2-6", 3), (2, "lines 3-4", 12)],
            id="nested",
        ),
        pytest.param(
            "f: mov x0, 5\nb test\nbody: sub x0, x0, 1\ntest: cbnz x0, body\nret",
            [(1, "lines 3-4", 6)],
            id="entered at its test",
        ),
        pytest.param(
            "f: mov x0, 4\n1: mov x1, 1\n2: subs x1, x1, 1\nb.ne 2b\nsubs x0, x0, 1\nb.ne 1b\nret",
            [(1, "lines 2-6", 4)],
            id="a backward branch that is never taken",
        ),
        pytest.param(
            "f: mov x0, 3\nmov x1, 4\n1: subs x1, x1, 1\nb.ne 1b\nmov x1, 4\nsubs x0, x0, 1\nb.ne 1b\nret",
            [(1, "lines 3-7", 3), (2, "lines 3-4", 12)],
            id="nested, with one head",
        ),
        pytest.param(
            "f: mov x0, 9\n1: cbz x0, 2f\nsub x0, x0, 1\ntbz x0, 0, 1b\nadd x1, x1, 1\nb 1b\n2: ret",
            [(1, "lines 2-6", 10)],
            id="with a continue",
        ),
        pytest.param("f: b 2f\n1: ret\n2: b 1b", [], id="a backward jump that closes no cycle"),
        pytest.param("f: add x0, x0, 1\ncmp x0, 7\nb.ne f\nret", [(1, "lines 1-3", 7)], id="at the entry"),
        pytest.param(
            "f: mov x0, 6\nadr x1, 1f\nadr x2, 2f\nbr x1\n1: subs x0, x0, 1\nb.eq 3f\nbr x2\n2: nop\nbr x1\n3: ret",
            [(1, "lines 5-9", 10)],
            id="threaded",
        ),
    ],
)
def test_loops_come_from_the_branches_that_ran(source, loops):
    profile = profile_of(source)
    assert [(loop.depth, loop.place, loop.iterations) for loop in profile.loops] == loops
    assert [(function.name, function.calls) for function in profile.functions] == [("f", 1)]


def test_functions_are_what_is_called_and_labels_are_not():
    source = """
    f:      mov x19, x30
            mov x20, #3
    again:  bl direct
            adr x1, pointed
            blr x1
            subs x20, x20, #1
            b.ne again
    done:   ret x19
    direct: b tail
    unused: ret
    tail:   ret
    pointed: ret
    """
    functions = {each.name: (each.calls, each.instructions) for each in profile_of(source).functions}
    assert functions == {"f": (1, 18), "direct": (3, 3), "tail": (3, 3), "pointed": (3, 3)}


@pytest.mark.parametrize(
    ("core", "body", "words"),
    [
        (
            "simple",
            "fadd d0, d0, d1\nfmul d0, d0, d2",
            "8 for its dependency chain alone: line 4 waits for d0 from the fadd on line 3",
        ),
        ("cortex-a53", "fdiv d0, d0, d1", "for d0 from its own last execution"),
        ("neoverse-n1", "fsqrt s3, s3\nfabs s3, s3", "for s3 from the fabs on line 4"),
        ("neoverse-n1", "fmul s3, s3, s1", "Each result needs the last"),
        ("cortex-a72", "str x1, [sp, -16]\nldr x1, [sp, -16]", "the data of an earlier store"),
        ("simple", "udiv x1, x2, x3", "the divider pipe, with 10 cycles an iteration: line 3 keeps it 100% busy"),
        ("cortex-a53", "fsqrt s0, s1\nfcvt d0, s0", "for s0 from the fsqrt"),
        ("simple", "nop", "line 5 loses 2 cycles an iteration by being taken"),
        ("cortex-a53", "b 2f\nnop\n2: b 3f\nnop\n3:", "interrupts the front end"),
        ("simple", "nop\n" * 20, "24 cycles an iteration: it needs 22 just to issue 22 instructions"),
        ("neoverse-n1", "\n".join(f"fmla v{n}.4s, v30.4s, v31.4s" for n in range(24)), "the vector pipes"),
    ],
)
def test_a_finding_names_the_cause(core, body, words):
    findings = findings_of(counted_loop(body), core=core)
    assert any(words in finding for finding in findings), findings


def test_a_pointer_chase_is_not_blamed_on_its_instruction_count():
    findings = findings_of("f: str x0, [x0]\n" + counted_loop("ldr x0, [x0]")[3:], np.zeros(1), core="cortex-a53")
    assert "for x0 from its own last execution" in findings[0]
    assert not any("just to issue" in finding for finding in findings)


DIVIDING_CALLS = """\
f:  mov x9, #100; mov x19, x30; sub x20, sp, #8
1:  bl g; ldr x5, [x20, x21, lsl #3]; add x5, x5, x5
    subs x9, x9, #1; b.ne 1b
    ret x19
g:  udiv x2, x9, x9
    add x2, x2, x2
    ret
"""


def test_an_instruction_is_not_said_to_wait_for_a_pipe_that_it_does_not_use():
    profile = optab.Machine(optab.assemble(DIVIDING_CALLS), "neoverse-n1").call("f").profile
    texts = {finding.text[:6]: finding.text for finding in profile.findings}
    assert "to a busy pipe, with the div pipe" in texts["line 5"]
    assert "behind other instructions, with the div pipe" in texts["line 6"]


def test_a_loop_that_waits_for_its_callee_is_not_said_to_fill_a_pipe():
    (finding,) = (each for each in findings_of(DIVIDING_CALLS, core="neoverse-n1") if "just to issue" in each)
    assert "pipe" not in finding


def test_a_loop_with_calls_says_that_they_are_not_in_its_cycles():
    profile = profile_of("f: mov x19, x30\nmov x9, #9\n1: bl g\nsubs x9, x9, #1\nb.ne 1b\nret x19\ng: ret")
    assert "lines 3-5* of f" in str(profile)
    assert "* without its calls" in str(profile)
    assert "lines 3-5 (without its calls)" in profile._repr_html_()
    assert "without its calls" not in str(profile_of(counted_loop("nop")))


def test_a_choice_that_leaves_a_loop_is_not_called_its_end():
    source = "f: ldrb w2, [x0], #1\nsubs x1, x1, #1\nb.eq 2f\n1: ldrb w2, [x0], #1\nsubs x1, x1, #1\nb.eq 2f\n"
    bits = np.random.default_rng(0).integers(0, 2, 400, np.uint8)
    machine = optab.Machine(optab.assemble(source + "tbz w2, #0, f\nb 1b\n2: ret"))
    (finding,) = (each for each in machine.call("f", bits, len(bits)).profile.findings if "line 7 loses" in each.text)
    assert "conditional select" in finding.hint


def test_a_random_branch_is_found():
    source = "f: ldrb w2, [x0], #1\ntbz w2, #0, 1f\nadd x3, x3, #1\n1: subs x1, x1, #1\nb.ne f\nret"
    bits = np.random.default_rng(0).integers(0, 2, 400, np.uint8)
    profile = optab.Machine(optab.assemble(source)).call("f", bits, len(bits)).profile
    assert any(each.text.startswith("line 2 loses") and "mispredicted" in each.text for each in profile.findings)


def test_a_walk_that_misses_is_found():
    source = counted_loop("ldr x1, [x0]\nadd x2, x2, x1\nadd x0, x0, #8192")
    first = findings_of(source, np.zeros(60 * 1024), core="cortex-a53")[0]
    assert first.startswith("line 3 loses")
    assert "data that is not in the L1 cache" in first


@pytest.mark.parametrize("core", ["cortex-a53", "cortex-a72"])
def test_a_kernels_profile_accounts_for_every_cycle(core):
    a = np.ones((8, 8), np.float32)
    result = optab.lower("a @ b", {"a": a, "b": a}, core=core).run(a=a, b=a)
    profile = result.profile
    for parts in (profile.lines, profile.functions):
        assert sum(part.cycles for part in parts) == result.cycles
    assert sum(line.count for line in profile.lines) == result.instructions
    assert 0 < sum(finding.cycles for finding in profile.findings) <= result.cycles
    hottest = max(profile.lines, key=lambda line: line.cycles).text.split("//")[0].strip()
    assert hottest in str(profile)
    assert hottest in result._repr_html_()


def test_a_later_call_leaves_a_profile_as_it_was():
    program, numbers = optab.assemble(SUM + "other: mul x0, x0, x0\nret"), np.arange(50)
    at_once = optab.Machine(program).call("sum", numbers, 20).profile
    machine = optab.Machine(program)
    first = machine.call("sum", numbers, 20)
    machine.call("sum", numbers, 50)
    assert [each.name for each in machine.call("other", 3).profile.functions] == ["other"]
    assert first.profile == at_once
    assert first._repr_html_() == at_once._repr_html_()


def test_a_result_is_still_plain_figures():
    result = optab.Machine(optab.assemble("f: ret")).call("f")
    assert pickle.loads(pickle.dumps(result)) == result
    assert optab.Result(**asdict(result)) == result


def test_without_a_core_there_is_no_profile():
    result = optab.Machine(optab.assemble("f: ret"), None).call("f")
    assert result._repr_html_() is None
    with pytest.raises(optab.Error, match="without a core"):
        _ = result.profile
