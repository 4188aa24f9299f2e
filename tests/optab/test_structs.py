"""Structs that functions return, judged by what gcc compiles."""

from random import Random

import numpy as np
import pytest

import optab
from tests.oracles import run

C_TYPES = {
    "i1": "signed char",
    "u2": "unsigned short",
    "i4": "int",
    "i8": "long",
    "f2": "_Float16",
    "f4": "float",
    "f8": "double",
    "c8": "float _Complex",
    "c16": "double _Complex",
}


def random_struct(random, kinds, nests=True):
    """Its C type and its dtype."""
    members, fields = [], []
    for name in "abcde"[: random.choice([1, 2, 2, 3, 4, 5] if nests else [1, 2])]:
        kind = random.choice(kinds)
        text, dtype = random_struct(random, kinds, False) if nests and random.random() < 0.2 else (C_TYPES[kind], kind)
        shape = random.choice([(), (), (), (), (2,), (3,)])
        members.append(f"{text} {name}{list(shape) or ''};")
        fields.append((name, dtype, shape))
    return f"struct {{ {' '.join(members)} }}", np.dtype(fields, align=True)


def members(value, path="s"):
    """Each number in a struct, with its name in C."""
    if isinstance(value, np.ndarray):
        return [each for index, item in enumerate(value) for each in members(item, f"{path}[{index}]")]
    if value.dtype.names:
        return [each for name in value.dtype.names for each in members(value[name], f"{path}.{name}")]
    return [(path, value)]


def test_random_structs_come_back_as_gcc_returns_them():
    random = Random(0)
    families = [list(C_TYPES), ["i1", "u2", "i4"], ["f2"], ["f4", "c8"], ["f8", "c16"], ["f4", "i4"], ["f4", "f8"]]
    structs = [random_struct(random, kinds) for kinds in families * 25]
    source = ""
    for number, (text, dtype) in enumerate(structs):
        paths = [path for path, _ in members(np.zeros(1, dtype)[0])]
        body = " ".join(f"{path} = last + {index};" for index, path in enumerate(paths))
        # The last argument is on the stack, beside a result that is returned in memory.
        parameters = "".join(f"long unused{index}, " for index in range(8))
        source += f"typedef {text} S{number};\n"
        source += f"S{number} f{number}({parameters}long last) {{ S{number} s; {body} return s; }}\n"
    compiled = run("aarch64-linux-gnu-gcc", "-Os", "-S", "-o-", "-xc", "-", input=source.encode())
    machine = optab.Machine(optab.assemble(compiled.decode()), None)
    for number, (text, dtype) in enumerate(structs):
        values = [value for _, value in members(machine.call(f"f{number}", *range(9), returns=dtype).value)]
        assert values == list(range(8, 8 + len(values))), text


@pytest.mark.parametrize(
    ("returns", "phrase"),
    [
        (np.dtype("i1,i4"), "align=True"),
        (np.dtype([("inner", np.dtype("i8,i1")), ("after", "i1")], align=True), "align=True"),
        (np.dtype([("rows", "i4,i1", (2,))]), "align=True"),
        (np.dtype({"names": ["a"], "formats": ["f4"], "itemsize": 8}), "every member"),
        (np.dtype("i4,O"), "not object"),
        (np.dtype(">i4,i4"), "not >i4"),
        (np.dtype([("a", "u1", 1 << 21)]), "1 MiB"),
        (np.dtype([]), "returns="),
        (np.dtype([("a", "u1", (0,))]), "1 byte"),
        ((np.dtype("i4,i4"), int), "returns="),
    ],
    ids=str,
)
def test_a_dtype_that_is_no_c_struct_is_refused(returns, phrase):
    with pytest.raises(optab.Error, match=phrase):
        optab.Machine(optab.assemble("f: ret"), None).call("f", returns=returns)


def test_a_go_function_returns_no_c_struct():
    with pytest.raises(optab.Error, match="as a tuple"):
        optab.Machine(optab.assemble("TEXT ·f(SB), $0\nRET"), None).call("f", returns=np.dtype("i4,i4"))
