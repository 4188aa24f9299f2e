"""An exit call after a program's last instruction, where an executable would run on into a pool or the runtime."""

import re
from collections.abc import Sequence

from assembler.gnu.disassembler import disassemble
from assembler.objects import Object, Section
from assembler.source import assemble_source
from common.image import RUNTIME_FILE

# Of 16 bytes, so that the pool stays aligned.
_EXIT = "mov x0, #0; mov x8, #93; svc #0; nop"
_LOOK_BACK = 16  # Bytes.
# The last instructions of a program that plainly does not run on. It is left as GNU as makes it.
_STOPS = re.compile(
    r"(?:^(?:ret|br?|brk|udf)(?: .*)?|^mov [wx]8, #(?:9[34]|0x5[de])\n(?:(?!\w+ [wx]8).*\n)*svc .*)\Z", re.M
)


def add_exit(objects: Sequence[Object]) -> None:
    """For objects that have not been linked. Data of the source's own after the last instruction stays in place."""
    code = [(unit, part) for unit in objects for part in unit.sections.values() if part.executable and part.lines]
    own = [(unit, part) for unit, part in code if next(iter(part.lines.values())).file != RUNTIME_FILE]
    if not own:
        return
    unit, section = own[-1]
    end = max(section.lines) + 4
    labels = [label.value for name, label in unit.symbols.items() if label.section is section and name[:3] != ".L="]
    in_the_way = section.last_pool == range(end, section.size) if end < section.size else own != code
    stops = _STOPS.search("\n".join(disassemble(bytes(section.data[max(end - _LOOK_BACK, 0) : end]))))
    if in_the_way and max(labels, default=0) <= end and (end in labels or not stops):
        _insert(unit, section, end, assemble_source(_EXIT, "<runtime>", "gnu", (), {}).sections[".text"].data)


def _insert(unit: Object, section: Section, offset: int, code: bytearray) -> None:
    """Only a pool follows `offset`, and the linker fills in every use of that."""
    section.data[offset:offset] = code
    for name, label in unit.symbols.items():
        if label.section is section and label.value >= offset and name.startswith(".L="):
            unit.symbols[name] = label._replace(value=label.value + len(code))
    section.references = [
        use._replace(offset=use.offset + len(code)) if use.offset >= offset else use for use in section.references
    ]
