"""Where a run's cycles went: the analysis, and its renderings for a terminal and a browser."""
