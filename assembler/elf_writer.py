"""An image as a static Linux executable. The layouts are those of elf(5)."""

import struct
from dataclasses import replace

from assembler.linker import LARGEST_PAGE, link
from assembler.source import assemble_source
from isa.image import Image, Segment

_HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
_PROGRAM_HEADER = struct.Struct("<IIQQQQQQ")
_SECTION_HEADER = struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_IDENTITY = b"\x7fELF\2\1\1"  # 64-bit, little-endian, version 1.
_ET_EXEC, _EM_AARCH64, _PT_LOAD = 2, 183, 1
_SHT_PROGBITS, _SHT_SYMTAB, _SHT_STRTAB, _SHT_NOBITS = 1, 2, 3, 8
_SHN_ABS, _GLOBAL_NOTYPE = 0xFFF1, 0x10

# This follows the text, so that a program ends as it does in the simulator when it runs off its end or returns.
_RUNTIME = """
finish: mov x0, #0
exit:   mov x8, #93
        svc #0
"""
_CALL_MAIN = """
start:  ldr x0, [sp]
        add x1, sp, #8
        add x2, x1, x0, lsl #3
        add x2, x2, #8
        bl {:d} - (. - finish)
        b exit
"""
_CALL_FIRST = """
start:  adr x30, finish
        b {:d} - (. - finish)
"""


def _with_runtime(image: Image) -> tuple[list[Segment], int]:
    """The segments with start-up and exit code after the text, and the entry point."""
    text = image.text + bytes(-len(image.text) % 4)
    address = image.text_address + len(text)
    is_main = "main" in image.symbols and "_start" not in image.symbols
    first = image.symbols.get("main" if is_main else "_start", image.text_address)
    source = _RUNTIME + (_CALL_MAIN if is_main else _CALL_FIRST).format(first - address)
    runtime = assemble_source(source, "<runtime>", "gnu", (), {})
    stub = link([runtime])
    code = next((s for s in image.segments if s.executable), Segment(image.text_address, b"", 0, executable=True))
    code = replace(code, data=text + stub.text, size=len(text) + len(stub.text))
    return [code, *(s for s in image.segments if not s.executable)], address + runtime.symbols["start"].value


class _File:
    def __init__(self, headers_size: int) -> None:
        self.data = bytearray(headers_size)
        self.names = bytearray(1)
        self.sections = [bytes(_SECTION_HEADER.size)]

    def name(self, text: str) -> int:
        offset = len(self.names)
        self.names += text.encode(errors="replace") + b"\0"
        return offset

    def append(self, data: bytes, modulus: int = 8, residue: int = 0) -> int:
        self.data += bytes((residue - len(self.data)) % modulus)
        self.data += data
        return len(self.data) - len(data)

    def add_section(self, name: str, kind: int, flags: int, address: int, offset: int, size: int) -> None:
        self.sections.append(_SECTION_HEADER.pack(self.name(name), kind, flags, address, offset, size, 0, 0, 1, 0))

    def add_segment(self, segment: Segment, shown: int) -> bytes:
        """Returns its program header. A section covers the first `shown` bytes."""
        address, stored = segment.address, len(segment.data)
        offset = self.append(segment.data, LARGEST_PAGE, address)
        name = ".text" if segment.executable else ".data" if segment.writable else ".rodata"
        flags = 2 | segment.writable | segment.executable << 2
        if shown or segment.executable:
            self.add_section(name, _SHT_PROGBITS, flags, address, offset, shown)
        if segment.size > stored:
            self.add_section(".bss", _SHT_NOBITS, flags, address + stored, offset + stored, segment.size - stored)
        access = 4 | segment.writable << 1 | segment.executable
        return _PROGRAM_HEADER.pack(_PT_LOAD, access, offset, address, address, stored, segment.size, LARGEST_PAGE)

    def add_symbols(self, image: Image) -> None:
        """One string table, the last section, serves both symbols and sections."""
        spans = [(header[3], header[3] + header[5]) for header in map(_SECTION_HEADER.unpack, self.sections)]
        table = bytearray(_SYMBOL.size)
        for name, address in image.symbols.items():
            index = next((i for i, (low, high) in enumerate(spans) if low <= address < high), _SHN_ABS)
            table += _SYMBOL.pack(self.name(name), _GLOBAL_NOTYPE, 0, index, address, 0)
        offset, strings = self.append(bytes(table)), len(self.sections) + 1
        self.sections.append(
            _SECTION_HEADER.pack(
                self.name(".symtab"), _SHT_SYMTAB, 0, 0, offset, len(table), strings, 1, 8, _SYMBOL.size
            )
        )
        name_offset = self.name(".strtab")
        offset = self.append(bytes(self.names))
        self.sections.append(_SECTION_HEADER.pack(name_offset, _SHT_STRTAB, 0, 0, offset, len(self.names), 0, 0, 1, 0))


def executable(image: Image) -> bytes:
    segments, entry = _with_runtime(image)
    file = _File(_HEADER.size + len(segments) * _PROGRAM_HEADER.size)
    programs = b"".join(file.add_segment(s, len(image.text if s.executable else s.data)) for s in segments)
    file.add_symbols(image)
    table, count = file.append(b"".join(file.sections)), len(file.sections)
    sizes = (_HEADER.size, _PROGRAM_HEADER.size, len(segments), _SECTION_HEADER.size, count, count - 1)
    header = _HEADER.pack(_IDENTITY, _ET_EXEC, _EM_AARCH64, 1, entry, _HEADER.size, table, 0, *sizes)
    file.data[: len(header + programs)] = header + programs
    return bytes(file.data)
