"""A program as a process: loading it, calling its functions, and the Linux that it sees."""
