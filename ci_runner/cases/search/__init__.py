"""Cases for an operator without rows: a bounded search for cases that the operator accepts."""
