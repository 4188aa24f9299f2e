"""GDB's packets, with no socket."""

import re
from io import BytesIO

import pytest
from elftools.elf.elffile import ELFFile
from hypothesis import given, settings
from hypothesis import strategies as st

import optab
from assembler.link.linker import link
from assembler.source import assemble_source
from optab.debugging.debuggee import Debuggee
from optab.debugging.gdb.stub import Stub
from optab.debugging.symbol_file import symbol_file
from optab.result import result_of
from simulator.execution.processor import DEFAULT_INSTRUCTION_LIMIT
from simulator.process.process import Process
from simulator.timing.cores import load_core

LOOP = """
        mov x1, #30
loop:   str x1, [sp, #-64]!
load:   ldr x2, [sp]
        udiv x3, x2, x1
        subs x1, x1, #1
        b.ne loop
        ret
"""
ENDLESS = """
loop:   add x0, x0, #1
inside: add x1, x1, #1
        b loop
"""


def framed(data):
    return b"$%b#%02x" % (data, sum(data) % 256)


class Client:
    def __init__(self, source, core=None, limit=DEFAULT_INSTRUCTION_LIMIT):
        image = link([assemble_source(source, "p.s", None, (), {})])
        self.symbols = image.symbols
        self.process = Process(image, core and load_core(core))
        self.process.start()
        self.cpu = self.process.cpu
        self.stub = Stub(Debuggee(self.process, limit), symbol_file(image, "p.s"), lambda: "counts")

    def ask(self, packet):
        """The last reply, once the program has stopped."""
        output = self.stub.receive(framed(packet.encode("latin-1")))
        while self.stub.running:
            output += self.stub.proceed()
        *_, reply = re.findall(rb"\$([^#]*)#", output)
        assert output.startswith(b"+") and output.endswith(framed(reply))
        return re.sub(rb"(?s)}(.)", lambda found: bytes([found[1][0] ^ 32]), reply).decode("latin-1")

    def run_until_compiled(self):
        self.stub.receive(framed(b"c"))
        start = self.cpu.instructions - self.cpu.interpreted
        while self.cpu.instructions - self.cpu.interpreted < start + 10**6:
            assert self.stub.proceed() == b""
        assert self.stub.receive(b"\x03") == framed(b"T02thread:1;")


@pytest.mark.parametrize("core", [None, "cortex-a53", "neoverse-n1"])
@pytest.mark.parametrize("packets", [["s"], ["vCont;s:1;c"], ["Z0,400008,4", "c", "z0,400008,4", "s"]], ids=str)
def test_stepping_counts_as_running_does(core, packets):
    plain, client = Client(LOOP, core), Client(LOOP, core)
    plain.process.run_to_exit()
    replies = (client.ask(packet) for packet in packets * 200)
    assert "W00" in replies
    assert result_of(client.process) == result_of(plain.process)
    assert client.stub.outcome() == 0


def test_a_breakpoint_set_in_compiled_code_is_hit_each_time():
    client = Client(ENDLESS)
    inside = client.symbols["inside"]
    client.run_until_compiled()
    for _ in range(300):
        assert client.ask(f"Z0,{inside:x},4") == "OK"
        before = client.cpu.instructions
        assert client.ask("c").startswith("T05")
        assert client.cpu.pc == inside and client.cpu.instructions - before < 3
        client.ask(f"z0,{inside:x},4")
        client.ask("s")
    client.run_until_compiled()


def test_a_loop_is_compiled_on_the_way_to_a_breakpoint_inside_it():
    client = Client("loop: add x0, x0, #1; tbz x0, #24, loop; rare: nop; b loop")
    client.ask(f"Z0,{client.symbols['rare']:x},4")
    assert client.ask("c").startswith("T05")
    assert client.cpu[0] == 1 << 24
    assert client.cpu.interpreted < 10**5


def test_compiled_code_that_is_written_over_is_translated_again():
    client = Client(ENDLESS)
    client.run_until_compiled()
    code = optab.assemble("mov x1, #7").text.hex()
    assert client.ask(f"M{client.symbols['inside']:x},4:{code}") == "OK"
    client.run_until_compiled()
    assert client.cpu[1] == 7


def test_a_loop_that_changes_nothing_runs_until_it_is_interrupted():
    Client("b .").run_until_compiled()


def test_registers_are_read_as_they_were_written():
    client = Client("nop")
    for number, value in ((0, "01" * 8), (32, "02" * 8), (33, "000000a0"), (65, "03" * 16), (67, "0000c000")):
        assert client.ask(f"P{number:x}={value}") == "OK"
        assert client.ask(f"p{number:x}") == value
    everything, other = client.ask("g"), Client("nop")
    assert other.ask(f"G{everything}") == "OK"
    assert other.ask("g") == everything
    assert (other.process.registers()["nzcv"], other.process.registers()["v31"]) == (0xA, int("03" * 16, 16))


