"""Tells Apple's syntax from GNU's, and Darwin's system calls from Linux's.

A portable source has Apple's directives in branches that are not taken. So the evidence is what GNU's rules made of it.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from assembler.gnu.apple.names import undefined_names
from assembler.gnu.comments import SEPARATOR, strip_comments
from assembler.gnu.statements import first_word
from assembler.objects import Object, Section
from assembler.text.diagnostics import Diagnostic
from assembler.text.dialects import APPLE
from assembler.text.stray import code_only
from isa.forms import forms_for

# What is also right in GNU's syntax, and so only explains errors that follow a semicolon.
_HABITS = r"\.globa?l\s+_(?!start\b|_)|\b[a-z][a-z0-9]+\.(?:16b|8[bh]|4[hs]|2[sd])\s|\bsvc\s+#?0x80\b"
_CONDITION_OR_MAIN = re.compile(r"^[ \t]*+(?:[#.][ \t]*+if|main:)", re.MULTILINE)
_REGISTER_FIRST = re.compile(r"\s++[xwvqdshb][0-9]++[.\w]*+\s*+,", re.I)
_C_FUNCTIONS = re.compile(
    r"_(?:[fs]?scanf|(?:f|sn?)?printf|f?put[sc]|putchar|getchar|fgets|[mc]alloc|free|ato[ilf]|strtol|s?rand|read|write"
    r"|str(?:len|n?cmp|cpy|cat)|mem(?:cpy|move|set|cmp))"
)
_SVC_MASK, _SVC = 0xFFE0_001F, 0xD400_0001
_DARWIN_IMMEDIATE = 0x80
_SETS_NUMBER = re.compile(r"\b(?:mov[zk]?|ldr|orr|add)\s+[xw](8|16)\s*,", re.I)
# That of read, write or exit, or a name. Any other use of x8 is as a plain register.
_LINUX_NUMBER = re.compile(r"\b(?:movz?|ldr)\s+[xw]8\s*,\s*[#=]?\(?(?:6[34]|9[34]|0x(?:3f|40|5[de])|[a-z_]{2})", re.I)
_LINUX_MOVES = {size << 31 | 0x5280_0008 | number << 5 for size in (0, 1) for number in (63, 64, 93, 94)}  # To x8.
_LOOK_BACK = 32  # Instructions.


class _Call(NamedTuple):
    section: Section
    offset: int
    immediate: int
    registers: set[str]  # Which of x8 and x16 were set on the way to it, by number.


def explains_errors(text: str, errors: Sequence[Diagnostic], unit: Object | None) -> bool:
    """Whether Apple's syntax is why GNU's rules refused `text`. `unit` is what they made of it, if anything."""
    if any(re.search(APPLE.marks, code_only(error.line.text[:200]), re.I) for error in errors):
        return True
    if _separates_statements(text, errors):
        return False
    if unit and is_for_macos(unit, text):
        return True
    if not any(";" in code_only(error.line.text) for error in errors) or _CONDITION_OR_MAIN.search(text):
        return False
    code = code_only(text)
    calls_by_x16 = "16" in _SETS_NUMBER.findall(code) and "svc" in code.lower() and not _LINUX_NUMBER.search(code)
    return bool(calls_by_x16 or re.search(f"{APPLE.marks}|{_HABITS}", code, re.I))


def _separates_statements(text: str, errors: Sequence[Diagnostic]) -> bool:
    """Whether anything after a `;` is plainly an instruction, or was assembled. Prose may pass for `a:` or `a = b`."""
    refused = Counter(number for number, _ in {(error.line.line, error.column) for error in errors})
    for number, line in enumerate(strip_comments(text) if ";" in text else (), 1):
        statements = 0
        for part in line.split(SEPARATOR)[1:]:
            word, column = first_word(part)
            rest = part[column + len(word) :]
            statements += bool(word) and not rest.lstrip().startswith("=")
            if statements > refused[number] or (_REGISTER_FIRST.match(rest) and forms_for(word)):
                return True
    return False


def is_for_macos(unit: Object, text: str) -> bool:
    """Whether what GNU's rules made of `text` shows a clear sign of the Mac."""
    if "main" in unit.symbols:
        return False
    if "_main" in unit.exported and "_start" not in unit.symbols:
        return True
    if _c_functions(unit) and not any(call.registers == {"8"} for call in _calls(unit)):
        return True
    return bool(re.search(r"[xwXW]16\b", text) and re.search("svc|SVC", text) and _calls_by_x16(unit))


def is_same_program(gnu: Object, apple: Object) -> bool:
    """Whether Apple's reading of a source that is right for GNU as loses no statement, word or call to Linux."""
    if apple.diagnostics.found or (apple.darwin_calls and not _calls_by_x16(gnu) and not _c_functions(gnu)):
        return False
    return _contents(gnu) == _contents(apple)


def _contents(unit: Object) -> object:
    """All but the names, which differ."""
    filled = [section for section in unit.sections.values() if section.size and not section.zeroed]
    uses = [(use.offset, use.addend) for section in filled for use in section.references]
    return [section.whole_data() for section in filled], uses, len(unit.exported), len(undefined_names(unit))


def needs_macos(unit: Object, others: Collection[str]) -> bool:
    """Whether GNU's reading, `unit`, is still a Mac's beside files for Linux that define the names `others`."""
    if _c_functions(unit).difference(others):
        return True
    has_entry = "main" in others or "_start" in others
    if _calls_by_x16(unit):  # Another file may have set x8.
        return not has_entry or all(call.immediate == _DARWIN_IMMEDIATE for call in _calls(unit))
    return "_main" in unit.exported and not has_entry


def _c_functions(unit: Object) -> set[str]:
    return set(filter(_C_FUNCTIONS.fullmatch, undefined_names(unit)))


def _calls_by_x16(unit: Object) -> bool:
    calls = list(_calls(unit))
    if not any("16" in call.registers for call in calls):
        return False
    words = {_word(section, offset) for section in unit.sections.values() for offset in section.lines}
    if all("16" in call.registers and call.immediate == _DARWIN_IMMEDIATE for call in calls):
        return not words & _LINUX_MOVES
    return not any(map(_may_write_x8, words))


def _may_write_x8(word: int) -> bool:
    """By the fields that name a result, in the classes of the Arm ARM's top-level encoding table."""
    is_branch = word >> 26 & 7 == 0b101 and word >> 22 != 0b11_0101_0100  # That is not mrs.
    is_pair = word >> 25 & 0b11111 == 0b10100
    return (word & 31 == 8 and not is_branch) or (is_pair and word >> 10 & 31 == 8)


def _word(section: Section, offset: int) -> int:
    return int.from_bytes(section.data[offset : offset + 4], "little")


def darwin_calls(unit: Object) -> Iterator[tuple[Section, int]]:
    """The section and offset of each `svc` of an Apple source, but for those that are plainly written for Linux."""
    is_darwin = True
    for call in _calls(unit):
        if call.registers:
            is_darwin = "16" in call.registers or call.immediate != 0
        if is_darwin:
            yield call.section, call.offset


def _calls(unit: Object) -> Iterator[_Call]:
    for section in unit.sections.values():
        start = 0
        for offset in sorted(section.lines):
            word = _word(section, offset)
            if word & _SVC_MASK == _SVC:
                before = (section.lines.get(each) for each in range(max(start, offset - 4 * _LOOK_BACK), offset, 4))
                registers = {number for line in before if line for number in _SETS_NUMBER.findall(line.text)}
                yield _Call(section, offset, word >> 5 & 0xFFFF, registers)
                start = offset
