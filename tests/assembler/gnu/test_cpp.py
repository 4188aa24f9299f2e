"""The C preprocessor, judged by gcc's in its mode for assembly."""

import re
import subprocess
from random import Random

import pytest
from click.testing import CliRunner

import optab
from assembler.gnu.cpp.macros import parse_definition
from assembler.gnu.cpp.predefined import predefined
from assembler.gnu.cpp.preprocessor import Preprocessor
from optab.cli import main
from simulator.timing.cores import load_core
from tests.assembler.test_errors import message
from tests.isa.test_features import LATER_THAN_GCC_12
from tests.oracles import run, tool

GCC = "aarch64-linux-gnu-gcc"
OPTIONS = "-E", "-P", "-w", "-x", "assembler-with-cpp"


def tidy(lines):
    """The assembler sees whether there is space between two tokens, but not how much."""
    return [" ".join(line.split()) for line in lines if line.strip()]


def ours(path, folders=()):
    """The lines, and the numbers of those in error."""
    preprocessor = Preprocessor(path.read_text(), str(path), list(map(str, folders)), {})
    lines = tidy(code for _, code in preprocessor.lines())
    return lines, {error.line.line for error in preprocessor.diagnostics.found}


def gccs(path, folders=()):
    command = [tool(GCC), *OPTIONS, "-fno-diagnostics-show-caret", *(f"-I{folder}" for folder in folders), path]
    done = subprocess.run(command, capture_output=True, text=True)
    return tidy(done.stdout.split("\n")), set(map(int, re.findall(r":(\d+)(?::\d+)?: (?:fatal )?error", done.stderr)))


def saved(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text + "\n")
    return path


def agree(folder, cases):
    """One run of each takes all the cases. Those that gcc refuses must be refused. Returns how many it took."""
    path = saved(folder / "all.S", "\n".join(f"@@@\n{case}" for case in cases))
    owners = [case for case in cases for _ in range(case.count("\n") + 2)]
    results = []
    for lines, errors in (ours(path), gccs(path)):
        refused = {owners[number - 1] for number in errors}
        texts = "\n".join(lines).split("@@@")[1:]
        results.append([None if case in refused else text.strip() for case, text in zip(cases, texts, strict=True)])
    for case, found, expected in zip(cases, *results, strict=True):
        assert found == expected, case
    return sum(text is not None for text in results[1])


OPERANDS = r"""0 1 2 3 7 63 64 65 -1 -7 0u 1U 5ul 2LL 3llu 017 0b101 0x7fffffffffffffff 0x8000000000000000 0xffffffff
    18446744073709551615 9223372036854775807 9223372036854775808 'a' '\377' '\n' '\x80' 'ab' '\377abc' L'a' absent
    defined(absent) defined(__ELF__) __ARM_ARCH __INT64_MAX__ __UINT32_C(9)""".split()  # noqa: SIM905
OPERATORS = "+ - * / % << >> < > <= >= == != & | ^ && || ,".split()  # noqa: SIM905


def expression(random, depth):
    def part():
        return expression(random, depth - 1)

    match random.randrange(8) if depth else 0:
        case 0:
            return random.choice(OPERANDS)
        case 1:
            return f"{random.choice('-+~!')} {part()}"
        case 2:
            return f"({part()})"
        case 3:
            return f"{part()} ? {part()} : {part()}"
    return f"{part()} {random.choice(OPERATORS)} {part()}"


@pytest.mark.parametrize("seed", range(2))
def test_random_conditions(tmp_path, seed):
    random = Random(seed)
    tests = "{}", "({}) * 0 - 1 < 0", "({}) & 1", "({}) >> 63", "({}) % 251 & 4"
    texts = [expression(random, random.randrange(1, 5)) for _ in range(300)]
    cases = [f"#if {test.format(text)}\nyes\n#else\nno\n#endif" for text in texts for test in tests]
    assert agree(tmp_path, cases) > 1000


WORDS = r"""A B F G V x0 v 1 16b 4s 1e . .4s + - < = # : \ ; "s\n" 'c' $ [ ] /**/""".split()  # noqa: SIM905