def test_memory_ends_at_an_unmapped_page():
    client = Client("nop")
    last = client.process.stack_top - 2
    assert client.ask(f"X{last:x},2:}}\x03}}]") == "OK"
    assert client.ask(f"M{last:x},3:000000") == "E0e"
    assert client.ask(f"m{last:x},ffffffff") == b"#}".hex()
    assert client.ask("m0,1") == client.ask("mffffffffffffffff,8") == "E0e"


@pytest.mark.parametrize(
    ("kind", "name", "label"), [(2, "watch", "loop"), (3, "rwatch", "load"), (4, "awatch", "loop")]
)
def test_a_watchpoint_stops_before_the_access(kind, name, label):
    client = Client(LOOP)
    address = client.process.registers()["sp"] - 3 * 64 + 7
    client.ask(f"Z{kind},{address:x},1")
    assert client.ask("c") == f"T05thread:1;{name}:{address:x};"
    assert (client.cpu.pc, client.cpu[1]) == (client.symbols[label], 28)


@pytest.mark.parametrize(
    ("source", "signal", "status"),
    [("ldr x0, [x0]", 11, 139), ("udf #0", 4, 132), ("mov x0, #2; br x0", 10, 135), ("b .", 24, 124)],
)
def test_a_fault_is_a_signal_that_ends_the_program_when_passed_on(source, signal, status):
    client = Client(source, limit=100)
    assert client.ask("c") == client.ask("?") == f"T{signal:02x}thread:1;"
    assert client.ask(f"C{signal:02x}") == f"X{signal:02x}"
    with pytest.raises(optab.Error) as raised:
        client.stub.outcome()
    assert raised.value.status == status


def test_a_program_goes_on_after_a_brk_and_a_mended_fault():
    client = Client("main: brk #0; ldr x1, [x3]; mov x0, #5; ret")
    client.process.start("main")
    assert [client.ask("c")[:3], client.ask("c")[:3]] == ["T05", "T0b"]
    client.ask(f"P3={client.ask('p1f')}")
    assert client.ask("c") == "W05"
    assert client.cpu.instructions == 4


def test_only_the_programs_own_file_is_served(tmp_path):
    client = Client(LOOP)
    (tmp_path / "other").write_text("text")
    path = client.ask("qXfer:exec-file:read::0,100")[1:].encode().hex()
    assert client.ask(f"vFile:open:{bytes(tmp_path / 'other').hex()},0,0") == "F-1,2"
    assert client.ask(f"vFile:open:{path},1,0") == "F-1,1e"
    descriptor = client.ask(f"vFile:open:{path},0,0")[1:]
    elf = ELFFile(BytesIO(client.ask(f"vFile:pread:{descriptor},1000,0").partition(";")[2].encode("latin-1")))
    assert elf.get_section_by_name(".symtab").get_symbol_by_name("load")[0]["st_value"] == client.symbols["load"]
    dwarf = elf.get_dwarf_info()
    rows = [entry.state for entry in dwarf.line_program_for_CU(next(dwarf.iter_CUs())).get_entries() if entry.state]
    assert [(row.address, row.line) for row in rows[:-1]] == [(0x400000 + 4 * i, i + 2) for i in range(7)]


@pytest.mark.parametrize(
    "packet",
    [
        "m",
        "m10",
        "m-1,4",
        "mzz,4",
        "M400000,4:00",
        "M400000,1:0",
        "G00",
        "p58",
        "P0=00",
        "Z0",
        "cq",
        "qRcmd,7",
        "g" * 10**5,
    ],
    ids=lambda packet: packet[:12],
)
def test_a_malformed_packet_gets_an_error(packet):
    client = Client("nop")
    assert client.ask(packet) == "E01"
    assert client.ask("m400000,4") == "1f2003d5"


def test_framing():
    stub = Client("nop").stub
    assert stub.receive(b"noise+$g#00") == b"-"
    assert b"".join(stub.receive(bytes([byte])) for byte in b"$cut short" + framed(b"vUnknown")) == b"+$#00"
    assert stub.receive(b"-") == b"$#00"
    assert stub.receive(framed(b"QStartNoAckMode") + framed(b"Hg0")) == b"+$OK#9a$OK#9a"


PREFIXES = st.sampled_from(
    [*"?cCsSgGpPmMXzZDkHT", "vCont;s", "qRcmd,", "vFile:pread:", "P20=", "qXfer:exec-file:read::"]
)
PIECES = st.sampled_from([*",,,:;=}\xff", "0", "1", "2", "3", "4", "400000", "f" * 16, "00" * 8])
PACKETS = st.builds(lambda prefix, rest: framed("".join([prefix, *rest]).encode("latin-1")), PREFIXES, st.lists(PIECES))


@settings(max_examples=150)
@given(st.lists(PACKETS | st.binary(max_size=8), max_size=20))
def test_any_stream_gets_only_whole_packets_back(pieces):
    stub = Client(LOOP, limit=1000).stub
    for piece in pieces:
        output = stub.receive(piece) + (stub.proceed() if stub.running else b"")
        assert (
            re.sub(rb"\$([^#$]*)#..", lambda found: found[0].replace(framed(found[1]), b""), output).strip(b"+-") == b""
        )
