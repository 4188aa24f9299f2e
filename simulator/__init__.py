"""Runs an image: guest memory, Linux calls, the interpreter, the JIT and the timing model."""