def phrase(random, words, depth):
    """Its parentheses match, so that no call runs on into the next case."""
    parts = []
    for _ in range(random.randrange(5)):
        if depth and random.random() < 0.3:
            name = random.choice(["F", "F", "G", "V", "V", "", *words])
            count = {"F": 1, "G": 2}.get(name) or random.randrange(4)
            parts.append(f"{name}({','.join(phrase(random, words, depth - 1) for _ in range(count))})")
        else:
            parts.append(random.choice(words))
    return "".join(random.choice(("", " ", " ")) + part for part in parts)


def expansion(random):
    words = random.sample(WORDS, 8) + WORDS[:5]
    variadic = ["a", "__VA_ARGS__", "#__VA_ARGS__", "(a, ## __VA_ARGS__)", " __VA_OPT__(x a)", "a## __VA_OPT__(a 1)"]
    heads = {"A": [], "B": ["x ## 1"], "F(a)": ["a", "a", "#a", "a##a", "v ## a"], "V(a, ...)": variadic}
    heads["G(a, b)"] = ["a", "b", "a ## b", "a##b##a", "#a ## b", "a ## ."]
    lines = [
        f"#undef {head[0]}\n#define {head} {phrase(random, words + own * 3, 1)} /**/" for head, own in heads.items()
    ]
    return "\n".join([*lines, *(f"x {phrase(random, words, 2)} y" for _ in range(3))])


@pytest.mark.parametrize("seed", range(2))
def test_random_expansions(tmp_path, seed):
    random = Random(seed)
    assert agree(tmp_path, [expansion(random) for _ in range(400)]) > 200


def block(random, depth):
    name, other = random.choices("ABC", k=2)
    lines = [
        *(f"#define {name} {random.randrange(3)}", f" # define {name} {other}", f"#undef {name}", "A B C", "A B C"),
        *(f'#pragma push_macro("{name}")', f'#pragma pop_macro("{name}")', "#pragma other", "#", '#ident "a"'),
        *(
            "# a comment on A",
            "__COUNTER__",
            "a /* \n#else\n */ A",
            "// \\\n#endif",
            f"#def\\\nine {name} 7",
            "don't A",
        ),
    ]
    if not depth or random.random() < 0.6:
        return random.choice(lines)
    tests = f" {name}", f"def {name}", f"ndef {name}", f" !defined {name} || {other} > 1"
    heads = [f"#{word}{random.choice(tests)}" for word in ["if", *["elif"] * random.randrange(3)]]
    heads += ["#else"] * random.randrange(2)
    return "".join(f"{head}\n{block(random, depth - 1)}\n{block(random, depth - 1)}\n" for head in heads) + "#endif"


def test_random_directives(tmp_path):
    random = Random(0)
    assert agree(tmp_path, [block(random, 3) for _ in range(1000)]) == 1000


SOURCES = {
    "lines": '#define F(x) x __LINE__\nF(\n__LINE__\n) __LINE__ \\\n __LINE__ /*\n*/ __LINE__\n#line 70 "a/b.c"\n'
    "__LINE__ __FILE__ __FILE_NAME__\n#define N 5\n#line N\n\n#if __LINE__ == 6\nF(1)\n#endif\n# 9\n__LINE__",
    "a call over lines": "#define F(x) [x]\nF\n\n(1)\nF\nnop\nF\n#define A 2\n(A)\n"
    "F(a\n#ifdef A\nb\n#else\nc\n#endif\n)\nF",
    "rescanning": "#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)\n#define h g(~\nh 5)\n"
    "#define I(x) x\nI(I)(1) I(I(I))(2)",
    "spaces round an option": "#define E\n#define A(a, ...) +__VA_OPT__( a)\n#define B(a, ...) __VA_OPT__(a)\n"
    "#define C(a, ...) [__VA_OPT__(x E)## __VA_OPT__( a)]\n"
    "#define D(a, b, ...) [__VA_OPT__(x+b) ## __VA_OPT__(a #a)]\nA(E y, 1) <B(E y, 1) C(y E, 1) D(E, , 1)",
    "named rest": "#define F(a, rest...) a(0, ##rest) #rest\n#define G(...) (0, ##__VA_ARGS__)\n"
    "F(1) F(1,) F(1,2, 3) G()",
    "defined from a macro": "#define A\n#define HAS defined(A) && defined B\n#if !HAS\nno\n#endif",
    "quotes": "#define A 1\nmov x0, #'A' + A\nmov x0, #'A // A\n.ascii \"A // \\\" A\", A\nA$A .A A.A 1A 1.A \\A",
    "a split comment": "#define A 1\nA /\\\n* A *\\\n/ A\nA\\  \nA\n/* */ #define B 2\nB",
    "skipped errors": "#if 0\n#if 1 +\n#error\n#else\n#include <absent>\n#endif\n#elif 1\nyes\n#elif 1 / 0\n#endif",
    "builtins": "#if defined __DATE__ && defined __TIME__ && defined _Pragma && !defined __has_attribute\n"
    "__BASE_FILE__ __INCLUDE_LEVEL__ __TIMESTAMP__\n#endif",
}


