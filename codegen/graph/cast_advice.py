"""The casts that would make an operation's operands fit it, for an error to name."""

from collections.abc import Callable, Sequence

from codegen.graph.tensors import DTYPES, PART_TYPES, DType
from common.errors import Error

_LONGEST_QUOTE = 24  # characters


class WrongDtypes(Error):
    """The operands differ in dtype, or have one that the operation lacks. Casting each to any `target` mends that."""

    def __init__(self, message: str, dtypes: Sequence[DType], accepts: Callable[[DType], bool]) -> None:
        super().__init__(message)
        holding = [each for each in DTYPES.values() if accepts(each) and all(_holds(each, old) for old in dtypes)]
        # An integer's cast to a 16-bit float is seldom wanted, unless another operand has that type.
        usual = [each for each in holding if each in dtypes or each.size > 2 or not each.is_float]
        self.target = min(usual, key=_preference, default=None)

    def advised(self, operands: Sequence[tuple[str, DType]]) -> Error:
        """`operands` has the text and the dtype of each that is a tensor."""
        if self.target is None:
            return self
        texts = (text if len(text) <= _LONGEST_QUOTE else "..." for text, dtype in operands if dtype != self.target)
        return Error(f"{self}; write {' and '.join(f'{self.target.name}({text})' for text in dict.fromkeys(texts))}")


def _holds(new: DType, old: DType) -> bool:
    """Whether a cast keeps the range. It may round, and i64 has to do for u64."""
    if new.is_complex:
        return _holds(PART_TYPES[new.name], PART_TYPES.get(old.name, old))
    if old.is_complex or old.is_float:
        return new == old or (new.is_float and old.is_float and new.size > old.size)
    if new.is_float:
        return new.name != "f16" or old.size == 1
    return new.name == "i64" or (new.limits[0] <= old.limits[0] and old.limits[1] <= new.limits[1])


def _preference(dtype: DType) -> tuple[bool, bool, int, bool]:
    return dtype.is_complex, dtype.is_float, dtype.size, dtype.is_signed
