"""Carries a stub's conversation over a loopback socket."""

import os
import select
import socket
import sys
from contextlib import suppress

from common.errors import Error
from optab.debugging.debuggee import KILLED
from optab.debugging.gdb.packets import PACKET_SIZE
from optab.debugging.gdb.stub import Stub
from simulator.faults import Fault

_HOST = "127.0.0.1"
_SEND_SECONDS = 10  # A client that takes nothing for this long has gone.
_PARTING_SECONDS = 1


def serve(stub: Stub, port: int) -> int | None:
    """Waits for one client, and gives the stub's outcome."""
    with _accept(port) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        connection.settimeout(_SEND_SECONDS)
        while not stub.finished:
            if select.select([connection], [], [], 0 if stub.running else None)[0]:
                _send(connection, stub.receive(_receive(connection)))
            if stub.running:
                _send(connection, stub.proceed())
        _part(connection)
    return stub.outcome()


def _accept(port: int) -> socket.socket:
    """A client that leaves without a word, as a check for an open port does, is not the one."""
    try:
        with socket.create_server((_HOST, port)) as listener:
            _announce(listener.getsockname()[1])
            while True:
                connection, _ = listener.accept()
                with suppress(ConnectionError):
                    if connection.recv(1, socket.MSG_PEEK):
                        return connection
                connection.close()
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise Error(f"error: cannot listen on {_HOST}:{port}: {cause}\n  --gdb 0 picks a free port") from None


def _announce(port: int) -> None:
    print(f"waiting for GDB on {_HOST}:{port}; it gets the symbols from here. Run:", file=sys.stderr)
    print(f"  gdb-multiarch -ex 'target remote {_HOST}:{port}'", file=sys.stderr, flush=True)


def _receive(connection: socket.socket) -> bytes:
    with suppress(OSError):
        if data := connection.recv(PACKET_SIZE):
            return data
    raise _lost()


def _send(connection: socket.socket, data: bytes) -> None:
    try:
        connection.sendall(data)
    except OSError:
        raise _lost() from None


def _lost() -> Fault:
    return Fault(KILLED, "the connection to the debugger was lost")


def _part(connection: socket.socket) -> None:
    """Closing with an acknowledgment unread would reset the connection, and could lose our last reply."""
    with suppress(OSError):
        connection.shutdown(socket.SHUT_WR)
        connection.settimeout(_PARTING_SECONDS)
        connection.recv(PACKET_SIZE)
