"""What a check runs, and what it accepts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from codegen.graph.tensors import TensorType

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class Expectation:
    """An element is right if it is within `ulp` steps of its value, or differs by no more than its `slack`."""

    values: Array
    ulp: int = 0
    slack: Array | None = None


class Trial(NamedTuple):
    """The inputs of one call, and its result."""

    inputs: Mapping[str, Array]
    expected: Expectation


@dataclass(frozen=True)
class Case:
    """`expression` is lowered for `types`, which may have run-time sizes, and is run on `inputs`.

    The inputs named in `random` are ours, and further trials may draw them again.
    """

    name: str
    expression: str
    types: Mapping[str, TensorType]
    inputs: Mapping[str, Array]
    expected: Expectation
    random: tuple[str, ...] = ()


@dataclass(frozen=True)
class Unrunnable:
    """A case that is malformed, or needs something that we lack."""

    name: str
    reason: str
    malformed: bool = False


@dataclass(frozen=True)
class Suite:
    """`notes` say how the files were taken. Each of `bad_files` could not be read, and is among `cases` as one."""

    cases: list[Case | Unrunnable] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    bad_files: list[str] = field(default_factory=list)
