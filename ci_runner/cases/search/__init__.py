"""Cases for an operator without rows: a bounded search for those that it accepts."""
