"""Each column of the table of features, against the tool or the system that it describes."""

import re
import subprocess
from random import Random

import pytest

import optab
from isa import codec, scope
from isa.features import BASE, FEATURES, Feature, hwcaps, id_bits
from isa.forms import forms_of
from optab.sampling import draw_arguments
from simulator.timing.cores import load_core
from tests.oracles import gnu_link, qemu, run, tool
from tests.strategies import BASE_ROWS

OPTIONAL = [name for name in FEATURES if name != BASE.name]
ID_REGISTERS = sorted({field.register for feature in FEATURES.values() for field in feature.id_fields})
# Linux's names for the bits, where they are not the feature's own.
LINUX_NAMES = {
    "base": "FP ASIMD CPUID",
    "fp16": "FPHP ASIMDHP",
    "dotprod": "ASIMDDP",
    "rdm": "ASIMDRDM",
    "lse": "ATOMICS",
    "rcpc": "LRCPC",
    "crc": "CRC32",
}
ASSEMBLERS = {
    "gnu": ("aarch64-linux-gnu-as",),
    "clang": ("clang-19", "--target=aarch64-linux-gnu", "-c", "-x", "assembler", "-"),
}


def lines_of(name):
    forms = [form for row in BASE_ROWS for form in forms_of(row) if form.feature == name]
    return [codec.render(form.mnemonic, draw_arguments(form, Random(0))) for form in forms]


@pytest.mark.parametrize("assembler", ASSEMBLERS)
@pytest.mark.parametrize("name", OPTIONAL)
def test_other_assemblers_take_a_features_instructions_only_with_its_extension(name, assembler, tmp_path):
    def errors(*lines):
        program, *flags = ASSEMBLERS[assembler]
        command = [tool(program), *flags, "-o", tmp_path / "a.o"]
        done = subprocess.run(command, input="\n".join([*lines, ""]), capture_output=True, text=True)
        return re.findall(r"(?i)\berror: .*", done.stderr)

    # GNU as ties some extensions to Armv8.2 as well, which includes others, so each is first turned off.
    lines, extension = lines_of(name), FEATURES[name].extension
    without = ".arch armv8.2-a", f".arch_extension {extension}", f".arch_extension no{extension}"
    assert len(errors(*without, *lines)) == len(lines) > 0
    assert errors(*without, f".arch_extension {extension}", *lines) == []


@pytest.mark.parametrize("name", OPTIONAL)
def test_a_compiler_defines_a_features_macro_only_with_its_extension(name):
    def macros(march):
        command = ("clang-19", "--target=aarch64-linux-gnu", f"-march={march}", "-dM", "-E", "-x", "c", "-")
        return run(*command, input=b"").decode().split()

    feature = FEATURES[name]
    version = "armv8.1-a" if name == "rdm" else "armv8-a"  # clang ties that one macro to the version.
    assert feature.macro in macros(f"{version}+{feature.extension}")
    assert feature.macro not in macros("armv8-a")


def test_the_hwcap_bits_are_those_of_linuxs_header():
    header = run("aarch64-linux-gnu-gcc", "-dM", "-E", "-x", "c", "-", input=b"#include <asm/hwcap.h>").decode()
    bits = {name: (word, int(bit)) for word, name, bit in re.findall(r"(HWCAP2?)_(\w+) \(1\w* << (\d+)\)", header)}
    for name, feature in FEATURES.items():
        ours = [("HWCAP", bit) for bit in feature.hwcap] + [("HWCAP2", bit) for bit in feature.hwcap2]
        assert ours == [bits[each] for each in LINUX_NAMES.get(name, name.upper()).split()]


@pytest.mark.parametrize("register", ID_REGISTERS)
def test_the_id_fields_of_a_neoverse_n1_are_qemus(register, tmp_path, monkeypatch):
    monkeypatch.setenv("QEMU_CPU", "neoverse-n1")
    source = f"""
        .globl _start
        _start: mrs x0, {register}; str x0, [sp]
        mov x0, #1; mov x1, sp; mov x2, #8; mov x8, #64; svc #0
        mov x0, #0; mov x8, #93; svc #0
    """
    theirs = int.from_bytes(qemu(gnu_link(source, tmp_path))[0], "little")
    fields = {field.shift for each in FEATURES.values() for field in each.id_fields if field.register == register}
    assert id_bits(register, load_core("neoverse-n1").features) == theirs & sum(15 << shift for shift in fields)


def test_a_new_feature_needs_only_its_line(monkeypatch, tmp_path):
    assert "memory tagging" in scope.omitted_mnemonic("irg")
    monkeypatch.setitem(FEATURES, "mte", Feature("mte", "memtag", "__ARM_FEATURE_MEMORY_TAGGING", (), hwcap2=(18,)))
    (tmp_path / "mine.toml").write_text('extends = "simple"')
    assert hwcaps(load_core(tmp_path / "mine.toml").features)[1] >> 18 & 1
    assert scope.omitted_mnemonic("irg") is None


def test_the_preprocessor_defines_the_macro_of_the_base_alone(tmp_path):
    source = "".join(f"#ifdef {feature.macro}\n.byte 1\n#else\n.byte 0\n#endif\n" for feature in FEATURES.values())
    (tmp_path / "a.S").write_text(source)
    assert list(optab.load(tmp_path / "a.S").text[: len(FEATURES)]) == [1] + [0] * len(OPTIONAL)
