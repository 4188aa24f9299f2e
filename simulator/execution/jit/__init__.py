"""Compiles hot blocks to host code through LLVM, from the same effects that the interpreter runs."""
