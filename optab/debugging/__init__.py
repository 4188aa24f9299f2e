"""Looking inside a run: the final registers, a trace of each instruction, and a server for GDB."""
