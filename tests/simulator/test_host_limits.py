"""A run under the shell's limits on memory."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems do not count reserved addresses")

# It fills 4 MiB that it has mapped, in a loop long enough to be compiled.
SOURCE = b"""
    mov x1, #4 << 20; mov x2, #3; mov x3, #0x22; mov x8, #222; svc #0
1:  subs x1, x1, #64; str x2, [x0, x1]; b.ne 1b
    ldr x0, [x0]; mov x8, #93; svc #0
"""


def run_under(limit, *options):
    command = ["sh", "-c", f'ulimit {limit} {2 << 20}; exec "$@"', "sh", sys.executable, "-m", "optab", "run", "-"]
    return subprocess.run([*command, *options], input=SOURCE, capture_output=True, check=False)


@pytest.mark.parametrize("core", ["none", "cortex-a53"])
@pytest.mark.parametrize("limit", ["-d", "-v"])
def test_a_small_guest_runs_in_2_gib(limit, core):
    done = run_under(limit, "--max-memory", "16M", "--core", core)
    assert done.returncode == 3, done.stderr


def test_a_guest_that_does_not_fit_is_refused_with_the_way_out():
    done = run_under("-d")
    assert done.returncode == 2
    assert b"lower --max-memory" in done.stderr
