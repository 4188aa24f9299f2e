"""What each rewrite did to a kernel's cycles, for `optab lower --explain`."""

from collections.abc import Callable, Iterator, Sequence

from codegen.compiler import Function
from codegen.rewrites import Rule
from codegen.sizes import Size
from isa.errors import Error
from optab.kernel import call

# An explanation should take seconds.
MAX_INSTRUCTIONS = 100_000_000
MAX_MEMORY = 256 << 20


def explain(function: Function, compile_with: Callable[[Sequence[Rule]], Function], core: str | None) -> Iterator[str]:
    """Lines that name the rules that fired. Each is timed with those before it applied."""
    if not function.fired:
        yield "No rewrite applies."
    if core is None:
        yield from (rule.name for rule in function.fired)
        return
    size = 1024 if len(function.sizes) == 1 else 32
    yield f"Warm cycles on {core}" + (f", with each ? at {size}:" if function.sizes else ":")
    steps = [_cycles(compile_with, function.fired[:count], size, core) for count in range(len(function.fired) + 1)]
    for rule, before, after in zip(function.fired, steps, steps[1:], strict=False):
        yield f"  {rule.name:<42} before {before}, after {after}"
    yield f"  {'the kernel':<42} {steps[-1]}"


def _cycles(compile_with: Callable[[Sequence[Rule]], Function], rules: Sequence[Rule], size: int, core: str) -> str:
    import numpy as np

    from optab.machine import Machine
    from optab.program import assemble

    random = np.random.default_rng(0)
    try:
        function = compile_with(rules)
        sizes: dict[Size, Size] = dict.fromkeys(function.sizes, size)
        types = {key: type_.substituted(sizes) for key, type_ in function.inputs.items()}
        if sum(type_.nbytes for type_ in [*types.values(), function.output.substituted(sizes)]) > MAX_MEMORY:
            return "too large to time"
        inputs = {
            key: random.integers(1, 100, type_.fixed_shape, np.int8).astype(type_.dtype.numpy)
            for key, type_ in types.items()
        }
        machine = Machine(assemble(function.source), core, max_instructions=MAX_INSTRUCTIONS)
        return f"{call(machine, function, inputs, warm=True).cycles:,}"
    except Error as error:
        return f"not timed ({str(error).splitlines()[0]})"
