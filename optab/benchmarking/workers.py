"""An executor of local processes, in which a process that dies loses only its own task.

The standard pool gives up every task when one worker dies, cannot stop a task that is running, and imports the user's
main module again. Here each of some threads hands its tasks to a process of its own, through pipes.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, TypeVar

from common.errors import Error
from simulator.native import disk_cache

_T = TypeVar("_T")


class LocalProcesses(ThreadPoolExecutor):
    """Leaving its `with` block ends the processes, and any tasks that are still running."""

    def __init__(self, jobs: int) -> None:
        super().__init__(jobs)
        self._workers: dict[int, subprocess.Popen[bytes]] = {}  # By the thread that each serves.
        self._starting = threading.Lock()
        self._has_ended = False

    def submit(self, function: Callable[..., _T], /, *arguments: Any, **keywords: Any) -> Future[_T]:
        return super().submit(self._run, function, arguments, keywords)

    def __exit__(self, *_: object) -> None:
        with self._starting:
            self._has_ended = True
            workers = list(self._workers.values())
        for worker in workers:
            worker.kill()
        self.shutdown(cancel_futures=True)
        for worker in workers:
            worker.communicate()

    def _run(self, *task: object) -> Any:
        worker = self._own_worker()
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(pickle.dumps(task))
            worker.stdin.flush()
            return pickle.load(worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            with self._starting:
                del self._workers[threading.get_ident()]
            worker.kill()
            worker.communicate()
            status = worker.returncode
            raise Error(
                f"error: its process died ({signal.strsignal(-status) if status < 0 else f'status {status}'})"
            ) from None

    def _own_worker(self) -> subprocess.Popen[bytes]:
        with self._starting:
            if self._has_ended:
                raise Error("error: it was cancelled")
            if threading.get_ident() not in self._workers:
                self._workers[threading.get_ident()] = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                    start_new_session=True,  # Ctrl-C is for the parent alone.
                )
            return self._workers[threading.get_ident()]


def _serve() -> None:
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(os.fdopen(os.dup(0), "rb"), tasks), daemon=True).start()
    while True:
        function, arguments, keywords = tasks.get()
        answer = pickle.dumps(function(*arguments, **keywords))
        disk_cache.flush()  # This process gets no time for that at its end.
        answers.write(answer)
        answers.flush()


def _listen(parent: IO[bytes], tasks: queue.SimpleQueue[Any]) -> None:
    """Also ends the process when its parent has gone, even during a task."""
    try:
        with suppress(EOFError):
            while True:
                tasks.put(pickle.load(parent))
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve()
