"""Launching cases through the vendor's test kit."""
