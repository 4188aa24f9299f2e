"""Go's spelling of the instruction set: rows with Go's operand classes and order, which name the base rows."""
