"""Measures rows here or on an executor. Whatever happens to one, the others are still measured."""

import os
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from queue import SimpleQueue

from optab.benchmarking.measuring import Task, measure
from optab.benchmarking.rows import Row
from simulator.faults import warn

_MOST_SUBMITTED = 4096  # An executor may keep a copy of the program for each.
_Numbered = tuple[int, Task]


def measured(tasks: Iterable[Task], executor: Executor | None) -> Generator[tuple[int, Row], None, None]:
    """Each task's index and row, as they finish. Closing it cancels what has not started."""
    if executor is None:
        yield from enumerate(map(measure, tasks))
        return
    waiting = enumerate(tasks)
    if orphans := (yield from _on(executor, waiting)):
        from optab.benchmarking.workers import LocalProcesses

        # Nothing says which row broke it, and that one may end this process too.
        warn("the executor has broken, so the remaining rows run in local processes")
        with LocalProcesses(os.cpu_count() or 1) as processes:
            yield from _on(processes, iter([*orphans, *waiting]))


def _on(executor: Executor, waiting: Iterator[_Numbered]) -> Generator[tuple[int, Row], None, list[_Numbered]]:
    """If the executor breaks, returns the tasks that were taken from `waiting` and have no row."""
    submitted: dict[Future[Row], _Numbered] = {}
    done: SimpleQueue[Future[Row]] = SimpleQueue()
    orphans: list[_Numbered] = []
    try:
        while True:
            if not orphans and done.empty() and len(submitted) < _MOST_SUBMITTED and (each := next(waiting, None)):
                try:
                    future = executor.submit(measure, each[1])
                except BrokenExecutor:
                    orphans.append(each)
                except Exception as error:
                    yield each[0], each[1].lost(error)
                else:
                    submitted[future] = each
                    future.add_done_callback(done.put)
            elif submitted:
                index, task = submitted.pop(future := done.get())
                try:
                    row = future.result()
                except BrokenExecutor:
                    orphans.append((index, task))
                    continue
                except Exception as error:  # `measure` raises nothing, so this is the executor's.
                    row = task.lost(error)
                yield index, row
            else:
                return orphans
    except KeyboardInterrupt:
        for future, (index, _) in submitted.items():
            if future.done() and not (future.cancelled() or future.exception()):
                yield index, future.result()
        raise
    finally:
        for future in submitted:
            future.cancel()
