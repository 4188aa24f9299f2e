"""The .cfi_ directives, which say how to unwind the stack from each instruction."""

import re
from collections.abc import Callable
from functools import lru_cache, partial

from assembler import dwarf
from assembler.gnu import data
from assembler.gnu.unit import Unit
from assembler.objects import Frame, Reference, UnwindAddress, data_bytes
from assembler.text.diagnostics import LimitError, SourceError
from assembler.text.expressions import GNU, signed
from assembler.text.scanner import Scanner

_STACK_POINTER = 31  # In DWARF's numbering, as is the first register of each bank.
_FIRST_OF_BANK = {"w": 0, "x": 0, "p": 48, **dict.fromkeys("bhsdqv", 64), "z": 96}
_PLAIN = re.compile(r"(?:-?[1-9][0-9]{0,8}|0)(?:, *(?:-?[1-9][0-9]{0,8}|0))?\s*|")

Directive = Callable[[Unit, Scanner], None]
Rule = Callable[..., bytes]  # From the frame and a directive's numbers to DWARF's instructions.


def _frame(unit: Unit) -> Frame:
    if not (frame := unit.open_frames.get(unit.section)):
        raise SourceError("this has no .cfi_startproc before it in its section")
    return frame


def _distance(unit: Unit, frame: Frame) -> int:
    return unit.section.size - frame.start.offset


def _start(unit: Unit, scanner: Scanner) -> None:
    if unit.section in unit.open_frames:
        raise SourceError("the last .cfi_startproc has no .cfi_endproc")
    label = unit.symbols.anonymous_label(unit.here)
    start = Reference(unit.section.size, label, 0, unit.line, 0, data_size=4, relative=True)
    frame = unit.open_frames[unit.section] = Frame(start)
    unit.object.frames.append(frame)
    if not scanner.take("simple"):
        frame.steps.append((0, dwarf.define_frame(_STACK_POINTER, 0)))


def _end(unit: Unit, scanner: Scanner) -> None:
    frame = _frame(unit)
    frame.size = _distance(unit, frame)
    del unit.open_frames[unit.section]


def _sections(unit: Unit, scanner: Scanner) -> None:
    """The other tables that it may name are for debuggers and profilers."""
    names = {scanner.require(GNU.name, "the name of a section")[0] for _ in data.items(scanner)}
    unit.frame_tables = names | (unit.frame_tables or set())


def _register(unit: Unit, scanner: Scanner) -> int:
    name = scanner.peek(GNU.name)
    if name and (register := unit.aliases.register(name[0])):
        scanner.move_to(name.end())
        return min(register.number, _STACK_POINTER) + _FIRST_OF_BANK[register.bank]
    return _number(unit, scanner)


def _number(unit: Unit, scanner: Scanner) -> int:
    scanner.take("#")
    return signed(unit.number(scanner))


@lru_cache(maxsize=4096)
def _plain_numbers(text: str) -> tuple[int, ...] | None:
    """Compilers write a few such texts over and over."""
    return tuple(map(int, filter(None, text.split(",")))) if _PLAIN.fullmatch(text) else None


def _step(rule: Rule, operands: str, unit: Unit, scanner: Scanner) -> None:
    """`operands` has `r` for each register and `n` for each number."""
    frame, numbers = _frame(unit), _plain_numbers(scanner.text[scanner.position :])
    if numbers is not None and len(numbers) == len(operands):
        scanner.rest()
    else:
        numbers = ()
        for operand in operands:
            if numbers:
                scanner.expect(",")
            numbers += ((_register if operand == "r" else _number)(unit, scanner),)
    frame.steps.append((_distance(unit, frame), rule(frame, *numbers)))


def _step_for_each(rule: Callable[[int], bytes], unit: Unit, scanner: Scanner) -> None:
    frame, registers = _frame(unit), _plain_numbers(scanner.text[scanner.position :])
    if registers:
        scanner.rest()
    for register in registers or [_register(unit, scanner) for _ in data.items(scanner)]:
        frame.steps.append((_distance(unit, frame), rule(register)))


def _define(frame: Frame, register: int, offset: int) -> bytes:
    frame.offsets[-1] = offset
    return dwarf.define_frame(register, offset)


def _set_offset(frame: Frame, offset: int) -> bytes:
    frame.offsets[-1] = offset
    return dwarf.define_frame_offset(offset)


def _remember(frame: Frame) -> bytes:
    frame.offsets.append(frame.offsets[-1])
    frame.stop_sharing()
    return dwarf.REMEMBER_STATE


