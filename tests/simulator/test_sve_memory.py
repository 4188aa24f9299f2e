"""SVE's accesses at the edges of mappings, where only the active lanes may fault."""

import os
import subprocess
from random import Random

import pytest

import optab
from isa import codec
from isa.arguments import ZReg
from isa.effects import effects
from isa.forms import forms_of
from isa.table.sve.memory import ROWS
from optab.sampling import field_masks
from simulator.process.process import Process
from tests.oracles import gnu_link, new_qemu
from tests.simulator.tiers import INTERPRETER, NATIVE_TIERS, STENCILS, on_host_for, set_tier
from tests.strategies import QUICK, SCALE

TIERS = [STENCILS] if QUICK else [INTERPRETER, *NATIVE_TIERS]
LENGTHS = [256] if QUICK else list(map(int, os.environ.get("OPTAB_VECTOR_BITS", "128 512").split()))
WRITABLE, READ_ONLY, UNMAPPED = 0x1000_0000, 0x1000_1000, 0x1000_2000  # Nothing is mapped below them either.
TRIPS = 2 if QUICK else 4
TAG = 0x5A << 56

SETUP = f"""
    .globl _start
    _start: ldr x0, ={WRITABLE}; mov x1, #8192; mov x2, #3; mov x3, #0x32; mov x4, #-1; mov x5, #0; mov x8, #222; svc #0
    mov x1, #8192; mov w2, #1
    1: add w2, w2, w2, lsl #2; add w2, w2, #77; lsr w3, w2, #9; subs x1, x1, #1; strb w3, [x0, x1]; b.ne 1b
    add x0, x0, #4096; mov x1, #4096; mov x2, #1; mov x8, #226; svc #0
    mov x0, #11; ldr x1, =action; mov x2, #0; mov x3, #8; mov x8, #134; svc #0
    b cases
    skip: ldr x0, [x1, #16]; str x0, [x2, #184 + 8 * 19]  // The address that faulted goes to x19.
    ldr x0, [x2, #440]; add x0, x0, #4; str x0, [x2, #440]; ret
    refill: ldr x0, ={READ_ONLY}; mov x1, #256; 1: subs x1, x1, #8; ldr x2, [x0, x1]; str x2, [x21, x1]; b.ne 1b; ret
    report: ldr x1, =record; str x19, [x1]; add x2, x1, #8; rdffr p2.b; mov z6.b, p2/z, #1; str z6, [x2]
    .irp n, 0, 1, 2, 3; str z\\n, [x2, #1 + \\n, mul vl]; .endr
    rdvl x2, #5; add x2, x2, #8; mov x0, #1; mov x8, #64; svc #0
    mov x1, x21; mov x2, #256; mov x0, #1; svc #0; ret
    .ltorg
    .data; .balign 8; action: .quad skip, 4, 0, 0; record: .skip 8 + 5 * 256
    .text
    cases:
"""


def _run(program, tier, vector_bits=256):
    """Its exit status."""
    with on_host_for(tier):
        process = Process(program.image, None, vector_bits=vector_bits)
        set_tier(process.cpu.thresholds, tier, hot=1)
        process.start()
        return process.run_to_exit()


