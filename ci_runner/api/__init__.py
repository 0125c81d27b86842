"""Operators as Python functions. `ci_runner` exports the public names, and docs/python.md describes them."""
