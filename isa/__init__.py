"""The instruction table, and everything that derives from its rows."""
