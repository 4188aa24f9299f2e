"""The API from several threads and processes."""

import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import optab

SOURCE = """
sum:    mov x2, #0
1:      ldr x3, [x0], #8
        add x2, x2, x3
        subs x1, x1, #1
        b.ne 1b
        mov x0, x2
        ret
"""
FAILURES = {
    "fault": lambda: optab.Machine(optab.assemble(SOURCE), None).call("sum", 8, 1),
    "assembly": lambda: optab.assemble(".macro m\nadd x0, w1\n.endm\nm\nb nowhere"),
    "expression": lambda: optab.lower("a +", {"a": "f32"}),
    "tensor": lambda: optab.lower("a", {"a": "999999999999xf32"}),
    "memory": lambda: optab.Machine(optab.assemble(SOURCE), None, max_memory=1),
}


def fail(kind):
    FAILURES[kind]()


def kinds_of(error):
    return [error, *(kind for child in error.__subclasses__() for kind in kinds_of(child))]


@pytest.fixture
def eager_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("shared", [True, False])
def test_threads_get_their_own_results(shared, eager_switching):
    program = optab.assemble(SOURCE)
    common = optab.Machine(program, "simple")

    def work(count):
        machine, numbers = common if shared else optab.Machine(program, "simple"), np.arange(count)
        results = [machine.call("sum", numbers, count, returns=int) for _ in range(10)]
        return {(result.value, result.registers["x0"], result.instructions) for result in results}

    counts = range(30, 38)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, counts)) == [{(sum(range(n)), sum(range(n)), 4 * n + 3)} for n in counts]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="the host cannot fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_an_error_comes_back_from_a_pool():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        for kind in FAILURES:
            with pytest.raises(optab.Error) as here:
                fail(kind)
            with pytest.raises(here.type) as there:
                pool.apply_async(fail, [kind]).get(timeout=30)
            assert (str(there.value), vars(there.value)) == (str(here.value), vars(here.value))


def test_every_kind_of_error_is_unpickled_without_its_constructor():
    assert callable(optab.check)  # It imports the modules that define them.
    for kind in kinds_of(optab.Error):
        error = kind.__new__(kind, "text")
        error.status = 7
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), copy.args, copy.status) == (kind, ("text",), 7)


def test_what_a_worker_takes_and_gives_can_be_pickled():
    program, kernel = pickle.loads(pickle.dumps((optab.assemble(SOURCE), optab.lower("a", {"a": "f32"}, core=None))))
    result = optab.Machine(program).call("sum", np.arange(4), 4, returns=int)
    assert (pickle.loads(pickle.dumps(result)), kernel.run(a=np.float32(2)).output) == (result, 2)
