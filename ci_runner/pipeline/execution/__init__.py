"""Hands plans to workers, here or in a container, and logs their events. Trusted."""
