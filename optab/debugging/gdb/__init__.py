"""GDB's remote protocol, as the appendix "GDB Remote Serial Protocol" of "Debugging with GDB" gives it."""
