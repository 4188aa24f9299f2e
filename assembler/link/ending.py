"""An exit call after a program's last instruction, where an executable would run on into a pool."""

import re
from collections.abc import Sequence

from assembler.gnu.disassembler import disassemble
from assembler.link.groups import drop_repeated_groups
from assembler.link.layout import last_code
from assembler.objects import Object, Section
from assembler.words import EXIT_CODE, code_of
from common.image import round_up

_LOOK_BACK = 16  # Bytes.
# The last instructions of a program that plainly does not run on. It is left as GNU as makes it.
_STOPS = re.compile(
    r"(?:^(?:ret|br?|brk|udf)(?: .*)?|^mov [wx]8, #(?:9[34]|0x5[de])\n(?:(?!\w+ [wx]8).*\n)*svc .*)\Z", re.M
)


def add_exit(objects: Sequence[Object]) -> None:
    """For objects that have not been linked."""
    drop_repeated_groups(objects)
    section = last_code(objects)
    if not section or section.code_end == section.size:
        return
    unit, end = next(unit for unit in objects if section in unit.sections.values()), round_up(section.code_end, 4)
    here = {name: label.value for name, label in unit.symbols.items() if label.section is section}
    labels = [offset for name, offset in here.items() if not name.startswith(".L=")]
    if len(labels) == len(here):  # Go's pool has no labels, and cannot be moved. Its first word is a trap.
        return
    stops = _STOPS.search("\n".join(disassemble(bytes(section.whole_data()[max(end - _LOOK_BACK, 0) : end]))))
    if max(labels, default=0) <= end and (end in labels or not stops):
        _insert(unit, section, end, code_of(EXIT_CODE))


def _insert(unit: Object, section: Section, offset: int, code: bytes) -> None:
    """Only a pool follows `offset`, and the linker fills in every use of that."""
    section.whole_data()[offset:offset] = code
    for name, label in unit.symbols.items():
        if label.section is section and label.value >= offset and name.startswith(".L="):
            unit.symbols[name] = label._replace(value=label.value + len(code))
    section.references = [
        use._replace(offset=use.offset + len(code)) if use.offset >= offset else use for use in section.references
    ]