@pytest.mark.parametrize("name", SOURCES)
def test_same_text_as_gcc(tmp_path, name):
    path = saved(tmp_path / "a.S", SOURCES[name])
    assert ours(path) == gccs(path) and not ours(path)[1]


def test_what_gcc_refuses_is_refused(tmp_path):
    conditions = (
        "",
        "1 1",
        "(1",
        "1)",
        "1 ? 2",
        "1.5",
        "08",
        "1uu",
        '"a"',
        "''",
        "a = 1",
        "1 / 0",
        "defined",
        "f(1)",
        "1++",
    )
    definitions = "", "1", "defined", "F(a", "F(a, a)", "F(1)", "F(..., a)", "A ## b", "F(...) __VA_OPT__"
    cases = [
        *(f"#if {text}\n#endif" for text in conditions),
        *(f"#define {text}" for text in definitions),
        *("#else", "#endif", "#elifdef A", "#if 1\n#else\n#else\n#endif", "#ifdef\n#endif", "#undef", "#include"),
        *("#line x", "#pragma push_macro(A)", '#pragma GCC error "no"', "#pragma GCC poison bad\nbad", "#error"),
        *("#define F(a) a\nF(1, 2)", "#define G() a\nG(1)", "#define H(a, b) a\nH(1)"),
    ]
    assert agree(tmp_path, cases) == 0


