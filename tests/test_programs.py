"""C programs, from both compilers at each level, must print what they print under QEMU."""

import functools
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from optab.cli import main
from tests.oracles import qemu, run

QUICK = bool(os.environ.get("OPTAB_QUICK"))
FOLDER = Path(__file__).parent / "programs"
PROGRAMS = sorted(path.stem for path in FOLDER.glob("*.c") if path.stem != "support")
COMPILERS = {"gcc": ["aarch64-linux-gnu-gcc"], "clang": ["clang-19", "--target=aarch64-linux-gnu"]}
# These keep square roots and atomics from being calls into a library.
INLINE = ["-fno-math-errno", "-mno-outline-atomics"]
SUPPORT = ["-O1", "-ffreestanding", "-DFREESTANDING"]


@pytest.fixture(scope="session")
def assembly(tmp_path_factory):
    @functools.cache
    def compiled(compiler, program, *flags):
        path = tmp_path_factory.mktemp("assembly") / f"{Path(program).name}.s"
        run(*COMPILERS[compiler], "-S", *INLINE, *flags, FOLDER / f"{program}.c", "-o", path)
        return path

    return compiled


def link(compiler, path, *inputs):
    run(*COMPILERS[compiler], *inputs, "-o", path)
    return path


def optab(*arguments, stdin=b""):
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)


def simulate(*arguments, stdin=b""):
    done = optab("run", "--core", "none", *arguments, stdin=stdin)
    assert "warning" not in done.stderr
    assert done.stdout, done.stderr
    return done.stdout_bytes, done.exit_code


def build(*arguments):
    done = optab("asm", *arguments)
    assert done.exit_code == 0, done.stderr


@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3"])
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_runs_as_source_and_as_a_glibc_binary(program, compiler, level, assembly, tmp_path):
    source = assembly(compiler, program, level)
    binary = link(compiler, tmp_path / "binary", "-static", source, assembly(compiler, "support", "-O1"))
    expected = qemu(binary)
    assert simulate(source, assembly(compiler, "support", *SUPPORT)) == expected
    assert simulate(binary) == expected


@pytest.mark.parametrize("flags", ["-O2"] if QUICK else ["-O0", "-O1", "-O2 -g", "-O3", "-Os"])
@pytest.mark.parametrize("program", ["linkage"] if QUICK else PROGRAMS)
def test_clangs_output_for_macos_runs(program, flags, assembly, tmp_path):
    def for_macos(name, *options):
        output = tmp_path / f"{name}.s"
        run(
            "clang-19",
            "--target=arm64-apple-macos11",
            "-nostdlibinc",
            "-S",
            *options,
            FOLDER / f"{name}.c",
            "-o",
            output,
        )
        return output

    linux = assembly("clang", program, "-O2"), assembly("clang", "support", "-O1")
    expected = qemu(link("clang", tmp_path / "binary", "-static", *linux))
    assert simulate(for_macos(program, *flags.split()), for_macos("support", *SUPPORT)) == expected


@pytest.mark.parametrize("model", ["-fno-pie", "-fPIE", "-fpic", "-fPIC", "-mcmodel=tiny"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_both_linkers_take_every_way_to_reach_a_symbol(compiler, model, assembly, tmp_path):
    sources = [assembly(compiler, "linkage", "-O2", "-g", model), assembly(compiler, "support", *SUPPORT)]
    expected = qemu(link(compiler, tmp_path / "theirs", "-static", *sources))
    assert simulate(*sources) == expected
    build(*sources, "-o", tmp_path / "ours")
    assert qemu(tmp_path / "ours") == expected
    build(sources[0], "-f", "obj", "-o", tmp_path / "ours.o")
    assert qemu(link(compiler, tmp_path / "mixed", "-static", tmp_path / "ours.o", sources[1])) == expected


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("program", PROGRAMS)
def test_gnu_ld_links_our_object_with_c(program, compiler, assembly, tmp_path):
    source, support = assembly(compiler, program, "-O2"), assembly(compiler, "support", "-O1")
    build(source, "-f", "obj", "-o", tmp_path / "ours.o")
    ours = link(compiler, tmp_path / "ours", "-static", "-Wl,--fatal-warnings", tmp_path / "ours.o", support)
    assert qemu(ours) == qemu(link(compiler, tmp_path / "theirs", "-static", source, support))


@pytest.mark.parametrize(
    ("program", "linking", "core", "status"),
    [
        ("library", "-static", "cortex-a53", 7),
        ("library", "-static-pie", "none", 7),
        ("calls", "-static", "none", 134),
        ("fenv", "-static", "none", 0),
    ],
)
def test_the_c_library_works_as_on_linux(program, linking, core, status, tmp_path):
    binary = link("gcc", tmp_path / "binary", "-O2", linking, FOLDER / "glibc" / f"{program}.c", "-lm")
    arguments, stdin = ["one", "", "twö"], b"300 2.75 syllable\n"
    expected = qemu(binary, *arguments, stdin=stdin)
    assert expected[1] == status
    assert simulate(binary, "--core", core, "--", *arguments, stdin=stdin) == expected
