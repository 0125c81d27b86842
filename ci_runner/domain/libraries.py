"""The source libraries that one operator is built with, of those that its repository declares."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Libraries:
    folders: tuple[Path, ...] = ()
    failure: str = ""
    """Why a library that may hold a missing header could not be downloaded."""
    incomplete: bool = False
    """The repository declares a library that is never downloaded, such as one without a pin."""
    removed: tuple[tuple[str, str], ...] = ()
    """Pairs of a file and a name that the change removes from it.

    The name is empty for a deleted file. No library and no toolkit is expected to have these.
    """


NO_LIBRARIES = Libraries()
