"""What may follow movprfx. A core may join the two, so the architecture leaves open what any other pair does."""

from isa.arguments import ELEMENT_LETTER, Argument, PReg, Reg, ZList, ZReg
from isa.codec import Instruction, decode
from isa.forms import SVE_SPACE

_PREFIX = "vprefix"  # Its timing class.


def is_prefix(word: int) -> bool:
    instruction = decode(word) if SVE_SPACE.matches(word) else None
    return bool(instruction and instruction.form.base and instruction.form.base.timing == _PREFIX)


def objection(prefix_word: int, word: int) -> str | None:
    """Completes "the instruction after movprfx must ...", if it does not."""
    prefix, follower = decode(prefix_word), decode(word)
    assert prefix
    if not follower or is_prefix(word) or not _is_destructive(follower):
        return "be an SVE instruction that reads its destination, and allows a prefix"
    (register,) = _vectors_in(prefix.arguments[0])
    if _vectors_in(follower.arguments[0]) != [register]:
        return f"have z{register} as its destination"
    operands = zip(follower.form.operands, follower.arguments, strict=True)
    sources = (argument for operand, argument in operands if operand.fields != follower.form.operands[0].fields)
    if any(register in _vectors_in(source) for source in sources):
        return f"not have z{register} as another source"
    if (predicate := _predicate(prefix)) and _predicate(follower) != PReg(predicate.number, "/m"):
        return f"be governed by p{predicate.number}/m"
    if predicate and follower.form.shape.bits != prefix.form.shape.bits:
        return f"have .{ELEMENT_LETTER[prefix.form.shape.bits]} as its widest element"
    return None


def _is_destructive(instruction: Instruction) -> bool:
    if not instruction.arguments or not isinstance(instruction.arguments[0], ZReg):
        return False
    operands, shape = instruction.form.operands, instruction.form.shape
    is_read = any(operand.reads and operand.fields == operands[0].fields for operand in operands)
    return operands[0].writes and (is_read or any("p/m" in operand.kinds(shape) for operand in operands))


def _predicate(instruction: Instruction) -> PReg | None:
    return next((argument for argument in instruction.arguments if isinstance(argument, PReg)), None)


def _vectors_in(argument: Argument) -> list[int]:
    if isinstance(argument, ZList):
        return [(argument.first + i) % 32 for i in range(argument.count)]
    if isinstance(argument, ZReg) or (isinstance(argument, Reg) and argument.bank not in "wx"):
        return [argument.number]
    return []
