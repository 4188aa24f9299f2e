"""How much the assembler takes and makes, in either syntax."""

SOURCE_LIMIT = 64 << 20  # Bytes in a file.
STATEMENT_LIMIT = 2_000_000  # After macros are expanded.
MARK_LIMIT = 4_000_000  # Of the lines in a file, and of its quotes, comments and semicolons together.
DATA_LINE_LIMIT = 16 << 20  # Characters in a line that only has a comment, numbers or a string.
LINE_LIMIT = 2 << 20  # Characters in any other, or in a line for a preprocessor.
STEP_LIMIT = 3_000_000  # Of a preprocessor's work. A step is weighed to take about a microsecond.
FORECAST_STEPS = 1_000_000  # GNU macros go on past this only if they are expected to fit the other limits.
NESTING_LIMIT = 100  # Of macros, includes or expressions.
IMAGE_LIMIT = 1 << 30  # Bytes.
LONG_PIECE = 256  # Bytes. Shorter pieces of data reach the limit on statements before that on the image.
LONG_PIECE_LIMIT = 200_000
ERROR_LIMIT = 1000  # Reading stops at this many.
OPENING_LINES = 20_000  # Enough to reach that in a text that is not assembly.
SPELLING_HINTS = 20  # Errors that get one. Each searches all symbols.
OPERAND_LIMIT = 16  # Far more than any instruction takes.
