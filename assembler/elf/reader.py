"""An AArch64 ELF file as an image.

pyelftools parses only the headers. Its section objects follow each link and size in the file, which may lie.
"""

import io
import struct
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import Any

from elftools.common.exceptions import ELFError
from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile

from assembler.elf.structures import SHN_ABS, SHN_COMMON, SHN_UNDEF, SYMBOL
from assembler.limits import IMAGE_LIMIT
from assembler.objects import SymbolType
from common.errors import Error
from common.image import BASE_ADDRESS, PAGE, Image, ProgramHeaders, Segment

Header = Any  # Of a segment or a section: its fields, by their names in elf(5).


class _UnusableError(Exception):
    """What is wrong with the file, and what to do."""


_TRUNCATED = "the ELF file is truncated or damaged; build or copy it again"
_REBUILD = "build it with aarch64-linux-gnu-gcc -static"
_DYNAMIC_ENTRY = struct.Struct("<QQ")
_DT_FLAGS_1, _DF_1_PIE = 0x6FFF_FFFB, 1 << 27
_MOST_SEGMENTS, _MOST_SECTIONS = 1 << 10, 1 << 16
_MOST_SHARING = 16  # Names may share their tails, but together they are never this many times the file.


def read_elf(data: bytes, filename: str, to_run: bool = True) -> Image:
    """Without `to_run` only the text and symbols are read, so objects and shared libraries will do."""
    try:
        file = _File(data)
        return _executable(file) if to_run else _text_and_symbols(file)
    except _UnusableError as error:
        raise Error(f"{filename}: error: {error}") from None
    except (ELFError, ValueError, TypeError, LookupError, OverflowError, AssertionError, struct.error) as error:
        raise Error(f"{filename}: error: {_TRUNCATED}") from error


class _File:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.elf = elf = ELFFile(io.BytesIO(data))
        _check_machine(elf)
        if elf["e_phnum"] > _MOST_SEGMENTS or elf.num_sections() > _MOST_SECTIONS:
            raise _UnusableError(f"it passes the limit of {_MOST_SEGMENTS:,} segments or {_MOST_SECTIONS:,} sections")
        self.segments = self._headers(elf.structs.Elf_Phdr, elf["e_phoff"], elf["e_phnum"], elf["e_phentsize"])
        self.sections = self._headers(elf.structs.Elf_Shdr, elf["e_shoff"], elf.num_sections(), elf["e_shentsize"])

    def _headers(self, layout: Any, offset: int, count: int, size: int) -> list[Header]:
        if count and size != layout.sizeof():
            raise _UnusableError(_TRUNCATED)
        table = io.BytesIO(self.slice(offset, count * size))
        return [layout.parse_stream(table) for _ in range(count)]

    def slice(self, offset: int, size: int) -> bytes:
        if size and offset + size > len(self.data):
            raise _UnusableError(_TRUNCATED)
        return self.data[offset : offset + size]

    def content(self, section: Header) -> bytes:
        if section["sh_flags"] & SH_FLAGS.SHF_COMPRESSED or section["sh_type"] == "SHT_NOBITS":
            raise _UnusableError("its code or symbols are compressed or left out; give the file that the linker wrote")
        return self.slice(section["sh_offset"], section["sh_size"])

    def segments_of(self, kind: str) -> list[Header]:
        return [header for header in self.segments if header["p_type"] == kind]


def _check_machine(elf: ELFFile) -> None:
    if elf["e_machine"] != "EM_AARCH64" or elf.elfclass != 64 or not elf.little_endian:
        machine = f"{elf.elfclass}-bit {'' if elf.little_endian else 'big-endian '}{elf.get_machine_arch()}"
        raise _UnusableError(f"the ELF file is for {machine}, not 64-bit little-endian AArch64; {_REBUILD}")


def _check_static(file: _File) -> None:
    kind = file.elf["e_type"]
    if kind == "ET_REL":
        raise _UnusableError("this is an object file, not an executable; link it with -static, or give its source")
    if kind not in ("ET_EXEC", "ET_DYN"):
        raise _UnusableError(f"the ELF file is a core dump or of an unknown type, not an executable; {_REBUILD}")
    if kind == "ET_DYN" and not _is_position_independent_executable(file):
        raise _UnusableError("this is a shared library, not an executable; link its code into a program with -static")
    if file.segments_of("PT_INTERP"):
        raise _UnusableError("the executable is dynamically linked; link it with -static")


def _is_position_independent_executable(file: _File) -> bool:
    table = b"".join(file.slice(each["p_offset"], each["p_filesz"]) for each in file.segments_of("PT_DYNAMIC")[:1])
    entries = takewhile(lambda entry: entry[0], _DYNAMIC_ENTRY.iter_unpack(table))
    return any(tag == _DT_FLAGS_1 and value & _DF_1_PIE for tag, value in entries)


