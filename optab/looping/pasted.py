"""Assembles text that may have been cut from a longer source, or copied from Compiler Explorer."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from assembler.objects import Object
from assembler.source import assemble_source
from assembler.text.diagnostics import AssemblyError

# A function's name as Compiler Explorer demangles it, where it is a label or the only operand.
_SIGNATURE = r"""[A-Za-z_(][^\n"#;(]{0,500}+\([^\n"#;]{0,2000}?(?:\)(?: const)?|\[clone [\w.]+\])"""
_DEMANGLED = re.compile(
    rf"^(?:({_SIGNATURE})(?=:[ \t]*+(?://.*)?$)|([ \t]++[a-z]++[ \t]++)(?![xw][0-9]++,)({_SIGNATURE})[ \t]*+$)", re.M
)
_SECOND_STATEMENT = re.compile(r";[ \t]*+[\w.]++[ \t]++\{?[xwvqdshb][0-9]++[\w.}]*+[ \t]*+,", re.I)


def assemble_pasted(
    text: str,
    filename: str,
    syntax: str | None,
    include_dirs: Sequence[str],
    defines: Mapping[str, str],
    features: Collection[str],
) -> Object:
    """It is not linked, so it may use any symbol. If no reading of it is right, the errors are the usual one's."""

    def assemble(text: str, syntax: str | None) -> Object:
        unit = assemble_source(text, filename, syntax, include_dirs, defines, features, is_fragment=True)
        unit.diagnostics.check()
        return unit

    try:
        return assemble(text, syntax)
    except AssemblyError as error:
        for reading in _other_readings(text, syntax, {found.line.text for found in error.diagnostics}):
            with suppress(AssemblyError):
                return assemble(*reading)
        raise


def _other_readings(text: str, syntax: str | None, refused: Collection[str]) -> Iterator[tuple[str, str | None]]:
    """A few lines lack the directives by which a syntax is recognised."""
    if any(map(_DEMANGLED.match, refused)):
        lines = text.replace("\r\n", "\n").split("\n")
        text = "\n".join(_DEMANGLED.sub(r'\2"\1\3"', line) if line in refused else line for line in lines)
        yield text, syntax
    if syntax is None and any(";" in line for line in refused) and not _SECOND_STATEMENT.search(text):
        yield text, "apple"
    if syntax is None and any(re.match(r"\s*+(?:\w++:\s*+)?[A-Z]", line) for line in refused):
        yield text, "go"
