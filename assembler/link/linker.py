"""Objects to an image: place the sections, then fill in every reference."""

from collections.abc import Sequence
from dataclasses import replace

from assembler.limits import IMAGE_LIMIT
from assembler.link.indirection import TABLE_SYMBOL, add_offset_table, allocate_commons
from assembler.objects import Object, Reference, Section, Symbol, data_bytes, is_visible
from assembler.relocations import relocation
from assembler.text.diagnostics import Diagnostics, SourceError
from common.errors import EncodingError, Error
from common.image import BASE_ADDRESS, PAGE, RUNTIME_FILE, Image, Segment, round_up

LARGEST_PAGE = 0x10000  # Segments share no page, whichever size the kernel uses.
STUB_ROOM = 64  # Kept free after the text, for an executable's start-up code.
THREAD_CONTROL_BLOCK = 16  # The ABI's room between the thread pointer and the thread's variables.

Placement = dict[Section, int]


def _rank(section: Section) -> int:
    """The order is .data, .tdata, .tbss, .bss: zeros last, and the thread's variables together."""
    return (2 if section.zeroed else 1) if section.thread_local else (3 if section.zeroed else 0)


def _groups(objects: Sequence[Object]) -> tuple[list[Section], list[Section], list[Section]]:
    """The sections of the text, read-only and writable segments."""
    loaded = [section for unit in objects for section in unit.sections.values() if section.loaded]
    data = sorted((section for section in loaded if not section.executable), key=_rank)
    return (
        [section for section in loaded if section.executable],
        [section for section in data if not section.writable],
        [section for section in data if section.writable],
    )


def place(objects: Sequence[Object]) -> Placement:
    """The address of each section that is loaded, in rising order."""
    addresses = {}
    address = BASE_ADDRESS
    for group in filter(None, _groups(objects)):
        for section in group:
            addresses[section] = round_up(address, section.alignment)
            address = addresses[section] + section.size
        address = round_up(address + STUB_ROOM, 64) + LARGEST_PAGE
    if address - BASE_ADDRESS > IMAGE_LIMIT + 4 * LARGEST_PAGE:
        raise Error("error: the image would be larger than the limit of 1 GiB")
    return addresses


def link(objects: Sequence[Object]) -> Image:
    """Patches the objects' sections in place. Raises their errors and its own together."""
    allocate_commons(objects)
    for unit in objects:
        add_offset_table(unit)
    linker = _Linker(objects)
    for unit in objects:
        linker.export(unit)
    for unit in objects:
        linker.relocate(unit)
    linker.diagnostics.check()
    return linker.image()


