"""The values of .octa and .sleb128, for which GNU as extends its 64-bit arithmetic, each in its own way."""

import re
from contextlib import suppress

from assembler.gnu.unit import Unit
from assembler.text.diagnostics import SourceError
from assembler.text.expressions import GNU, MASK, Expression, Identifier, Operation, combine, parse_expression, signed
from assembler.text.scanner import Scanner

_LITERAL = re.compile(r"(-?)\s*+(?=(?:0x[0-9a-f]++|0b[01]++|[0-9]++)u?l{0,2}\s*+(?:,|$))", re.I)
_NEGATED = re.compile(r"[\s(+~]*+-")
_UNFOLDED = GNU._replace(join=Operation)


def octa_value(unit: Unit, scanner: Scanner) -> int:
    """The upper half of a computed value is ones if its first operand is negated, and otherwise zeros."""
    column, is_negated = scanner.position, scanner.peek(_NEGATED)
    bound = unit.expression(scanner) if (literal := _literal(unit, scanner)) is None else literal
    value = unit.settle(bound, column)
    if is_negated and value >= 0 and unit.symbols.is_number(bound):
        raise _false_sign(column)
    return value & MASK if value < 0 and not is_negated else value


def sleb128_value(unit: Unit, scanner: Scanner) -> int:
    column = scanner.position
    if (literal := _literal(unit, scanner)) is not None:
        return literal
    tree = parse_expression(Scanner(scanner.text, column), _UNFOLDED)
    value = unit.number(scanner)
    with suppress(SourceError):  # With a label or a later symbol, it is a plain signed value.
        value = _with_sign_bit(unit, tree)
    if value < -1 << 63:
        raise _false_sign(column)
    return value


def _literal(unit: Unit, scanner: Scanner) -> int | None:
    """A lone number is exact, however long."""
    sign = scanner.match(_LITERAL)
    return unit.number(scanner) * (-1 if sign[1] else 1) if sign else None


def _with_sign_bit(unit: Unit, tree: Expression) -> int:
    """Bit 64 is the sign. Only + and - carry into it; other operators keep that of their left operand."""
    if isinstance(tree, int):
        return tree
    if isinstance(tree, Identifier):
        return unit.symbols.constant(unit.symbols.bind(tree, unit.here), tree.column) & MASK
    left, right = _with_sign_bit(unit, tree.left), _with_sign_bit(unit, tree.right)
    if tree.sign in "+-":
        return (left + (right if tree.sign == "+" else -right) + (1 << 64)) % (1 << 65) - (1 << 64)
    low = unit.symbols.constant(combine(tree.sign, signed(left), signed(right), tree.column), tree.column)
    return left & ~MASK | low & MASK


def _false_sign(column: int) -> SourceError:
    return SourceError("GNU as would extend this with ones, though it is not negative", column, "write the number")
