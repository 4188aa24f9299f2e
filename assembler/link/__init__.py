"""Objects to an image: placing sections and resolving references."""
