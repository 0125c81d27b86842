"""Renderers of a run's results."""
