"""Cases for an operator that has neither rows nor a built-in reference, from the names in its definition."""
