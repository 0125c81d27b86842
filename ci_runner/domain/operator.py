"""Operators as a repository declares them, and the ones that a change affects."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Operator:
    path: str
    """Relative to the repository, and unique in it."""
    name: str
    socs: tuple[str, ...] = ()
    """The SoCs that it registers, by their names in the SoC table."""
    op_type: str | None = None
    """The argument of `OP_ADD`. None for an operator without an AI Core definition."""
    definition: str | None = None
    """The file that holds `OP_ADD`, relative to the repository."""


@dataclass(frozen=True)
class Affected:
    operator: Operator
    reasons: tuple[str, ...]
    edited: bool
    """Named on the command line, or the change touches a file of its own that the back end reads."""
    exercised: bool = True
    """False if only files that the back end does not read select it."""