def _recall(frame: Frame) -> bytes:
    if len(frame.offsets) == 1:
        raise SourceError("this has no .cfi_remember_state before it")
    frame.offsets.pop()
    return dwarf.RESTORE_STATE


def _toggle_signing(frame: Frame) -> bytes:
    frame.stop_sharing()
    return dwarf.NEGATE_RA_STATE


def _escape(unit: Unit, scanner: Scanner) -> None:
    frame = _frame(unit)
    frame.stop_sharing()
    code = b"".join([data_bytes(unit.number(scanner), 1, column) for column in data.items(scanner)])
    frame.steps.append((_distance(unit, frame), code))


def _return_column(unit: Unit, scanner: Scanner) -> None:
    frame, column = _frame(unit), scanner.position
    frame.return_column = data_bytes(_register(unit, scanner), 1, column)[0]


def _mark(letter: str, unit: Unit, scanner: Scanner) -> None:
    _frame(unit).marks.add(letter)


def _pointer(letter: str, unit: Unit, scanner: Scanner) -> None:
    frame, column, encoding = _frame(unit), scanner.position, _number(unit, scanner)
    if encoding == dwarf.OMITTED:
        frame.pointers.pop(letter, None)
        return
    size = dwarf.POINTER_SIZES.get(encoding & ~(dwarf.INDIRECT | dwarf.RELATIVE))
    if not size:
        raise SourceError(f"{encoding:#x} is not an encoding that a pointer can have", column)
    scanner.expect(",")
    column, bound = scanner.position, unit.expression(scanner)
    use = Reference(0, None, 0, unit.line, column, "", size, bool(encoding & dwarf.RELATIVE))
    frame.pointers[letter] = UnwindAddress(encoding, use)

    def resolve() -> None:
        value = unit.symbols.evaluate(bound)
        symbol, addend, origin = (None, value, None) if isinstance(value, int) else value
        if origin:
            raise SourceError("expected an address", column)
        if letter in frame.pointers:
            frame.pointers[letter] = UnwindAddress(encoding, use._replace(symbol=symbol, addend=addend))

    unit.later(resolve)


def _unsupported(unit: Unit, scanner: Scanner) -> None:
    raise SourceError("this directive is not supported in an object", hint="write its bytes with .cfi_escape")


def _for_objects(directive: Directive, unit: Unit, scanner: Scanner) -> None:
    """Only an object has an unwind table, so a fragment of a function can still be run."""
    try:
        directive(unit, scanner)
        scanner.expect_end()
    except LimitError:
        raise
    except SourceError as error:
        unit.object.frame_errors.append((unit.line, error.with_traceback(None)))
        scanner.rest()


_RULES: dict[str, tuple[str, Rule]] = {
    "def_cfa": ("rn", _define),
    "def_cfa_register": ("r", lambda _, register: dwarf.define_frame_register(register)),
    "def_cfa_offset": ("n", _set_offset),
    "adjust_cfa_offset": ("n", lambda frame, change: _set_offset(frame, frame.offsets[-1] + change)),
    "offset": ("rn", lambda _, register, offset: dwarf.saved_at(register, offset)),
    "rel_offset": ("rn", lambda frame, register, offset: dwarf.saved_at(register, offset - frame.offsets[-1])),
    "val_offset": ("rn", lambda _, register, offset: dwarf.equal_to(register, offset)),
    "register": ("rr", lambda _, register, holder: dwarf.saved_in(register, holder)),
    "same_value": ("r", lambda _, register: dwarf.same_value(register)),
    "remember_state": ("", _remember),
    "restore_state": ("", _recall),
    **dict.fromkeys(("negate_ra_state", "window_save"), ("", _toggle_signing)),
}
_DIRECTIVES: dict[str, Directive] = {
    **{name: partial(_step, rule, operands) for name, (operands, rule) in _RULES.items()},
    "restore": partial(_step_for_each, dwarf.restore),
    "undefined": partial(_step_for_each, dwarf.undefined),
    "startproc": _start,
    "endproc": _end,
    "sections": _sections,
    "escape": _escape,
    "return_column": _return_column,
    "personality": partial(_pointer, "P"),
    "lsda": partial(_pointer, "L"),
    "b_key_frame": partial(_mark, "B"),
    "mte_tagged_frame": partial(_mark, "G"),
    "signal_frame": partial(_mark, "S"),
    **dict.fromkeys(("label", "val_encoded_addr"), _unsupported),
}
FRAME_DIRECTIVES = {f"cfi_{name}": partial(_for_objects, directive) for name, directive in _DIRECTIVES.items()}