def _case(form, vector_bits, random):
    """Lines that run a word of the form across an edge, and write a fault's address, FFR, z0-z3 and the memory."""
    chosen = {"t": 0, "t4": 2, "g3": 1, "n": 4, "m": 5}
    word = form.pattern.pack({name: chosen.get(name, 0) for name in field_masks(form)})
    access, address = effects(word, vector_bits).access, codec.decode(word).arguments[-1]
    bits = form.shape.bits
    lanes = vector_bits // bits
    # QEMU ends a first-faulting load at any page's end, as it may.
    edge = UNMAPPED if access.speculative else random.choice((WRITABLE, READ_ONLY if access.stores else UNMAPPED))
    step, before = max(access.size * access.address.lanes // lanes, 1), random.randrange(lanes + 1)
    # It also rounds down the address at which a first-faulting gather faults.
    start = edge - before * step + (random.random() < 0.2 and not (access.speculative and access.address.lanes > 1))
    inside = [(lane < before) == (edge != WRITABLE) for lane in range(lanes)]
    some = [random.random() < 0.5 for _ in range(lanes)]
    one_more = [on or lane in (before - 1, before) for lane, on in enumerate(inside)]
    active = random.choice((inside, inside, one_more, some, [False] * lanes, [True] * lanes))
    if access.speculative and access.address.lanes == 1 and any(active):
        active[0] = True  # See states.py.
    tag = random.choice((0, 0, TAG))
    is_based_on_vector = isinstance(address.base, ZReg)
    first = start + tag * (bits == 64) if is_based_on_vector else 0
    vector = [first + lane * step if on else random.getrandbits(bits) for lane, on in enumerate(active)]
    data = {8: "byte", 16: "hword", 32: "word", 64: "quad"}[bits]
    return f"""
        ldr x21, ={WRITABLE if edge == WRITABLE else READ_ONLY - 256}; bl refill
        .data; 1: .{data} {", ".join(map(str, [*map(int, active), *(each % (1 << bits) for each in vector)]))}
        .text; ldr x0, =1b; ldr z4, [x0]; ptrue p0.b; cmpne p1.b, p0/z, z4.b, #0
        ldr z4, [x0, #1, mul vl]; mov z5.d, z4.d; ldr x4, ={start + tag}; mov x5, #0; mov x19, #0; setffr
        .irp n, 0, 1, 2, 3; index z\\n\\().b, #\\n, #{random.randrange(1, 16)}; .endr; ptrue p2.h
        cbz x22, 4f; {codec.text(word)}; 4:
        bl report; b 2f; .ltorg; 2:
    """


def _cut(data, count):
    size = len(data) // count
    return [data[at : at + size] for at in range(0, len(data), size)]


@pytest.fixture(scope="module", params=LENGTHS)
def judged(request, tmp_path_factory):
    """A program, its cases, and what it should write. Each runs without its word, and then often enough to be hot."""
    vector_bits, random = request.param, Random(request.param)
    rows = ROWS[1::3] if QUICK else ROWS * SCALE
    cases = [_case(random.choice(forms_of(row)), vector_bits, random) for row in rows]
    looped = "".join(f"mov x22, #0; 3: {case} add x22, x22, #1; cmp x22, #{TRIPS}; b.ne 3b\n" for case in cases)
    folder = tmp_path_factory.mktemp("edges")
    executable = gnu_link(f"{SETUP}{looped}mov x0, #0; mov x8, #93; svc #0\n", folder)
    output = subprocess.run(new_qemu(executable, vector_bits), capture_output=True, check=True, cwd=folder).stdout
    expected = []
    for records in _cut(output, len(cases)):
        before, *after = _cut(records, TRIPS)
        # After a fault the architecture lets a part of the access be done, as QEMU does. We do none.
        expected.append(before + b"".join(each[:8] + before[8:] if any(each[:8]) else each for each in after))
    assert 0 < sum(any(records[-len(before) :][:8]) for records in expected) < len(cases), "some must fault"
    return executable, vector_bits, cases, expected


@pytest.mark.parametrize("tier", TIERS)
def test_faults_and_results_at_an_edge_are_qemus(judged, tier, capfdbinary):
    executable, vector_bits, cases, expected = judged
    _run(optab.load(executable), tier, vector_bits)
    for case, ours, theirs in zip(cases, _cut(capfdbinary.readouterr().out, len(cases)), expected, strict=True):
        assert ours.hex(" ", -8).split() == theirs.hex(" ", -8).split(), case


@pytest.mark.parametrize("tier", TIERS)
@pytest.mark.parametrize(
    "access", ["ld1b z0.b, p0/z, [sp]", "st1d z0.d, p0, [sp, z1.d]", "ldr p1, [sp]", "ld1rw z0.s, p0/z, [sp]"]
)
def test_sp_must_be_aligned(access, tier):
    source = (
        f"ptrue p0.b; mov x1, #30; sub sp, sp, #64; 1: {access}; subs x1, x1, #1; b.gt 1b\n"
        "sub sp, sp, #8; prfb #0, p0, [sp]; b 1b"
    )
    with pytest.raises(optab.Error, match=f"(?s)not a multiple of 16.*{access.split()[0]}"):
        _run(optab.assemble(source), tier)


@pytest.mark.parametrize("tier", TIERS)
def test_a_first_faulting_load_starts_at_its_first_active_lane(tier):
    """QEMU cannot judge this. Lanes 12 to 19 are mapped, and those before them are not active."""
    source = f"""
        {SETUP} ldr x0, ={UNMAPPED - 20}; ptrue p0.b; mov x1, #12; whilelo p1.b, xzr, x1; not p1.b, p0/z, p1.b
        mov x3, #30; 1: setffr; ldff1b z0.b, p1/z, [x0]; subs x3, x3, #1; b.ne 1b
        rdffr p2.b; ld1b z1.b, p2/z, [x0]; sel z1.b, p1, z1.b, z31.b; cmpeq p3.b, p2/z, z0.b, z1.b
        cntp x0, p0, p3.b; mov x8, #93; svc #0
    """
    assert _run(optab.assemble(source), tier) == 20


@pytest.mark.parametrize("tier", TIERS)
def test_a_predicated_store_changes_code_only_with_its_active_lanes(tier):
    source = """
        .section .patched, "awx"
        _start: mov x0, #0; mov x2, #40; adr x1, 2f; ldr w3, 3f; mov z0.s, w3; pfalse p0.b
        1: st1w z0.s, p0, [x1]
        isb; b 2f
        2: add x0, x0, #1
        cmp x2, #11; b.ne 4f; ptrue p0.s, vl1
        4: subs x2, x2, #1; b.ne 1b
        mov x8, #93; svc #0
        3: add x0, x0, #10
    """
    assert _run(optab.assemble(source), tier) == 30 + 10 * 10
