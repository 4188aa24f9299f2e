"""One form's latency and throughput, found by timing copies of it, so that they are what a program would see."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, product, repeat
from typing import NamedTuple

from isa import codec
from isa.arguments import Argument
from isa.effects import effects_of
from isa.forms import Form
from isa.operands.base import Reserved, Unfit
from isa.pattern import Field
from simulator.native.structs import cells_of
from simulator.timing.cores import Core
from simulator.timing.decode import decode
from simulator.timing.ops import REGISTERS
from simulator.timing.timing import Timing
from simulator.trace import header

# Register fields. The numbers are even, as a pair needs, and leave room for a list of four at `t`.
_EXAMPLE = {"d": 0, "t": 0, "u": 2, "s": 4, "n": 1, "m": 2, "m4": 2, "a": 3}
_EXAMPLE |= {"m3": 2, "k": 3, "v": 1, "d4": 0, "t4": 0, "n4": 1, "g3": 0, "g4": 3}  # those that only SVE has
_PLAIN_VALUES = (0, 1, 2, 3, 4, 8, 16, 32, 64)  # for the other fields: the first that the form can hold
_COPIES = 8
_SHORT, _LONG = 24, 72  # instructions; the difference is a multiple of _COPIES and of the usual widths


class Figures(NamedTuple):
    latency: float | None  # None if it has no result
    per_cycle: float


def example(form: Form) -> str | None:
    """The instruction that `figures` times. A macro has none, nor a branch, whose cost is the predictor's."""
    if form.base is None or form.base.timing == "branch":
        return None
    return codec.render(form.mnemonic, _arguments(form, _EXAMPLE))


def figures(forms: Iterable[Form], core: Core) -> list[Figures]:
    """With perfect caches."""
    core, timed = core._replace(caches={}, tlbs={}), dict[tuple[bytes, ...], float]()

    def slope(words: list[int]) -> float:
        """Most of a mnemonic's forms are alike to a core, and are timed once."""
        ops = tuple(cells_of(decode(core, effects_of(word, core.vector_bits))).tobytes() for word in words)
        if ops not in timed:
            timed[ops] = _slope(core, words)
        return timed[ops]

    return [
        Figures(_latency(form, core, slope), 1 / slope([_word(form, _apart(copy)) for copy in range(_COPIES)]))
        for form in forms
    ]


def _apart(copy: int) -> dict[str, int]:
    """Registers for copies that do not wait for each other, even through a written-back base."""
    written = dict.fromkeys(("d", "t", "s", "d4", "t4"), 2 * copy) | {"u": 2 * copy + 1}
    return written | {"n": 16 + copy, "m": 24, "m4": 15, "a": 25, "m3": 7, "k": 25, "v": 25, "n4": 13, "g3": 7, "g4": 7}


def _latency(form: Form, core: Core, slope: Callable[[list[int]], float]) -> float | None:
    """Through the slowest input, if the result can be one; otherwise until the result is ready."""
    alone = _word(form, _EXAMPLE)
    does = effects_of(alone)
    if not any(write.role == "result" and write.register < REGISTERS for write in does.writes):
        return None
    if does.access is None:
        chained = _word(form, dict.fromkeys(_EXAMPLE, 0))
        if _feeds_itself(chained):
            return slope([chained])
    return cycles_of(core, [alone])


def _feeds_itself(word: int) -> bool:
    does = effects_of(word)
    written = {write.register for write in does.writes if write.register < REGISTERS}
    return any(register in written for register, _ in does.reads)


def _arguments(form: Form, registers: dict[str, int]) -> tuple[Argument, ...]:
    twin, fields = _other_fields(form)
    return form.arguments(_tied(registers, twin) | fields)


def _tied(registers: dict[str, int], twin: str) -> dict[str, int]:
    return registers | {"m": registers[twin]}


@cache
def _other_fields(form: Form) -> tuple[str, dict[str, int]]:
    """The field whose register `m` must be, as it is `n`'s in ror, and values for the fields that are no registers."""
    others = [field for field in form.pattern.fields if field.name not in _EXAMPLE]
    plain = product("mnd", product(_PLAIN_VALUES, repeat=len(others)))
    for twin, values in chain(plain, zip(repeat("m"), _every_value(others))):
        fields = {field.name: value & field.mask for field, value in zip(others, values, strict=True)}
        try:
            form.fields(form.arguments(_tied(_EXAMPLE, twin) | fields))
        except (Reserved, Unfit):
            continue
        return twin, fields
    raise AssertionError(f"{form} takes no operands")


def _every_value(fields: list[Field]) -> Iterator[tuple[int, ...]]:
    """For the few forms that take only named values, such as system registers."""
    yield from product(*(range(field.mask + 1) for field in fields))


def _word(form: Form, registers: dict[str, int]) -> int:
    return codec.encode(form.mnemonic, _arguments(form, registers))[0]


def _slope(core: Core, words: list[int]) -> float:
    short, long = (cycles_of(core, words * (length // len(words))) for length in (_SHORT, _LONG))
    return (long - short) / (_LONG - _SHORT)


def cycles_of(core: Core, words: Sequence[int]) -> int:
    """Of straight-line code, from its first issue to its last result."""
    timing = Timing(core, lambda pc: words[pc // 4], compiled=False)
    timing.use_stored_model()
    accesses = (effects_of(word, core.vector_bits).addresses for word in words)
    apart = max(core.line, 4 * core.vector_bits // 8)  # So the longest access is aligned.
    lines = [apart * index for index, addresses in enumerate(accesses) for _ in range(addresses)]
    timing.consume(memoryview(array("Q", [header(0, len(words)), *lines])))
    return timing.cycles
