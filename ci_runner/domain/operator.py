"""Operators as a repository declares them, and the ones that a change affects."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ci_runner.domain.bare import BareKernel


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
    unread: tuple[str, ...] = ()
    """Registrations that the scan cannot read, each with its place. They may name any SoC."""
    shared_folder: str | None = None
    """The project folder, if several operators share its `op_host/` and `op_kernel/`. `path` is then a name in it."""
    bare: BareKernel | None = field(default=None, compare=False)
    """The declaration of a kernel that is launched with `<<<>>>`."""

    @property
    def folder(self) -> str:
        """The folder that holds the operator's `op_host/` and `op_kernel/`. The repository's root is the empty path."""
        if self.shared_folder is not None:
            return self.shared_folder
        return "" if self.path == "." else self.path

    @property
    def can_run(self) -> bool:
        return bool(self.definition or self.socs or self.unread)

    def may_register(self, soc: str) -> bool:
        """A registration that the scan cannot read may name any SoC."""
        return soc in self.socs or bool(self.unread)


@dataclass(frozen=True)
class Affected:
    operator: Operator
    reasons: tuple[str, ...]
    edited: bool
    """The command line names the operator, or the change touches one of its own files that the back end reads."""
    exercised: bool = True
    """False if the operator is selected only by files that the back end does not read."""


@dataclass(frozen=True)
class PathRule:
    """A change to one of `files` selects `operators`."""

    files: tuple[str, ...]
    operators: tuple[str, ...]


@dataclass(frozen=True)
class SelectionRules:
    """What the settings add to selection. Every item is a glob; an operator matches by its path or its name."""

    always: tuple[str, ...] = ()
    never: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    """Files whose changes select nothing."""
    paths: tuple[PathRule, ...] = ()