def test_headers_are_found_as_by_gcc(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    following = "__FILE__ __INCLUDE_LEVEL__\n#if __has_include_next(<n.h>)\n#include_next <n.h>\n#endif"
    for folder in ("main", "one", "linux"):
        saved(tmp_path / folder / "n.h", following)
    saved(tmp_path / "shadow.h", "wrong")
    saved(tmp_path / "one/shadow.h", "right")
    saved(tmp_path / "one/once.h", "#pragma once\nonce")
    saved(tmp_path / "one/plain.h", "plain")
    path = saved(
        tmp_path / "main/a.S",
        '#include "n.h"\n#include <n.h>\n#include <shadow.h>\n#define S(x) #x\n#include S(once.h)\n#define H <once.h>\n'
        '#include H\n#include "../one/once.h"\n#import <plain.h>\n#import <plain.h>\n#include <plain.h>\n'
        "#if __has_include(<../linux/n.h>) && __has_include(H) && !__has_include(<a.S>)\nfound\n#endif",
    )
    folders = [tmp_path / name for name in ("one", "linux", "one")]
    assert ours(path, folders) == gccs(path, folders)


def test_a_condition_ends_in_its_own_file(tmp_path):
    saved(tmp_path / "a.h", "#endif")
    assert ours(saved(tmp_path / "a.S", '\n#if 1\n#include "a.h"'))[1] == {1, 2}


def test_the_predefined_macros_are_gccs(tmp_path):
    names = re.findall(r"#define (\w+)", run(GCC, "-dM", *OPTIONS, "-", input=b"").decode())
    assert sorted(predefined()) == sorted(names)
    assert agree(tmp_path, [f"{name}(1)" for name in names]) == len(names)


@pytest.mark.parametrize(
    ("core", "arch"),
    [
        ("raspberry-pi-4", "armv8-a+crc"),
        ("cortex-a53", "armv8-a+crc+crypto"),
        ("neoverse-n1", "armv8.2-a+fp16+dotprod+rcpc+crypto"),
        ("apple-m1", "armv8.5-a+fp16+crypto+sha3"),
        ("neoverse-v1", "armv8.4-a+crypto+sha3+sm4+sve+i8mm+bf16+rng"),
        ("neoverse-v2", "armv9-a+crypto+sha3+sm4+i8mm+bf16+sve2-aes+sve2-sha3+sve2-sm4+sve2-bitperm"),
    ],
)
def test_the_feature_macros_are_gccs_for_the_core(core, arch):
    listed = run(GCC, f"-march={arch}", "-dM", *OPTIONS, "-", input=b"").decode()
    ours = predefined(load_core(core).features)
    assert set(ours) - LATER_THAN_GCC_12 == set(re.findall(r"#define (\w+)", listed))
    assert ours["__ARM_ARCH"] == parse_definition(re.search("__ARM_ARCH .", listed)[0])


@pytest.mark.parametrize(("options", "status"), [([], 1), (["--core", "neoverse-n1"], 2), (["--core", "none"], 2)])
def test_each_command_gives_the_preprocessor_its_core(tmp_path, options, status):
    path = str(
        saved(tmp_path / "a.S", "#if __ARM_FEATURE_DOTPROD\nmain: mov x0, 2\n#else\nmain: mov x0, 1\n#endif\nret")
    )
    assert CliRunner().invoke(main, ["run", path, *options]).exit_code == status
    assert f"d28000{status << 5:x}" in CliRunner().invoke(main, ["asm", "-f", "hex", path, *options]).stdout


@pytest.mark.parametrize("header", ["asm/unistd.h", "sys/syscall.h"])
def test_the_built_in_headers_have_the_kernels_numbers(tmp_path, header):
    listed = run(GCC, "-dM", *OPTIONS, "-", input=f"#include <{header}>".encode()).decode()
    names = sorted(
        set(re.findall(r"#define ((?:__NR|SYS)_\w+)", listed)) - {"__NR_syscalls", "__NR_arch_specific_syscall"}
    )
    path = saved(tmp_path / "a.S", "\n".join([f"#include <{header}>", *(f'"{name}" {name}' for name in names)]))
    assert len(names) > 300
    assert ours(path) == gccs(path)


def test_a_program_exits_by_the_kernel_headers_number(tmp_path):
    source = "#include <asm/unistd.h>\n.globl _start\n_start: mov x0, #17\nmov x8, #__NR_exit\nsvc #0"
    assert CliRunner().invoke(main, ["run", str(saved(tmp_path / "case.S", source))]).exit_code == 17


def test_a_header_of_the_users_comes_before_a_built_in_one(tmp_path):
    saved(tmp_path / "syscall.h", "#define SYS_exit 1")
    path = saved(tmp_path / "a.S", "#if __has_include(<asm/unistd.h>)\n#include <syscall.h>\nSYS_exit\n#endif")
    assert ours(path, [tmp_path]) == (["1"], set())


def test_the_pragma_operator():
    source = '#define A 1\n#define DO(x) _Pragma(#x)\nDO(push_macro("A"))\n#undef A\nDO(pop_macro("A")) .byte A'
    assert optab.assemble(source).text == b"\1"


@pytest.mark.parametrize("use", ["mov x0, #N", "b N", ".rept N\n.endr", "add N, x0, x0", ".space N << 40"])
def test_a_failure_says_that_a_lower_case_suffix_is_not_preprocessed(tmp_path, use):
    with pytest.raises(optab.Error, match=r"a\.s:2: note: .* to \.S"):
        optab.load(saved(tmp_path / "a.s", f"nop\n#define N 1\n{use}"))
    with pytest.raises(optab.Error) as failure:
        optab.load(saved(tmp_path / "a.s", f"nop\n# N is 1\n{use}"))
    assert "note" not in str(failure.value).replace(str(tmp_path), "")


def test_a_warning_is_shown(capsys):
    optab.assemble("#if 1\n#warning old\n#endif")
    assert capsys.readouterr().err == "<source>:2: warning: old\n"


@pytest.mark.parametrize("source", ["#assert a(b)", "#if #cpu(aarch64)\n#endif", "#if 0x10000000000000001\n#endif"])
def test_what_gcc_only_warns_of_is_refused(source):
    assert message(f"#define A\n{source}").startswith("<source>:2:1: error")
