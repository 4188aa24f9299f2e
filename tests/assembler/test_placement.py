"""Code whose meaning depends on where it is placed, and on what follows it."""

import pytest
from click.testing import CliRunner

import optab
from optab.cli import main
from tests.oracles import qemu, run


def asm(source, *options):
    done = CliRunner().invoke(main, ["asm", "-", *map(str, options)], input=source)
    assert done.exit_code == 0, done.stderr


def linked_text(path, address):
    run("aarch64-linux-gnu-ld", "-e0", f"-Ttext={address:#x}", "-o", f"{path}.elf", path)
    run("aarch64-linux-gnu-objcopy", "-O", "binary", "-j", ".text", f"{path}.elf", f"{path}.bin")
    return path.with_name(f"{path.name}.bin").read_bytes()


@pytest.mark.parametrize("address", [0x400000, 0x400FFC, 0x402FF0])
def test_targets_link_as_those_of_gnu_as(tmp_path, address):
    """A number that is known at the jump is a distance, and one that is set later is an address."""
    source = """
        .global late
        early = 8
        b.ne early; b.ne late; B.NE late + 4; cbz x0, late; adr x0, late; ldr x0, late; bl late; adrp x0, late
        label: adrp x0, .+4096
        adrp x0, .-8192; adrp x0, .+4; adrp x0, .+0
        late = 0x401008
    """
    run("aarch64-linux-gnu-as", "-o", tmp_path / "gnu.o", input=source.encode())
    asm(source, "-f", "obj", "-o", tmp_path / "ours.o")
    expected = linked_text(tmp_path / "gnu.o", address)
    assert linked_text(tmp_path / "ours.o", address) == expected
    assert address != 0x400000 or optab.assemble(source).text == expected


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("ldr x0, =0x1122334455667788", b""),
        ("ldr x0, =1\nldr q0, =2\n.ltorg", b""),
        ("ldr x0, =7\nb done\nret\ndone:", b""),
        ('adr x0, s; bl strlen\n.data\ns: .asciz "hi"', b""),
        ('ldr x1, =s; mov x0, #1; ldr x2, =2; mov x8, #64; svc #0\n.data\ns: .ascii "hi"', b"hi"),
    ],
)
def test_an_executable_ends_after_its_last_instruction(tmp_path, source, output):
    asm(source, "-o", tmp_path / "program")
    assert qemu(tmp_path / "program") == (output, 0)


@pytest.mark.parametrize("ending", ["ret", "mov x8, #93; mov x0, #3; svc #0"])
def test_an_executable_that_stops_by_itself_has_the_text_unchanged(tmp_path, ending):
    source = f"ldr x1, =1\n{ending}"
    asm(source, "-o", tmp_path / "program")
    assert optab.load(tmp_path / "program").text == optab.assemble(source).text
