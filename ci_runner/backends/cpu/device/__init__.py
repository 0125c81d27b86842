"""A device of the CPU model, as Python drives it: memory, launches and what they report."""
