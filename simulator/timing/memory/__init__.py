"""The data side of a core: caches, miss buffers, the prefetcher and the store queue."""
