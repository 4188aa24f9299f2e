"""Objects to an image: placing sections, resolving references, and listing the result."""
