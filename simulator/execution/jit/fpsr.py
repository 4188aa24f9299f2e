"""FPSR in compiled code. It stays in its slot, where cold paths raise its flags.

The flags are sticky. Once the inexact flag is set, a result that is neither tiny nor infinite nor a NaN can change none
of them. One test of a result's exponent against ORDINARY_MASK shows all of that, since the mask is zero until then.
"""

from simulator.execution.arena import FPSR, ORDINARY_MASK
from simulator.execution.jit.protocol import TOP_OF_EXPONENT
from simulator.execution.softfloat import INEXACT
from simulator.native.ir import I64, Function, Term, Type, number


def read_fpsr(code: Function) -> Term:
    return code.load(I64, "%base", 8 * FPSR)


def write_fpsr(code: Function, value: Term) -> None:
    """Stores only a change, so that saturating instructions do not wait for each other through memory."""
    with code.rarely(code.compare("ne", value, read_fpsr(code))):
        _store(code, value)


def raise_flags(code: Function, raised: dict[int, Term]) -> None:
    """Sets each flag whose condition holds in some lane."""
    value = read_fpsr(code)
    for flag, condition in raised.items():
        value = code.binary("or", value, code.select(code.any(condition), number(flag), number(0)))
    _store(code, value)


def _store(code: Function, value: Term) -> None:
    code.store(value, "%base", 8 * FPSR)
    inexact = code.compare("ne", code.binary("and", value, INEXACT), 0)
    code.store(code.select(inexact, number(TOP_OF_EXPONENT), number(0)), "%base", 8 * ORDINARY_MASK)


def is_still_exact(code: Function) -> Term:
    return code.compare("eq", code.load(I64, "%base", 8 * ORDINARY_MASK), 0)


def may_raise(code: Function, result: Term, can_underflow: bool) -> Term:
    """Whether the inexact flag is clear, or some lane's exponent is near an end of its range."""
    bits, lanes, _ = result.type
    held = code.cast(result, Type(bits, lanes))
    # The sum carries the highest sixteenth of the exponents round to just below the lowest sixteenth.
    turned = code.binary("add", held, 1 << bits - 5) if can_underflow else code.binary("xor", held, -1)
    mask = code.shuffle([code.load(Type(bits), "%base", 8 * ORDINARY_MASK + 8 - bits // 8)], [0] * lanes)
    return code.any(code.compare("eq", code.binary("and", turned, mask), 0))
