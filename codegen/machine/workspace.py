"""The workspace: memory that the caller lends a kernel, for what does not fit the stack."""

from codegen.graph.sizes import Size
from codegen.machine.builder import Builder
from codegen.machine.instructions import Bank, Register
from codegen.machine.pointers import Pointer

_LINE_BYTES = 64


def to_workspace(code: Builder, nbytes: Size, name: str) -> Pointer:
    """A pointer to that many new bytes, which start on a cache line wherever the workspace does.

    The first use adds a parameter to the kernel. So what a kernel can do without, such as a packed panel, may go here
    only if `code.workspace_bytes` is not 0 already.
    """
    start = code.workspace_bytes
    code.workspace_bytes += nbytes + _LINE_BYTES - 1
    register = Register(Bank.GENERAL)
    code.offset(register, code.workspace, start + _LINE_BYTES - 1)
    code.define("and", register.x, register.x, f"#{-_LINE_BYTES % 2**64:#x}", comment=name)
    return Pointer(code, name, register, array=f"workspace + {start}")