class _Linker:
    def __init__(self, objects: Sequence[Object]) -> None:
        self.objects = objects
        self.addresses = place(objects)
        # There is one thread, so it uses the variables where they are linked.
        variables = [address for section, address in self.addresses.items() if section.thread_local]
        self.thread_pointer = variables[0] - THREAD_CONTROL_BLOCK if variables else 0
        self.exported: dict[str, Symbol] = {}
        self.strong: set[str] = set()
        self.diagnostics = Diagnostics(*(unit.diagnostics for unit in objects))

    def export(self, unit: Object) -> None:
        for name in (unit.exported | unit.weak) & unit.symbols.keys():
            symbol = unit.symbols[name]
            if name in unit.weak:
                self.exported.setdefault(name, symbol)
            elif name in self.strong:
                first = self.exported[name].line
                self.diagnostics.add(
                    symbol.line, SourceError(f"'{name}' is already defined at {first.file}:{first.line}")
                )
            else:
                self.exported[name] = symbol
                self.strong.add(name)

    def relocate(self, unit: Object) -> None:
        for section in unit.sections.values():
            for reference in section.references if section.loaded else ():
                try:
                    patch(section, self.addresses[section], reference, self._target(unit, reference))
                except (SourceError, EncodingError) as error:
                    self.diagnostics.add(reference.line, SourceError(error.cause, reference.column, error.hint))

    def _target(self, unit: Object, reference: Reference) -> int:
        name = reference.symbol
        if name is None:
            return reference.addend
        symbol = (None if name in unit.weak else unit.symbols.get(name)) or self.exported.get(name)
        if symbol:
            return self._address(symbol) + reference.addend - self._origin(unit, reference, symbol)
        if name in unit.weak:
            return reference.addend
        from assembler.link.undefined import hint_for  # A correct program does without it.

        hint = hint_for(name, unit, self.objects, self.exported, len(self.diagnostics.found))
        raise SourceError(f"undefined symbol '{name}'", hint=hint)

    def _origin(self, unit: Object, reference: Reference, symbol: Symbol) -> int:
        """The address from which the reference's modifier measures."""
        if reference.modifier == "gotpage_lo15":
            return self._address(unit.symbols[TABLE_SYMBOL]) & -PAGE
        if not reference.modifier.startswith("tprel"):
            return 0
        if not (symbol.section and symbol.section.thread_local):
            raise SourceError(f"'{reference.symbol}' is not thread-local", hint="define it in .tdata or .tbss")
        return self.thread_pointer

    def _address(self, symbol: Symbol) -> int:
        return symbol.value + (self.addresses.get(symbol.section, 0) if symbol.section else 0)

    def _segment(self, sections: list[Section]) -> Segment:
        start = self.addresses[sections[0]]
        data = bytearray()
        for section in sections:
            if section.data:
                data += bytes(self.addresses[section] - start - len(data))
                data += section.data
        size = self.addresses[sections[-1]] + sections[-1].size - start
        return Segment(start, bytes(data), size, any(s.writable for s in sections), sections[0].executable)

    def image(self) -> Image:
        segments = [self._segment(group) for group in _groups(self.objects) if group]
        text = next((segment for segment in segments if segment.executable), Segment(BASE_ADDRESS, b"", 0))
        lines = {
            address + offset: line
            for section, address in self.addresses.items()
            if section.executable
            for offset, line in section.lines.items()
        }
        symbols = {
            name: self._address(symbol)
            for table in (*(unit.symbols for unit in reversed(self.objects)), self.exported)
            for name, symbol in table.items()
            if symbol.section in self.addresses and is_visible(name)
        }
        runtime = self._runtime(symbols)
        own = [address for address, line in lines.items() if line.file != RUNTIME_FILE] if runtime else lines
        end = max(own) + 4 if own else text.address + len(text.data)
        loaded = tuple(segment for segment in segments if segment.size)
        image = Image(loaded, text.data, text.address, symbols, lines, end=end, thread_pointer=self.thread_pointer)
        go_functions = {name: abi for unit in self.objects for name, abi in unit.go_functions.items()}
        return replace(image, go_functions=go_functions, runtime=runtime)

    def _runtime(self, symbols: dict[str, int]) -> tuple[str, ...]:
        """The built-in functions, but for one that only the runtime calls and whose name the program has taken."""
        built_in = [
            name
            for unit in self.objects[-1:]
            for name, symbol in unit.symbols.items()
            if symbol.line.file == RUNTIME_FILE and symbol.section and symbol.section.executable
            if symbols.get(name) == self._address(symbol)
        ]
        return tuple(sorted(built_in))


def patch(section: Section, address: int, reference: Reference, target: int) -> None:
    """Puts `target` into the section, which starts at `address`."""
    place = address + reference.offset
    size = reference.data_size or 4
    field = slice(reference.offset, reference.offset + size)
    if reference.data_size:
        section.data[field] = data_bytes(target - place if reference.relative else target, size)
        return
    word = int.from_bytes(section.data[field], "little")
    if apply := relocation(word, reference.modifier):
        section.data[field] = apply(word, place, target).to_bytes(4, "little")
    elif reference.modifier:
        raise SourceError(f"this instruction does not take :{reference.modifier}:")
    else:
        raise SourceError("this operand cannot hold an address", hint="load an address with adr, or adrp and :lo12:")
