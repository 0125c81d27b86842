"""The settings file before and after a change. It takes effect at once, so it must not hide what the change breaks."""

import math
from dataclasses import dataclass
from functools import cached_property

from pydantic import ValidationError

from ci_runner import SETTINGS_FILE
from ci_runner.domain.errors import UsageError
from ci_runner.pipeline.gate.acceptance import Acceptances
from ci_runner.repo.repository import Repository
from ci_runner.repo.selection.selector import Selection
from ci_runner.settings import CLEARS, Settings, read_settings_file, stated_settings

_DECIDE_WHAT_RUNS = ("max_cases", "timeout", "time_budget", "library", "suites", "standard", *CLEARS)


@dataclass(frozen=True)
class SettingsChange:
    settings: Settings
    """The settings of the run."""
    stated: Settings | None = None
    before: Settings | None = None
    """What the file says now and said at the base, without flags and variables. None if it is unchanged."""

    @staticmethod
    def of(repository: Repository, settings: Settings, selection: Selection | None) -> "SettingsChange":
        if selection is None or SETTINGS_FILE not in selection.changed:
            return SettingsChange(settings)
        root = repository.root
        try:
            before = Settings(**stated_settings(selection.base.tree.text(SETTINGS_FILE), root))
        except (UsageError, ValidationError):
            before = Settings()  # The change fixes a broken file.
        try:
            stated = Settings(**read_settings_file(root))
        except ValidationError:
            stated = settings  # A flag overrides the wrong value.
        return SettingsChange(settings, stated, before)

    @cached_property
    def acceptances(self) -> Acceptances:
        return Acceptances(self.settings, self.stated, self.before)

    @cached_property
    def on_base(self) -> Settings:
        """The settings for the run on the base: the same inputs, but run and compared as before the change."""
        if self.before is None:
            return self.settings
        names = (name for name in _DECIDE_WHAT_RUNS if name not in self.settings.overrides)
        earlier = {name: getattr(self.before, name) for name in names}
        earlier["timeout"] = max(earlier.get("timeout", 0), self.settings.timeout)
        return self.settings.model_copy(update=earlier)

    @cached_property
    def for_replay(self) -> Settings:
        return self.settings.model_copy(update={name: getattr(self.on_base, name) for name in CLEARS})

    def alters(self, *names: str) -> bool:
        return any(getattr(self.settings, name) != getattr(self.on_base, name) for name in names)

    def lowers(self, limit: str) -> bool:
        now: float = getattr(self.settings, limit) or math.inf
        return now < (getattr(self.on_base, limit) or math.inf)
