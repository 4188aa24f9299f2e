"""The instructions that can sum a product of packed operands, and which of them suit its dtypes."""

from dataclasses import dataclass
from enum import Enum

from codegen.graph.tensors import DTYPES, DType
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Instruction, Operand, Register
from codegen.machine.vectors import VECTOR_BYTES, WIDTH_LETTERS, full_lanes


@dataclass(frozen=True)
class Layout:
    """Of a panel. For each `group` of terms it has a *slice*: the group's elements of each line in turn."""

    dtype: DType
    group: int = 1
    flipped: bool = False  # whether each byte's top bit is inverted

    @property
    def unit(self) -> DType:
        """A line's group, taken as one element."""
        return self.dtype if self.group == 1 else DTYPES[f"u{8 * self.group * self.dtype.size}"]

    def slice_bytes(self, lines: int) -> int:
        return -(-lines // full_lanes(self.unit)) * VECTOR_BYTES


class Form(Enum):
    """What an instruction takes of a vector of the right operand, and of one of the left."""

    LANE = "all of its columns, by one row"
    HALVES = "the low or the high half of its columns, by one row"
    ALTERNATE = "the even or the odd terms of its columns, by one row"
    MATRIX = "two columns by two rows"


@dataclass(frozen=True)
class Method:
    """`mnemonics` has one for each part of the right operand's vector. `spellings` are those of that vector, with
    a `|` between the parts if they differ, and of the left operand.
    """

    mnemonics: tuple[str, ...]
    form: Form
    spellings: tuple[str, str]
    sum_dtype: DType
    left: Layout
    right: Layout
    transposed: bool = False  # whether a matrix of sums has the columns' side first

    @property
    def sum_rows(self) -> int:
        """That one register of sums covers."""
        return 2 if self.form is Form.MATRIX else 1

    @property
    def sum_columns(self) -> int:
        return full_lanes(self.sum_dtype) // self.sum_rows

    @property
    def products(self) -> int:
        """That one instruction adds."""
        return full_lanes(self.sum_dtype) * (1 if self.form is Form.ALTERNATE else self.right.group)

    @property
    def sample(self) -> Instruction:
        total, left, right = (Register(Bank.VECTOR) for _ in range(3))
        return Instruction(self.mnemonics[0], self._operands(total, left, right, 0), (total,), (total, left, right))

    def multiply(self, code: Builder, part: int, total: Register, left: Register, right: Register, lane: int) -> None:
        index = 2 * lane + part if self.form is Form.ALTERNATE else lane
        code.update(self.mnemonics[part], *self._operands(total, left, right, index, part))

    @property
    def dots_bytes(self) -> bool:
        """Whether it has a form that takes 16 terms of two lines as they lie in memory."""
        return self.form is Form.LANE and self.right.dtype.size == 1 and not self.left.flipped

    def dot(self, code: Builder, total: Register, left: Register, right: Register) -> None:
        """That form. With mixed signs there is only `usdot`, whose unsigned operand is the first."""
        factors = (left, right) if self.right.dtype.is_signed else (right, left)
        mnemonic = self.mnemonics[0] if self.left == self.right else "usdot"
        code.update(mnemonic, total.spelled("v#.4s"), *(each.spelled("v#.16b") for each in factors))

    def _operands(
        self, total: Register, left: Register, right: Register, lane: int, part: int = 0
    ) -> tuple[Operand, Operand, Operand]:
        sums = total.spelled(f"v#.{_arrangement(self.sum_dtype)}")
        vector, element = self.spellings
        columns = right.spelled(f"v#.{vector.split('|')[-part]}")
        if self.form is not Form.MATRIX:
            return sums, columns, left.spelled(f"v#.{element}[{lane}]")
        rows = left.spelled(f"v#.{element}")
        return (sums, columns, rows) if self.transposed else (sums, rows, columns)


def methods_for(code: Builder, left: DType, right: DType, sum_dtype: DType, inexact: bool) -> list[Method]:
    """Those that the core has. Of two that are as fast, the earlier is better. The last widens both operands."""
    found = []

    def offer(feature: str, mnemonics: str, form: Form, spellings: str, group: int, transposed: bool = False) -> None:
        if code.has(feature):
            vector, element = spellings.split()
            layouts = Layout(left, group), Layout(right, group)
            found.append(Method(tuple(mnemonics.split()), form, (vector, element), sum_dtype, *layouts, transposed))

    names = {left.name, right.name}
    if names == {"i8", "u8"}:
        offer("i8mm", "usdot" if left.is_signed else "sudot", Form.LANE, "16b 4b", 4)
        offer("i8mm", "usmmla", Form.MATRIX, "16b 16b", 8, transposed=left.is_signed)
        if code.has("dotprod"):
            # Flipping its top bits gives the left operand the right one's signedness, at an offset of 128.
            layouts = Layout(left, 4, flipped=True), Layout(right, 4)
            found.append(Method((f"{_sign(right)}dot",), Form.LANE, ("16b", "4b"), sum_dtype, *layouts))
    elif names <= {"i8", "u8"}:
        offer("dotprod", f"{_sign(right)}dot", Form.LANE, "16b 4b", 4)
        offer("i8mm", f"{_sign(right)}mmla", Form.MATRIX, "16b 16b", 8)
    elif names == {"f16"} and sum_dtype != left:
        offer("fhm", "fmlal fmlal2", Form.HALVES, "4h h", 1)
    elif names == {"bf16"}:
        offer("bf16", "bfmlalb bfmlalt", Form.ALTERNATE, "8h h", 2)
        if inexact:
            offer("bf16", "bfdot", Form.LANE, "8h 2h", 2)
            offer("bf16", "bfmmla", Form.MATRIX, "8h 8h", 4)
    for half in (DTYPES["i16"], DTYPES["u16"]):
        if names <= {"u8", half.name, "i8" if half.is_signed else "u8"}:
            mnemonics = f"{_sign(half)}mlal", f"{_sign(half)}mlal2"
            found.append(Method(mnemonics, Form.HALVES, ("4h|8h", "h"), sum_dtype, Layout(half), Layout(half)))
    spellings = _arrangement(sum_dtype), WIDTH_LETTERS[sum_dtype.size]
    mnemonic = "mla" if sum_dtype.is_integer else "fmla"
    return [*found, Method((mnemonic,), Form.LANE, spellings, sum_dtype, Layout(sum_dtype), Layout(sum_dtype))]


def _sign(dtype: DType) -> str:
    return "s" if dtype.is_signed else "u"


def _arrangement(dtype: DType) -> str:
    return f"{full_lanes(dtype)}{WIDTH_LETTERS[dtype.size]}"
