"""The rest of the built-in runtime: support.s, and the start-up code that replaces libc.s when glibc is linked."""

import re
from collections.abc import Sequence

from assembler.objects import Object
from assembler.runtime import assemble_part, source_of, undefined, with_runtime
from common.image import START_UP

_DEFINITION = re.compile(r"^ +(?:function|alias) +(\w+)", re.MULTILINE)
_ATOMIC = re.compile(r"__aarch64_(?:swp|ld(?:add|clr|eor|set)|cas)[1248]_(?:acq_rel|relax|acq|rel|sync)")
_BESIDE_GLIBC = {"atexit", "__dso_handle"}
# These functions of glibc rely on what its loader would have recorded. support.s replaces some.
_REPLACED = ("__tls_get_addr", "getauxval", "__getauxval", "__cxa_thread_atexit_impl")
NEED_AN_EXECUTABLE = (
    *("pthread_create", "thrd_create", "dlopen", "dlmopen", "dlsym", "dlvsym", "dladdr", "dl_iterate_phdr"),
    *("_dl_find_object", "__libc_start_main"),
)


def _is_glibc(unit: Object) -> bool:
    return bool(unit.origin and unit.origin.soname in ("libc.so.6", "ld-linux-aarch64.so.1"))


def hide_loader_functions(unit: Object) -> None:
    if _is_glibc(unit):
        for name in (*_REPLACED, *NEED_AN_EXECUTABLE):
            if unit.symbols.pop(name, None):
                unit.weak.discard(name)


def with_support(objects: Sequence[Object]) -> list[Object]:
    """The objects, and after them what they need of the whole built-in runtime."""
    joined, lacking = list(objects), undefined(objects)
    offered = _DEFINITION.findall(source_of("support.s")) if lacking else []
    if wanted := {name for name in lacking if name in offered or _ATOMIC.fullmatch(name)}:
        joined.append(_part("support.s", wanted))
    if not any(_is_glibc(unit) and "exit" in unit.symbols for unit in objects):
        return with_runtime(joined)
    return [*joined, _part("glibc_start.s", {START_UP, *lacking & _BESIDE_GLIBC})]


def _part(name: str, wanted: set[str]) -> Object:
    unit = assemble_part(source_of(name), wanted)
    unit.lenient = True
    return unit
