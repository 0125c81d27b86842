"""Faults in a repository's layout and registrations."""
