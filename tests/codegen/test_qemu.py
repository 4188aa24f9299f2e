from pathlib import Path

import pytest

import optab
from optab.webnn import find_files, read_cases
from tests.codegen.harness import run_in_qemu

CASES = read_cases(find_files([Path(__file__).parents[1] / "vectors"]))


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_gnu_as_and_qemu_give_the_same_bits(case, opt, tmp_path):
    kernel = optab.lower(case.operator.expression, case.inputs, core=None, opt=opt)
    theirs = run_in_qemu(kernel.source, case.inputs, case.expected.nbytes, tmp_path)
    assert kernel.run(**case.inputs).output.tobytes() == theirs
