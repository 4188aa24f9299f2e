"""One conversation with GDB, as bytes in and bytes out. It runs and stops the program, which has one thread."""

from binascii import hexlify
from collections.abc import Callable
from functools import partial

from optab.debugging.debuggee import KILLED, Debuggee, StopReason
from optab.debugging.gdb.commands import Command, always, dispatch
from optab.debugging.gdb.documents import DocumentPackets
from optab.debugging.gdb.packets import MALFORMED, PACKET_SIZE, Notice, PacketReader, frame
from optab.debugging.gdb.state import StatePackets
from optab.debugging.gdb.target import SIGINT, SIGTRAP, description, signal_of
from optab.debugging.symbol_file import SymbolFile
from simulator.faults import Fault

_FEATURES = b"PacketSize=%x;QStartNoAckMode+;qXfer:features:read+;qXfer:exec-file:read+;vContSupported+" % PACKET_SIZE
_WATCH_NAMES = {(False, True): b"watch", (True, False): b"rwatch", (True, True): b"awatch"}
_OTHER_ACTIONS = "(?:[:;].*)?"  # A thread, and what the other threads should do.


class Stub:
    """Give `receive` what GDB sends, and while `running` also call `proceed`. Each returns what to send back.

    `counts` gives the text of `monitor cycles`.
    """

    def __init__(self, debuggee: Debuggee, symbols: SymbolFile, counts: Callable[[], str]) -> None:
        self.running = False
        self.finished = False
        self._debuggee = debuggee
        self._counts = counts
        self._ending: int | Fault | None = None
        self._reader = PacketReader()
        self._acknowledges = True
        self._console = b""  # Packets of text for GDB to print, which go before the next reply.
        self._last_reply = b""
        self._last_stop = _stopped(SIGTRAP)
        documents = DocumentPackets(description(debuggee.cpu), symbols)
        self._commands = self._own_commands() + StatePackets(debuggee).commands() + documents.commands()

    def receive(self, stream: bytes) -> bytes:
        return b"".join(self._answer(event) for event in self._reader.feed(stream) if not self.finished)

    def proceed(self) -> bytes:
        """Runs the program for a moment."""
        stop = self._debuggee.run_slice()
        return self._send(self._report(stop)) if stop else b""

    def outcome(self) -> int | None:
        """Once `finished`: the exit status, or None if GDB has left the program to run on. Raises a fatal Fault."""
        if isinstance(self._ending, Fault):
            raise self._ending
        if self._ending is None:
            self._debuggee.release()
        return self._ending

    def _own_commands(self) -> list[Command]:
        run, step = partial(self._resume, False), partial(self._resume, True)
        return [
            Command("?", "", lambda: self._last_stop),
            Command("c", "<number>?", partial(run, 0)),
            Command("s", "<number>?", partial(step, 0)),
            Command("C", "<number>(?:;<number>)?", run),
            Command("S", "<number>(?:;<number>)?", step),
            Command("vCont?", "", always(b"vCont;c;C;s;S")),
            Command("vCont;c", _OTHER_ACTIONS, run),
            Command("vCont;s", _OTHER_ACTIONS, step),
            Command("vCont;C", "<number>" + _OTHER_ACTIONS, run),
            Command("vCont;S", "<number>" + _OTHER_ACTIONS, step),
            Command("D", "(?:;<number>)?", lambda _: self._finish(None, b"OK")),
            Command("k", "", lambda: self._kill(None)),
            Command("vKill;", "<number>", lambda _: self._kill(b"OK")),
            Command("H", ".*", always(b"OK")),
            Command("T", ".*", always(b"OK")),
            Command("qSupported", ".*", always(_FEATURES)),
            Command("QStartNoAckMode", "", self._stop_acknowledging),
            Command("qAttached", ".*", always(b"0")),  # So that quitting GDB kills the program.
            Command("qfThreadInfo", "", always(b"m1")),
            Command("qsThreadInfo", "", always(b"l")),
            Command("qRcmd,", "<hex>", self._monitor),
        ]

    def _answer(self, event: bytes | Notice) -> bytes:
        if event is Notice.INTERRUPT:
            return self._send(self._halt(_stopped(SIGINT))) if self.running else b""
        if event is Notice.RESEND:
            return self._last_reply if self._acknowledges else b""
        if event is Notice.CORRUPT and self._acknowledges:
            return b"-"
        acknowledgment = b"+" * self._acknowledges
        reply = dispatch(self._commands, event) if isinstance(event, bytes) else MALFORMED
        return acknowledgment + (b"" if reply is None else self._send(reply))

    def _send(self, reply: bytes) -> bytes:
        console, self._console, self._last_reply = self._console, b"", frame(reply)
        return console + self._last_reply

    def _print(self, text: str) -> None:
        self._console += frame(b"O" + hexlify(f"{text}\n".encode(errors="replace")))

    def _stop_acknowledging(self) -> bytes:
        self._acknowledges = False
        return b"OK"

    def _monitor(self, command: bytes) -> bytes:
        known = command.strip() == b"cycles"
        self._print(self._counts() if known else "monitor cycles: the instructions and cycles so far")
        return b"OK" if known or command.strip() in (b"", b"help") else MALFORMED

    def _resume(self, steps: bool, signal: int = 0, address: int | None = None) -> bytes | None:
        """Passing a fault's signal on to the program ends it."""
        fault = self._debuggee.fault
        if signal and fault:
            return self._finish(fault, b"X%02x" % signal_of(fault))
        if address is not None:
            self._debuggee.cpu.pc = address
        self.running = True
        return self._report(self._debuggee.step()) if steps else None

    def _report(self, stop: StopReason) -> bytes:
        if stop.status is not None:
            reply = b"W%02x" % stop.status
            self._finish(stop.status, reply)
            return reply
        if stop.fault:
            self._print(str(stop.fault))
            return self._halt(_stopped(signal_of(stop.fault)))
        if watch := stop.watchpoint:
            return self._halt(_stopped(SIGTRAP) + b"%b:%x;" % (_WATCH_NAMES[watch.reads, watch.writes], watch.address))
        return self._halt(_stopped(SIGTRAP))

    def _halt(self, reply: bytes) -> bytes:
        self.running, self._last_stop = False, reply
        return reply

    def _kill(self, reply: bytes | None) -> bytes | None:
        return self._finish(self._debuggee.fault or Fault(KILLED, "the debugger killed the program"), reply)

    def _finish(self, ending: int | Fault | None, reply: bytes | None) -> bytes | None:
        self.running, self.finished, self._ending = False, True, ending
        return reply


def _stopped(signal: int) -> bytes:
    return b"T%02xthread:1;" % signal
