"""What the tests of `optab bench` time."""

from pathlib import Path

EXAMPLES = Path(__file__).parents[3] / "examples"
DOT, VECTOR, UNROLLED = (EXAMPLES / "kernels" / f"{name}.s" for name in ("dot", "dot_vector", "dot_unrolled"))
DOT_CALL = "kernel(f32[n], f32[n], zeros(f32[1]), n)"
# f(1) faults, f(2) counts for ever, and any other returns.
MOODY = """
f:      cmp  x0, #1
        b.ne 1f
        ldr  x0, [x0]
1:      cmp  x0, #2
2:      add  x1, x1, #1
        b.eq 2b
        ret
"""


def saved(name, text):
    Path(name).write_text(text + "\n", encoding="utf-8")
    return name
