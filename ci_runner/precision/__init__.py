"""Comparison standards."""
