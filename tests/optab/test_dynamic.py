"""Dynamic executables, Debian's among them, against QEMU."""

import gzip
import json
import os
import shutil
from pathlib import Path

import pytest

import optab
from tests.optab.test_runtime import GCC, command
from tests.oracles import from_debian, run

CROSS = Path("/usr/aarch64-linux-gnu")
TEXT = (Path(__file__).parents[1] / "programs" / "control.c").read_bytes()
SCRIPT = """
create table t(n integer primary key, word text, root real);
with recursive c(n) as (select 1 union all select n + 1 from c where n < 300)
insert into t select n, printf('%x', n * n), sqrt(n) from c;
create index by_word on t(word);
delete from t where n % 3 = 0;
"""
QUERY = "select count(*), sum(root), max(word) from t; select * from t order by word limit 5; pragma integrity_check"
QUICK = os.environ.get("OPTAB_QUICK")


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def debian():
    return from_debian("gzip", "sqlite3", with_dependencies=True)


def simulated(sysroot, program, grants, *arguments):
    done = command("run", program, "--core", "none", "--sysroot", sysroot, *grants, "--", *arguments)
    assert done.exit_code == 0, done.stderr
    assert not any(line.startswith("warning") for line in done.stderr.splitlines()), done.stderr
    return done.stdout_bytes


def emulated(sysroot, program, *arguments):
    return run("qemu-aarch64", "-L", sysroot, program, *arguments, env={})


def test_gzip_gives_qemus_output(debian):
    program = debian / "bin" / "gzip"
    Path("out").mkdir()
    Path("out/text").write_bytes(TEXT)
    packed = emulated(debian, program, "-c", "out/text")
    assert simulated(debian, program, ["--read", "out/text"], "-c", "out/text") == packed
    assert gzip.decompress(packed) == TEXT
    Path("out/copy.gz").write_bytes(packed)
    os.utime("out/copy.gz", (5, 5))
    simulated(debian, program, ["--write", "out"], "-d", "out/copy.gz")
    assert sorted(os.listdir("out")) == ["copy", "text"]
    assert (Path("out/copy").read_bytes(), Path("out/copy").stat().st_mtime) == (TEXT, 5)


@pytest.mark.parametrize("journal", ["delete"] if QUICK else ["delete", "wal"])
def test_sqlite_gives_qemus_output(debian, journal):
    program, script = debian / "usr" / "bin" / "sqlite3", f"pragma journal_mode={journal}; {SCRIPT} {QUERY}"
    Path("out").mkdir()
    assert simulated(debian, program, ["--write", "out"], "out/db", script) == emulated(debian, program, "db", script)
    assert Path("out/db").read_bytes() == Path("db").read_bytes()
    assert os.listdir("out") == ["db"]
    if journal == "delete" and not QUICK:
        arguments = "-readonly", "db", f"pragma mmap_size=1000000; {QUERY}"
        assert simulated(debian, program, ["--read", "db"], *arguments) == emulated(debian, program, *arguments)


def built(source, *flags, output="main"):
    run(*GCC, "-g", "-O1", "-xc", "-", *flags, "-o", output, input=source.encode())


@pytest.mark.parametrize(
    "flags", [["-pie"]] if QUICK else [["-pie"], ["-no-pie", "-Wl,-z,separate-code"]], ids=" ".join
)
def test_a_library_beside_the_program_is_found_and_named(flags):
    built("int peek(int *p) { return *p; }", "-shared", *flags[1:], output="libpeek.so")
    built(
        "int peek(int *); int main(int n) { return peek(n > 1 ? 0 : &n); }",
        "-L.",
        "-lpeek",
        "-Wl,-rpath,$ORIGIN",
        *flags,
    )
    options = "main", "--core", "none", "--sysroot", CROSS, "--read", "libpeek.so"
    assert command("profile", *options, "--json", "out.json").exit_code == 1
    assert {"main", "peek", "__libc_start_main"} <= {
        line["function"] for line in json.loads(Path("out.json").read_text())["lines"]
    }
    done = command("run", *options, "--", "null")
    assert (done.exit_code, "<stdin>:1: error" in done.stderr) == (139, True), done.stderr


def test_absolute_links_stay_in_the_sysroot():
    built('#include <stdio.h>\nint main() { return getc(fopen("/data", "r")) + !fopen("/data", "w"); }', "-no-pie")
    Path("root/lib").mkdir(parents=True)
    for name in ("ld-linux-aarch64.so.1", "libc.so.6"):
        shutil.copy(CROSS / "lib" / name, "root")
        Path("root/lib", name).symlink_to(f"/{name}")
    Path("root/data").write_text("A")
    assert command("run", "main", "--core", "none", "--sysroot", "root").exit_code == ord("A") + 1
    assert Path("root/data").read_text() == "A"


def test_what_is_missing_is_named():
    built("int main() {}")
    Path("root/lib").mkdir(parents=True)
    for options, phrase in [
        ([], "/usr/aarch64-linux-gnu"),
        (["--sysroot", "root"], "/lib/ld-linux-aarch64.so.1, is not in the sysroot"),
        (["--sysroot", "none"], "does not exist"),
        (["--sysroot", CROSS, "--entry", "main"], "starts in its loader"),
    ]:
        done = command("run", "main", *options)
        assert (done.exit_code, phrase in done.stderr) == (2, True), done.stderr
    Path("root/lib/ld-linux-aarch64.so.1").write_bytes(Path("main").read_bytes()[:100])
    assert "damaged" in command("run", "main", "--sysroot", "root").stderr
    with pytest.raises(optab.Error, match="dynamically linked"):
        optab.load("main")
