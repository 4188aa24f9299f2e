"""A kernel's declaration, as a header for C and C++."""

import re
from collections.abc import Sequence

from codegen.emit.frames import Parameter, distinct
from common.errors import Error

# Those of C23 and C++23, with the macros in lower case that their standard headers, POSIX's and GNU C define.
_WORDS = (
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield "
    "compl complex concept const const_cast consteval constexpr constinit continue decltype default delete do double "
    "dynamic_cast else enum errno explicit export extern false float for friend goto if imaginary inline int linux "
    "long math_errhandling mutable namespace new noexcept noreturn not not_eq nullptr offsetof operator or or_eq "
    "private protected public register reinterpret_cast requires restrict return short signed sizeof static "
    "static_assert static_cast stderr stdin stdout struct switch template this thread_local throw true try typedef "
    "typeid typename typeof typeof_unqual union unix unreachable unsigned using virtual void volatile wchar_t while "
    "xor xor_eq"
)
# What the language and the header's own includes have taken, or may take.
_TAKEN = re.compile("|".join([*_WORDS.split(), r"\w+_t", r"_[A-Z_]\w*", "NULL", r"[A-Z0-9_]+_(MIN|MAX|WIDTH|C)"]))
_C_TYPES = {"f32": "float", "f64": "double", "bool": "bool"}


def render(name: str, title: str, parameters: Sequence[Parameter], size_function: str | None) -> str:
    """With a `size_function`, the last parameter is the workspace."""
    if _TAKEN.fullmatch(name) or name in ("main", "std"):
        raise Error(f"{name!r} cannot name a function in C and C++; choose another with --name")
    named = dict(zip(distinct(map(_c_name, parameters)), parameters, strict=True))
    pointers = [key for key, each in named.items() if each.type]
    workspace = pointers.pop() if size_function else None
    sizes = [key for key, each in named.items() if not each.type]
    declared = {key: f"const {_element(named[key])} *{key}" for key in pointers[:-1]}
    declared[pointers[-1]] = f"{_element(named[pointers[-1]])} *{pointers[-1]}"
    declared |= {key: f"size_t {key}" for key in sizes}
    notes = {key: each.description for key, each in named.items()}
    sizer = []
    if workspace:
        declared[workspace] = f"void *{workspace}"
        notes[workspace] = f"{size_function}({', '.join(sizes)}) bytes, which the call overwrites"
        sizer = ["", f"size_t {size_function}({', '.join(declared[key] for key in sizes) or 'void'});"]
    guard = f"OPTAB_{name}_H"
    lines = [
        f"#ifndef {guard}",
        f"#define {guard}",
        "",
        *(f"#include <{each}.h>" for each in ("stdbool", "stddef", "stdint")),
        "",
        *_in_cpp('extern "C" {'),
        f"/* {_as_comment(title)}",
        " *",
        *(f" * {key}: {note}" for key, note in notes.items()),
        " *",
        " * Arrays are contiguous and row-major. The result must not overlap an input.",
        " */",
        f"void {name}({', '.join(declared.values())});",
        *sizer,
        "",
        *_in_cpp("}"),
        "#endif",
    ]
    return "\n".join(lines) + "\n"


def _c_name(parameter: Parameter) -> str:
    """One that starts with a capital may be a macro of the caller's, as `I` and `N` often are."""
    name = re.sub(r"[^A-Za-z0-9_]", "u", parameter.name)
    name = name if name[0].islower() else f"p{name}"
    return f"{name}_" if _TAKEN.fullmatch(name) else name


def _element(parameter: Parameter) -> str:
    """C and C++ share no standard type for f16, bf16 or a complex number, and any pointer converts to `void *`."""
    assert parameter.type
    dtype = parameter.type.dtype
    return f"{dtype.numpy_name}_t" if dtype.is_integer else _C_TYPES.get(dtype.name, "void")


def _as_comment(text: str) -> str:
    """In printable ASCII, with nothing that opens or closes a comment, and no trigraph."""
    plain = re.sub(r"[^ -~]", lambda odd: ascii(odd[0])[1:-1], text)
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", plain)


def _in_cpp(line: str) -> list[str]:
    return ["#ifdef __cplusplus", line, "#endif", ""]
