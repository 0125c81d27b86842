"""The source libraries that one operator is built with, of those that its repository declares."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Libraries:
    folders: tuple[Path, ...] = ()
    failure: str = ""
    """Why a library that may hold a missing header could not be downloaded."""
    incomplete: bool = False
    """The repository declares one that is never downloaded, such as one without a pin."""
    removed: tuple[tuple[str, str], ...] = ()
    """Files of the repository, each with a name that the change takes out of it, or with none if it is deleted. No
    library and no toolkit is expected to have these."""


NO_LIBRARIES = Libraries()
