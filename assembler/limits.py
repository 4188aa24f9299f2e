"""How much source the assembler takes, in either syntax."""

SOURCE_LIMIT = 64 << 20  # Bytes in a file.
STATEMENT_LIMIT = 2_000_000  # After macros are expanded.
ERROR_LIMIT = 1000  # Reading stops at this many.
OPERAND_LIMIT = 16  # Far more than any instruction takes.
