"""The types and flags of ELF sections, and those that a section has by its name alone."""

SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_NOTE, SHT_NOBITS = 1, 2, 3, 4, 7, 8
SHT_INIT_ARRAY, SHT_FINI_ARRAY, SHT_PREINIT_ARRAY, SHT_GROUP = 14, 15, 16, 17
ARRAYS = (SHT_INIT_ARRAY, SHT_FINI_ARRAY, SHT_PREINIT_ARRAY)

SHF_WRITE, SHF_ALLOC, SHF_EXECINSTR, SHF_MERGE, SHF_STRINGS, SHF_INFO_LINK = 1, 2, 4, 0x10, 0x20, 0x40
SHF_LINK_ORDER, SHF_GROUP, SHF_TLS, SHF_GNU_RETAIN, SHF_EXCLUDE = 0x80, 0x200, 0x400, 1 << 21, 1 << 31
CODE, DATA = SHF_ALLOC | SHF_EXECINSTR, SHF_ALLOC | SHF_WRITE

# The table of constructors or destructors that each family of sections goes into.
TABLES = {
    ".preinit_array": ".preinit_array",
    **dict.fromkeys((".init_array", ".ctors"), ".init_array"),
    **dict.fromkeys((".fini_array", ".dtors"), ".fini_array"),
}
STACK_NOTE = ".note.GNU-stack"  # Its flags say whether the stack must be executable.

_FAMILIES = {
    ".text": (SHT_PROGBITS, CODE),
    ".rodata": (SHT_PROGBITS, SHF_ALLOC),
    ".data": (SHT_PROGBITS, DATA),
    ".persistent": (SHT_PROGBITS, DATA),
    ".bss": (SHT_NOBITS, DATA),
    ".noinit": (SHT_NOBITS, DATA),
    ".tdata": (SHT_PROGBITS, DATA | SHF_TLS),
    ".tbss": (SHT_NOBITS, DATA | SHF_TLS),
    ".preinit_array": (SHT_PREINIT_ARRAY, DATA),
    ".init_array": (SHT_INIT_ARRAY, DATA),
    ".fini_array": (SHT_FINI_ARRAY, DATA),
}
_NAMES = {
    **dict.fromkeys((".init", ".fini", ".plt"), (SHT_PROGBITS, CODE)),
    **dict.fromkeys((".data1", ".got"), (SHT_PROGBITS, DATA)),
    ".rodata1": (SHT_PROGBITS, SHF_ALLOC),
}


def section_family(name: str) -> str:
    """`.text` for `.text.hot`."""
    return name[:1] + name[1:].partition(".")[0]


def standard_kind(name: str) -> tuple[int, int]:
    """The type and flags."""
    if name.startswith(".note") and name != STACK_NOTE:
        return SHT_NOTE, 0
    return _NAMES.get(name) or _FAMILIES.get(section_family(name), (SHT_PROGBITS, 0))
