"""`run --gdb`, against GDB itself and clients that misbehave."""

import json
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from optab.cli import main
from tests import oracles
from tests.strategies import thorough

SOURCE = """\
_start: mov x1, #3
        adr x2, total
        fmov v0.4s, #1.5
loop:   bl add
        subs x1, x1, #1
        b.ne loop
done:   ldr x0, [x2]
        mov x8, #93
        svc #0
add:    ldr x3, [x2]
        add x3, x3, x1
        str x3, [x2]
        ret
        .data
total:  .quad 0
"""


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts a server, and gives it and its port."""
    monkeypatch.chdir(tmp_path)
    Path("p.s").write_text(SOURCE)
    servers = []

    def start(*arguments):
        command = [sys.executable, "-m", "optab", "run", *arguments, "--gdb", "0"]
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return servers[-1], int(re.search(r"127\.0\.0\.1:(\d+)", servers[-1].stderr.readline())[1])

    yield start
    for server in servers:
        server.kill()
        server.communicate()


def gdb(port, *commands):
    options = [part for command in (f"target remote 127.0.0.1:{port}", *commands) for part in ("-ex", command)]
    command = [oracles.tool("gdb-multiarch"), "-nx", "-batch", "-iex", "set debuginfod enabled off", *options]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=60).stdout


def ending(server):
    _, errors = server.communicate(timeout=60)
    assert "Traceback" not in errors
    return server.returncode, errors


def test_a_source_is_debugged_by_its_labels_and_lines(serve):
    server, port = serve("p.s")
    shown = gdb(
        port,
        *("break add", "continue", "print $v0.s.f", "delete", "set $x1 = 4", "watch *(long *) &total", "continue"),
        *("delete", "break p.s:7", "continue", "print $cpsr", "print (long) total", "set *(long *) &total = 8"),
        "continue",
    )
    assert "Breakpoint 1, add () at p.s:10\n10\tadd:    ldr x3, [x2]" in shown
    assert "Old value = 0\nNew value = 4" in shown
    assert re.findall(r"\$\d = (.*)", shown) == ["{1.5, 1.5, 1.5, 1.5}", "[ C Z ]", "10"]
    assert "exited with code 010" in shown
    assert ending(server)[0] == 8


def test_stepping_and_detaching_give_a_plain_runs_counts(serve):
    server, port = serve("p.s", "--json", "stepped.json", "--trace")
    shown = gdb(port, "stepi 20", "monitor cycles", "detach")
    status, errors = ending(server)
    plain = CliRunner().invoke(main, ["run", "p.s", "--json", "-"])
    part = CliRunner().invoke(main, ["run", "p.s", "--max-instructions", "20"])
    assert re.search(r"20 instructions, \d+ cycles", part.stderr)[0] in shown
    assert json.loads(Path("stepped.json").read_text()) == json.loads(plain.stdout)
    assert (status, errors.count("bl add")) == (6, 3)


def test_a_fault_is_a_signal(serve):
    server, port = serve("p.s")
    shown = gdb(port, "break done", "continue", "set $x2 = 8", "continue", "continue")
    assert "p.s:7: error: bad address: read of 8 bytes at 0x8" in shown
    assert "received signal SIGSEGV" in shown and "terminated with signal SIGSEGV" in shown
    assert ending(server)[0] == 139


@pytest.mark.parametrize("linking", ["-static", "-static-pie"])
def test_an_executable_brings_its_debugging_information(serve, linking):
    Path("p.c").write_text("int twice(int n) { return 2 * n; }\nint main(void) { return twice(21); }\n")
    oracles.run("aarch64-linux-gnu-gcc", "-g", linking, "p.c", "-o", "p")
    server, port = serve("p", "--core", "none")
    shown = gdb(port, "break twice", "continue", "backtrace", "kill")
    assert re.search(r"#0  twice \(n=21\) at p.c:1\n#1 .* in main \(\) at p.c:2", shown)
    status, errors = ending(server)
    assert status == 137 and "the debugger killed the program" in errors


def test_scalable_registers_are_read_and_written_and_only_active_lanes_are_watched(serve):
    Path("p.s").write_text(
        """_start: adr x2, data; index z1.s, #1, #1; ptrue p3.s, vl5
        first: st1w z1.s, p3, [x2]
        ptrue p3.s
        second: st1w z1.s, p3, [x2]
        after: lastb w0, p3, z1.s; cntp x1, p3, p4.s; add x0, x0, x1; mov x8, #93; svc #0
        .data; data: .space 256"""
    )
    server, port = serve("p.s", "--core", "none", "--vector-bits", "2048")
    shown = gdb(
        port,
        *("break first", "continue", "print $z1.s.u[63]", "print $v1.s.u", "print/x $p3[2]", "print $vg"),
        *("watch *((int *) &data + 5)", "continue", "print $pc", "set $z1.s.u[63] = 40", "set $p4[31] = 0x11"),
        "continue",
    )
    *values, place = re.findall(r"\$\d = (.*)", shown)
    assert values == ["64", "{1, 2, 3, 4}", "0x1", "32"] and "<after>" in place
    assert ending(server)[0] == 42


@thorough
def test_a_backtrace_passes_signed_return_addresses(serve):
    Path("p.c").write_text(
        "int a(int n) { return n; }\nint b(int n) { return a(n); }\nint main(void) { return b(1); }\n"
    )
    oracles.run("aarch64-linux-gnu-gcc", "-g", "-static", "-mbranch-protection=standard", "p.c", "-o", "p")
    _, port = serve("p", "--core", "none")
    assert re.search(r"#2 .* in main \(\) at p.c:3", gdb(port, "break a", "continue", "backtrace", "kill"))


def test_a_client_interrupts_and_then_drops(serve):
    Path("p.s").write_text("b .\n")
    server, port = serve("p.s", "--core", "none")
    socket.create_connection(("127.0.0.1", port)).close()
    with socket.create_connection(("127.0.0.1", port), timeout=60) as client, client.makefile("rb") as replies:
        client.sendall(b"$c#63")
        assert replies.read(1) == b"+"
        client.sendall(b"\x03")
        assert replies.read(4) == b"$T02"
        client.sendall(b"$c#63")
    status, errors = ending(server)
    assert status == 137 and "the connection to the debugger was lost" in errors


def test_ctrl_c_ends_the_wait_for_a_client(serve):
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # An ignored signal would be inherited.
    server, _ = serve("p.s")
    signal.signal(signal.SIGINT, usual)
    server.send_signal(signal.SIGINT)
    assert ending(server)[0] == 130


def test_a_port_in_use_is_named(serve):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        done = CliRunner().invoke(main, ["run", "p.s", "--gdb", str(port)], catch_exceptions=False)
    assert done.exit_code == 2
    assert f"cannot listen on 127.0.0.1:{port}: Address already in use" in done.stderr


def test_a_backtrace_passes_a_signed_return_address(serve):
    frame = ".cfi_startproc; paciasp; .cfi_negate_ra_state; nop; retaa; .cfi_endproc"
    executable = oracles.gnu_link(f".globl _start; _start: bl f; nop\nf: {frame}\n", Path())
    _, port = serve(str(executable), "--core", "none")
    assert re.search(r"#1 .*\[PAC\] in _start", gdb(port, f"file {executable}", "stepi 2", "backtrace"))
