"""Host code: writing LLVM IR, compiling and loading it, and keeping it on disk."""
