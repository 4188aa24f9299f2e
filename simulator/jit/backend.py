"""LLVM's side: compiles IR for this host, and links what `loader` cannot."""

import itertools
import platform
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import llvmlite.binding as llvm

_names = (f"library{number}" for number in itertools.count())

# LLVM's switches, which are for the whole process, each with the value that we want. The usual one is the opposite.
_SWITCHES = {
    "disable-lsr": True,  # It gives each address and each check a counter of its own, which then spill.
    "x86-cmov-converter": False,  # The guest's compiler chose `csel` because a branch would be ill predicted.
}


@contextmanager
def _tuned() -> Iterator[None]:
    _set_switches(ours=True)
    try:
        yield
    finally:
        _set_switches(ours=False)


def _set_switches(ours: bool) -> None:
    for name, wanted in _SWITCHES.items():
        if not name.startswith("x86") or llvm.get_process_triple().startswith("x86"):
            llvm.set_option("", f"-{name}={int(wanted == ours)}")


class Backend:
    def __init__(self) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        found = llvm.get_host_cpu_features()
        self.name = f"{llvm.get_process_triple()} {llvm.get_host_cpu_name()} {found.flatten()}"
        self.features = frozenset(name for name, present in found.items() if present)
        # Without these, LLVM would call a C library for fused multiply-add, rounding and half precision.
        if self.features >= {"fma", "f16c", "sse4.1"} or platform.machine().lower() in ("aarch64", "arm64"):
            self.features |= {"ieee"}
        self._machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
            cpu=llvm.get_host_cpu_name(), features=found.flatten(), opt=1, reloc="pic", codemodel="small", jit=True
        )

    def compile(self, ir: str) -> bytes:
        module = llvm.parse_assembly(ir, context=llvm.create_context())
        module.triple, module.data_layout = self._machine.triple, str(self._machine.target_data)
        module.verify()
        with _tuned():
            return bytes(self._machine.emit_object(module))

    def link(self, code: bytes, symbols: Iterable[str]) -> Any:
        library = llvm.JITLibraryBuilder().add_object_img(code)
        for symbol in symbols:
            library.export_symbol(symbol)
        return library.link(self._linker, next(_names))

    @cached_property
    def _linker(self) -> Any:
        # JITLink keeps an object's code and constants together. The older linker can put a guest's arena between them,
        # out of the reach of a 32-bit offset.
        return llvm.create_lljit_compiler(use_jit_link=True)
