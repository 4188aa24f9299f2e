"""SHA-3 as a program meets it. The tests that run over every row judge its encodings and single results."""

import pytest
from click.testing import CliRunner

import optab
from optab.cli import main
from tests.oracles import gnu_link, qemu

# Long enough to be compiled. Each result feeds the next, so one wrong bit spoils the output.
MIXER = """
    .globl _start
_start:
    adr x0, seed
    ld1 {v0.2d, v1.2d, v2.2d, v3.2d}, [x0]
    mov x1, #20000
1:  eor3 v0.16b, v0.16b, v1.16b, v2.16b
    rax1 v1.2d, v1.2d, v0.2d
    xar v2.2d, v2.2d, v1.2d, #21
    bcax v3.16b, v3.16b, v2.16b, v0.16b
    xar v0.2d, v0.2d, v3.2d, #0
    subs x1, x1, #1
    b.ne 1b
    st1 {v0.2d, v1.2d, v2.2d, v3.2d}, [sp]
    mov x0, #1; mov x1, sp; mov x2, #64; mov x8, #64; svc #0
    mov x0, #0; mov x8, #93; svc #0
seed:
    .ascii "Sixty-four bytes of any text will do for a seed, and these do so"
"""


def run(folder, core):
    (folder / "mixer.s").write_text(MIXER)
    return CliRunner().invoke(main, ["run", str(folder / "mixer.s"), "--core", core])


@pytest.mark.parametrize("core", ["simple", "none"])
def test_a_hot_loop_gives_qemus_output(core, tmp_path):
    theirs, status = qemu(gnu_link(MIXER, tmp_path))
    ours = run(tmp_path, core)
    assert (status, len(theirs)) == (0, 64)
    assert (ours.exit_code, ours.stdout_bytes) == (0, theirs)


def test_a_core_without_it_names_those_that_have_it(tmp_path):
    choices = "apple-m1, neoverse-n2, neoverse-v1, neoverse-v2, simple or none"
    assert f"lacks the sha3 feature; use --core {choices}" in run(tmp_path, "neoverse-n1").stderr


def test_gos_spelling_names_the_operands_backwards():
    assert optab.assemble("VEOR3 V1.B16, V2.B16, V3.B16, V4.B16", "go").text == (0xCE020464).to_bytes(4, "little")
