"""GNU syntax."""
