"""COMDAT groups: several files may hold the same inline function or template, and one copy is kept."""

from collections.abc import Sequence

from assembler.objects import Object, Section


def drop_repeated_groups(objects: Sequence[Object]) -> None:
    """A dropped section's symbols go with it, so its file's references find those of the copy that is kept."""
    owners: dict[str, Object] = {}
    for unit in objects:
        signed = [(section, signature) for section in unit.sections.values() if (signature := _signature(section))]
        if dropped := {section for section, signature in signed if owners.setdefault(signature, unit) is not unit}:
            unit.sections = {key: section for key, section in unit.sections.items() if section not in dropped}
            unit.symbols = {name: symbol for name, symbol in unit.symbols.items() if symbol.section not in dropped}


def _signature(section: Section) -> str | None:
    if section.group:
        return section.group.signature if section.group.comdat else None
    return section.name if section.name.startswith(".gnu.linkonce.") else None
