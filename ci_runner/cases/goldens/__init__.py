"""Goldens and their comparison with a launch's outputs. Plugins run here, so all of it belongs in a worker."""
