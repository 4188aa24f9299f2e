"""What every group of system calls shares. Numbers and errors are AArch64 Linux's, whatever the host is."""

from collections.abc import Callable

EPERM, ESRCH, EIO, EBADF, EAGAIN, ENOMEM, EACCES, EFAULT, EEXIST, ENODEV = 1, 3, 5, 9, 11, 12, 13, 14, 17, 19
EINVAL, ENOTTY, ENOSPC, ESPIPE, ENOSYS, ETIMEDOUT = 22, 25, 28, 29, 38, 110

PROCESS_ID = USER_ID = 1000
STACK_SIZE = 8 << 20
USER_HZ = 100

# By number. Each takes x0 to x5, and returns its result or a negated error number.
Calls = dict[int, Callable[..., int]]


class Exit(Exception):
    def __init__(self, status: int) -> None:
        self.status = status & 255


def c_int(argument: int) -> int:
    """An `int` argument, whose register may hold anything in its upper half."""
    return (argument + (1 << 31)) % (1 << 32) - (1 << 31)


def words(*values: int) -> bytes:
    return b"".join((value % (1 << 64)).to_bytes(8, "little") for value in values)


def always(result: int) -> Callable[..., int]:
    return lambda *_: result
