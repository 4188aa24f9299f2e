"""Instructions over virtual registers: building, spilling, scheduling and allocating them."""
