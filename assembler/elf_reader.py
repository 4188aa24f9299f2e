"""An AArch64 ELF file as an image."""

import io
from collections.abc import Iterator
from dataclasses import replace

from elftools.common.exceptions import ELFError
from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from assembler.elf_file import SHN_ABS, SHN_COMMON, SHN_UNDEF, STT_TLS, SYMBOL
from assembler.objects import IMAGE_LIMIT
from isa.errors import Error
from isa.image import BASE_ADDRESS, Image, ProgramHeaders, Segment


class _UnusableError(Exception):
    """What is wrong with the file, and what to do."""


_TRUNCATED = "the ELF file is truncated or damaged; build or copy it again"
_REBUILD = "build it with aarch64-linux-gnu-gcc -static"
_DF_1_PIE = 1 << 27


def read_elf(data: bytes, filename: str, to_run: bool = True) -> Image:
    """Without `to_run` only the text and symbols are read, so objects and shared libraries will do."""
    try:
        elf = ELFFile(io.BytesIO(data))
        _check_machine(elf)
        return _executable(elf, data) if to_run else _text_and_symbols(elf, data)
    except _UnusableError as error:
        raise Error(f"{filename}: error: {error}") from None
    except (ELFError, ValueError, TypeError, LookupError, OverflowError, AssertionError) as error:
        raise Error(f"{filename}: error: {_TRUNCATED}") from error


def _slice(data: bytes, offset: int, size: int) -> bytes:
    if size and offset + size > len(data):
        raise _UnusableError(_TRUNCATED)
    return data[offset : offset + size]


def _check_machine(elf: ELFFile) -> None:
    if elf["e_machine"] != "EM_AARCH64" or elf.elfclass != 64 or not elf.little_endian:
        machine = f"{elf.elfclass}-bit {'' if elf.little_endian else 'big-endian '}{elf.get_machine_arch()}"
        raise _UnusableError(f"the ELF file is for {machine}, not 64-bit little-endian AArch64; {_REBUILD}")


def _check_static(elf: ELFFile) -> None:
    if elf["e_type"] == "ET_REL":
        raise _UnusableError("this is an object file, not an executable; link it with -static, or give its source")
    if elf["e_type"] not in ("ET_EXEC", "ET_DYN"):
        raise _UnusableError(f"the ELF file is a core dump or of an unknown type, not an executable; {_REBUILD}")
    if elf["e_type"] == "ET_DYN" and not _is_position_independent_executable(elf):
        raise _UnusableError("this is a shared library, not an executable; link its code into a program with -static")
    if any(elf.iter_segments("PT_INTERP")):
        raise _UnusableError("the executable is dynamically linked; link it with -static")


def _is_position_independent_executable(elf: ELFFile) -> bool:
    dynamic = (segment for segment in elf.iter_segments() if isinstance(segment, DynamicSegment))
    return any(tag["d_val"] & _DF_1_PIE for segment in dynamic for tag in segment.iter_tags("DT_FLAGS_1"))


def _executable(elf: ELFFile, data: bytes) -> Image:
    """A position-independent one is only moved: as on Linux, its start-up code relocates it."""
    _check_static(elf)
    bias = BASE_ADDRESS if elf["e_type"] == "ET_DYN" else 0
    image = _text_and_symbols(elf, data)
    return replace(
        image,
        segments=tuple(replace(segment, address=segment.address + bias) for segment in _segments(elf, data)),
        text_address=image.text_address + bias,
        symbols={name: address + bias for name, address in image.symbols.items()},
        entry=elf["e_entry"] + bias,
        program_headers=_program_headers(elf, bias),
    )


def _program_headers(elf: ELFFile, bias: int) -> ProgramHeaders:
    for header in elf.iter_segments("PT_LOAD"):
        if 0 <= (offset := elf["e_phoff"] - header["p_offset"]) < header["p_filesz"]:
            return ProgramHeaders(bias + header["p_vaddr"] + offset, elf.num_segments())
    return ProgramHeaders()


def _segments(elf: ELFFile, data: bytes) -> tuple[Segment, ...]:
    headers = [header for header in elf.iter_segments("PT_LOAD") if header["p_memsz"]]
    if sum(header["p_memsz"] for header in headers) > IMAGE_LIMIT:
        raise _UnusableError("the image is larger than the limit of 1 GiB")
    if not headers or any(header["p_filesz"] > header["p_memsz"] for header in headers):
        raise _UnusableError(_TRUNCATED)
    return tuple(
        Segment(
            header["p_vaddr"],
            _slice(data, header["p_offset"], header["p_filesz"]),
            header["p_memsz"],
            writable=bool(header["p_flags"] & P_FLAGS.PF_W),
            executable=bool(header["p_flags"] & P_FLAGS.PF_X),
        )
        for header in headers
    )


def _text_and_symbols(elf: ELFFile, data: bytes) -> Image:
    sections = list(elf.iter_sections())
    code = [index for index, section in enumerate(sections) if section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR]
    if not code:
        spans = [
            (s["p_vaddr"], s["p_offset"], s["p_filesz"]) for s in elf.iter_segments() if s["p_flags"] & P_FLAGS.PF_X
        ]
        address, offset, size = spans[0] if spans else (0, 0, 0)
        return Image((), _slice(data, offset, size), address)
    index = min(code, key=lambda i: (not sections[i]["sh_size"], sections[i].name != ".text"))
    is_object = elf["e_type"] == "ET_REL"
    symbols = {
        name: value
        for table in sections
        if isinstance(table, SymbolTableSection)
        for name, kind, section, value in _symbols(table, data)
        # Names with a $ only mark code and data. In an object, every section starts at zero.
        if name[:1] not in ("", "$")
        and kind != STT_TLS
        and (section == index if is_object else section not in (SHN_UNDEF, SHN_ABS, SHN_COMMON))
    }
    text = sections[index]
    return Image((), _slice(data, text["sh_offset"], text["sh_size"]), text["sh_addr"], symbols)


def _symbols(table: SymbolTableSection, data: bytes) -> Iterator[tuple[str, int, int, int]]:
    """Each name, type, section and value. pyelftools takes longer over glibc's than a short program takes to run."""
    rows, names = (_slice(data, part["sh_offset"], part["sh_size"]) for part in (table, table.stringtable))
    if len(rows) % SYMBOL.size:
        raise _UnusableError(_TRUNCATED)
    for start, info, _, section, value, _ in SYMBOL.iter_unpack(rows):
        yield names[start : names.find(0, start)].decode(errors="replace"), info & 15, section, value
