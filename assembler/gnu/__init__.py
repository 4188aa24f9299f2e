"""GNU syntax."""

from assembler.gnu.reader import assemble_object

__all__ = ["assemble_object"]
