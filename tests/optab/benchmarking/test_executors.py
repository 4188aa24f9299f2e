"""Rows are the same wherever they are measured, and what happens to one loses no other."""

import json
import multiprocessing
import os
import pty
import select
import signal
import subprocess
import sys
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import optab
from optab.benchmarking.workers import LocalProcesses
from tests.optab.benchmarking.kernels import DOT, EXAMPLES, MOODY, UNROLLED, saved
from tests.strategies import QUICK

CORES = ["simple", "cortex-a53", "none"]


@pytest.fixture
def sweep(bench):
    """Its core and an array are files, which are gone by the time that the first row is submitted."""

    def run(executor):
        np.save("x.npy", np.arange(40, dtype=np.float32))
        saved("mine.toml", 'extends = "cortex-a53"')
        call, cores = 'kernel(array("x.npy"), f32[n], f32[1], n)', ["mine.toml", "neoverse-n1"]
        remote = executor and Hooked(executor, lambda count: count or [*map(os.remove, ["x.npy", "mine.toml"])])
        return optab.bench(UNROLLED, call, {"n": [5, -1, 33, 44]}, cores, remote, against=DOT)

    return run


class Hooked(Executor):
    """Calls `hook` before each task, with how many came before it."""

    def __init__(self, executor, hook):
        self.executor, self.hook, self.futures = executor, hook, []

    def submit(self, *task):
        self.hook(len(self.futures))
        self.futures.append(self.executor.submit(*task))
        return self.futures[-1]


class Deadly(optab.Program):
    """It ends the process that receives it."""

    def __reduce__(self):
        return os._exit, (9,)


def deadly_on_the_a53(core):
    program = optab.assemble("f: ret")
    return Deadly(program.image) if core == "cortex-a53" else program


def test_threads_give_the_same_rows(sweep):
    with ThreadPoolExecutor(3) as executor:
        assert sweep(executor) == sweep(None)


def test_jobs_give_the_same_output(bench):
    saved("pickle.py", "raise SystemExit('a worker imported from the current folder')")
    options = [saved("p.s", MOODY), "--call=f(n)", "--vary=n=0..3", "--max-instructions=300", "--core=simple"]
    one, two = bench(*options), bench(*options, "--jobs=2")
    assert (one.exit_code, one.output, one.rows) == (two.exit_code, two.output, two.rows)


def test_a_local_process_that_dies_loses_only_its_row():
    with LocalProcesses(1) as executor:
        rows = optab.bench(deadly_on_the_a53, "f()", cores=CORES, executor=executor)
    assert [row.error for row in rows] == [None, "error: its process died (status 9)", None]


def test_an_executors_own_failure_is_that_rows():
    class Flaky(Executor):
        def submit(self, function, task):
            if task.vary["n"] == 2:
                raise OSError("no route")
            future = Future()
            future.set_exception(TimeoutError()) if task.vary["n"] else future.set_result(function(task))
            return future

    rows = optab.bench(optab.assemble("f: ret"), "f()", {"n": [0, 1, 2, 0]}, None, Flaky())
    assert [row.error for row in rows] == [None, "error: TimeoutError", "error: OSError: no route", None]


def test_an_interrupt_in_python_carries_the_finished_rows():
    def interrupt(count):
        if count == 2:
            hooked.futures[-1].result()
            raise KeyboardInterrupt

    with ThreadPoolExecutor(1) as executor, pytest.raises(KeyboardInterrupt) as caught:
        hooked = Hooked(executor, interrupt)
        optab.bench(optab.assemble("f: ret"), "f()", {"n": range(4)}, None, hooked)
    assert [row.vary["n"] for row in caught.value.rows] == [0, 1]


@pytest.mark.parametrize(
    ("jobs", "number"), [(1, signal.SIGINT), *[(2, signal.SIGINT), (2, signal.SIGTERM)] * (not QUICK)]
)
def test_a_terminal_shows_progress_and_an_interrupt_keeps_what_is_finished(tmp_path, jobs, number):
    (tmp_path / "p.s").write_text(MOODY)
    options = ["--call=f(n)", "--vary=n=0,3,2", "--core=none", "--max-instructions=0", f"--jobs={jobs}"]
    command = [sys.executable, "-m", "optab", "bench", tmp_path / "p.s", *options, "--json", tmp_path / "rows.json"]
    ours, theirs = pty.openpty()
    child = subprocess.Popen(
        command,
        cwd=EXAMPLES.parent,
        env=os.environ | {"TERM": "xterm"},
        stdout=subprocess.PIPE,
        stderr=theirs,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(theirs)
    with child, open(ours, "rb", buffering=0) as terminal:
        try:
            shown = b""
            while b"2 of 3 rows" not in shown:
                assert select.select([terminal], [], [], 120)[0]
                shown += terminal.read(4096)
            tasks = Path(f"/proc/{child.pid}/task").iterdir()
            workers = [pid for task in tasks for pid in (task / "children").read_text().split()]
            child.send_signal(number)
            table = child.communicate(timeout=120)[0].decode()
        finally:
            child.kill()
    document = json.loads((tmp_path / "rows.json").read_text())
    assert (child.returncode, document["unfinished"]) == (128 + number, 1)
    assert [row["vary"]["n"] for row in document["rows"]] == [0, 3]
    assert "Interrupted, with 1 row not measured" in table
    assert len(workers) == (jobs if jobs > 1 else 0)
    assert not any(Path(f"/proc/{pid}").exists() for pid in workers)


if not QUICK:

    def test_a_broken_pool_loses_only_the_row_that_broke_it(capsys):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            rows = optab.bench(deadly_on_the_a53, "f()", cores=CORES, executor=executor)
        assert [row.passed for row in rows] == [True, False, True]
        assert "the executor has broken" in capsys.readouterr().err

    def test_a_dask_cluster_gives_the_same_rows_even_if_a_worker_dies(sweep):
        from distributed import Client, LocalCluster

        loopback = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
        quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
        cluster = LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=quiet, **loopback)
        with cluster, Client(cluster) as client:
            expected = sweep(None)
            assert sweep(client.get_executor()) == expected
            victim = min(client.run(os.getpid).values())
            killing = Hooked(
                client.get_executor(pure=False), lambda count: count == 5 and os.kill(victim, signal.SIGKILL)
            )
            assert sweep(killing) == expected