def _executable(file: _File) -> Image:
    """A position-independent one is only moved: as on Linux, its start-up code relocates it."""
    _check_static(file)
    bias = BASE_ADDRESS if file.elf["e_type"] == "ET_DYN" else 0
    segments, entry = _segments(file, bias), file.elf["e_entry"] + bias
    _check_layout(segments, entry)
    image = _text_and_symbols(file)
    return replace(
        image,
        segments=segments,
        text_address=image.text_address + bias,
        symbols={name: address + bias for name, address in image.symbols.items()},
        entry=entry,
        program_headers=_program_headers(file, bias),
    )


def _program_headers(file: _File, bias: int) -> ProgramHeaders:
    for header in file.segments_of("PT_LOAD"):
        if 0 <= (offset := file.elf["e_phoff"] - header["p_offset"]) < header["p_filesz"]:
            return ProgramHeaders(bias + header["p_vaddr"] + offset, len(file.segments))
    return ProgramHeaders()


def _segments(file: _File, bias: int) -> tuple[Segment, ...]:
    headers = [header for header in file.segments_of("PT_LOAD") if header["p_memsz"]]
    if sum(header["p_memsz"] for header in headers) > IMAGE_LIMIT:
        raise _UnusableError("the image is larger than the limit of 1 GiB")
    if not headers or any(header["p_filesz"] > header["p_memsz"] for header in headers):
        raise _UnusableError(_TRUNCATED)
    return tuple(
        Segment(
            header["p_vaddr"] + bias,
            file.slice(header["p_offset"], header["p_filesz"]),
            header["p_memsz"],
            writable=bool(header["p_flags"] & P_FLAGS.PF_W),
            executable=bool(header["p_flags"] & P_FLAGS.PF_X),
        )
        for header in headers
    )


def _check_layout(segments: tuple[Segment, ...], entry: int) -> None:
    spans = sorted((segment.address, segment.address + segment.size) for segment in segments)
    for start, end in spans:
        if start < PAGE or end >> 64:
            raise _UnusableError(f"a segment lies at {start:#x}, where no program can be loaded; {_REBUILD}")
    for (_, end), (start, _) in pairwise(spans):
        if start < end:
            raise _UnusableError(f"two segments overlap at {start:#x}; {_REBUILD}")
    in_code = any(each.executable and 0 <= entry - each.address < each.size for each in segments)
    if entry and (entry % 4 or not in_code):  # 0 means none, and the functions can still be called.
        raise _UnusableError(f"the entry point, {entry:#x}, is not at an instruction; {_REBUILD}")


def _text_and_symbols(file: _File) -> Image:
    index = _text_section(file)
    if index is None:
        spans = [(s["p_vaddr"], s["p_offset"], s["p_filesz"]) for s in file.segments if s["p_flags"] & P_FLAGS.PF_X]
        address, offset, size = spans[0] if spans else (0, 0, 0)
        return Image((), file.slice(offset, size), address)
    is_object = file.elf["e_type"] == "ET_REL"
    tables = {section["sh_type"]: section for section in file.sections}  # A file has at most one of each kind.
    symbols = {
        name: value
        for table in filter(None, map(tables.get, ("SHT_DYNSYM", "SHT_SYMTAB")))
        for name, kind, section, value in _symbols(file, table)
        # Names with a $ only mark code and data. In an object, every section starts at zero.
        if name[:1] not in ("", "$")
        and name.isprintable()
        and kind != SymbolType.THREAD_LOCAL
        and (section == index if is_object else section not in (SHN_UNDEF, SHN_ABS, SHN_COMMON))
    }
    text = file.sections[index]
    return Image((), file.content(text), text["sh_addr"], symbols)


def _text_section(file: _File) -> int | None:
    """The index of .text or, if that is empty or missing, of the first section with code."""
    sections = file.sections
    code = [index for index, section in enumerate(sections) if section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR]
    names = file.content(sections[file.elf.get_shstrndx()]) if code else b""
    return min(
        code,
        key=lambda i: (not sections[i]["sh_size"], not names.startswith(b".text\0", sections[i]["sh_name"])),
        default=None,
    )


def _symbols(file: _File, table: Header) -> Iterator[tuple[str, int, int, int]]:
    """Each name, type, section and value. pyelftools takes longer over glibc's than a short program takes to run."""
    names, room = file.content(file.sections[table["sh_link"]]), _MOST_SHARING * len(file.data)
    for start, info, _, section, value, _ in SYMBOL.iter_unpack(file.content(table)):
        name = names[start : names.index(0, start)]
        room -= len(name)
        if room < 0:
            raise _UnusableError(_TRUNCATED)
        yield name.decode(errors="replace"), info & 15, section, value
