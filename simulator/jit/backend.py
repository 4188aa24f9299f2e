"""LLVM's side: compiles IR for this host, and links what `loader` cannot."""

import itertools
import platform
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import llvmlite.binding as llvm

_names = (f"library{number}" for number in itertools.count())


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
