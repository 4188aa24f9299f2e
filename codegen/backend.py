"""From a builder's instructions to text: schedule, allocate, render."""

from collections.abc import Sequence

from codegen import gnu, go
from codegen.allocation import allocate
from codegen.builder import Builder
from codegen.frames import Parameter

RENDERERS = {"gnu": gnu.render, "go": go.render}


def finish(code: Builder, name: str, title: str, parameters: Sequence[Parameter], syntax: str) -> str:
    """The function's source. `code` is left as it was."""
    allocation = allocate(code.block, [parameter.register for parameter in parameters])
    return RENDERERS[syntax](name, title, [each[:2] for each in parameters], code.block, allocation)
