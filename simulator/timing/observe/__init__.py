"""Watches parts of a finished run again, one instruction at a time, for a profile."""
