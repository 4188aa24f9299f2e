"""How much source the assembler takes, in either syntax."""

SOURCE_LIMIT = 64 << 20  # Bytes in a file.
STATEMENT_LIMIT = 2_000_000  # After macros are expanded.
