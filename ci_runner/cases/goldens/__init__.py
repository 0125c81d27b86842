"""Goldens and their comparison with a launch's outputs. Plugins run here, so only a worker may run this code."""
