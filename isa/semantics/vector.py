"""Operations that move data between lanes."""

from collections.abc import Callable

from isa.values import Value


def pairwise(operation: Callable[[Value, Value], Value]) -> Callable[..., Value]:
    """Combines neighbouring lanes of one operand, or of two laid end to end."""

    def combine(n: Value, m: Value | None = None) -> Value:
        count = n.lanes if m is None else 2 * n.lanes
        return operation(n.pick(range(0, count, 2), m), n.pick(range(1, count, 2), m))

    return combine
