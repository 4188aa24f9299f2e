"""The root of every error that bad input or a guest fault can cause."""


class Error(Exception):
    """Bad input or a fault. `str()` is the whole message, and `status` is the CLI's exit status."""

    status = 2


class EncodingError(Error):
    """An instruction that no row encodes. `operand` is the index of the argument at fault, if one is."""

    def __init__(self, cause: str, operand: int | None = None, hint: str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.operand = operand
        self.hint = hint
