"""How much the assembler takes and makes, in either syntax."""

SOURCE_LIMIT = 64 << 20  # Bytes in a file.
STATEMENT_LIMIT = 2_000_000  # After macros are expanded.
LINE_LIMIT = 2 << 20  # Characters in a statement, or in a line for a preprocessor.
STEP_LIMIT = 2_500_000  # Of the work that macros cause. A step is weighed to take about a microsecond.
NESTING_LIMIT = 100  # Of macros, includes or expressions.
IMAGE_LIMIT = 1 << 30  # Bytes.
ERROR_LIMIT = 1000  # Reading stops at this many.
SPELLING_HINTS = 20  # Errors that get one. Each searches all symbols.
OPERAND_LIMIT = 16  # Far more than any instruction takes.
