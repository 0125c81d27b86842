"""What the comment on a pull request needs from a forge."""

from collections.abc import Mapping
from typing import Any, Protocol

from ci_runner.forges.api import Api


class Forge(Protocol):
    """One repository on one forge. Its methods are called inside `Api.persist`."""

    @property
    def api(self) -> Api: ...

    def pull_request(self) -> str:
        """Its number, or nothing. It never comes from the results, which a fork may have written."""

    def comments_path(self, number: str) -> str:
        """Where GET lists the comments, and POST adds one."""

    def edit_path(self, comment: Mapping[str, Any]) -> str:
        """Where PATCH edits a comment of that list."""

    def is_own(self, author: Mapping[str, Any]) -> bool:
        """Anybody can copy the marker, and could then rewrite a verdict that was put into their comment."""
