"""An expression as a typed graph, and the rewrites of that graph."""
