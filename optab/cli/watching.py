"""Watches over a run from another thread: shows its progress on a terminal, and stops it on a signal."""

import _thread
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from isa.recorder import Trap
from simulator.execution.processor import Processor
from simulator.faults import INTERRUPTED, Fault

_QUIET_SECONDS = 1.0
_TICK_SECONDS = 0.25
_ERASE = "\x1b[K"
# Saves the cursor and turns wrapping off, then undoes both, so that a line the guest has begun is left as it is.
_AFTER_CURSOR = "\x1b7\x1b[?7l{}" + _ERASE + "\x1b[?7h\x1b8"
ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def watched(cpu: Processor, shows_progress: bool = True) -> Iterator[None]:
    """Ctrl-C, SIGTERM or SIGHUP in the body raises Fault."""
    watcher = _Watcher(cpu, shows_progress)
    # A script's background job ignores SIGINT, and one under nohup SIGHUP.
    heeded = [number for number in ENDING_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    usual = {number: signal.signal(number, watcher.on_interrupt) for number in heeded}
    watcher.start()
    try:
        yield
    except KeyboardInterrupt:
        raise Fault(128 + watcher.received, "interrupted" + _shortfall(cpu)) from None
    except Fault as fault:
        if fault.status == INTERRUPTED:
            fault.status = 128 + watcher.received
        raise
    finally:
        watcher.finish()
        for number, handler in usual.items():
            signal.signal(number, handler)


def is_on_terminal() -> bool:
    """Whether progress can be drawn on standard error."""
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def _shortfall(cpu: Processor) -> str:
    timed = sum(account.executed for account in cpu.timing.accounts().values()) if cpu.timing else cpu.instructions
    return "" if timed == cpu.instructions else f"; the cycles are for the first {timed:,} instructions"


class _Watcher(threading.Thread):
    """A signal asks the processor to stop between blocks, where its counts agree.

    One that has not stopped a whole tick later is waiting for input or compiling, and a second signal breaks in.
    """

    def __init__(self, cpu: Processor, shows_progress: bool) -> None:
        super().__init__(daemon=True)
        self._cpu = cpu
        self.received: int = signal.SIGINT
        self._finished = threading.Event()
        self._progress = _Progress(cpu) if shows_progress and is_on_terminal() else None

    def on_interrupt(self, number: int, _: object) -> None:
        self.received = number
        if self._cpu.interrupted and not self._finished.is_set():
            raise KeyboardInterrupt
        self._cpu.interrupted = True

    def run(self) -> None:
        overdue = False
        while not self._finished.wait(_TICK_SECONDS):
            if overdue:
                _interrupt_main_thread(self.received)
            elif self._progress:
                self._progress.draw()
            overdue = self._cpu.interrupted

    def finish(self) -> None:
        self._finished.set()
        self.join()
        if self._progress:
            self._progress.erase()


def _interrupt_main_thread(number: int) -> None:
    if sys.platform == "win32":
        _thread.interrupt_main()
    else:  # Only a real signal ends a blocked read.
        signal.pthread_kill(threading.main_thread().ident or 0, number)


class _Progress:
    """A count on standard error. It makes way for each system call, since the guest may share the terminal."""

    def __init__(self, cpu: Processor) -> None:
        self._cpu = cpu
        self._start = time.monotonic()
        self._shown = False
        self._terminal = threading.Lock()
        self._serve, cpu.on_trap = cpu.on_trap, self._on_trap

    def draw(self) -> None:
        seconds = time.monotonic() - self._start
        if seconds >= _QUIET_SECONDS and self._terminal.acquire(blocking=False):
            self._show(_AFTER_CURSOR.format(f"[{self._cpu.instructions:,} instructions, {seconds:.0f} s]"))
            self._terminal.release()

    def erase(self) -> None:
        if self._shown:
            self._show(_ERASE)

    def _show(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)
        self._shown = text != _ERASE

    def _on_trap(self, trap: Trap) -> None:
        with self._terminal:
            self.erase()
            self._serve(trap)
