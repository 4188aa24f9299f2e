"""What each rewrite did to a kernel's cycles, for `optab lower --explain`."""

from collections.abc import Callable, Iterator, Sequence

from codegen.compiler import Function
from codegen.graph.rewrites import Rule
from codegen.graph.sizes import Size, evaluate
from common.errors import Error
from optab.kernel import call
from simulator.faults import OUT_OF_INSTRUCTIONS

# An explanation should take seconds.
MAX_INSTRUCTIONS = 50_000_000
MAX_BYTES = 64 << 20


def explain(function: Function, compile_with: Callable[[Sequence[Rule]], Function], core: str | None) -> Iterator[str]:
    """Lines that name the rules that changed the code. Each is timed with those before it applied."""
    versions = [*(compile_with(function.fired[:count]) for count in range(len(function.fired))), function]
    # A rule may only allow an instruction, which the core lacks or the shape does not suit.
    fired = {
        rule: old
        for rule, old, new in zip(function.fired, versions, versions[1:], strict=False)
        if old.source != new.source
    }
    size = 1024 if len(function.sizes) == 1 else 32
    if not fired:
        yield "No rewrite applies."
    if core is None or (cycles := _cycles(function, size, core)) is None:
        yield from (rule.name for rule in fired)
        yield "No cycles: the kernel is too large to time." if core else "No cycles: there is no core."
        return
    steps = [*(_cycles(before, size, core) for before in fired.values()), cycles]
    shown = ["too many" if step is None else f"{step:,}" for step in steps]
    for rule, before, after in zip(fired, shown, shown[1:], strict=False):
        yield f"{rule.name:<42} cycles before {before}, after {after}"
    yield f"{cycles:,} warm cycles on {core}" + (f", with each ? at {size}." if function.sizes else ".")


def _cycles(function: Function, size: int, core: str) -> int | None:
    """None if it would take too long."""
    import numpy as np

    from optab.machine import Machine
    from optab.program import assemble

    sizes: dict[Size, Size] = dict.fromkeys(function.sizes, size)
    random = np.random.default_rng(0)
    machine = Machine(assemble(function.source), core, max_instructions=MAX_INSTRUCTIONS)
    try:
        types = {key: type_.substituted(sizes) for key, type_ in function.inputs.items()}
        output = function.output.substituted(sizes)
    except Error:  # past the limit on elements
        return None
    workspace = evaluate(function.workspace or 0, [size] * len(function.sizes))
    if workspace + sum(type_.nbytes for type_ in [*types.values(), output]) > MAX_BYTES:
        return None
    inputs = {
        key: random.integers(1, 100, type_.fixed_shape, np.int8).astype(type_.dtype.numpy)
        for key, type_ in types.items()
    }
    try:
        return call(machine, function, inputs, warm=True).cycles
    except Error as error:
        if error.status != OUT_OF_INSTRUCTIONS:
            raise
        return None
