"""What `known_failures` and `allow_untested` accept, and which of their entries the change itself adds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ci_runner.domain.results import Notice, NoticeKind
from ci_runner.pipeline.patterns import covers, fits
from ci_runner.settings import KnownFailure, Settings


@dataclass(frozen=True)
class Acceptance:
    """What the settings accept for one case."""

    known: str | None = None
    """The reason in the `known_failures` entry that lists the case."""
    known_now: str | None = None
    """The same, if the change adds that entry."""
    allowed: bool = False
    allowed_now: bool = False
    allowed_by_run: bool = False
    """Allowed by a flag or a variable, which belongs to whoever runs the gate, and not to the change."""


class Acceptances:
    def __init__(self, settings: Settings, stated: Settings | None = None, before: Settings | None = None) -> None:
        """`stated` is what the settings file says, and `before` what it said at the base, if the change alters it."""
        self._settings, self._before = settings, before
        self._known_now: Sequence[KnownFailure] = ()
        self._allowed_now: Sequence[str] = ()
        if stated and before:
            self._known_now = [entry for entry in stated.known_failures if entry not in before.known_failures]
            self._allowed_now = [glob for glob in _globs(stated) if glob not in _globs(before)]

    def of(self, path: str, soc: str = "", *names: str, moved_from: str | None = None) -> Acceptance:
        """For the case with one of these names. An entry that only follows its operator to a new path is not new."""

        def reasons(entries: Iterable[KnownFailure], where: str) -> list[str]:
            listing = (it for it in entries if covers(it.operator, where) and fits(soc, it.soc.lower()))
            return [it.reason for it in listing if any(fits(name, it.case) for name in names or ("",))]

        def allows(globs: Iterable[str], where: str) -> bool:
            return any(covers(glob, where) for glob in globs)

        known_now, allowed_now = reasons(self._known_now, path), allows(self._allowed_now, path)
        if self._before and moved_from not in (None, path):
            known_now = [it for it in known_now if it not in reasons(self._before.known_failures, str(moved_from))]
            allowed_now = allowed_now and not allows(_globs(self._before), str(moved_from))
        allowed = allows(_globs(self._settings), path)
        return Acceptance(
            known=next(iter(reasons(self._settings.known_failures, path)), None),
            known_now=next(iter(known_now), None),
            allowed=allowed,
            allowed_now=allowed_now,
            allowed_by_run=allowed and "allow_untested" in self._settings.overrides,
        )

    def untested(self, path: str, message: str, *, is_operator: bool = True) -> Notice:
        """The notice for an operator or a source file that went untested."""
        acceptance = self.of(path)
        kind = NoticeKind.ALLOWED_UNTESTED if acceptance.allowed or acceptance.allowed_now else NoticeKind.UNTESTED
        return Notice(kind=kind, message=message, operator=path if is_operator else None)

    def dropped(self, path: str, soc: str, message: str, *, is_operator: bool = True) -> list[Notice]:
        """The notices for all cases of an operator, or for a source file, that the change keeps from running."""
        acceptance, operator = self.of(path, soc), path if is_operator else None
        notices = [Notice(kind=NoticeKind.TESTS_CHANGED, message=f"accepted: {message}", operator=operator)]
        if not (acceptance.known_now or acceptance.allowed_now or acceptance.allowed_by_run):
            message += ". If that is meant, add it to allow_untested in this change"
            return [Notice(kind=NoticeKind.UNTESTED, message=message, operator=operator)]
        return [*notices, Notice(kind=NoticeKind.ALLOWED_UNTESTED, message=message, operator=operator)]


def _globs(settings: Settings) -> Sequence[str]:
    allowed = settings.allow_untested
    if isinstance(allowed, tuple):
        return allowed
    return ["*"] if allowed else []
