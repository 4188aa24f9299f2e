"""Source text to an object, in whichever syntax it is written."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial

from assembler.limits import SOURCE_LIMIT
from assembler.objects import Member, Object
from assembler.text.diagnostics import AssemblyError, Diagnostic, SourceError, warn
from assembler.text.dialects import recognise
from assembler.text.files import check_size, clean_text
from common.errors import Error, quoted

SYNTAXES = ("gnu", "go", "apple")

_CLANG_FOR_APPLE = re.compile(r"\s*\.(?:section\s+__TEXT,|build_version\s)")  # How its output starts.


def assemble_source(
    text: str,
    filename: str,
    syntax: str | None,
    include_dirs: Sequence[str],
    defines: Mapping[str, str],
    features: Collection[str] = (),
    is_fragment: bool = False,
) -> Object:
    """With no `syntax`, a text with a TEXT directive is Go's, and any other is GNU's unless it shows signs of Apple's.

    The C preprocessor's macros announce `features`. A fragment may branch to local labels that it lacks.
    """
    if syntax not in (None, *SYNTAXES):
        raise Error(f"error: unknown syntax {quoted(syntax)}; choose 'gnu', 'go' or 'apple'")
    if len(text) > SOURCE_LIMIT:
        raise Error(f"{filename}: error: larger than the limit of {SOURCE_LIMIT >> 20} MiB")
    try:
        check_size(text)
        text = clean_text(text, filename)
    except SourceError as error:
        raise Error(f"{filename}: error: {error.cause}") from None
    assemble = partial(_assemble, text, filename, include_dirs, defines, features, is_fragment)
    if syntax is None and _CLANG_FOR_APPLE.match(text):
        syntax = "apple"
    elif syntax is None and _has_text_directive(text):
        syntax = "go"
    elif syntax is None and (unit := _recognised(text, filename, assemble)):
        return unit
    syntax = syntax or "apple"
    try:
        unit = assemble(syntax)
    except AssemblyError as error:
        _refuse_other_dialect(text, error.diagnostics, syntax)
        raise
    _refuse_other_dialect(text, unit.diagnostics.found, syntax)
    return unit


def settle_apple_sources(objects: Sequence[Object], binaries: Sequence[Object | Member]) -> list[Object]:
    """For the sources of one program, once each has been assembled. The other files may show a guess to be wrong."""
    if not any(unit.is_apple for unit in objects):
        return list(objects)
    from assembler.gnu.apple.names import share_names
    from assembler.gnu.apple.recognition import needs_macos

    others: set[str] = set()
    for each in (*objects, *binaries):
        if isinstance(each, Member):
            others.update(each.definitions)
        elif not each.is_apple:
            others |= each.definitions() | (each.symbols.keys() & {"main", "_start"})
    settled = [gnu if (gnu := unit.gnu_reading) and not needs_macos(gnu, others) else unit for unit in objects]
    share_names(settled)
    return settled


def _recognised(text: str, filename: str, assemble: Callable[[str], Object]) -> Object | None:
    """What `text` assembles to, or None if GNU's rules refuse it because it is in Apple's syntax."""
    from assembler.gnu.apple.recognition import explains_errors, is_for_macos

    try:
        unit = assemble("gnu")
    except AssemblyError as error:
        if explains_errors(text, error.diagnostics, None):
            return None
        _refuse_other_dialect(text, error.diagnostics, "gnu")
        raise
    if not (errors := unit.diagnostics.found):
        return _apples_if_same(unit, filename, assemble) if is_for_macos(unit, text) else unit
    if explains_errors(text, errors, unit):
        return None
    _refuse_other_dialect(text, errors, "gnu")
    return unit


def _apples_if_same(gnu: Object, filename: str, assemble: Callable[[str], Object]) -> Object:
    from assembler.gnu.apple.recognition import is_same_program

    with suppress(Error):
        if is_same_program(gnu, apple := assemble("apple")):
            apple.gnu_reading = gnu
            return apple
    doubt = "this looks written for macOS, but is read as GNU's syntax for Linux, which gives another program"
    warn(filename, f"{doubt}; give --syntax apple or --syntax gnu")
    return gnu


def _has_text_directive(text: str) -> bool:
    if "TEXT" not in text:
        return False
    from assembler.go import is_go

    return is_go(text)


def _assemble(
    text: str,
    filename: str,
    include_dirs: Sequence[str],
    defines: Mapping[str, str],
    features: Collection[str],
    is_fragment: bool,
    syntax: str,
) -> Object:
    """Each syntax is slow to import, and running an executable needs none."""
    if syntax == "go":
        from assembler import go

        return go.assemble_object(text, filename, include_dirs, defines, is_fragment)
    from assembler.gnu import reader
    from assembler.gnu.target import Target

    target = Target(frozenset(features), syntax == "apple", is_fragment)
    unit = reader.assemble_object(text, filename, include_dirs, defines, target)
    if unit.is_apple:
        from assembler.gnu.apple.names import use_elf_names
        from assembler.gnu.apple.recognition import darwin_calls

        use_elf_names(unit)
        unit.darwin_calls = list(darwin_calls(unit))
    return unit


def _refuse_other_dialect(text: str, errors: Sequence[Diagnostic], syntax: str) -> None:
    if errors and (verdict := recognise(text, errors, syntax)):
        raise AssemblyError([verdict]) from None
