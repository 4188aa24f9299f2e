"""An AArch64 ELF file as an image."""

import io
from dataclasses import replace

from elftools.common.exceptions import ELFError
from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from assembler.objects import IMAGE_LIMIT
from isa.errors import Error
from isa.image import Image, Segment


class _UnusableError(Exception):
    """What is wrong with the file, and what to do."""


_TRUNCATED = "the ELF file is truncated or damaged; build or copy it again"


def read_elf(data: bytes, filename: str, to_run: bool = True) -> Image:
    """Without `to_run` only the text and symbols are read, so objects and shared libraries will do."""
    try:
        elf = ELFFile(io.BytesIO(data))
        if elf["e_machine"] != "EM_AARCH64" or elf.elfclass != 64 or not elf.little_endian:
            raise _UnusableError(
                f"the ELF file is for {elf.get_machine_arch()}, not 64-bit little-endian AArch64; "
                "build it with aarch64-linux-gnu-gcc -static"
            )
        image = _text_and_symbols(elf, data)
        return replace(image, segments=_segments(elf, data), entry=elf["e_entry"]) if to_run else image
    except _UnusableError as error:
        raise Error(f"{filename}: error: {error}") from None
    except (ELFError, ValueError, OverflowError, AssertionError) as error:
        raise Error(f"{filename}: error: {_TRUNCATED}") from error


def _slice(data: bytes, offset: int, size: int) -> bytes:
    if size and offset + size > len(data):
        raise _UnusableError(_TRUNCATED)
    return data[offset : offset + size]


def _segments(elf: ELFFile, data: bytes) -> tuple[Segment, ...]:
    if elf["e_type"] == "ET_REL":
        raise _UnusableError("this is an object file, not an executable; link it with -static, or give its source")
    if elf["e_type"] != "ET_EXEC" or any(elf.iter_segments("PT_INTERP")):
        raise _UnusableError("the ELF file is dynamically linked or position-independent; link it with -static")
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
    symbols = {
        symbol.name: symbol["st_value"]
        for table in sections
        if isinstance(table, SymbolTableSection)
        for symbol in table.iter_symbols()
        # Names with a $ only mark code and data. In an object, every section starts at zero.
        if symbol.name[:1] not in ("", "$")
        and symbol["st_info"]["type"] != "STT_TLS"
        and (symbol["st_shndx"] == index if elf["e_type"] == "ET_REL" else isinstance(symbol["st_shndx"], int))
    }
    text = sections[index]
    return Image((), _slice(data, text["sh_offset"], text["sh_size"]), text["sh_addr"], symbols)
