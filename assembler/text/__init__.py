"""Reading source text, in either syntax: files, scanning, expressions and diagnostics."""
