"""Each column of the table of features, against the tool or the system that it describes."""

import re
import subprocess
from random import Random

import pytest

import optab
from isa import codec, scope
from isa.features import BASE, FEATURES, Feature, architecture, directives, extensions, hwcaps, id_bits, macros
from isa.forms import forms_of
from optab.compiling.compilers import Compiler
from optab.sampling import draw_arguments
from simulator.timing.cores import core_names, load_core, machine_names
from tests.oracles import gnu_link, run, tool
from tests.strategies import BASE_ROWS, QUICK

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
    "lor": "",
    "dpb": "DCPOP",
    "dpb2": "DCPODP",
    "pauth": "PACA PACG",
    "fhm": "ASIMDFHM",
    "rcpc2": "ILRCPC",
    "frintts": "FRINT",
}
GCC, CLANG = ("aarch64-linux-gnu-gcc",), ("clang-19", "--target=aarch64-linux-gnu")
LATER_THAN_GCC_12 = {f"__ARM_FEATURE_{name}" for name in ("RCPC", "PAUTH", "BF16", "SVE_BF16")}
ASSEMBLERS = {
    "gnu": ("aarch64-linux-gnu-as",),
    "clang": (*CLANG, "-c", "-x", "assembler", "-"),
}


def lines_of(name):
    forms = [form for row in BASE_ROWS for form in forms_of(row) if form.feature == name]
    forms = [form for form in forms if form.base.timing != "vprefix"]  # movprfx limits the line after it.
    return [codec.render(form.mnemonic, draw_arguments(form, Random(0))) for form in forms]


def compilers_macros(command, *flags):
    listed = run(*command, *flags, "-dM", "-E", "-x", "c", "-", input=b"").decode()
    return dict(re.findall(r"#define (__ARM_\w+) (.*)", listed))


@pytest.mark.parametrize("assembler", ASSEMBLERS)
@pytest.mark.parametrize("name", [name for name in OPTIONAL if name != "dgh"][:: 6 if QUICK else 1])  # dgh is a hint.
def test_other_assemblers_take_a_features_instructions_only_after_its_directives(name, assembler, tmp_path):
    def errors(*lines):
        program, *flags = ASSEMBLERS[assembler]
        command = [tool(program), *flags, "-o", tmp_path / "a.o"]
        done = subprocess.run(command, input="\n".join([*lines, ""]), capture_output=True, text=True)
        return dict(re.findall(r"(?i):(\d+):[\d: ]*error: (.*)", done.stderr))

    lines = lines_of(name)
    assert len(errors(*lines)) == len(lines) > 0
    assert errors(*map(" ".join, directives([name, "fp16"] if name == "fcma" else [name])), *lines) == {}


@pytest.mark.parametrize("name", [name for name in OPTIONAL if FEATURES[name].macros][:: 6 if QUICK else 1])
def test_a_compiler_defines_a_features_macros_only_with_its_extension_or_version(name):
    feature = FEATURES[name]
    march = "+".join([architecture(feature.since), *extensions([name], feature.since)])
    defined = compilers_macros(CLANG, f"-march={march}") | compilers_macros(GCC, f"-march={march}")
    assert macros([name]).items() <= defined.items()
    assert (
        macros([name]).keys().isdisjoint(compilers_macros(CLANG, f"-march={architecture(max(feature.since - 1, 0))}"))
    )


@pytest.mark.parametrize("core", ["apple-m1", "graviton4"] if QUICK else [*core_names(), *machine_names()])
def test_a_compiler_is_told_of_the_cores_features_and_no_others(core):
    features = load_core(core).features
    by_gcc = compilers_macros(GCC, *Compiler(GCC, "gcc", "").instruction_set(features))
    by_clang = compilers_macros(CLANG, *Compiler(CLANG, "clang", "").instruction_set(features))
    optional = {*macros(FEATURES), "__ARM_FEATURE_BTI"}
    assert by_gcc.keys() & optional == macros(features).keys() - LATER_THAN_GCC_12
    assert by_clang.keys() & optional == macros(features).keys() - {"__ARM_FEATURE_SVE_BITS"}
    assert by_gcc["__ARM_ARCH"] == by_clang["__ARM_ARCH"] == ("9" if "sve2" in features else "8")


def test_the_hwcap_bits_are_those_of_linuxs_header():
    header = run("aarch64-linux-gnu-gcc", "-dM", "-E", "-x", "c", "-", input=b"#include <asm/hwcap.h>").decode()
    bits = {name: (word, int(bit)) for word, name, bit in re.findall(r"(HWCAP2?)_(\w+) \(1\w* << (\d+)\)", header)}
    for name, feature in FEATURES.items():
        ours = [("HWCAP", bit) for bit in feature.hwcap] + [("HWCAP2", bit) for bit in feature.hwcap2]
        assert ours == [bits[each] for each in LINUX_NAMES.get(name, name.upper().replace("_", "")).split()]


@pytest.mark.parametrize("core", ["neoverse-n1", "neoverse-n2"])  # QEMU's V1 has BF16's field in the wrong place.
def test_the_id_fields_of_a_core_are_qemus(core, tmp_path):
    reads = "".join(f"mrs x0, {register}; str x0, [sp, #{8 * at}]\n" for at, register in enumerate(ID_REGISTERS))
    source = f""".globl _start; _start: {reads}
        mov x0, #1; mov x1, sp; mov x2, #{8 * len(ID_REGISTERS)}; mov x8, #64; svc #0
        mov x0, #0; mov x8, #93; svc #0
    """
    theirs = memoryview(run("qemu-execve-aarch64", "-cpu", core, gnu_link(source, tmp_path))).cast("Q")
    features = load_core(core).features | {"rng"} if core == "neoverse-n2" else load_core(core).features  # An option.
    for register, value in zip(ID_REGISTERS, theirs, strict=True):
        # Arm's cores show their own algorithm for pointer authentication, in other fields.
        others = (each for each in FEATURES.values() if each.name != "pauth")
        mask = sum({15 << field.shift for each in others for field in each.id_fields if field.register == register})
        assert hex(id_bits(register, features) & mask) == hex(value & mask), register


def test_a_new_feature_needs_only_its_line(monkeypatch, tmp_path):
    assert "memory tagging" in scope.omitted_mnemonic("irg")
    monkeypatch.setitem(FEATURES, "mte", Feature("mte", "memtag", "MEMORY_TAGGING", (), hwcap2=(18,)))
    (tmp_path / "mine.toml").write_text('extends = "simple"')
    assert hwcaps(load_core(tmp_path / "mine.toml").features)[1] >> 18 & 1
    assert scope.omitted_mnemonic("irg") is None


def test_the_preprocessor_defines_the_macro_of_the_base_alone(tmp_path):
    names = ["__ARM_NEON", *macros(FEATURES)]
    (tmp_path / "a.S").write_text("".join(f"#ifdef {name}\n.byte 1\n#else\n.byte 0\n#endif\n" for name in names))
    assert list(optab.load(tmp_path / "a.S").text[: len(names)]) == [1] + [0] * (len(names) - 1)
