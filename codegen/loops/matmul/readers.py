"""Addresses of a factor's values, for one tile."""

from codegen.graph.sizes import Size
from codegen.loops.matmul.product import Factor
from codegen.loops.matmul.trips import Fragment
from codegen.machine.immediates import IMMEDIATE_LIMIT
from codegen.machine.instructions import Operand
from codegen.machine.pointers import Pointer

_LINE_BYTES = 64
_PREFETCH_SCALE = 8  # of `prfm`'s offset
_BYTES_AHEAD, _TERMS_AHEAD = 128, 8


class FactorReader:
    """If `by_terms`, each of the tile's lines has a pointer that streams along it. Otherwise they share one."""

    def __init__(self, factor: Factor, lines: int, by_terms: bool) -> None:
        self.factor = factor
        self.name = factor.pointer.name
        self.by_terms = by_terms
        self.pointers = [factor.pointer.fork()]
        for _ in range(1, lines if by_terms else 1):
            self.pointers.append(self.pointers[-1].fork(factor.line_stride))

    def address(self, value: Fragment, skipped: int, width: int) -> Operand:
        """For `width` bytes of `value`, after the first `skipped`."""
        pointer, offset = self._locate(value)
        return (pointer.stream if self.by_terms else pointer.at)(offset + skipped, width)

    def wants_prefetch(self, value: Fragment) -> bool:
        """Whether `value` stands for a cache line that a later trip will need."""
        if not self.factor.prefetched:
            return False
        return value.term == 0 if self.by_terms else value.line * self.factor.dtype.size % _LINE_BYTES == 0

    def prefetch(self, value: Fragment) -> None:
        """A hint, which does no harm past the end of the array."""
        pointer, offset = self._locate(value)
        distance = _BYTES_AHEAD if self.by_terms else offset + _TERMS_AHEAD * self.factor.term_stride - pointer.ahead
        if isinstance(distance, int) and 0 <= distance < IMMEDIATE_LIMIT * _PREFETCH_SCALE:
            address = pointer.register.spelled(f"[x#, #{distance - distance % _PREFETCH_SCALE}]")
        else:
            address = Operand(pointer.register, "[x#, x#]", others=(pointer.code.integer_constant(distance),))
        pointer.code.consume("prfm", "pldl1keep", address, comment=self.name)

    def _locate(self, value: Fragment) -> tuple[Pointer, Size]:
        offset = value.term * self.factor.term_stride
        if self.by_terms:
            return self.pointers[value.line], offset
        return self.pointers[0], offset + value.line * self.factor.line_stride


class Lookahead:
    """Prefetches the strip of `factor` that follows this one of `lines`, `count` of its `terms` at a time."""

    def __init__(self, factor: Factor, lines: int, terms: Size, count: int) -> None:
        width = lines * factor.dtype.size
        # This strip's last cache line has the start of the next.
        self.offsets = range(0, width, _LINE_BYTES)
        self.pointer = factor.pointer.fork(2 * width - 1 - self.offsets[-1])
        self.last = self.pointer.fork((terms - 1) * factor.term_stride).register
        self.stride = factor.term_stride
        self.count = count

    def prefetch(self) -> None:
        code, register = self.pointer.code, self.pointer.register
        for _ in range(self.count):
            for offset in self.offsets:
                code.consume("prfm", "pldl2keep", self.pointer.at(offset, _PREFETCH_SCALE), comment=self.pointer.name)
            code.offset(register, register, self.stride)
        code.consume("cmp", register.x, self.last.x)
        code.define("csel", register.x, register.x, self.last.x, "lo")
