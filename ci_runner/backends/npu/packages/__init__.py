"""Building operators into a package, with the repository's own build."""
